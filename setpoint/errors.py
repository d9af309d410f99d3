"""The one error that users see."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

HIDDEN = "***"
PASSWORD_OPTION = re.compile(
    r"(?i)((?:password|passwd|pwd|secret|token)(?:=|%3D))(?!\$\{)(\{[^}]*\}|[^\s;&]+)"
)
# A quoted URL may be cut short before its @, and a path has only one slash.
_URL_PASSWORD = re.compile(r"(\w\w://?[^\s:/@[]*:)(?!\$\{\w+\}@)(?:\S*(?=@)|(?!\d+\b)[^\s']+)")


def without_passwords(text: str) -> str:
    return PASSWORD_OPTION.sub(rf"\1{HIDDEN}", _URL_PASSWORD.sub(rf"\1{HIDDEN}", text))


class SetpointError(Exception):
    """Bad input. The message names the place, the cause and, where there is one, the fix."""

    # Of a scenario: the keys that lead to each fault, and what is wrong there.
    faults: tuple[tuple[tuple[str | int, ...], str], ...] = ()

    def __init__(self, message: str) -> None:
        # A message may quote a line of the scenario, or what was typed.
        super().__init__(without_passwords(message))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or else lists the known ones."""
    names = list(known)
    by_folded = {name.casefold(): name for name in names}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean '{by_folded[close[0]]}'?"
    if not names:
        return "There is none to choose from."
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."
