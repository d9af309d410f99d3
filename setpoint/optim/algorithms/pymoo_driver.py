"""Runs a pymoo algorithm by ask and tell, so that the evaluator keeps the region and the budget."""

import warnings
from typing import Any

import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.problems.static import StaticProblem

from setpoint.optim.evaluator import Evaluator

# Stands in for infinity, which pymoo's normalising would turn into NaN.
HUGE = 1e100


def drive(algorithm: Any, evaluator: Evaluator, rng: np.random.Generator, population: int) -> None:
    """pymoo sees the unit cube, the repaired points, and one constraint: the violation."""
    cube = Problem(n_var=evaluator.size, n_obj=evaluator.objectives, n_ieq_constr=1, xl=0.0, xu=1.0)
    algorithm.setup(cube, termination=NoTermination(), seed=int(rng.integers(1, 2**31)))
    algorithm.initialization.sampling = evaluator.to_unit(evaluator.initial(population, rng))
    with warnings.catch_warnings(action="ignore"):
        while True:
            offspring = algorithm.ask()
            if offspring is None or not len(offspring):  # Mating found nothing new in a small space.
                offspring = Population.new(X=rng.random((population, evaluator.size)))
            batch = evaluator.evaluate(evaluator.from_unit(offspring.get("X")))
            offspring.set("X", evaluator.to_unit(batch.points))
            scores = {"F": np.minimum(batch.costs, HUGE), "G": np.minimum(batch.violation, HUGE)[:, None]}
            algorithm.evaluator.eval(StaticProblem(cube, **scores), offspring)
            algorithm.tell(infills=offspring)
