"""Pareto fronts: which points belong, which to show, which to recommend, and how much they cover."""

import numpy as np

from setpoint.arrays import Floats, Ints

FRONT_POINTS = 100


def non_dominated(costs: Floats) -> Ints:
    """The rows that no other dominates, by rising first cost. Of equal rows, the first."""
    import moocore

    if not len(costs):
        return np.empty(0, np.int64)
    rows = np.flatnonzero(moocore.is_nondominated(costs))
    return rows[np.argsort(costs[rows, 0], kind="stable")]


def thinned(costs: Floats) -> Ints:
    """At most `FRONT_POINTS` rows of a front, evenly spread, with each objective's best among them."""
    if len(costs) <= FRONT_POINTS:
        return np.arange(len(costs))
    scaled = normalised(costs, costs)
    kept = np.unique(scaled.argmin(axis=0)).tolist()
    gaps = ((scaled[:, None] - scaled[kept]) ** 2).sum(axis=2).min(axis=1)
    while len(kept) < FRONT_POINTS:
        kept.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, ((scaled - scaled[kept[-1]]) ** 2).sum(axis=1))
    return np.unique(kept)


def compromise(costs: Floats, weights: Floats | None) -> Ints:
    """The one row with the least weighted sum or, without weights, nearest to each objective's best."""
    scaled = normalised(costs, costs)
    scores = (scaled**2).sum(axis=1) if weights is None else scaled @ weights
    return np.array([scores.argmin()])


def hypervolume(costs: Floats, reference_front: Floats) -> float:
    """The volume that `costs` dominate, up to a tenth beyond the worst of `reference_front`, scaled to it."""
    import moocore

    if not len(costs):
        return 0.0
    return float(moocore.hypervolume(normalised(costs, reference_front), ref=1.1))


def normalised(costs: Floats, front: Floats) -> Floats:
    """Costs on the scale where the front runs from 0 to 1."""
    ranges = np.ptp(front, axis=0)
    scaled: Floats = (costs - front.min(axis=0)) / np.where(ranges > 0, ranges, 1.0)
    return scaled
