"""Where a series of errors changes its level."""

from itertools import pairwise

import numpy as np

from setpoint.arrays import Floats

LARGEST = 3.0  # In standard deviations, so that one wild result is no change.
BLOCK, FEWEST_BLOCKS = 10, 8
SHORTEST, MOST_CHANGES = 5, 8
PENALTY = 3.0  # Times the logarithm of the rows: a little above Schwarz's criterion.
SLIGHT = 0.5  # In standard deviations.


def standardised(scores: Floats, usual: Floats) -> Floats:
    """In the standard deviations of the `usual` scores, which are under 1 where results say little."""
    size = max(float(np.sqrt(np.mean(usual.clip(-LARGEST, LARGEST) ** 2))), 0.1)
    return (scores / size).clip(-LARGEST, LARGEST)


def dependence(values: Floats) -> float:
    """How many neighbouring rows count as one, as slabs of one heat do. Changes of level hardly raise it."""
    sums = values[: len(values) // BLOCK * BLOCK].reshape(-1, BLOCK).sum(axis=1)
    if len(sums) < FEWEST_BLOCKS:
        return 1.0
    return max(float(np.mean(np.abs(np.diff(sums))) ** 2 * np.pi / 4 / BLOCK), 1.0)


def change_points(values: Floats) -> list[int]:
    """The first position of each new level, by binary segmentation of standardised values."""
    ends, needed = [0, len(values)], PENALTY * np.log(max(len(values), 100)) * dependence(values)
    for _ in range(MOST_CHANGES):
        gain, split = max(_best_split(values, start, stop) for start, stop in pairwise(ends))
        if gain <= needed:
            break
        ends = sorted([*ends, split])
    return ends[1:-1]


def _best_split(values: Floats, start: int, stop: int) -> tuple[float, int]:
    """The fall in the sum of squares that one split can give, and where."""
    count = stop - start
    before = np.arange(SHORTEST, count - SHORTEST + 1)
    if not len(before):
        return 0.0, start
    sums = np.cumsum(values[start:stop])
    steps = (sums[-1] - sums[before - 1]) / (count - before) - sums[before - 1] / before
    gains = steps**2 * before * (count - before) / count
    best = int(gains.argmax())
    return float(gains[best] * (abs(steps[best]) >= SLIGHT)), start + int(before[best])
