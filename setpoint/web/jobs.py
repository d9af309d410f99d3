"""Work that may take long, kept off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

Done = TypeVar("Done")
AT_ONCE = 4


class Lane:
    """A few threads for one kind of work, so that a queue of order books holds up no other kind."""

    def __init__(self) -> None:
        self.limiter = CapacityLimiter(AT_ONCE)

    async def do(self, work: Callable[[], Done]) -> Done:
        # Abandoning lets Ctrl-C stop the server in the middle of an order book.
        return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self.limiter)


class Lanes:
    def __init__(self) -> None:
        self.quick, self.orders, self.books = Lane(), Lane(), Lane()

    def for_rows(self, count: int) -> Lane:
        return self.quick if count <= 1000 else self.books

    def for_orders(self, count: int) -> Lane:
        return self.orders if count == 1 else self.books
