"""A result's files, and putting them in a folder without losing anything."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from setpoint.errors import SetpointError
from setpoint.files.writing import ReplaceError, remove_abandoned_drafts, write_files
from setpoint.reports.kinds import KINDS, Result


def files(result: Result) -> dict[str, bytes]:
    """The result's files by name."""
    contents = {name: write(result) for name, write in KINDS[type(result)].writers.items()}
    return {name: content for name, content in contents.items() if content is not None}


def check_folder(kind: type[Result], folder: Path, protected: Iterable[Path]) -> None:
    """Refuse a folder that can't take this kind of result, or where it would replace an input."""
    inputs = [path for path in protected if os.path.exists(path)]
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise SetpointError(f"{nearest} is a file, so results can't go in it. Name a folder for them.")
    for target in (folder / name for name in KINDS[kind].writers):
        if os.path.isdir(target):
            raise SetpointError(f"{target} is a folder, so that file can't be written. Name another folder.")
        if os.path.exists(target) and any(target.samefile(path) for path in inputs):
            raise SetpointError(
                f"{target} is an input, and the results would overwrite it. Name another folder."
            )


def _is_ours(path: Path) -> bool:
    """Whether an earlier run wrote this table. Someone else's file of that name is not ours to drop."""
    try:
        with path.open("rb") as stream:
            return b"id,status,reason," in stream.read(40)
    except OSError:
        return False


def save(result: Result, folder: Path, protected: Iterable[Path] = ()) -> list[Path]:
    """Write the result's files together, and drop an earlier run's that this one has no successor to."""
    check_folder(type(result), folder, protected)
    contents = files(result)
    stale = [name for name in KINDS[type(result)].writers if name not in contents and _is_ours(folder / name)]
    try:
        write_files({folder / name: contents.get(name) for name in [*stale, *contents]})
    except ReplaceError as error:
        spare = _spare_folder(folder.resolve())
        write_files({spare / name: content for name, content in contents.items()})
        raise ReplaceError(
            f"{error} {folder} still holds the earlier results. The new ones are in {spare}"
        ) from error
    remove_abandoned_drafts(folder)
    return [folder / name for name in contents]


def dated_folder(parent: Path, prefix: str = "") -> Path:
    """Making the folder claims it, even against a run started in the same second."""
    name = prefix + datetime.now().strftime("%Y-%m-%d_%H%M%S")
    folder, numbers = parent / name, count(2)
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = parent / f"{name}_{next(numbers)}"


def _spare_folder(folder: Path) -> Path:
    for parent in (folder.parent, Path(tempfile.gettempdir())):
        with suppress(OSError):
            return dated_folder(parent, f"{folder.name}_")
    raise SetpointError(f"{folder}: A file can't be replaced. Close it, or name another folder.")
