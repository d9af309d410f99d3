"""Work that may take long, kept off the event loop, and ended when nobody waits for it."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from anyio import CapacityLimiter, create_task_group, to_thread
from fastapi import HTTPException, Request
from starlette.types import Receive

from setpoint.cancelling import Cancelled, checkpoint, unwanted

Done = TypeVar("Done")
AT_ONCE = 4
FEW_ROWS = 1000

_caller: ContextVar[Receive] = ContextVar("caller")


async def note_caller(request: Request) -> None:
    """A dependency of every route, so that a lane can tell when the caller hangs up."""
    _caller.set(request.receive)


class Lane:
    """A few threads for one kind of work, so that a queue of order books holds up no other kind."""

    def __init__(self, stopping: threading.Event) -> None:
        self.limiter = CapacityLimiter(AT_ONCE)
        self.stopping = stopping

    async def do(self, work: Callable[[], Done]) -> Done:
        gone = threading.Event()

        async def watch(receive: Receive) -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            gone.set()

        def attempt() -> tuple[Done] | Exception:
            unwanted.set(lambda: gone.is_set() or self.stopping.is_set())
            try:
                checkpoint()
                return (work(),)
            except Cancelled:
                return HTTPException(503, "The server is stopping.")
            except Exception as error:  # A task group would wrap it.
                return error

        async with create_task_group() as group:
            group.start_soon(watch, _caller.get())
            outcome = await to_thread.run_sync(attempt, limiter=self.limiter, abandon_on_cancel=True)
            group.cancel_scope.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome[0]


class Lanes:
    """Once `stopping` is set, all work ends at its next checkpoint."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.quick, self.orders, self.books = (Lane(self.stopping) for _ in range(3))

    def for_rows(self, count: int) -> Lane:
        return self.quick if count <= FEW_ROWS else self.books

    def for_orders(self, count: int) -> Lane:
        return self.orders if count == 1 else self.books
