"""The plate study's swarm, which starts from history's own rows, most of them from the cheapest.

Two slips in the study are corrected: first velocities point towards the best cluster, and the number of
clusters is rounded down so that the best cluster gets the most particles.
"""

import math

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.optim.algorithms.options import Count, NonNegative, Population, Positive, Share
from setpoint.optim.algorithms.swarm import Swarm
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator

DEFAULT_PATIENCE = 20


def diipso(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 30,
    rows: Count = 200,
    cognitive: NonNegative = 1.5,
    social: NonNegative = 2.5,
    inertia: Share = 0.7,
    final_inertia: Share = 0.4,
    max_speed: Positive = 0.2,
    threshold: NonNegative = 1e-4,
    patience: Count | None = None,
) -> None:
    """Stops after `patience` iterations that each gain under `threshold` of the rows' range of cost."""
    count = max(population, min(rows, len(evaluator.starts), evaluator.budget // 3))
    history = evaluator.evaluate(evaluator.initial(count, rng))
    retained = history.best(max(population, int(np.count_nonzero(history.violation == 0))))
    particles, leaders = _draw(retained, population, rng)
    guides = particles.points[rng.integers(leaders, size=population)]
    velocities = rng.random((population, 1)) * (guides - particles.points)
    swarm = Swarm(evaluator, rng, particles, velocities, cognitive, social, inertia, final_inertia, max_speed)

    limit = patience or (math.inf if evaluator.exhaustive else DEFAULT_PATIENCE)
    least_gain, stalled = threshold * history.cost_range(), 0
    while stalled < limit:
        before = evaluator.best
        swarm.fly()
        stalled = 0 if evaluator.best.gains_on(before, least_gain) else stalled + 1


def cluster_quotas(population: int) -> Ints:
    """How many particles each cluster gives, best first: K + 1 - i, and the rest from the best."""
    clusters = (math.isqrt(1 + 8 * population) - 1) // 2
    quotas = np.arange(clusters, 0, -1)
    quotas[0] += population - quotas.sum()
    return quotas


def _draw(retained: Batch, population: int, rng: np.random.Generator) -> tuple[Batch, int]:
    """The first particles, best cluster first, and how many come from that cluster."""
    quotas = cluster_quotas(population)
    values = np.arange(len(retained), dtype=float) if retained.violation.any() else retained.cost
    clusters = _cluster(values, len(quotas))
    luck, drawn = rng.random(len(retained)), np.empty(0, np.int64)
    for cluster, quota in enumerate(quotas):
        remoteness = np.abs(clusters - cluster) + luck  # A shortfall is filled from the nearest cluster.
        remoteness[drawn] = np.inf
        drawn = np.concatenate([drawn, np.argsort(remoteness)[:quota]])
    return retained[drawn], int(quotas[0])


def _cluster(values: Floats, count: int) -> Ints:
    """One-dimensional k-means, numbered from the lowest."""
    centres = np.quantile(values, (np.arange(count) + 0.5) / count)
    for _ in range(20):
        labels = np.searchsorted((centres[1:] + centres[:-1]) / 2, values)
        sizes = np.bincount(labels, minlength=count)
        centres = np.sort(np.where(sizes > 0, np.bincount(labels, values, count) / sizes, centres))
    return labels
