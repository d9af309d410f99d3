"""Small phrases that notes and errors share."""

from collections.abc import Iterable
from itertools import islice


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    first = [str(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def shown(text: str) -> str:
    """A cell's text in quotes, on one line and of readable length."""
    line = " ".join(text.split())
    return f"'{line[:97] + '...' if len(line) > 100 else line}'"


def figure(value: float) -> str:
    """A number as a spreadsheet shows it: 355, not 355.0."""
    return f"{value:.15g}"
