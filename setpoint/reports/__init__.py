"""Results for people: terminal tables, CSV, Excel and HTML."""

from setpoint.recommend.book import Run
from setpoint.reports.content import run
from setpoint.reports.kinds import KINDS, Result
from setpoint.reports.saving import check_folder, files, save
from setpoint.reports.terminal import Terminal
from setpoint.reports.text import printable

__all__ = ["Result", "check_folder", "files", "printable", "save", "show", "show_briefly"]


def show(result: Result) -> None:
    """Print the result to standard output. Its notes are left to the caller."""
    Terminal().show(KINDS[type(result)].summary(result))


def show_briefly(result: Run) -> None:
    """Print a run's first sheet, and its summary."""
    Terminal().show(run.summary(result, most_sheets=1))
