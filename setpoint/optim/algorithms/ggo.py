"""Greylag goose optimization (doi:10.1016/j.eswa.2023.122147).

The published moves multiply absolute positions, which drags the flock to zero. Here positions are measured
from the best point so far, P, so the search is the same wherever the origin lies.
"""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.algorithms.options import Population
from setpoint.optim.evaluator import Evaluator

STALLED_AFTER = 3


def ggo(evaluator: Evaluator, rng: np.random.Generator, *, population: Population = 30) -> None:
    flock = evaluator.evaluate(evaluator.initial(population, rng))
    explorers, stalled, iteration = population // 2, 0, 0
    while True:
        best, progress = evaluator.best, evaluator.progress
        geese = flock.points - best.points
        exploring = rng.permutation(population) < explorers
        if iteration % 2:
            moved = _regroup(geese, exploring, geese[flock.order()[0]], progress, rng)
        else:
            guarded = _follow_sentries(geese, geese[flock.order()[:3]], progress, rng)
            moved = np.where(exploring[:, None], _explore(geese, progress, rng), guarded)
        flock = evaluator.evaluate(best.points + moved)
        stalled = 0 if evaluator.best is not best else stalled + 1
        explorers = min(max(explorers + (1 if stalled >= STALLED_AFTER else -1), 1), population - 1)
        iteration += 1


def _strides(shape: tuple[int, ...], progress: float, rng: np.random.Generator) -> Floats:
    """A = 2 a r - a, where a falls from 2 to 0."""
    return 2 * (1 - progress) * rng.uniform(-1, 1, shape)


def _explore(geese: Floats, progress: float, rng: np.random.Generator) -> Floats:
    count, z = len(geese), 1 - progress**2
    stride = _strides(geese.shape, progress, rng)
    w1, w2, w3, w4 = rng.uniform(0, 2, (4, count, 1))
    first, second, third = geese[rng.integers(count, size=(3, count))]
    paddling = w1 * first + z * w2 * (second - third) + (1 - z) * w3 * (geese - first)
    turn = rng.uniform(-1, 1, geese.shape)
    spiral = w4 * np.abs(geese) * np.exp(turn) * np.cos(2 * np.pi * turn)
    closing = np.where(np.abs(stride) < 1, -stride * np.abs(geese), paddling)
    return np.where(rng.random((count, 1)) < 0.5, closing, spiral)


def _follow_sentries(geese: Floats, sentries: Floats, progress: float, rng: np.random.Generator) -> Floats:
    shape, sentries = (len(sentries), *geese.shape), sentries[:, None]
    reach = np.abs(rng.uniform(0, 2, shape) * sentries - geese)
    moved: Floats = (sentries - _strides(shape, progress, rng) * reach).mean(axis=0)
    return moved


def _regroup(
    geese: Floats, exploring: Bools, leader: Floats, progress: float, rng: np.random.Generator
) -> Floats:
    """X + D (1 + z) w (X - F), where F is the leader or, for an explorer, any goose."""
    others = np.where(exploring[:, None], geese[rng.integers(len(geese), size=len(geese))], leader)
    return geese + rng.random(geese.shape) * (2 - progress**2) * rng.random((len(geese), 1)) * (
        geese - others
    )
