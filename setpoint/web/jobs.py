"""Work that may take long, kept off the event loop."""

import threading
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException

from setpoint.workers import checkpoint

Done = TypeVar("Done")
AT_ONCE = 4
FEW_ROWS = 1000


class Lane:
    """A few threads for one kind of work, so that a queue of order books holds up no other kind."""

    def __init__(self, stopping: threading.Event) -> None:
        self.limiter = CapacityLimiter(AT_ONCE)
        self.stopping = stopping

    async def do(self, work: Callable[[], Done]) -> Done:
        checkpoint.set(self._give_up_if_stopping)
        return await to_thread.run_sync(work, limiter=self.limiter)

    def _give_up_if_stopping(self) -> None:
        if self.stopping.is_set():
            raise HTTPException(503, "The server is stopping.")


class Lanes:
    """Once `stopping` is set, an order book ends after its next order."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.quick, self.orders, self.books = (Lane(self.stopping) for _ in range(3))

    def for_rows(self, count: int) -> Lane:
        return self.quick if count <= FEW_ROWS else self.books

    def for_orders(self, count: int) -> Lane:
        return self.orders if count == 1 else self.books
