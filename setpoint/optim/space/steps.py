"""Steps, counted from zero, and sums that must hold on them."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.compiled import compiled

# A value within this share of a step from a multiple of it is that multiple.
ON_STEP = 1e-7


class StepGrid:
    """Rounds to values that print exactly: 0.3, not 3 * 0.1."""

    def __init__(self, steps: Floats, sums: tuple[Floats, Floats]):
        self.steps = steps
        self.stepped = steps > 0
        self.has_steps = bool(self.stepped.any())
        self.all_stepped = bool(self.stepped.all())
        self._unit = np.where(self.stepped, steps, 1.0)
        ratios = {step: _ratio(step) for step in set(self._unit.tolist())}
        self._numerators = np.array([float(ratios[step].numerator) for step in self._unit])
        self._denominators = np.array([float(ratios[step].denominator) for step in self._unit])

        summed = (sums[0] != 0).any(axis=0)
        self.in_sums: Bools = summed & self.stepped
        self.shares_sums = bool(self.in_sums.any() and (summed & ~self.stepped).any())
        self._weights, self._totals = np.empty((0, len(steps))), np.empty(0)
        if self.in_sums.any():
            self._weights, self._totals = _sums_left_to_steps(steps, *sums)

    def nearest(self, points: Floats) -> Floats:
        return self._values(np.rint(points / self._unit), points)

    def above(self, points: Floats) -> Floats:
        counts = points / self._unit
        # Nothing but zero is zero: a bound just beside it is there to rule it out.
        return self._values(np.ceil(counts - ON_STEP * np.minimum(np.abs(counts), 1)), points)

    def below(self, points: Floats) -> Floats:
        return -self.above(-points) + 0.0

    def holds(self, points: Floats) -> Bools:
        """Whether each value is on its step."""
        return np.abs(self.nearest(points) - points) <= ON_STEP * self._unit

    def balanced(self, points: Floats, low: Floats, high: Floats) -> Floats:
        """Nearby values on the steps and within the bounds that keep the sums, where such can be found."""
        if not len(self._totals):
            return self.nearest(points)
        exact = np.ascontiguousarray(points / self._unit)
        counts = np.rint(exact)
        least, most = (np.rint(end / self._unit) + np.zeros(exact.shape) for end in (low, high))
        _balance(counts, exact, least, most, self._weights, self._totals - counts @ self._weights.T)
        return self._values(counts, points)

    def _values(self, counts: Floats, points: Floats) -> Floats:
        values = counts * self._numerators / self._denominators + 0.0  # Adding zero turns -0.0 into 0.0.
        return values if self.all_stepped else np.where(self.stepped, values, points)


@lru_cache
def _ratio(step: float) -> Fraction:
    """The simple fraction that a step stands for, however small it is."""
    scale: int = 10 ** max(0, -math.floor(math.log10(step)))
    return (Fraction(step) * scale).limit_denominator(10**12) / scale


def _sums_left_to_steps(steps: Floats, weights: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """The combinations of the sums that no continuous variable can make up for, per step."""
    norms = np.abs(weights).max(axis=1, initial=1e-300)
    weights, totals = weights / norms[:, None], totals / norms
    if (weights[:, steps == 0] != 0).any():
        left, strengths, _ = np.linalg.svd(weights[:, steps == 0])
        rest = left[:, np.count_nonzero(strengths > 1e-12) :].T
        weights, totals = rest @ weights, rest @ totals
    weights = weights * steps
    norms = np.abs(weights).max(axis=1)
    kept = norms > 1e-12 * steps.max()
    return np.ascontiguousarray(weights[kept] / norms[kept, None]), totals[kept] / norms[kept]


@compiled
def _balance(
    counts: Floats, exact: Floats, least: Floats, most: Floats, weights: Floats, missing: Floats
) -> None:
    """Move counts, singly or else in pairs, each time closing most of what is missing for least distance."""
    sums, size = weights.shape
    for point in range(len(counts)):
        for _ in range(4 * size + 8):
            gap = 0.0
            for row in range(sums):
                gap += abs(missing[point, row])
            if gap < 1e-9:
                break
            best, first, second, first_move, second_move = np.inf, -1, 0, 0, 0
            for reach in (0, 1, 4):  # How far the second of a pair may move.
                for i in range(size):
                    for move in range(-max(reach, 1), max(reach, 1) + 1):
                        if move == 0 or not least[point, i] <= counts[point, i] + move <= most[point, i]:
                            continue
                        for j in range(i if reach else 1):
                            for other in range(-reach, reach + 1):
                                if not least[point, j] <= counts[point, j] + other <= most[point, j]:
                                    continue
                                closed = gap
                                for row in range(sums):
                                    change = move * weights[row, i] + other * weights[row, j]
                                    closed -= abs(missing[point, row] - change)
                                cost = move * (move + 2.0 * (counts[point, i] - exact[point, i]))
                                cost += other * (other + 2.0 * (counts[point, j] - exact[point, j]))
                                if closed > 1e-10 and cost / closed < best:
                                    best, first, second = cost / closed, i, j
                                    first_move, second_move = move, other
                if first >= 0:
                    break
            if first < 0:
                break
            counts[point, first] += first_move
            counts[point, second] += second_move
            for row in range(sums):
                missing[point, row] -= first_move * weights[row, first] + second_move * weights[row, second]
