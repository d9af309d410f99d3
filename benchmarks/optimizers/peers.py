"""Other libraries' optimizers at their default settings, behind the same evaluator and starting rows."""

from itertools import chain, count

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import SimpleCMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.problems.static import StaticProblem
from scipy.optimize import differential_evolution, minimize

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


def scipy_slsqp(evaluator: Evaluator, rng: np.random.Generator) -> None:
    _multistart("SLSQP", evaluator, rng)


def scipy_cobyqa(evaluator: Evaluator, rng: np.random.Generator) -> None:
    _multistart("COBYQA", evaluator, rng)


def _multistart(method: str, evaluator: Evaluator, rng: np.random.Generator) -> None:
    """A local method from each of the best rows in turn.

    On rounded points it would find no slope. So it sees each point moved into the region but not rounded,
    and the same point as rounded is its answer. The two count as one evaluation, and a nudge gives none.
    """
    first = evaluator.evaluate(evaluator.initial(20, rng))
    middle, scale, latest = np.median(first.cost), first.cost_range(), {}

    def scored(shares: np.ndarray) -> Batch:
        if (key := shares.tobytes()) not in latest:
            point = evaluator.from_unit(shares)
            piece = evaluator.space.piece_at(point)
            latest[key] = evaluator.probe(piece.relaxed(point, piece.lower, piece.upper)[None])
            if np.abs(shares - answered).max() > 1e-6:
                answered[:] = shares
                evaluator.spent -= 1
                evaluator.evaluate(point[None])
        return latest[key]

    def room(shares: np.ndarray) -> np.ndarray:
        return -np.nan_to_num(scored(shares).constraints[0], nan=1e6).clip(-1e6, 1e6)

    limits = [{"type": "ineq", "fun": room}] if first.constraints.size else []
    for start in chain(first.best(len(first)).points, (evaluator.uniform(1, rng)[0] for _ in count())):
        answered = np.full(evaluator.size, np.inf)
        minimize(
            lambda shares: (scored(shares).cost[0] - middle) / scale,
            evaluator.to_unit(start),
            method=method,
            bounds=[(0, 1)] * evaluator.size,
            constraints=limits,
        )


def _one_number(batch: Batch, first: Batch) -> np.ndarray:
    """Ranks points as the evaluator does."""
    costs = np.arcsinh((batch.cost - np.median(first.cost)) / first.cost_range())
    return np.where(batch.violation == 0, costs, 1e3 + np.minimum(batch.violation, 1e9))


PEERS = (
    *(
        Optimizer(peer.__name__, peer, 1, "one")
        for peer in (pymoo_ga, pymoo_de, pymoo_pso, pymoo_cmaes, scipy_de, scipy_slsqp, scipy_cobyqa)
    ),
    find_optimizer("tpe"),
)
