"""What a search is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.optim.quadratic import QuadraticModel
from setpoint.optim.space.space import Space


@dataclass(frozen=True, eq=False)
class Problem:
    """`evaluate` maps points to objectives and constraints, a row each. A constraint of 0 or less is met.

    Constraints should be scaled to about 1. `starts` are known settings, the most promising first.
    `weights` pick the point of a front, on objectives scaled to their ranges along it.
    `rough` says that the values jump, as trees do, so that slopes mislead.
    """

    space: Space
    evaluate: Callable[[Floats], tuple[Floats, Floats]]
    maximize: tuple[bool, ...] = (False,)
    starts: Floats = field(default_factory=lambda: np.empty((0, 0)))
    weights: Floats | None = None
    rough: bool = False


@dataclass(frozen=True, eq=False)
class Trace:
    """Each time that the best feasible value of the first objective improved."""

    evaluations: Ints
    objectives: Floats

    def at(self, evaluations: Ints) -> Floats:
        """The best value after so many evaluations; NaN before the first feasible point."""
        known = np.concatenate([[np.nan], self.objectives])
        return known[np.searchsorted(self.evaluations, evaluations, side="right")]


@dataclass(frozen=True, eq=False)
class Solution:
    """The best point found or, where `feasible` is false, the one whose violations have the least norm."""

    point: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    evaluations: int
    trace: Trace
    front_points: Floats | None = None
    front_objectives: Floats | None = None
    optimum: QuadraticModel | None = None  # Where the deepest descent ended, between the steps.
