"""Units as plants spell them, and conversion between them."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.parsing.spelling import UNCONVERTIBLE, is_unit, tidy, unit_expression, unit_key

if TYPE_CHECKING:
    from pint import UnitRegistry

_DEFINITIONS = (
    "ppb = 1e-9",
    "m3 = m ** 3",
    "ftlbf = ft * lbf",
    "MMBtu = 1e6 * Btu",
    "scf = ft ** 3",
    "scfm = scf / minute",
    "gpm = gal / minute",
    "mpm = m / minute",
    "tph = tonne / hour",
    "fpm = ft / minute",
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_MULTIPLE = re.compile(r"(?:[x×*] ?10*|1000+|0[.,]0*1|1/10+|[x×*]? ?(?:10\^?|1e)-?\d) ?(\D.*)")
_TRAILING = re.compile(
    r"(?<!\bper)(?<!\bpro)(?:(, ?)| in | |(?<=\D)(?=[°%])|(/))([^\s,()\[\]]+)$", re.IGNORECASE
)
# In a header, (T) may be the transverse test, (Mg) an element, and (min) the least.
_DOUBTFUL = re.compile(r"[^\W\d]|Mg|(?i:min\.?|in|std|mt|ms|deg)")
# After a slash, these more often mean per tonne or per hour.
_DENOMINATORS = ("tonne", "ton", "m", "s", "minute", "hour", "day")
# Under this many degrees, a number in kelvin may as well be a difference, such as a superheat.
_SURELY_ABSOLUTE = 200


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
        is_rate = (match[2] or header[: match.start()].endswith("/")) and unit_expression(
            unit
        ) in _DENOMINATORS
        if not is_letter and not is_rate:
            found.append((match, unit, bool(match[1])))
    splits = [
        HeaderUnit(
            tidy(f"{header[: match.start()]} {header[match.end() :]}").strip(" ,/"),
            unit,
            set_off and (not _DOUBTFUL.fullmatch(unit) or _is_plain_letter(header, match)),
        )
        for match, unit, set_off in found
        if is_unit(unit)
    ]
    return max(splits, key=lambda each: each.is_sure, default=HeaderUnit(header))


def unit_among_words(header: str, target: str) -> str:
    """From `Re (ksi, avg)` or `Re (avg ksi)`. A multiple, as in `(0.1 mm)`, stays part of the unit."""
    for bracket in _BRACKETED.findall(tidy(header)):
        multiple = _MULTIPLE.fullmatch(bracket)
        if multiple and is_convertible(multiple[1], target):
            return str(bracket)
        # In `(at 20 °C)`, the unit is that of the 20.
        for word in () if re.search(r"(?<![\w^])\d", bracket) else re.split("[ ,;]+", bracket):
            if is_unit(word) and not _DOUBTFUL.fullmatch(word) and is_convertible(word, target):
                return word
    return ""


def _is_plain_letter(header: str, match: re.Match[str]) -> bool:
    """`Soak (h)` and `Temp [K]` are units, unlike `Heat(s)`."""
    return bool(re.search(r"(?: \([hstmg]\)|\[\w\])$", header[: match.end()]))


def same_unit(one: str, other: str) -> bool:
    """A plain ton is whichever ton the other one is, and a plain degree likewise."""
    names = {unit_expression(each) or unit_key(each) for each in (one, other)}
    metric = {re.sub(r"\bton\b", "tonne", name) for name in names}
    # A price per tonne is shown as plain money.
    is_price = bool(re.fullmatch(r"(EUR|USD|GBP|yuan) \1/.*", " ".join(sorted(names))))
    return is_price or len(metric) == 1 or names in ({"deg", "degC"}, {"deg", "degF"})


def converted(values: Floats, source: str, target: str) -> Floats | None:
    """None if the one unit can't be turned into the other."""
    if same_unit(source, target):
        return values
    names = [unit_expression(each) or "" for each in (source, target)]
    if not all(names) or set(re.findall(r"[A-Za-z]+", " ".join(names))) & UNCONVERTIBLE:
        return None
    if set(names) == {"kelvin", "degC"} and (np.abs(values) < _SURELY_ABSOLUTE).any():
        return None
    # Pint raises this both for unlike dimensions and for a temperature inside a product.
    with suppress(TypeError):
        return rounded(np.asarray(_registry().Quantity(values, names[0]).to(names[1]).magnitude, dtype=float))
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
