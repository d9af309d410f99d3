"""Differential evolution, rand/1/bin, with a scale drawn afresh for each trial."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.options import Population, Positive, Share
from setpoint.optim.evaluator import Evaluator


def de(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    population: Population = 40,
    scale: Positive = 0.65,
    crossover: Share = 0.9,
) -> None:
    parents = evaluator.evaluate(evaluator.initial(population, rng)).copy()
    while True:
        order = rng.permutation(population)
        base, plus, minus = (parents.points[np.roll(order, shift)] for shift in range(3))
        mutants = base + scale * rng.uniform(0.5, 1.5, (population, 1)) * (plus - minus)
        trials = evaluator.evaluate(binomial(parents.points, mutants, crossover, rng))
        parents.update(~parents.beats(trials), trials)


def binomial(parents: Floats, mutants: Floats, rate: float | Floats, rng: np.random.Generator) -> Floats:
    """Take each value from the mutant with chance `rate`, and at least one."""
    luck = rng.random(parents.shape)
    return np.where(luck <= np.maximum(rate, luck.min(axis=1, keepdims=True)), mutants, parents)
