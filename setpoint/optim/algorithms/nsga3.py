"""NSGA-III, from pymoo: survivors are spread along evenly spaced reference directions."""

import math
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.util.ref_dirs import get_reference_directions

from setpoint.arrays import Ints
from setpoint.optim.algorithms.options import Population
from setpoint.optim.algorithms.pymoo_driver import drive
from setpoint.optim.evaluator import Evaluator


def nsga3(evaluator: Evaluator, rng: np.random.Generator, *, population: Population = 100) -> None:
    objectives, partitions = evaluator.objectives, 1
    while math.comb(partitions + objectives, objectives - 1) <= population:
        partitions += 1
    directions = get_reference_directions("das-dennis", objectives, n_partitions=partitions)
    population = max(population, len(directions))
    selection = TournamentSelection(func_comp=_less_violating)
    algorithm = NSGA3(directions, pop_size=population, selection=selection, eliminate_duplicates=False)
    drive(algorithm, evaluator, rng, population)


def _less_violating(population: Any, pairs: Ints, **_: Any) -> Ints:
    """pymoo's own tournament breaks ties with an unseeded generator. The pairs are random already."""
    violation = population.get("CV")[:, 0]
    return np.where(violation[pairs[:, 1]] < violation[pairs[:, 0]], pairs[:, 1], pairs[:, 0])[:, None]
