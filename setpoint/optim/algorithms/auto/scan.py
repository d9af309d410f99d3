"""A search that needs no gradients: a scan along each variable."""

import numpy as np

from setpoint.optim.evaluator import Evaluator

SCANNED = 14


def scan(evaluator: Evaluator, rng: np.random.Generator) -> None:
    """Move each variable of the best point alone, near and far, and then make the good moves together."""
    best, axes = evaluator.best, np.flatnonzero(evaluator.span > 0)
    shape, half = (len(axes), SCANNED), SCANNED // 2
    far = (np.arange(half) + rng.random((len(axes), half))) / half
    nudges = rng.standard_normal(far.shape) * 10 ** rng.uniform(-2, -0.7, far.shape)
    near = evaluator.to_unit(best.points)[0, axes, None] + nudges
    values = evaluator.lower[axes, None] + evaluator.span[axes, None] * np.hstack([far, near])
    points = np.tile(best.points, (values.size, 1))
    points[np.arange(values.size), np.repeat(axes, SCANNED)] = values.ravel()
    scored = evaluator.evaluate(points)
    winners = np.argsort(scored.order()).reshape(shape).argmin(axis=1) + SCANNED * np.arange(len(axes))
    better = scored[winners][scored[winners].beats(best)]
    if len(better) > 1:
        evaluator.evaluate(best.points + np.cumsum(better.best(len(better)).points - best.points, axis=0)[1:])
