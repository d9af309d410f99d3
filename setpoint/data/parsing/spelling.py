"""How plants spell headers, units and "no value"."""

import re
import unicodedata

_UNITS = (
    "% ‰ wt% %wt wt.% mass% ppm ppb °c °f degc degf deg mm cm m µm um km inch kg g t mg lb lbs ton "
    "tons tonne tonnes s sec min mins minutes h hr hrs hours day days mpa gpa kpa pa bar mbar psi ksi n/mm2 "
    "kn hrc hrb hv hb hbw j kj mj gj kwh mwh kw mw ka kv m2 m3 nm3 rpm hz pct percent ddpm "
    "eur usd € $ ¥ £ мм м кг т с сек мин ч л мпа квтч мвтч м3 °с 吨 公斤 千克 毫米 秒 分钟"
)
_BASE_UNIT = "|".join(map(re.escape, sorted(_UNITS.split(), key=len, reverse=True)))
UNIT = re.compile(rf"(?:{_BASE_UNIT})(?:/(?:{_BASE_UNIT}|l))?", re.IGNORECASE)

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


def is_unit(text: str) -> bool:
    return bool(UNIT.fullmatch(normal(text).strip("()[]").replace(" ", "")))
