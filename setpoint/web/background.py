"""The page's long jobs. They outlive a reload, and end once no page asks after them."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from setpoint.cancelling import Cancelled, checkpoint, unwanted
from setpoint.errors import SetpointError
from setpoint.progress import watcher

AT_ONCE, MOST_WAITING, REMEMBERED = 2, 20, 50
UNWATCHED_SECONDS = 20.0


@dataclass
class Job:
    verb: str
    scenario: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: str = "running"  # Then done, failed or cancelled.
    progress: tuple[str, int, int] = ("Waiting for other jobs", 0, 0)
    result: str | None = None
    problem: str = ""
    seen: float = field(default_factory=time.monotonic)
    cancelling: bool = False

    def shown(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "seen"}


class Jobs:
    def __init__(self, stopping: threading.Event, plain: Callable[[str], str]) -> None:
        self._stopping, self._plain = stopping, plain
        self._jobs: dict[str, Job] = {}
        self._places = threading.Semaphore(AT_ONCE)

    @property
    def running(self) -> list[Job]:
        return [job for job in self._jobs.values() if job.state == "running"]

    def start(self, verb: str, scenario: str, work: Callable[[], str | None]) -> Job:
        if len(self.running) >= MOST_WAITING:
            raise SetpointError("Too many jobs are waiting. Cancel some, or try again when they are done.")
        ended = [job for job in self._jobs.values() if job.state != "running"][-REMEMBERED:]
        job = Job(verb, scenario)
        self._jobs = {each.id: each for each in (*ended, *self.running, job)}
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return job

    def watch(self, name: str) -> Job:
        if (job := self._jobs.get(name)) is None:
            raise SetpointError("The server was restarted, so this job has ended. Start it again.")
        job.seen = time.monotonic()
        return job

    def _run(self, job: Job, work: Callable[[], str | None]) -> None:
        def tell(label: str, done: int, total: int) -> None:
            job.progress = (label, done, total) if done < total else ("Working", 0, 0)

        def is_unwanted() -> bool:
            job.cancelling |= self._stopping.is_set() or time.monotonic() > job.seen + UNWATCHED_SECONDS
            return job.cancelling

        unwanted.set(is_unwanted)
        watcher.set(tell)
        try:
            while not self._places.acquire(timeout=0.2):
                checkpoint()
            try:
                tell("", 0, 0)
                job.result, job.state = work(), "done"
            finally:
                self._places.release()
        except Cancelled:
            job.state = "cancelled"
        except SetpointError as error:
            job.problem, job.state = self._plain(str(error)), "failed"
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed.")
            job.problem, job.state = f"Setpoint met a fault of its own: {error!r}.", "failed"
