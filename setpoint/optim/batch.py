"""Scored points, and the one ranking that every optimizer uses: least violation, then least cost."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats, Ints


@dataclass(slots=True, eq=False)
class Batch:
    """`costs` are the objectives with maximised ones negated. `violation` is 0 where all constraints are
    met, and infinite where anything had no value."""

    points: Floats
    costs: Floats
    constraints: Floats
    violation: Floats

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Batch":
        return Batch(self.points[rows], self.costs[rows], self.constraints[rows], self.violation[rows])

    @property
    def cost(self) -> Floats:
        return self.costs[:, 0]

    def order(self) -> Ints:
        """Row numbers, best first."""
        return np.lexsort((self.cost, self.violation))

    def best(self, count: int = 1) -> "Batch":
        return self[self.order()[:count]]

    def or_better(self, other: "Batch") -> "Batch":
        """This batch of one, unless the other's best row beats it."""
        row = other.order()[0]
        better = (other.violation[row], other.costs[row, 0]) < (self.violation[0], self.costs[0, 0])
        return other[np.array([row])] if better else self

    def beats(self, other: "Batch") -> Bools:
        """Row by row, whether this is strictly better."""
        return np.where(
            self.violation == other.violation, self.cost < other.cost, self.violation < other.violation
        )

    def gains_on(self, other: "Batch", least: float) -> bool:
        """Whether the first row violates clearly less than the other's, or else costs `least` less."""
        if self.violation[0] or other.violation[0]:
            return bool(self.violation[0] < other.violation[0] * (1 - 1e-4))
        return bool(self.cost[0] < other.cost[0] - least)

    def cost_range(self) -> float:
        """A yardstick for gains that follows the objective's scale. Never zero."""
        known = self.cost[np.isfinite(self.cost)]
        return float(np.ptp(known) if len(known) else 0) or 1.0

    def update(self, rows: Bools, other: "Batch") -> None:
        """Replace some rows by the other batch's."""
        whole = rows[:, None]
        np.copyto(self.points, other.points, where=whole)
        np.copyto(self.costs, other.costs, where=whole)
        np.copyto(self.constraints, other.constraints, where=whole)
        np.copyto(self.violation, other.violation, where=rows)

    def copy(self) -> "Batch":
        return self[np.arange(len(self))]

    def join(self, *others: "Batch") -> "Batch":
        batches = (self, *others)
        return Batch(
            np.concatenate([batch.points for batch in batches]),
            np.concatenate([batch.costs for batch in batches]),
            np.concatenate([batch.constraints for batch in batches]),
            np.concatenate([batch.violation for batch in batches]),
        )
