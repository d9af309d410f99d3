"""Keeping fitted things on disk: a file for each key, holding JSON and arrays and nothing that runs."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from setpoint.errors import SetpointError
from setpoint.files.writing import write_files
from setpoint.surrogates.predictors.base import DamagedError, require

FORMAT = 1
Content = dict[str, Any]
Built = TypeVar("Built")

_INDEX = "content.json"
_ARRAY = "$array"


class Store:
    """A key names its content, and a file appears whole or not at all, so runs can share a folder.

    All that is kept can be computed again. So a file that can't be read or written costs a note, not the run.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._notes: list[str] = []

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def load(self, key: str) -> Content | None:
        return self.load_as(key, dict)

    def load_as(self, key: str, build: Callable[[Content], Built]) -> Built | None:
        """`build(content)`, or None if there is no such file, or it or `build` finds the file damaged."""
        try:
            return build(_read(self.path(key), key))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception as error:  # zipfile, NumPy and json each fail in many ways on arbitrary bytes.
            cause = str(error) if isinstance(error, DamagedError) else "it can't be read"
            self._notes.append(f"{self.path(key)} is damaged and was refused: {cause}.")
            return None

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        try:
            write_files({self.path(key): _pack(key, content)})
        except SetpointError as error:
            self._notes.append(f"{error} What was fitted is used now, and will be fitted again next time.")

    def take_notes(self) -> tuple[str, ...]:
        """What has gone wrong since the last call."""
        notes, self._notes = tuple(self._notes), []
        return notes


def _pack(key: str, content: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def set_aside(value: np.ndarray | np.generic) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(value, order="C"), allow_pickle=False)
            return {_ARRAY: name}

        index = {"format": FORMAT, "key": key, "content": dict(content)}
        archive.writestr(_INDEX, json.dumps(index, default=set_aside))
    return buffer.getvalue()


def _read(path: Path, key: str) -> Content:
    with zipfile.ZipFile(path) as archive:
        unread = {member.filename: member for member in archive.infolist()}
        # With each member read once, a small file can't unpack into a large one.
        unpacked = sum(member.file_size for member in unread.values())
        require(unpacked <= path.stat().st_size, "it unpacks to more than its size")

        def put_back(value: Content) -> Any:
            if _ARRAY not in value:
                return value
            with archive.open(unread.pop(value[_ARRAY])) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                require(not member.read(1), "an array is longer than its shape")
            return array

        index = json.loads(archive.read(_INDEX), object_hook=put_back)
    require(index["format"] == FORMAT, f"it is not of format {FORMAT}")
    require(index["key"] == key, "it belongs to other data or settings")
    return dict(index["content"])
