"""Units as plants spell them, and conversion between them."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.parsing.spelling import normal, tidy

if TYPE_CHECKING:
    from pint import UnitRegistry

# Pint's name for each unit, and then its spellings. Left alone, Pint takes C for coulomb.
_NAMES = """
    percent % wt% %wt wt.% %wt. wt-% mass% %mass ma.-% gew.-% vol% %vol pct %масс масс.%
    permille ‰ | ppm | ppb
    degC °c c °с с° deg.c celsius | degF °f f deg.f fahrenheit | kelvin k °k
    mm мм 毫米 | cm см | m м 米 | um µm micron microns мкм | km | inch in in. inches | ft feet | thou mil mils
    kg kgs кг 公斤 千克 | g г 克 | mg | tonne t mt tonnes т тн 吨 | lb lbs | oz
    s sec secs second seconds с сек 秒 | ms | minute min min. mins minutes мин мин. 分钟
    hour h hr hrs hours std ч час 小时 | day d days сут 天
    MPa мпа | GPa | kPa кпа | hPa | Pa па | bar бар | mbar | atm | torr | psi | ksi kpsi
    N н | kN кн | kgf kp кгс | lbf | J дж joule joules | kJ кдж | MJ мдж | GJ гдж | kcal ккал | Gcal гкал
    Btu | MMBtu | kWh квтч квт·ч квт*ч | MWh мвтч мвт·ч мвт*ч | kW квт | MW мвт | kA ка | kV кв
    ftlbf ft-lb ft-lbs ft-lbf ft·lb ft·lbf ft.lb ftlb ftlbs | liter l litre litres liters л | ml | gal
    m3 nm3 нм3 | scf | scfm cfm | gpm | mpm | fpm | rpm | Hz
"""
# Nothing converts these: hardness scales, money, and a ton, which may be short, long or metric.
_UNCONVERTIBLE = (
    "HRC | HRB | HRA | HV | HB hbw bhn | ddpm | EUR € | USD $ | GBP £ | yuan ¥ 元 | ton tons | deg ° degrees"
)
_DEFINITIONS = (
    "ppb = 1e-9",
    "m3 = m ** 3",
    "ftlbf = ft * lbf",
    "MMBtu = 1e6 * Btu",
    "scf = ft ** 3",
    "scfm = scf / minute",
    "gpm = gal / minute",
    "mpm = m / minute",
    "fpm = ft / minute",
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_TRAILING = re.compile(r"(?<!\bper)(?<!\bpro)(?:(, ?)| in | |(?<=\D)(?=[°%])|(/))([^\s,()]+)$", re.IGNORECASE)
# In a header, (T) may be the transverse test, (Mg) an element, and (min) the least.
_DOUBTFUL = re.compile(r"[^\W\d]|Mg|(?i:min\.?|in|std|mt|ms|deg)")
# After a slash, these more often mean per tonne or per hour.
_DENOMINATORS = ("tonne", "ton", "m", "s", "minute", "hour", "day")
# Under this many degrees, a number in kelvin may as well be a difference, such as a superheat.
_SURELY_ABSOLUTE = 200


def _folded(text: str) -> str:
    return normal(text).casefold().replace(" ", "").replace("^", "").replace("**", "")


def _spellings(table: str) -> dict[str, str]:
    entries = [entry.split() for entry in re.split(r"[|\n]", table)]
    return {_folded(spelling): entry[0] for entry in entries for spelling in entry}


_SPELLINGS = _spellings(_NAMES) | _spellings(_UNCONVERTIBLE)


def _term(text: str) -> str | None:
    """One side of a fraction: kg, mm2, or m2h."""
    if text in _SPELLINGS:
        return _SPELLINGS[text]
    if (power := re.fullmatch(r"(\D+)([23])[·*.]?(\D*)", text)) and power[1] in _SPELLINGS:
        raised = f"{_SPELLINGS[power[1]]}**{power[2]}"
        if _SPELLINGS[power[1]] in ("mm", "cm", "m", "inch", "ft") and power[3] in ("", *_SPELLINGS):
            return f"({raised}*{_SPELLINGS[power[3]]})" if power[3] else raised
    return None


def _expression(text: str) -> str | None:
    """The unit in Pint's terms, if it is a known one."""
    terms = [_term(part) for part in _folded(text).strip("()[]").split("/")]
    expression = "/".join(filter(None, terms)).replace("N/mm**2", "MPa")
    return re.sub(r"\bm\*\*3", "m3", expression) if all(terms) else None


def is_unit(text: str) -> bool:
    return len(text) < 20 and _expression(text) is not None


class HeaderUnit(NamedTuple):
    stem: str
    unit: str = ""
    # A word that may be no unit at all counts only where it converts to the unit expected.
    is_sure: bool = False


@lru_cache(maxsize=10_000)
def split_header(header: str) -> HeaderUnit:
    """From `Re (MPa)`, `Mass, t`, `Rm/MPa` or `Temperature °C`."""
    header = tidy(header).replace("（", "(").replace("）", ")").replace("º", "°").replace("℃", "°C")
    found = [(match, match[1].split(",")[0].strip(), True) for match in _BRACKETED.finditer(header)][::-1]
    if (match := _TRAILING.search(header)) and match.start():
        unit = match[3]
        # In `Zone C` or `St,d`, a bare letter is part of the name.
        is_letter = len(unit) == 1 and unit.isalpha() and match[1] != ", " and (unit.isupper() or match[1])
        is_rate = (match[2] or header[: match.start()].endswith("/")) and _expression(unit) in _DENOMINATORS
        if not is_letter and not is_rate:
            found.append((match, unit, bool(match[1])))
    splits = [
        HeaderUnit(
            tidy(f"{header[: match.start()]} {header[match.end() :]}").strip(" ,/"),
            unit,
            set_off and not _DOUBTFUL.fullmatch(unit),
        )
        for match, unit, set_off in found
        if is_unit(unit)
    ]
    return max(splits, key=lambda each: each.is_sure, default=HeaderUnit(header))


def same_unit(one: str, other: str) -> bool:
    """A plain ton is whichever ton the other one is, and a plain degree likewise."""
    names = {_expression(each) or _folded(each) for each in (one, other)}
    metric = {re.sub(r"\bton\b", "tonne", name) for name in names}
    return len(metric) == 1 or names in ({"deg", "degC"}, {"deg", "degF"})


def converted(values: Floats, source: str, target: str) -> Floats | None:
    """None if the one unit can't be turned into the other."""
    if same_unit(source, target):
        return values
    names = [_expression(each) or normal(each) for each in (source, target)]
    if set(re.findall(r"[A-Za-z]+", " ".join(names))) & set(_spellings(_UNCONVERTIBLE).values()):
        return None
    if set(names) == {"kelvin", "degC"} and (np.abs(values) < _SURELY_ABSOLUTE).any():
        return None
    try:
        return rounded(np.asarray(_registry().Quantity(values, names[0]).to(names[1]).magnitude, dtype=float))
    # Pint's parser raises many types on text that is no unit.
    except Exception:
        return None


def is_convertible(source: str, target: str) -> bool:
    return converted(np.empty(0), source, target) is not None


def rounded(values: Floats) -> Floats:
    """Without the last bits, 0.0133 x 100 is the 1.33 that a limit would name."""
    with np.errstate(all="ignore"):
        size = 10.0 ** np.clip(12 - np.floor(np.log10(np.abs(values))), 0, 22)
        return np.where(size > 1, np.round(values * size) / size, values)


@cache
def _registry() -> "UnitRegistry[Any]":
    # Pint takes most of a second to load, so it waits until two units meet.
    import pint

    registry: UnitRegistry[Any] = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry
