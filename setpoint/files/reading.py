"""A file's bytes, and bytes as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet

from setpoint.caps import MEGABYTE
from setpoint.errors import SetpointError, did_you_mean

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WINDOWS = ("cp1252", "cp1251", "cp1250", "gb18030", "cp932", "cp949")
_RARER = ("cp1253", "cp1254", "cp1257", "cp850", "cp852", "cp866", "cp950")
_SAMPLE_LINES = 5000
GARBLED_FIX = "One was read in the wrong encoding: save the scenario as UTF-8, and set data.encoding."
_TELLING_CELL = re.compile(rb'(?<![^\r\n\t,;"])[^\r\n\t,;"\x80-\xff]*+[\x80-\xff][^\r\n\t,;"]*')


@dataclass(frozen=True)
class Upload:
    """A file held in memory, such as one that came over HTTP."""

    name: str
    content: bytes


def read_file(path: Path, most_bytes: int) -> Upload:
    try:
        with path.open("rb") as stream:
            check_size(str(path), path.stat().st_size, most_bytes)
            # A pipe has no size to ask for.
            content = stream.read(None if path.is_file() else most_bytes + 1)
    except FileNotFoundError:
        beside = sorted(each.name for each in path.parent.glob("*.*") if each.is_file())
        fix = did_you_mean(path.name, beside) if beside else "Check the path."
        raise SetpointError(f"{path}: There is no such file. {fix}") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise SetpointError(f"{path}: The file can't be opened ({reason}). Check the path.") from None
    check_size(str(path), len(content), most_bytes)
    return Upload(str(path), content)


def check_size(name: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise SetpointError(
            f"{name}: The file is larger than the limit of {most_bytes // MEGABYTE:,} MB. Split or trim it."
        )


def garbled_twin(text: str, others: Iterable[str]) -> str | None:
    """The one among `others` that is the same bytes as `text`, read in another encoding."""

    def saved(each: str) -> set[bytes]:
        return {each.encode(page, "xmlcharrefreplace") for page in ("utf-8", *WINDOWS, *_RARER)}

    own = saved(text)
    return next((each for each in others if not each.isascii() and each != text and own & saved(each)), None)


def decode(file: Upload, code_pages: Sequence[str] = WINDOWS, words: Iterable[str] = ()) -> tuple[str, str]:
    """The file's text, and whether it is in Unicode or in which code page. `words` are expected in it."""
    content = file.content
    # Plain cells tell nothing, and drown those that do. UTF-16 has no plain bytes.
    lines = [line for line in content.splitlines() if not line.isascii()]
    sample = b"\n".join(lines[:: 1 + len(lines) // _SAMPLE_LINES])
    telling = b" ".join(dict.fromkeys(_TELLING_CELL.findall(sample)))
    evidence = content if b"\0" in content or not telling else telling
    expected = {word for word in words if not word.isascii()}
    held = {
        page: sum(word.encode(page, "xmlcharrefreplace") in content for word in expected)
        for page in code_pages
    }
    candidates = [*UNICODE, *(page for page in held if held[page] == max(held.values()))]
    try:
        found = chardet.detect(
            evidence, max_bytes=len(evidence) + 1, include_encodings=candidates, compat_names=False
        )
        return content.decode(encoding := found["encoding"] or ""), encoding
    except (LookupError, ValueError):
        raise SetpointError(
            f"{file.name}: The file is not text in a known encoding, nor a workbook or a Parquet file. "
            "Save it as UTF-8, or give a table's encoding as data.encoding."
        ) from None
