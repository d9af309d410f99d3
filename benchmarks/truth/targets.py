"""What Setpoint should reach on the simulated plants, and the suites of cases that measure it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks.truth.cases import Case
from benchmarks.truth.small_plants import DEVELOPMENT, HELD_OUT
from setpoint.examples import NAMES

CONFIDENCE = 0.9
LONG = 1500  # rows


class Target(NamedTuple):
    covers: Callable[[Case], bool]
    true_pass: float
    saving_kept: float | None
    every_plant: bool = False  # whether each case must reach the pass rate, or only their pool


def _cases_with(hidden: float, unlogged: float | None, long: bool) -> Callable[[Case], bool]:
    return lambda case: (case.hidden, case.unlogged, case.rows >= LONG) == (hidden, unlogged, long)


TARGETS = {
    "defaults, half unlogged, long history": Target(_cases_with(0.5, None, long=True), 0.85, 0.6),
    "defaults, half unlogged, short history": Target(_cases_with(0.5, None, long=False), 0.85, 0.6),
    "defaults, no cause, long history": Target(_cases_with(0, None, long=True), 0.9, 0.8),
    "defaults, no cause, short history": Target(_cases_with(0, None, long=False), 0.9, None),
    "unlogged: 0, long history": Target(_cases_with(0, 0, long=True), 0.9, 0.95, every_plant=True),
    "unlogged: 0, short history": Target(_cases_with(0, 0, long=False), 0.9, 0.8, every_plant=True),
}


def target_of(case: Case) -> str | None:
    covering = (label for label, target in TARGETS.items() if target.covers(case))
    return next(covering, None) if case.confidence == CONFIDENCE else None


def _targeted(names: Iterable[str], short: int) -> list[str]:
    forms = ("2000:hidden=0.5", "2000", f"{short}", "2000:unlogged=0", f"{short}:unlogged=0")
    return [f"{name}:{form}" for form in forms for name in names]


def _strengths(names: Iterable[str]) -> list[str]:
    forms = ("2000:hidden=0.25", "2000:hidden=0.75", "300:hidden=0.5")
    return [f"{name}:{form}" for form in forms for name in names]


SUITES = {
    "development": _targeted(DEVELOPMENT, short=300),
    "development-strengths": _strengths(DEVELOPMENT),
    "held-out": _targeted(HELD_OUT, short=300),
    "held-out-strengths": _strengths(HELD_OUT),
    # One prices a miss, and the other needs trials.
    "examples": _targeted([n for n in NAMES if n not in ("desulphurisation", "annealing")], short=400),
    "plate-variants": [
        f"plate:{form}"
        for form in ("20000", "2000:0.8", "2000:0.99", "2000:0.9:uneven", "2000:0.9:heavy_tails")
    ],
}
