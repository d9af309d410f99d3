"""How plants spell headers and "no value"."""

import re
import unicodedata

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

RULE = re.compile(r"[-=_+:|—─ ]{2,}")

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
