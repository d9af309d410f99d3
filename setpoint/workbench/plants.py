"""The plant of each of the folder's scenarios, as its files now stand."""

import threading
import time
from dataclasses import dataclass

from setpoint import api
from setpoint.api import Plant
from setpoint.workbench.editing import values_in
from setpoint.workbench.folder import SCENARIOS, Folder, stamp

KEPT = 4
READ_AGAIN = 60.0  # Seconds. No file shows a database's new rows.


def stamps_of(plant: Plant) -> tuple[tuple[str, str], ...]:
    return tuple((str(path), stamp(path)) for path in plant.scenario.input_files)


@dataclass
class _Loaded:
    plant: Plant
    stamps: tuple[tuple[str, str], ...]
    read: float

    @property
    def is_current(self) -> bool:
        is_due = not self.plant.scenario.data.path and time.monotonic() > self.read + READ_AGAIN
        return not is_due and self.stamps == stamps_of(self.plant)


class Plants:
    """Unlike a served scenario, one that can't be loaded has no answers: the engineer is there to mend it."""

    def __init__(self, folder: Folder, jobs: int | None = None, scheduler: str | None = None) -> None:
        self._folder, self._jobs, self._scheduler = folder, jobs, scheduler
        self._loaded: dict[str, _Loaded] = {}
        self._lock = threading.Lock()

    def __call__(self, file: str) -> Plant:
        with self._lock:
            loaded = self._loaded.pop(file, None)
            if loaded is None or not loaded.is_current:
                loaded = self._load(file, loaded)
            self._folder.confine(loaded.plant.scenario)
            self._loaded = dict([*self._loaded.items(), (file, loaded)][-KEPT:])
            return loaded.plant

    def _load(self, file: str, earlier: _Loaded | None) -> _Loaded:
        path = self._folder.path(file, SCENARIOS)
        # Each file is stamped before it is read, so that a change meanwhile is seen next time.
        own = stamp(path)
        values_in(self._folder, file)
        scenario = api.load_scenario(path)
        self._folder.confine(scenario)
        stamps = tuple((str(each), own if each == path else stamp(each)) for each in scenario.input_files)
        plant = api.load(scenario, jobs=self._jobs, scheduler=self._scheduler)
        if earlier and earlier.stamps == stamps and earlier.plant.history.digest == plant.history.digest:
            plant = earlier.plant
        return _Loaded(plant, stamps, time.monotonic())
