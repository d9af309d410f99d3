"""Running independent tasks, here or on other cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Workers:
    """Where long work runs."""

    jobs: int | None = 1
    scheduler: str | None = None

    def map(
        self, function: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task], label: str
    ) -> list[Done]:
        """`function(shared, task)` for each task, in order. Each runs on one thread, so results repeat."""
        with threadpool_limits(1):
            return [function(shared, task) for task in tasks]
