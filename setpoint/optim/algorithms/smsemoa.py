"""SMS-EMOA, from pymoo: survivors are those that add most to the front's hypervolume."""

import numpy as np
from pymoo.algorithms.moo.sms import SMSEMOA

from setpoint.optim.algorithms.options import Population
from setpoint.optim.algorithms.pymoo_driver import drive
from setpoint.optim.evaluator import Evaluator


def smsemoa(evaluator: Evaluator, rng: np.random.Generator, *, population: Population = 100) -> None:
    drive(SMSEMOA(pop_size=population, eliminate_duplicates=False), evaluator, rng, population)
