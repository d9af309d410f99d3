"""Rules that switch variables on and off: least amounts, and caps on additions and on changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Cardinality:
    """`least` is each addition's smallest amount (0 for other variables). NaN in `plan` is no plan."""

    least: Floats
    max_used: int | None
    plan: Floats
    max_changes: int | None

    @cached_property
    def apply(self) -> bool:
        return bool(self.least.any()) or self.max_changes is not None

    def hold(self, points: Floats) -> Bools:
        used = (self.least > 0) & (points != 0)
        good: Bools = (~used | (points >= self.least * (1 - 1e-12))).all(axis=1)
        if self.max_used is not None:
            good &= used.sum(axis=1) <= self.max_used
        if self.max_changes is not None:
            good &= self.changed(points).sum(axis=1) <= self.max_changes
        return good

    def changed(self, points: Floats) -> Bools:
        return np.abs(points - self.plan) > 1e-12 * np.abs(self.plan)

    def bounds(
        self, points: Floats, low: Floats, high: Floats, scale: Floats, needed: Bools, must_change: Bools
    ) -> tuple[Floats, Floats]:
        """Bounds for each point that decide, as near to it as the rules allow, which additions are used
        and which variables keep their plan. `needed` additions can't be left out."""
        additions = self.least > 0
        kept = np.zeros(points.shape, bool)
        if self.max_changes is not None:
            planned = ~np.isnan(self.plan)
            moves = np.where(must_change, np.inf, np.abs(points - self.plan) / scale)
            kept = planned & ~must_change & ~_largest(np.where(planned, moves, -1.0), self.max_changes)
            points = np.where(kept, self.plan, points)
        used = additions & (self.least <= high) & (needed | (points >= self.least / 2))
        if self.max_used is not None:
            amounts = np.where(needed | kept, np.inf, points / scale)
            used &= _largest(np.where(used, amounts, -1.0), self.max_used)
        low = np.where(used, np.maximum(low, self.least), np.where(additions, 0.0, low))
        high = np.where(additions & ~used, 0.0, high)
        return np.where(kept, self.plan, low), np.where(kept, self.plan, high)


def _largest(values: Floats, count: int) -> Bools:
    ranks = np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)
    return ranks < count
