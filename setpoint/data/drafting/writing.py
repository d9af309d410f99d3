"""Text as a scenario file spells it."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

_COMMENT_COLUMN = 44


def relative(path: Path, folder: Path | None) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), Path(folder or "").resolve())).as_posix()
    except ValueError:
        # On Windows there is no relative path to another drive.
        return path.resolve().as_posix()


def scalar(text: str) -> str:
    plain = re.fullmatch(r"[^\W\d][\w./-]*|°[CF]", text) and text.lower() not in ("null", "true", "false")
    escaped = (
        each if each.isprintable() else f"\\U{ord(each):08x}" for each in json.dumps(text, ensure_ascii=False)
    )
    return text if plain else "".join(escaped)


def commented(content: str, comment: str) -> str:
    return f"{content:<{_COMMENT_COLUMN}}  # {printable(comment)}"


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def flow(items: Iterable[str]) -> str:
    return "[" + ", ".join(map(scalar, items)) + "]"


def one_or_list(items: list[str]) -> str:
    return scalar(items[0]) if len(items) == 1 else flow(items)
