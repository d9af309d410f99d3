"""Running independent tasks here, on other cores or on a Dask cluster, with the same results."""

import pickle
import secrets
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from setpoint.errors import SetpointError
from setpoint.progress import counted

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")

WORTH_STARTING = 6.0  # Seconds of work left at which other processes repay their start.
CONNECT_SECONDS = 10

# Called between tasks, and may raise to end the work: a server's threads never see Ctrl-C themselves.
checkpoint: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)

_unpacked: dict[str, tuple[Callable[[Any, Any], Any], Any]] = {}


@dataclass(frozen=True)
class Workers:
    """`jobs` of None uses every core, once the work proves long enough. `scheduler` is a Dask address."""

    jobs: int | None = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SetpointError(f"jobs is {self.jobs}. Give 1 or more, or leave it out to use every core.")

    def map(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task], label: str
    ) -> list[Done]:
        """`function(shared, task)` for each task, in order. Each runs on one thread, so results repeat."""
        with threadpool_limits(1), closing(self._results(function, shared, tasks)) as results:
            done = []
            for result in counted(results, len(tasks), label):
                done.append(result)
                checkpoint.get()()
            return done

    def _results(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
    ) -> Generator[Done, None, None]:
        done, seconds = 0, 0.0
        while done < len(tasks) and not self._spreads(len(tasks) - done, seconds):
            started = time.perf_counter()
            result = function(shared, tasks[done])
            done, seconds = done + 1, time.perf_counter() - started
            yield result
        if done < len(tasks):
            for result in self._elsewhere(function, shared, tasks[done:]):
                done += 1
                yield result
        # Whatever is left was lost with a worker that died.
        yield from (function(shared, task) for task in tasks[done:])

    def _spreads(self, left: int, seconds_each: float) -> bool:
        if self.scheduler or self.jobs is not None:
            return bool(self.scheduler) or (self.jobs != 1 and left > 1)
        return left > 1 and left * seconds_each > WORTH_STARTING

    def _elsewhere(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Done]:
        import cloudpickle
        from joblib import Parallel, delayed
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        # As one array, the shared part is mapped into local workers and broadcast to a cluster's, once.
        parcel = np.frombuffer(cloudpickle.dumps((function, shared)), dtype=np.uint8)
        token = secrets.token_hex(8)
        with self._backend(parcel), suppress(TerminatedWorkerError):
            parallel = Parallel(n_jobs=self.jobs or -1, return_as="generator", max_nbytes=0)
            yield from parallel(delayed(_run)(token, parcel, pickle.dumps(task)) for task in tasks)

    @contextmanager
    def _backend(self, parcel: Any) -> Iterator[None]:
        from joblib import parallel_config

        if not self.scheduler:
            with parallel_config("loky", inner_max_num_threads=1, initializer=_leave_interrupts_to_parent):
                yield
            return
        with _connect(self.scheduler), parallel_config("dask", scatter=[parcel]):
            yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise SetpointError("A scheduler needs Dask: install Setpoint with its `cluster` extra.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise SetpointError(f"No Dask scheduler answers at '{address}': {error}") from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise SetpointError(
            f"The scheduler at '{address}' has no workers. Start one with `dask worker`."
        ) from error
    return client


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run(token: str, parcel: Any, task: bytes) -> Any:
    if (unpacked := _unpacked.get(token)) is None:
        _unpacked.clear()
        unpacked = _unpacked[token] = pickle.loads(parcel)
        threadpool_limits(1)
    function, shared = unpacked
    return function(shared, pickle.loads(task))
