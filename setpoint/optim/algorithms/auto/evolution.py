"""Searches that need no gradients: scans along each variable, and differential evolution."""

import numpy as np

from setpoint.optim.algorithms.de import binomial
from setpoint.optim.batch import Batch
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


def evolve(
    evaluator: Evaluator, parents: Batch, rng: np.random.Generator, *, patience: int, until: int
) -> Batch:
    """Evolve towards the best few, until `patience` generations gain next to nothing or `until` is spent.

    The population shrinks on the way, from a wide search to a close one.
    """
    first, began, stalled = len(parents), evaluator.spent, 0
    least_gain = 1e-5 * parents.cost_range()
    parents = parents.best(first)
    archive, mixing = parents.points, 0.5
    while stalled < patience and evaluator.spent < until:
        count, points = len(parents), parents.points
        leaders = points[rng.integers(max(2, count // 6), size=count)]
        difference = points[rng.permutation(count)] - archive[rng.integers(len(archive), size=count)]
        mutants = points + rng.uniform(0.3, 1.0, (count, 1)) * (leaders - points + difference)
        mutants += evaluator.space.steps * rng.normal(0, 0.3, points.shape)
        # Nearly all variables move together along ridges, and few where they act alone. Success decides.
        together = rng.random(count) < mixing
        trials = evaluator.evaluate(binomial(points, mutants, np.where(together, 0.95, 0.2)[:, None], rng))
        won = trials.beats(parents)
        rates = [(won[kind].sum() + 0.1) / (kind.sum() + 1) for kind in (together, ~together)]
        mixing = min(max(0.8 * mixing + 0.2 * rates[0] / sum(rates), 0.1), 0.9)

        left = max(0.0, (until - evaluator.spent) / (until - began))
        survivors = parents.copy()
        survivors.update(~parents.beats(trials), trials)
        survivors = survivors.best(max(16, round(first * (0.25 + 0.75 * left))))
        archive = np.vstack([survivors.points, points[won], archive[count:]])[: 2 * len(survivors)]
        stalled = 0 if survivors.gains_on(parents, least_gain) else stalled + 1
        parents = survivors
    return parents
