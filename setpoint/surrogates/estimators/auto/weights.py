"""Weighing rival models by their errors on rows that they did not see."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.optimize import nnls

from setpoint.arrays import Floats, Ints

# How far the evidence may be expected to move a weight from its favoured value.
WEIGHT_WIDTH = 0.3
# A member stays if it lowers the sum of squares by this many variances of one independent error.
LEAST_GAIN = 2.0
LEAST_WEIGHT = 0.05
# Trees make every search about three times slower, so they must also save this share of the squared error.
WORTH_ROUGHNESS = 0.01


def blend_weights(
    errors: Mapping[str, Floats], groups: Ints, favoured: Mapping[str, float], rough: Collection[str] = ()
) -> dict[str, float]:
    """Positive weights that sum to 1, for the members that add something.

    Where the errors say little, the weights stay near the `favoured` ones, and the other members are dropped.
    """
    table = np.column_stack(list(errors.values()))
    names, rows = list(errors), len(groups)
    variance = float((table**2).mean(axis=0).min()) + 1e-300
    # The rows of a group are neither independent nor identical: count them halfway, on a log scale.
    independent = np.sqrt(rows * len(np.unique(groups)))
    table = np.asarray(np.linalg.qr(table, mode="r")) * np.sqrt(independent / rows / variance)
    prior = np.array([favoured.get(name, 0.0) for name in names])
    # As weights sum to 1, w - prior is linear in w, and the prior joins the errors as further rows.
    table = np.vstack([table, (np.eye(len(names)) - prior[:, None]) / WEIGHT_WIDTH])

    least = [max(LEAST_GAIN, WORTH_ROUGHNESS * independent * (name in rough)) for name in names]
    kept = list(range(len(names)))
    while True:
        weights, loss = _least_on_simplex(table[:, kept])
        gains = {
            member: _least_on_simplex(table[:, [other for other in kept if other != member]])[1] - loss
            for member in kept
            if len(kept) > 1
        }
        idle = [
            member
            for member, weight in zip(kept, weights, strict=True)
            if member in gains
            and (weight < LEAST_WEIGHT or (not prior[member] and gains[member] < least[member]))
        ]
        if not idle:
            return {names[member]: float(weight) for member, weight in zip(kept, weights, strict=True)}
        kept.remove(min(idle, key=gains.__getitem__))


def _least_on_simplex(table: Floats) -> tuple[Floats, float]:
    """The weights, non-negative and summing to 1, that minimise |table @ w|², and that minimum."""
    # |Tu|² + (sum(u) - 1)² is least at a multiple of those weights.
    unit = np.linalg.norm(table, axis=0).min() + 1e-12
    weights = nnls(np.vstack([table / unit, np.ones(table.shape[1])]), np.append(np.zeros(len(table)), 1.0))[
        0
    ]
    weights /= weights.sum()
    return weights, float(((table @ weights) ** 2).sum())
