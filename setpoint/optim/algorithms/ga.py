"""A genetic algorithm with the plate study's settings: roulette, two-point crossover, reset mutation."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.options import Population, Share
from setpoint.optim.evaluator import Evaluator


def ga(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 50,
    crossover: Share = 0.8,
    mutation: Share = 0.05,
) -> None:
    parents = evaluator.evaluate(evaluator.initial(population, rng)).best(population)
    # The wheel is cut by rank, so the objective's sign and scale don't matter.
    wheel = np.arange(population, 0, -1) / (population * (population + 1) / 2)
    pairs, genes = (population + 1) // 2, np.arange(evaluator.size)
    while True:
        mothers, fathers = parents.points[rng.choice(population, (2, pairs), p=wheel)]
        start, stop = np.sort(rng.integers(evaluator.size + 1, size=(2, pairs, 1)), axis=0)
        swapped = (start <= genes) & (genes < stop) & (rng.random((pairs, 1)) < crossover)
        children = np.vstack([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])
        scored = evaluator.evaluate(mutate(children[:population], mutation, evaluator, rng))
        parents = parents[:1].join(scored).best(population)


def mutate(points: Floats, rate: float, evaluator: Evaluator, rng: np.random.Generator) -> Floats:
    """Reset each value, with chance `rate`, to anywhere in its range."""
    return np.where(rng.random(points.shape) < rate, evaluator.uniform(len(points), rng), points)
