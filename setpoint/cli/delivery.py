"""Where a command's result goes: tables to standard output, notes to standard error, files to a folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import click

from setpoint.errors import SetpointError
from setpoint.recommend.book import Run
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports import Result, check_folder, printable, save, show
from setpoint.reports.saving import dated_folder

NEEDS_A_PERSON = 3
Delivered = TypeVar("Delivered", bound=Result)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def deliver(
    kind: type[Result],
    work: Callable[[], Delivered],
    out: Path | None,
    inputs: Iterable[Path],
    show: Callable[[Delivered], None] = show,
) -> Delivered:
    """The folder is checked before the work, so that a bad one costs no time."""
    inputs = list(inputs)
    with _folder(out) as folder:
        check_folder(kind, folder, inputs)
        result = work()
        # A run shows its warnings above its answers.
        for text in result.notes[len(result.warnings) if isinstance(result, Run) else 0 :]:
            note(f"Note: {text}")
        written = save(result, folder, inputs)
    show(result)
    note(f"Wrote {', '.join(path.name for path in written)} in {folder}")
    if isinstance(result, Run | SideBySide) and not result.complete:
        raise SystemExit(NEEDS_A_PERSON)
    return result


@contextmanager
def _folder(out: Path | None) -> Iterator[Path]:
    if out:
        yield out
        return
    try:
        Path("results").mkdir(exist_ok=True)
        folder = dated_folder(Path("results"))
    except OSError as error:
        raise SetpointError(
            f"results: can't be written: {error.strerror}. Name a folder with --out."
        ) from error
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()  # Only if the command failed and left it empty.
