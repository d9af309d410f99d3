"""Keeping fitted things on disk: a file for each key, holding JSON and arrays and nothing that runs."""

import hashlib
import io
import json
import os
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from setpoint.errors import SetpointError
from setpoint.files.writing import remove, remove_abandoned_drafts, write_files
from setpoint.surrogates.predictors.base import DamagedError, require

FORMAT = 1
Content = dict[str, Any]
Built = TypeVar("Built")

_INDEX = "content.json"
_ARRAY = "$array"
# The folder may be the user's own, so only files named as the store names them are ever removed.
_HASH = "[0-9a-f]" * 16 + "*"
_USES = "used"
KEPT_FITS, KEPT_DAYS = 5, 30


class Store:
    """A key names its content, and a file appears whole or not at all, so runs can share a folder.

    All that is kept can be computed again. So a file that can't be read or written costs a note, not the run.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._notes: list[str] = []
        self._used: set[str] = set()

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def load(self, key: str) -> Content | None:
        return self.load_as(key, dict)

    def load_as(self, key: str, build: Callable[[Content], Built]) -> Built | None:
        """`build(content)`, or None if there is no such file, or it or `build` finds the file damaged."""
        try:
            built = build(_read(self.path(key), key))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception as error:  # zipfile, NumPy and json each fail in many ways on arbitrary bytes.
            cause = str(error) if isinstance(error, DamagedError) else "it can't be read"
            self._notes.append(f"{self.path(key)} is damaged and was refused: {cause}.")
            return None
        self._used.add(key)
        with suppress(OSError):  # Many disks don't record a read by themselves.
            os.utime(self.path(key), ns=(time.time_ns(), self.path(key).stat().st_mtime_ns))
        return built

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        self._used.add(key)
        try:
            write_files({self.path(key): _pack(key, content)})
        except SetpointError as error:
            self._notes.append(f"{error} What was fitted is used now, and will be fitted again next time.")

    def prune(self, scenario: Path | None) -> None:
        """Record that this scenario file uses all that was loaded or saved, and remove what none uses.

        Each scenario keeps its last few fits, however old. Files of no known scenario go once long unread.
        At worst, a race with another process costs it a refit.
        """
        with suppress(OSError, SetpointError):
            superseded = self._record(scenario) if scenario and self._used else set()
            claimed = self._used | self._claimed()
            for path in self.folder.glob(f"{_HASH}.npz"):
                if path.stem not in claimed and (path.stem in superseded or _is_long_unread(path)):
                    remove(path)
            for folder in (self.folder, self.folder / _USES):
                remove_abandoned_drafts(folder)

    def _record(self, scenario: Path) -> set[str]:
        """Put this fit first among the scenario's own, and return the keys of those that drop off the end."""
        name = str(scenario.resolve())
        with suppress(ValueError):  # It is on another drive.
            name = os.path.relpath(name, self.folder.resolve())
        path = self.folder / _USES / f"{hashlib.sha256(os.fsencode(name)).hexdigest()}.json"
        latest, earlier = sorted(self._used), _read_uses(path)[1]
        fits = [latest, *(fit for fit in earlier if fit != latest)]
        if fits != earlier:
            write_files({path: json.dumps({"scenario": name, "fits": fits[:KEPT_FITS]}).encode()})
        return {key for fit in fits[KEPT_FITS:] for key in fit}

    def _claimed(self) -> set[str]:
        """The keys of the scenarios that still exist."""
        keys: set[str] = set()
        for path in (self.folder / _USES).glob(f"{_HASH}.json"):
            scenario, fits = _read_uses(path)
            if os.path.isfile(self.folder.resolve() / scenario):
                keys.update(*fits)
            else:
                remove(path)
        return keys

    def take_notes(self) -> tuple[str, ...]:
        """What has gone wrong since the last call."""
        notes, self._notes = tuple(self._notes), []
        return notes


def _read_uses(path: Path) -> tuple[str, list[list[str]]]:
    """A scenario's file, and the keys of each of its fits, latest first."""
    try:
        uses = json.loads(path.read_bytes())
        return str(uses["scenario"]), [list(map(str, fit)) for fit in uses["fits"]]
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return "", []


def _is_long_unread(path: Path) -> bool:
    status = path.stat()
    return time.time() - max(status.st_atime, status.st_mtime) > KEPT_DAYS * 24 * 3600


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
