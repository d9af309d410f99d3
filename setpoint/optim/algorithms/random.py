"""Random search: the baseline that any optimizer should beat."""

import numpy as np

from setpoint.optim.algorithms.options import Count
from setpoint.optim.evaluator import Evaluator


def random(evaluator: Evaluator, rng: np.random.Generator, *, population: Count = 100) -> None:
    while True:
        evaluator.evaluate(evaluator.uniform(population, rng))
