"""Ending work from another thread. A server's threads never see Ctrl-C, nor that their caller has gone."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from tempfile import TemporaryDirectory

RELAY_SECONDS = 0.1


class Cancelled(BaseException):
    """Like Ctrl-C, it passes the handlers that turn a fault into one order's refusal."""


# Whether the work in hand is no longer wanted. None, where nothing can cancel it.
unwanted: ContextVar[Callable[[], bool] | None] = ContextVar("unwanted", default=None)


def checkpoint() -> None:
    if (asked := unwanted.get()) and asked():
        raise Cancelled


@contextmanager
def relayed() -> Iterator[str | None]:
    """For other processes of this machine: a folder that exists for as long as the work is wanted."""
    if not (asked := unwanted.get()):
        yield None
        return
    ended = threading.Event()

    def relay(folder: str) -> None:
        while not ended.wait(RELAY_SECONDS):
            if asked():
                with suppress(OSError):
                    os.rmdir(folder)

    with TemporaryDirectory(prefix="setpoint-", ignore_cleanup_errors=True) as folder:
        threading.Thread(target=relay, args=(folder,), daemon=True).start()
        try:
            yield folder
        finally:
            ended.set()


def follow_relay(folder: str | None) -> None:
    unwanted.set((lambda: not os.path.exists(folder)) if folder else None)
