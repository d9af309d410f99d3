"""From a mixture to one offer an order, by exchanging offers singly and in pairs."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats, Ints

PAIRED = 160  # Of the offers, which come in order of promise.
MOST_EXCHANGES = 300


@dataclass(frozen=True)
class Knapsack:
    """A multiple-choice knapsack. `owners`, `costs` and `usage` have a row for each offer."""

    owners: Ints
    costs: Floats
    usage: Floats
    low: Floats
    high: Floats

    def improved(self, chosen: Ints, over: Floats, under: Floats) -> Ints:
        """Descend on the cost, plus these penalties for each unit over a max or under a min."""

        def penalty(used: Floats) -> Floats:
            return np.asarray((used - self.high).clip(0) @ over + (self.low - used).clip(0) @ under)

        chosen, owners = chosen.copy(), self.owners
        for _ in range(MOST_EXCHANGES):
            used, held = self.usage[chosen].sum(axis=0), chosen[owners]
            costs, changes = self.costs - self.costs[held], self.usage - self.usage[held]
            now = penalty(used)
            singly, enough = costs + penalty(used + changes) - now, -1e-7 - 1e-9 * now
            moves = np.array([singly.argmin()])
            if singly.min() > enough:
                few = np.flatnonzero(held != np.arange(len(held)))[:PAIRED]
                pairs = (
                    costs[few, None] + costs[few] + penalty(used + changes[few, None] + changes[few]) - now
                )
                pairs[owners[few, None] == owners[few]] = 0.0
                if pairs.min(initial=0) > enough:
                    break
                moves = few[list(np.unravel_index(pairs.argmin(), pairs.shape))]
            chosen[owners[moves]] = moves
        return chosen
