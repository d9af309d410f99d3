"""Progress bars, on standard error and only where a person is watching."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Takes the place of the bar, and is told the label, how many are done, and the total.
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    if tell := watcher.get():
        tell(label, 0, total)
        for done, item in enumerate(items, 1):
            tell(label, done, total)
            yield item
        return
    # A server's requests run on other threads, and would fight over the one terminal.
    if not total or not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(items, total=total, description=label)
