"""Searching the steps near the best point, with a linear model to pick the few moves worth scoring."""

import math

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.descent import Model
from setpoint.optim.evaluator import Evaluator

MOVES = 1200
CHECKED = 96
SCORED = 20


def all_points(evaluator: Evaluator, most: int) -> Floats | None:
    """Every point of a space that has no more than `most` within its box."""
    space = evaluator.space
    least, greatest = space.box
    if (space.steps[greatest > least] == 0).any():
        return None
    counts = np.where(greatest > least, np.rint((greatest - least) / space.steps) + 1, 1).tolist()
    if math.prod(counts) > most:
        return None
    places = np.arange(math.prod(counts))[:, None] // np.cumprod([1, *counts[:-1]]) % counts
    points = space.grid.nearest(least + places * space.steps)
    return points[space.contains(points)]


def polish(evaluator: Evaluator, model: Model, rng: np.random.Generator, seen: set[bytes]) -> None:
    """Score the unseen neighbours of the best point that `model` expects to be better."""
    best, piece = evaluator.best, model.piece
    strides = piece.grid.steps * (evaluator.space.choices == 0) * (piece.least < piece.most)
    slopes = model.slopes * strides / piece.polytope.scale
    moves = _moves(slopes[:, strides > 0], best.constraints[0], rng)
    if piece.grid.in_sums.any():
        moves = np.vstack([moves, -moves])
    shifts = np.zeros((len(moves), len(strides)))
    shifts[:, strides > 0] = moves
    changes, distances = shifts @ slopes.T, np.abs(moves).sum(axis=1)

    # Limits bend, so a move that only just fails on the model still gets its chance.
    doubt = 0.05 * np.abs(shifts) @ np.abs(slopes[1:]).T * rng.random((len(moves), 1))
    violation = np.sqrt((np.maximum(best.constraints + changes[:, 1:] - doubt, 0) ** 2).sum(axis=1))
    gains = -changes[:, 0] if best.violation[0] == 0 else best.violation - violation
    hopeful = (gains > 0) & (violation <= best.violation) | (distances == 1)
    rows = np.flatnonzero(hopeful)
    points = piece.grid.nearest(best.points + shifts[rows] * strides)
    allowed = piece.fits(points, 1e-9)
    rows, points = rows[allowed], points[allowed]

    # Bold moves mostly leave the hull and timid ones gain little, so both kinds are tried.
    by_gain = np.argsort(np.argsort(-gains[rows] + 1e300 * (violation[rows] > best.violation), kind="stable"))
    by_distance = np.argsort(np.argsort(distances[rows], kind="stable"))
    ranked = points[np.argsort(np.minimum(by_gain, by_distance), kind="stable")[: 4 * CHECKED]]
    fresh = [key for key in dict.fromkeys(map(np.ndarray.tobytes, ranked)) if key not in seen][:CHECKED]
    points = np.frombuffer(b"".join(fresh)).reshape(-1, len(strides))
    inside = evaluator.space.contains(points)
    chosen = np.flatnonzero(inside)[:SCORED]
    seen.update(fresh[row] for row in (*chosen, *np.flatnonzero(~inside)))
    if len(chosen):
        evaluator.evaluate(points[chosen])


def _moves(slopes: Floats, constraints: Floats, rng: np.random.Generator) -> Floats:
    """Whole steps: each single one, a few at a time, and long strides along the limits that bind."""
    size = slopes.shape[1]
    chance = rng.uniform(min(1.5 / size, 0.5), min(4 / size, 1), (MOVES // 2, 1))
    luck = rng.uniform(-1, 1, (MOVES // 2, size))
    few = np.sign(luck) * ((np.abs(luck) < chance) + 1.0 * (np.abs(luck) < chance / 5))
    binding = np.concatenate([[True], constraints > -2 * np.abs(slopes[1:]).max(axis=1)])
    normals = slopes[binding] / np.maximum(np.linalg.norm(slopes[binding], axis=1, keepdims=True), 1e-300)
    far = rng.uniform(-1, 1, (MOVES // 2, size)) * np.exp(rng.uniform(0, 2.5, (MOVES // 2, 1)))
    far -= far @ np.linalg.pinv(normals, rcond=0.2) @ normals
    return np.vstack([np.eye(size), -np.eye(size), few, np.rint(far + rng.uniform(-0.7, 0.7, far.shape))])
