"""A population search for rough landscapes, led by gradients regressed over its own recent points."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.model import QuadraticModel, first_objective
from setpoint.optim.algorithms.auto.variants import held
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator

GUIDED, BRED = 20, 10
REMEMBERED = 120
ELITE = 20
WIDEST, NARROWEST = 0.2, 0.01
# Margins on the limits, in standard errors of the fit. Bold ones find the terraces that jut out.
DARING = np.array([[-0.5], [-1.5], [0.5]])


def follow_trend(evaluator: Evaluator, known: Batch, rng: np.random.Generator, evaluations: int) -> None:
    """Sample around the trend's optimum in a radius that shrinks as the evaluations are spent."""
    cloud, elite, centre = known, known.best(ELITE), evaluator.best.points[0]
    for radius in np.geomspace(WIDEST, NARROWEST, max(2, evaluations // (GUIDED + BRED))):
        best = evaluator.best.points
        centre = np.where(evaluator.space.choices > 0, best[0], centre)
        ends = _trend_optima(evaluator, cloud[np.isfinite(cloud.violation)], centre, radius)
        shape = (GUIDED + BRED, evaluator.size)
        moved = rng.random(shape) < rng.uniform(0.2, 1, (shape[0], 1))
        moves = moved * rng.normal(0, radius / 2, shape) * evaluator.span
        moves += rng.normal(0, 0.3, shape) * evaluator.space.steps
        moves[: len(ends)] = 0.0
        guided = np.resize(np.vstack([ends, best]), (GUIDED, evaluator.size)) + moves[:GUIDED]

        # Differences between good points follow the limits where a straight fit can't.
        base, plus, minus = rng.integers(len(elite), size=(3, BRED))
        strides = rng.uniform(0.3, 1.2, (BRED, 1)) * (elite.points[plus] - elite.points[minus])
        batch = evaluator.evaluate(
            np.vstack([guided, elite.points[base // 3] + strides + 0.15 * moves[GUIDED:]])
        )
        cloud, elite = batch.join(cloud)[:REMEMBERED], elite.join(batch).best(ELITE)
        centre = 0.7 * ends[0] + 0.3 * evaluator.best.points[0]


def _trend_optima(evaluator: Evaluator, cloud: Batch, centre: Floats, radius: float) -> Floats:
    """The optima within `radius` of a linear fit that counts near points most, one for each margin."""
    if len(cloud) < 3:
        return evaluator.best.points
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
        return evaluator.best.points
    low, high = held(*piece.bounds_at(centre[None]), centre, evaluator.space.choices > 0)
    near = np.clip(centre - radius * scale, low, high), np.clip(centre + radius * scale, low, high)
    # The unit of cost sets the length of the step, which should follow the radius.
    return replace(model, unit=4 * radius * model.unit).best_within(*near, DARING * errors)[0]
