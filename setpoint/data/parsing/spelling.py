"""How plants spell headers, units and "no value"."""

import re
import unicodedata

# Pint's name for each unit, and then its spellings. Left alone, Pint takes C for coulomb.
_NAMES = """
    percent % wt% %wt wt.% %wt. wt-% mass% %mass ma.-% gew.-% vol% %vol pct %масс масс.%
    permille ‰ | ppm | ppb
    degC °c c °с с° deg.c celsius | degF °f f deg.f fahrenheit | kelvin k °k
    mm millimetres millimeters мм 毫米 | cm см | m metres meters м 米 | um µm micron microns мкм | km
    inch in in. inches | ft feet | thou mil mils
    kg kgs kilogram kilograms кг 公斤 千克 | g gram grams г 克 | mg
    tonne t mt tonnes т тн 吨 | lb lbs pounds | oz
    s sec secs second seconds с сек 秒 | ms | minute min min. mins minutes мин мин. 分钟
    hour h hr hrs hours std ч час 小时 | day d days сут 天
    MPa megapascals мпа | GPa | kPa кпа | hPa | Pa па | bar бар | mbar | atm | torr
    psi psig | ksi kpsi | N н | daN | kN кн | kgf kp кгс | lbf
    J дж joule joules | kJ кдж | MJ мдж | GJ гдж | kcal ккал | Gcal гкал
    Btu | MMBtu | kWh квтч квт·ч квт*ч | MWh мвтч мвт·ч мвт*ч | kW квт | MW мвт | kA ка | kV кв
    ftlbf ft-lb ft-lbs ft-lbf ft·lb ft·lbf ft.lb ftlb ftlbs | liter l litre litres liters л | ml | gal
    m3 nm3 нм3 | scf | scfm cfm | gpm | mpm | tph | fpm | rpm | Hz
"""
# Nothing converts these: hardness scales, money, and a ton, which may be short, long or metric.
_UNCONVERTIBLE = (
    "HRC | HRB | HRA | HV | HB hbw bhn | ddpm | EUR € | USD $ | GBP £ | yuan ¥ 元 | ton tons | tsi"
    " | deg ° degrees"
)

# Spreadsheet errors in any language, such as #DIV/0!, #N/A, #ДЕЛ/0!, #NV or #WERT!, and a column of #####.
_ERROR = r"#[¡¿]?[^\W\d][\w/. ]*[!?]|#+|#n[/.]?[a-z]|#н/д|#bezug|#yok|#sanv|#saknas|err:\d+"
_NO_LABEL = rf"|\?+|n/a|null|nan|<na>|\\n|{_ERROR}"
_NO_NUMBER = (
    r"[-–—_.*/]+|n\.? ?[adv]\.?|n/d|none|nil|nat|missing|unknown|no data|not measured|[+-]?inf(?:inity)?"
    r"|k\.? ?a\.?|н/?д|нет|нет данных|无|空"
)
# NA, None and a dash may name a grade or a treatment, so they are blank only among numbers.
NO_LABEL = re.compile(_NO_LABEL, re.IGNORECASE)
NO_NUMBER = re.compile(f"{_NO_LABEL}|{_NO_NUMBER}", re.IGNORECASE)

# What a historian writes in place of a reading. These are not blanks: an order can't rest on one.
STATUS = re.compile(
    r"\[-?\d+\].*|bad(?:[ _]?(?:input|data|value|quality|total))?|(?:i/?o )?time ?out|not connect.*"
    r"|comm?s?\.? ?(?:fail|err|loss).*|(?:calc|sensor|scan) (?:fail|off|err|fault|time).*|shutdown|intf shut"
    r"|no (?:good data|result|sample|value|signal|reading).*|out of serv.*|(?:over|under) ?(?:range|flow)"
    r"|(?:arc )?off-?line|unit down|invalid(?: data| float)?|tag not found|questionable|err(?:or)?"
    r"|pt created|configure",
    re.IGNORECASE,
)

# What a lab writes in place of the result of a piece that failed.
FAILURE = re.compile(
    r"(?:scrap|reject|fail|crack|broke|fractur|brittle|ausschuss|schrott|bruch|брак)\w*|n\.?(?:g|ok|i\.?o)\.?|不合格|报废",
    re.IGNORECASE,
)

RULE = re.compile(r"[-=_+:|—─ ]+")

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff\xad"))


def tidy(text: str) -> str:
    """One line with single spaces and nothing invisible."""
    line = " ".join(text.translate(_INVISIBLE).replace("_x000D_", " ").split())
    return unicodedata.normalize("NFC", line)


def normal(text: str) -> str:
    """Tidy, with full-width and raised characters in their plain form."""
    return unicodedata.normalize("NFKC", tidy(text).replace("º", "°"))


def header_key(header: str) -> str:
    """What stays the same when a header is retyped."""
    return re.sub(r"[\s_]", "", normal(header).casefold())


def label_key(label: str) -> str:
    """What stays the same when a category is retyped, or a whole number is saved as 355.0."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", normal(label).casefold())


def unit_key(text: str) -> str:
    return normal(text).casefold().replace(" ", "").replace("^", "").replace("**", "")


def _spellings(table: str) -> dict[str, str]:
    entries = [entry.split() for entry in re.split(r"[|\n]", table)]
    return {unit_key(spelling): entry[0] for entry in entries for spelling in entry}


_SPELLINGS = _spellings(_NAMES) | _spellings(_UNCONVERTIBLE)
UNCONVERTIBLE = frozenset(_spellings(_UNCONVERTIBLE).values())


def _term(text: str) -> str | None:
    """One side of a fraction: kg, mm2, or m2h."""
    if text in _SPELLINGS:
        return _SPELLINGS[text]
    if (power := re.fullmatch(r"(\D+)([23])[·*.]?(\D*)", text)) and power[1] in _SPELLINGS:
        raised = f"{_SPELLINGS[power[1]]}**{power[2]}"
        if _SPELLINGS[power[1]] in ("mm", "cm", "m", "inch", "ft") and power[3] in ("", *_SPELLINGS):
            return f"({raised}*{_SPELLINGS[power[3]]})" if power[3] else raised
    return None


def unit_expression(text: str) -> str | None:
    """The unit in Pint's terms, if it is a known one."""
    terms = [_term(part) for part in unit_key(text).strip("()[]").split("/")]
    expression = re.sub(r"\bN/mm\*\*2", "MPa", "/".join(filter(None, terms)))
    # A weight on so small an area is a stress.
    expression = re.sub(r"^(kg|lb)(?=/(?:mm|cm|inch)\*\*2$)", r"\1f", expression)
    return re.sub(r"\bm\*\*3", "m3", expression) if all(terms) else None


def is_unit(text: str) -> bool:
    return len(text) < 20 and unit_expression(text) is not None
