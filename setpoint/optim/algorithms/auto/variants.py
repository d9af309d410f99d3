"""The discrete decisions next to a point's own, each as bounds that a descent can work within."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.space.piece import Piece

MOST_VARIANTS = 60


def held(low: Floats, high: Floats, points: Floats, fixed: Bools) -> tuple[Floats, Floats]:
    """The bounds, with the `fixed` variables held at their values."""
    return np.where(fixed, points, low), np.where(fixed, points, high)


def other_supports(piece: Piece, point: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Bounds after one or two switches: an addition in or out, a variable onto its plan or off it."""
    cardinality, size = piece.cardinality, len(point)
    additions = np.flatnonzero(cardinality.least > 0)
    planned = np.flatnonzero(~np.isnan(cardinality.plan) & (cardinality.max_changes is not None))
    farthest = np.where(
        piece.most - cardinality.plan > cardinality.plan - piece.least, piece.most, piece.least
    )
    variables = np.concatenate([additions, additions, planned, planned])
    values = np.concatenate(
        [0 * additions, piece.most[additions], cardinality.plan[planned], farthest[planned]]
    )
    firsts, seconds = np.triu_indices(len(variables))
    points, rows = np.tile(point, (len(firsts), 1)), np.arange(len(firsts))
    points[rows, variables[firsts]], points[rows, variables[seconds]] = values[firsts], values[seconds]
    distinct = {bounds.tobytes(): bounds for bounds in np.hstack(piece.bounds_at(points))}
    chosen = rng.permutation(np.array(list(distinct.values())))[:MOST_VARIANTS]
    return chosen[:, :size], chosen[:, size:]


def other_steps(
    piece: Piece, point: Floats, moving: Bools, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Bounds that hold the stepped variables where they are, or one or two of them a step away."""
    stepped = piece.grid.stepped & moving
    singles = np.eye(len(point))[stepped] * piece.grid.steps
    singles = np.vstack([np.zeros(len(point)), singles, -singles])
    firsts, seconds = np.triu_indices(len(singles))
    chosen = np.concatenate([np.arange(len(singles)), rng.permutation(np.arange(len(singles), len(firsts)))])
    chosen = chosen[:MOST_VARIANTS]
    low, high = piece.bounds_at(point[None])
    points = np.clip(
        piece.grid.nearest(point + singles[firsts[chosen]] + singles[seconds[chosen]]), low, high
    )
    return held(low, high, points, stepped)
