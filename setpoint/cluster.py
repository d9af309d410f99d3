"""Running tasks on a Dask cluster, which may lose workers at any moment."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from setpoint.errors import SetpointError

try:
    import dask
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError
except ImportError as error:
    raise SetpointError("A scheduler needs Dask: install Setpoint with its `cluster` extra.") from error

CONNECT_SECONDS = 10
# Batches spare round trips. Small ones keep the workers even, and free them soon after an interrupt.
BATCHES_A_THREAD, LARGEST_BATCH = 8, 16


def _is_not_about_reconnecting(record: logging.LogRecord) -> bool:
    """We report a lost scheduler ourselves. Dask's reconnection logs it too, as it fails or is cancelled."""
    cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not cancelled and record.funcName != "_reconnect"


logging.getLogger("distributed.client").addFilter(_is_not_about_reconnecting)


def on_cluster(
    address: str, function: Callable[[Any, bytes], Any], shared: Any, tasks: Sequence[bytes]
) -> Iterator[Any]:
    """`function(shared, task)` for each task, in order. It ends early if the cluster can't finish."""
    with _connected(address) as client, suppress(CancelledError, KilledWorker, CommClosedError):
        threads = max(1, sum(client.nthreads().values()))
        size = min(LARGEST_BATCH, 1 + len(tasks) // (BATCHES_A_THREAD * threads))
        batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        [sent] = client.scatter([shared], broadcast=True, hash=False)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            futures = client.map(_run_batch, batches, function=function, shared=sent, pure=False)
        for future in futures:
            yield from future.result()


def _run_batch(tasks: Sequence[bytes], function: Callable[[Any, bytes], Any], shared: Any) -> list[Any]:
    return [function(shared, task) for task in tasks]


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetpointError(f"No Dask scheduler answers at '{address}': {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise SetpointError(
                f"The scheduler at '{address}' has no workers. Start one with `dask worker`."
            ) from error
        _check_versions(client)
        yield client


def _check_versions(client: Any) -> None:
    """Another version would give other answers."""
    ours = version("setpoint")
    for worker, theirs in client.run(version, "setpoint", on_error="return").items():
        # A worker that has just died gives a connection's error, and is no obstacle.
        if theirs != ours and not isinstance(theirs, OSError):
            raise SetpointError(f"The Dask worker at '{worker}' lacks Setpoint {ours}. Install it there.")
