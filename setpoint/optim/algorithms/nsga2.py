"""NSGA-II, from pymoo: non-dominated sorting, then crowding distance."""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2

from setpoint.optim.algorithms.options import Population
from setpoint.optim.algorithms.pymoo_driver import drive
from setpoint.optim.evaluator import Evaluator


def nsga2(evaluator: Evaluator, rng: np.random.Generator, *, population: Population = 100) -> None:
    drive(NSGA2(pop_size=population, eliminate_duplicates=False), evaluator, rng, population)
