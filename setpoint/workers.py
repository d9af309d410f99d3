"""Running independent tasks here, on other cores or on a Dask cluster, with the same results."""

import logging
import pickle
import secrets
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from setpoint.cancelling import Cancelled, checkpoint, follow_relay, relayed
from setpoint.errors import SetpointError
from setpoint.garbage import collect_less_often
from setpoint.progress import with_progress

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")

WORTH_STARTING = 6.0  # Seconds of work left at which other processes repay their start.

_unpacked: dict[str, tuple[Callable[[Any, Any], Any], Any]] = {}
_unpacking = threading.Lock()
# joblib keeps one pool of processes, and kills it when a job fails or is cancelled. So one job has it at a
# time, and the others carry on in their own threads.
_pool = threading.Lock()


@dataclass(frozen=True)
class Workers:
    """`jobs` of None uses every core, once the work proves long enough. `scheduler` is a Dask address.

    `meanwhile` is what this process may do while other cores have the tasks.
    """

    jobs: int | None = 1
    scheduler: str | None = None
    meanwhile: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SetpointError(f"jobs is {self.jobs}. Give 1 or more, or leave it out to use every core.")

    def map(
        self,
        function: Callable[[Shared, Task], Done],
        shared: Shared,
        tasks: Sequence[Task],
        label: str,
        seconds_each: float = 0.0,
    ) -> list[Done]:
        """`function(shared, task)` for each task, in order. Each runs on one thread, so results repeat.

        `seconds_each` is a guess at a task's length, which stands until one has been timed.
        """
        with threadpool_limits(1), closing(self._results(function, shared, tasks, seconds_each)) as results:
            return list(with_progress(results, len(tasks), label))

    def _results(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task], seconds: float
    ) -> Generator[Done, None, None]:
        done = 0
        while done < len(tasks) and not (self._spreads(len(tasks) - done, seconds) and self._claim()):
            checkpoint()
            started = time.perf_counter()
            result = function(shared, tasks[done])
            done, seconds = done + 1, time.perf_counter() - started
            yield result
        if done < len(tasks):
            try:
                with closing(self._elsewhere(function, shared, tasks[done:])) as results:
                    for result in results:
                        done += 1
                        yield result
                        if self.scheduler:
                            checkpoint()
            finally:
                if not self.scheduler:
                    _pool.release()
        if done < len(tasks):
            logging.getLogger(__name__).warning("The workers were lost, so this process does the rest.")
            yield from (function(shared, task) for task in tasks[done:])

    def _spreads(self, left: int, seconds_each: float) -> bool:
        if self.scheduler or self.jobs is not None:
            return bool(self.scheduler) or (self.jobs != 1 and left > 1)
        return left > 1 and left * seconds_each > WORTH_STARTING

    def _claim(self) -> bool:
        return bool(self.scheduler) or _pool.acquire(blocking=False)

    def _elsewhere(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
    ) -> Generator[Done, None, None]:
        """Ends early if the workers die."""
        import cloudpickle

        # As one array, the shared part is mapped into local workers and broadcast to a cluster's, once.
        content = np.frombuffer(cloudpickle.dumps((function, shared)), dtype=np.uint8)
        parcel, packed = _Parcel(secrets.token_hex(8), content), map(cloudpickle.dumps, tasks)
        if self.scheduler:
            from setpoint.cluster import on_cluster

            yield from on_cluster(self.scheduler, _run, parcel, list(packed))
        else:
            yield from _on_cores(self.jobs, parcel, packed, self.meanwhile)


@dataclass(frozen=True)
class _Parcel:
    token: str
    content: NDArray[np.uint8]


def _on_cores(
    jobs: int | None, parcel: _Parcel, tasks: Iterable[bytes], meanwhile: Callable[[], object]
) -> Iterator[Any]:
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # Work that is ended on purpose needs no advice on wasted tasks.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
    with (
        relayed() as wanted,
        parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker),
        suppress(TerminatedWorkerError),
        Parallel(n_jobs=jobs or -1, return_as="generator", max_nbytes=0) as parallel,
    ):
        with _interrupts_held():
            results = parallel(delayed(_run_if_wanted)(parcel, task, wanted) for task in tasks)
        meanwhile()
        # Cancelled tasks end at once, so waiting for them spares the pool a restart.
        yield from takewhile(lambda result: not isinstance(result, Cancelled), results)
        list(results)
    checkpoint()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started meanwhile inherit the hold, so Ctrl-C can't break into their imports."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Its first start would lift the hold.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # They are the parent's to handle.
    collect_less_often()


def _run_if_wanted(parcel: _Parcel, task: bytes, wanted: str | None) -> Any:
    def run() -> Any:
        follow_relay(wanted)
        checkpoint()
        return _run(parcel, task)

    try:
        return copy_context().run(run)  # With one core, joblib runs it in the caller's own thread.
    except Cancelled as cancelled:
        return cancelled


def _run(parcel: _Parcel, task: bytes) -> Any:
    with _unpacking:  # A cluster's worker may have several threads.
        if parcel.token not in _unpacked:
            _unpacked.clear()
            _unpacked[parcel.token] = pickle.loads(parcel.content.data)
            threadpool_limits(1)
        function, shared = _unpacked[parcel.token]
    return function(shared, pickle.loads(task))
