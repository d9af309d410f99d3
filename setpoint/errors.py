"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class SetpointError(Exception):
    """Bad input. The message names the place, the cause and, where there is one, the fix."""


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
