"""Keeping a running server on the latest scenario and history."""

import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from contextvars import Context
from pathlib import Path

from anyio import CapacityLimiter, to_thread
from starlette.types import ASGIApp, Receive, Scope, Send

from setpoint.api import Plant
from setpoint.cancelling import Cancelled, checkpoint, unwanted
from setpoint.errors import SetpointError
from setpoint.workbench.folder import stamp

# In seconds: between looks at the files, for a file that is being written to settle, and between full
# readings where no file would show a change.
LOOK, SETTLE, READ_AGAIN = 2.0, 0.3, 60.0
Stamps = dict[Path, str]


class Reloader:
    """Passes each request to the application of the latest plant that could be loaded.

    New rows are taken in behind the scenes. An edited scenario may have tightened a limit, so requests
    wait for it.
    """

    def __init__(
        self, plant: Plant, build: Callable[[Plant, "Reloader"], ASGIApp], stopping: threading.Event
    ) -> None:
        self.updating = False
        self._plant, self._build, self._stopping = plant, build, stopping
        self._lock, self._waiting = threading.Lock(), CapacityLimiter(1)
        # The files may have changed since the plant was loaded, so the first look reads them again.
        self._read, self._due = _stamps(plant.scenario.input_files), 0.0
        self._problem = ""
        self._app, self._served = build(plant, self), plant

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while scope["path"] != "/health" and self._scenario_edited() and not self._stopping.is_set():
            await to_thread.run_sync(self.refresh, limiter=self._waiting, abandon_on_cancel=True)
        await self._app(scope, receive, send)

    def latest(self) -> Plant:
        """The plant that requests are answered from. It waits for an edited scenario."""
        while self._scenario_edited():
            checkpoint()
            # The loading serves everyone, so it must not end with this caller, nor report to it.
            Context().run(self.refresh)
        return self._served

    @asynccontextmanager
    async def watching(self, _: object) -> AsyncIterator[None]:
        """The server's lifespan."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(LOOK):
                self.refresh()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def refresh(self) -> None:
        """Take in whatever has changed, unless it is still being written."""
        with self._lock:
            stamps = _stamps({*self._read, *self._plant.scenario.input_files})
            if stamps == self._read and time.monotonic() < self._due:
                return
            time.sleep(SETTLE)
            if stamps != _stamps(stamps):
                return
            self.updating = stamps != self._read
            try:
                self._load()
            finally:
                self.updating = False
            files = self._plant.scenario.input_files
            # A file that is new to the list may have changed while it was read, so it is read once more.
            self._read = {path: stamps[path] for path in files if path in stamps}
            # No file shows a database's new rows, nor the mending of one that only a refused scenario names.
            unseen = self._problem or not self._plant.scenario.data.path
            self._due = time.monotonic() + (READ_AGAIN if unseen else float("inf"))

    def _load(self) -> None:
        unwanted.set(self._stopping.is_set)
        try:
            plant = self._plant.reloaded()
            if plant is not self._plant or self._problem:
                self._app, self._plant, self._problem = self._build(plant, self), plant, ""
                self._served = plant
        except Cancelled:
            return
        except Exception as error:  # Whatever went wrong, the plant that is being served still works.
            cause = str(error) if isinstance(error, SetpointError) else repr(error)
            problem = f"The changed files can't be used, so answers still come from the earlier ones. {cause}"
            if problem != self._problem:
                logging.getLogger(__name__).warning(problem)
                self._served = self._plant.outdated(problem)
                self._app, self._problem = self._build(self._served, self), problem

    def _scenario_edited(self) -> bool:
        source = self._plant.scenario.source
        return source is not None and stamp(source) != self._read.get(source)


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: stamp(path) for path in paths}
