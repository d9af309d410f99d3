"""Results for people: terminal tables, CSV, Excel and HTML."""

from setpoint.reports.kinds import KINDS, Result
from setpoint.reports.saving import check_folder, files, save
from setpoint.reports.terminal import Terminal
from setpoint.reports.text import printable

__all__ = ["Result", "check_folder", "files", "printable", "save", "show"]


def show(result: Result) -> None:
    """Print the result to standard output. Its notes are left to the caller."""
    Terminal().show(KINDS[type(result)].summary(result))
