"""A population search for rough landscapes, led by gradients regressed over its own recent points."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.variants import held
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.quadratic import QuadraticModel, first_objective

REMEMBERED = 4  # Generations.
ELITE = 20
BOLDNESS = 30  # On the cost, so that even a slight slope is followed to the radius.
# Margins on the limits, in standard errors of the fit. Bold ones find the terraces that jut out.
DARING = np.array([[-0.5], [-1.5], [0.5]])


def follow_trend(
    evaluator: Evaluator, known: Batch, rng: np.random.Generator, count: int, radii: Floats
) -> Batch:
    """Sample `count` points around the trend's optimum in each radius, with the best known point's choices.

    Gives the best.
    """
    cloud, elite, numeric = known, known.best(ELITE), evaluator.space.choices == 0
    centre, shape, bred = elite.points[0], (count, evaluator.size), count // 3
    for radius in radii:
        ends = _trend_optima(evaluator, cloud[np.isfinite(cloud.violation)], centre, radius)
        moved = rng.random(shape) < rng.uniform(0.2, 1, (count, 1))
        moves = moved * rng.normal(0, radius / 2, shape) * evaluator.span
        moves += rng.normal(0, 0.3, shape) * evaluator.space.steps
        moves[: len(ends)] = 0.0
        guided = np.resize(np.vstack([ends, elite.points[:1]]), shape) + moves

        # Differences between good points follow the limits where a straight fit can't.
        base, plus, minus = rng.integers(len(elite), size=(3, bred))
        strides = rng.uniform(0.3, 1.2, (bred, 1)) * (elite.points[plus] - elite.points[minus])
        guided[-bred:] = elite.points[base // 3] + strides + 0.15 * moves[-bred:]
        batch = evaluator.evaluate(np.where(numeric, guided, centre))
        cloud, elite = batch.join(cloud)[: REMEMBERED * count], elite.join(batch).best(ELITE)
        centre = np.where(numeric, 0.7 * ends[0] + 0.3 * elite.points[0], elite.points[0])
    return elite[:1]


def _trend_optima(evaluator: Evaluator, cloud: Batch, centre: Floats, radius: float) -> Floats:
    """The optima within `radius` of a linear fit that counts near points most, one for each margin."""
    if len(cloud) < 3:
        return centre[None]
    piece = evaluator.space.piece_at(centre)
    scale = piece.polytope.scale
    moves, values = (cloud.points - centre) / scale, first_objective(cloud)
    values[:, 0] -= values[:, 0].mean()
    values[:, 1:] = values[:, 1:].clip(-5, 5)
    distances = (moves**2).sum(axis=1, keepdims=True)
    weights = 1 / (1 + distances / (np.median(distances) + 1e-18))
    design, values = np.column_stack([np.ones(len(moves)), moves]) * weights, values * weights
    ridge = np.diag([1e-9, *[0.01 * radius**2] * evaluator.size])
    fit = np.linalg.solve(design.T @ design + ridge, design.T @ values)
    errors = (values - design @ fit)[:, 1:].std(axis=0) / weights.mean()

    model = QuadraticModel.first(piece, centre, fit[0], fit[1:].T)
    if not np.isfinite(model.unit + fit.sum()):
        return centre[None]
    low, high = held(*piece.bounds_at(centre[None]), centre, evaluator.space.choices > 0)
    near = np.clip(centre - radius * scale, low, high), np.clip(centre + radius * scale, low, high)
    return replace(model, unit=model.unit / BOLDNESS).best_within(*near, DARING * errors)[0]
