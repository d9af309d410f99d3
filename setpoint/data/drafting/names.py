"""Short names and units, drawn from a table's headers."""

import re
from collections import Counter
from collections.abc import Sequence

from setpoint.data.parsing.spelling import is_unit, normal, tidy
from setpoint.data.parsing.units import split_header
from setpoint.scenarios.consistency import RESULT_COLUMNS
from setpoint.scenarios.scenario import PRICED

_SHORT = 30
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_UNITS_BY_SUFFIX = {"c": "°C", "pct": "%", "mpa": "MPa", "kwh": "kWh", "mwh": "MWh", "gj": "GJ", "hrc": "HRC"}
_PLAIN_SUFFIXES = ("mm", "kg", "t", "s", "min", "h", "ppm", "bar")
# The results' own columns, but for the id, which a table may bring; and what YAML reads as a value.
_TAKEN = {*RESULT_COLUMNS, "role", "receipt", PRICED, "null", "true", "false"} - {"id"}


def unit_of(header: str) -> str:
    """From `Re (MPa)`, `Mass, t`, `Temperature °C` or `soak_min`."""
    header = tidy(header).replace("º", "°")
    candidates = [split_header(header).unit, *re.findall(r", (\S+?)\.?(?= )", header)]
    if unit := next(
        (each for each in candidates if is_unit(each) and not re.fullmatch("[A-IK-Z]", each)), ""
    ):
        return unit
    stem, _, suffix = header.rpartition("_")
    # In cooling_c_s or cost_per_t, the last word is only the unit's denominator.
    if "_" in stem and stem.rpartition("_")[2] in ("per", *_UNITS_BY_SUFFIX, *_PLAIN_SUFFIXES):
        return ""
    # An underscore and a capital is an element, as in end_C.
    if stem and suffix != "C" and suffix.lower() in _UNITS_BY_SUFFIX:
        return _UNITS_BY_SUFFIX[suffix.lower()]
    return suffix if stem and suffix in _PLAIN_SUFFIXES else ""


def short_names(headers: Sequence[str]) -> list[str]:
    """A distinct name for each header that a formula can use. A header that already is one stays."""
    repeats = Counter(headers)
    kept = {each for each in headers if _is_name(each) and repeats[each] == 1}
    options = [_options(header, place) for place, header in enumerate(headers, 1)]
    used = Counter(option for each in options for option in set(each))
    names: list[str] = []
    taken = set(kept)
    for header, choices in zip(headers, options, strict=True):
        name = header
        if header not in kept:
            name = stem = next(
                (each for each in choices if used[each] == 1 and each not in taken), choices[0]
            )
            number = 1
            while name in taken or not _is_name(name):
                number += 1
                name = f"{stem}_{number}"
        taken.add(name)
        names.append(name)
    return names


def _is_name(text: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]\w*", text)) and text.lower() not in _TAKEN


def _options(header: str, place: int) -> list[str]:
    """Names for a header, the plainest first."""
    whole = normal(header)
    words = re.findall(r"\w+", _BRACKETED.sub(" ", whole).split(" - ")[0]) or re.findall(r"\w+", whole)
    if not words:
        return [f"column_{place}"]
    start = words[:1]
    while len(start) < len(words) and len("_".join(words[: len(start) + 1])) <= _SHORT:
        start = words[: len(start) + 1]
    bracketed = re.findall(r"\w+", " ".join(_BRACKETED.findall(whole)))
    return [_joined(each) for each in (start, start + bracketed[:3], start + words[len(start) :][-1:], words)]


def _joined(words: list[str]) -> str:
    # Symbols such as Mn, FeSi and CRI keep their case.
    name = "_".join(
        word.lower() if len(word) > 2 and word.istitle() and word.isalpha() else word for word in words
    )
    return name if re.match(r"[^\W\d]", name) else f"x{name}"
