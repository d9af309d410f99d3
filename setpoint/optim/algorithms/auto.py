"""The default search."""

import numpy as np

from setpoint.optim.algorithms.pso import pso
from setpoint.optim.evaluator import Evaluator


def auto(evaluator: Evaluator, rng: np.random.Generator, *, local: bool = False) -> None:
    if not evaluator.exhaustive:
        evaluator.budget = 600 if local else 3000
    pso(evaluator, rng)
