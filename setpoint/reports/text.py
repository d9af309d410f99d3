"""Keeping users' text as text in programs that would otherwise act on it."""

import re

# Control characters drive a terminal, and direction overrides reorder what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def printable(text: str) -> str:
    """The text with its control characters spelled out, line breaks and tabs apart."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(text: str) -> str:
    """The text as a CSV cell that no spreadsheet takes for a formula."""
    if _FORMULA_START.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        return f"'{text}"
    return text
