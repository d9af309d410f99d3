"""What a cell's number format makes of its stored number."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache

from setpoint.data.parsing.cells import Quantity
from setpoint.data.parsing.spelling import is_unit

Format = Callable[[float], object]

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[(?![hms]+\])[^\]]*\]')
# Larger numbers are moments, of which the format shows only the time of day.
_LONGEST_DAYS = 10_000


@lru_cache(maxsize=1000)
def number_format(code: str) -> Format | None:
    """None for most formats, which only round the number or show it as a date."""
    section = re.split(r';(?=(?:[^"]*"[^"]*")*[^"]*$)', code)[0]
    pattern = _LITERAL.sub("", section).lower().strip()
    if re.fullmatch(r"[\[\]hms:.0 ]+", pattern) and ":" in pattern:
        return lambda days: timedelta(days=days) if 0 <= days < _LONGEST_DAYS else None
    if "%" in pattern:
        return percentage
    if not (digits := re.fullmatch(r"(general|[#0?,. ]*[#0?])(,*)(.*)", pattern)):
        return None
    # Each comma after the digits shows the number in thousands.
    divisor = 1000 ** len(digits[2])
    unit = ("".join(map("".join, _LITERAL.findall(section))) + digits[3]).strip()
    if is_unit(unit) or divisor > 1:
        return lambda number: Quantity(number / divisor, unit if is_unit(unit) else "")
    if re.fullmatch("0{3,}", pattern):
        return lambda number: f"{number:0{len(pattern)}.0f}" if number % 1 == 0 else None
    return None


def percentage(fraction: float) -> Quantity:
    return Quantity(float(f"{100 * fraction:.15g}"), "%")
