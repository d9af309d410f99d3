"""The default search. It stops once it has converged, unless a budget was asked for."""

import numpy as np

from setpoint.optim.algorithms.auto.front import search_front
from setpoint.optim.algorithms.auto.single import search
from setpoint.optim.evaluator import Evaluator


def auto(evaluator: Evaluator, rng: np.random.Generator, *, local: bool = False) -> None:
    """`local` keeps to a brief descent from the best of the starting points."""
    if evaluator.objectives > 1:
        search_front(evaluator, rng, brief=local)
    else:
        search(evaluator, rng, brief=local, done=lambda: not evaluator.exhaustive)
