"""Numbers and lists as people write them."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np


def number(value: float | str | None, unit: str = "") -> str:
    """Four significant figures, but never fewer than the whole part has, and no exponent."""
    if isinstance(value, str):
        return value
    if value is None or not math.isfinite(value):
        return "blank"
    digits = max(4, len(f"{abs(value):.0f}"))
    text = np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")
    return f"{text} {unit}".strip()


def percent(chance: float) -> str:
    """Never 100%: an estimate is no guarantee."""
    return "over 99.9%" if chance > 0.999 else f"{100 * chance:.1f}".removesuffix(".0") + "%"


def listed(items: Sequence[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def round_amount(amount: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(amount))
    return min((float(f"{lead}e{power}") for lead in (1, 2, 5, 10)), key=lambda r: abs(math.log(r / amount)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Iterable[object], most: int = 5) -> str:
    first = [str(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def shown(text: str) -> str:
    """A cell's text in quotes, on one line and of readable length."""
    line = " ".join(text.split())
    return f"'{line[:97] + '...' if len(line) > 100 else line}'"


def figure(value: float) -> str:
    """A number as a spreadsheet shows it: 355, not 355.0."""
    return f"{value:.15g}"


def undefined(names: Sequence[str]) -> str:
    return f"{listed(names)} can't be computed for this order: check for a division by 0, a log or a root."


def no_skill(name: str) -> str:
    return (
        f"The model of {name} does no better than guessing its mean, so it can't justify a move. "
        "Add history, or the columns that drive it."
    )


def decimals_for(size: float) -> int:
    """The decimals that give a number of this size four figures."""
    return max(0, 3 - math.floor(math.log10(size))) if math.isfinite(size) and size > 0 else 0


def in_streaks(name: str) -> str:
    return (
        f"The errors of {name} run in streaks down the file, so the plant may be drifting, and its pass "
        "probability is lowered. Name the column that dates each row under `data.time`, and the "
        "models will follow it."
    )
