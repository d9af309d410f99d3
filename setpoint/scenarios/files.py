"""A file's bytes, and bytes as text."""

from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.caps import MEGABYTE

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_32")
WINDOWS = ("cp1252", "cp1251", "cp1250", "gb18030", "cp932", "cp949")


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


def decode(file: Upload, encodings: tuple[str, ...] = UNICODE + WINDOWS) -> tuple[str, str]:
    """The file's text, and which of the encodings it is in."""
    match = from_bytes(file.content, cp_isolation=list(encodings), threshold=10.0).best()
    if match is None:
        raise SetpointError(
            f"{file.name}: The file is not text in {', '.join(encodings)}. "
            "Save it as UTF-8, or give a table's encoding as data.encoding."
        )
    return str(match), match.encoding
