"""Ant colony optimization on binned variables, with the plate study's settings.

The study gives no heuristic for its exponent beta to weigh, so there is no such option.
"""

import numpy as np

from setpoint.optim.algorithms.options import Count, NonNegative, Population, Share
from setpoint.optim.evaluator import Evaluator

LEAST_PHEROMONE = 0.01


def aco(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 40,
    alpha: NonNegative = 1.0,
    evaporation: Share = 0.1,
    bins: Count = 20,
) -> None:
    evaluator.evaluate(evaluator.initial(population, rng))
    pheromone, variables = np.ones((evaluator.size, bins)), np.arange(evaluator.size)
    while True:
        best = np.minimum(evaluator.to_unit(evaluator.best.points)[0] * bins, bins - 1).astype(int)
        pheromone *= 1 - evaporation
        pheromone[variables, best] += evaporation
        pheromone = np.maximum(pheromone, LEAST_PHEROMONE)
        wheel = np.cumsum((pheromone / pheromone.max(axis=1, keepdims=True)) ** alpha, axis=1)
        picked = (rng.random((population, evaluator.size, 1)) * wheel[:, -1:] > wheel).sum(axis=2)
        evaluator.evaluate(evaluator.from_unit((picked + rng.random(picked.shape)) / bins))
