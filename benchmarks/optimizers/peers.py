"""Other libraries' optimizers at their default settings, behind the same evaluator and starting rows."""

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import SimpleCMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.problems.static import StaticProblem
from scipy.optimize import differential_evolution

from setpoint.optim import Batch, Evaluator, Optimizer, find_optimizer
from setpoint.optim.algorithms.pymoo_driver import drive


def pymoo_ga(evaluator: Evaluator, rng: np.random.Generator) -> None:
    drive(GA(), evaluator, rng, 100)


def pymoo_de(evaluator: Evaluator, rng: np.random.Generator) -> None:
    drive(DE(), evaluator, rng, 100)


def pymoo_pso(evaluator: Evaluator, rng: np.random.Generator) -> None:
    drive(PSO(), evaluator, rng, 25)


def pymoo_cmaes(evaluator: Evaluator, rng: np.random.Generator) -> None:
    """pymoo's CMA-ES has no ranking of infeasible points, so it is given one number that holds both."""
    first = evaluator.evaluate(evaluator.initial(20, rng))
    cube = Problem(n_var=evaluator.size, xl=0.0, xu=1.0)
    while True:
        algorithm = SimpleCMAES(x0=evaluator.to_unit(evaluator.best.points)[0], opts={"verbose": -9})
        algorithm.setup(cube, termination=NoTermination(), seed=int(rng.integers(1, 2**31)))
        while not algorithm.termination.force_termination:
            offspring = algorithm.ask()
            batch = evaluator.evaluate(evaluator.from_unit(offspring.get("X")))
            algorithm.evaluator.eval(StaticProblem(cube, F=_one_number(batch, first)[:, None]), offspring)
            algorithm.tell(infills=offspring)


def scipy_de(evaluator: Evaluator, rng: np.random.Generator) -> None:
    first: list[Batch] = []

    def score(columns: np.ndarray) -> np.ndarray:
        batch = evaluator.evaluate(evaluator.from_unit(columns.T))
        first.append(batch)
        return _one_number(batch, first[0])

    while True:
        starts = evaluator.to_unit(evaluator.initial(15 * evaluator.size, rng))
        settings = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0}
        differential_evolution(score, [(0, 1)] * evaluator.size, init=starts, rng=rng, **settings)


def _one_number(batch: Batch, first: Batch) -> np.ndarray:
    """Ranks points as the evaluator does."""
    costs = np.arcsinh((batch.cost - np.median(first.cost)) / first.cost_range())
    return np.where(batch.violation == 0, costs, 1e3 + np.minimum(batch.violation, 1e9))


PEERS = (
    *(
        Optimizer(peer.__name__, peer, 1, "one")
        for peer in (pymoo_ga, pymoo_de, pymoo_pso, pymoo_cmaes, scipy_de)
    ),
    find_optimizer("tpe"),
)
