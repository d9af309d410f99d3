"""Test problems with known optima: shifted classics, and constrained ones from the CEC 2006 suite."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pymoo.problems import get_problem

from setpoint.optim import Problem, Space

STARTS = 100
SIZE = 8
SHIFTED = {
    "sphere": (5.0, lambda z: (z**2).sum(axis=1)),
    "ellipsoid": (5.0, lambda z: (np.cumsum(z, axis=1) ** 2).sum(axis=1)),
    "rosenbrock": (
        2.0,
        lambda z: (100 * (z[:, 1:] + 1 - (z[:, :-1] + 1) ** 2) ** 2 + z[:, :-1] ** 2).sum(axis=1),
    ),
    "rastrigin": (5.12, lambda z: (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)),
    "ackley": (
        32.0,
        lambda z: (
            20
            + np.e
            - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(axis=1)))
            - np.exp(np.cos(2 * np.pi * z).mean(axis=1))
        ),
    ),
}
CONSTRAINED = ("g1", "g4", "g6", "g7", "g9")


@dataclass(frozen=True)
class Instance:
    """`usual` is the objective of usual practice. `optimum` is the best that is known beforehand."""

    problem: Problem
    usual: float
    optimum: float | None = None


def standard(name: str, seed: int) -> Instance:
    """Random points stand in for history, and their median objective for usual practice."""
    rng = np.random.default_rng(seed)
    lower, upper, evaluate, optimum = _shifted(name, rng) if name in SHIFTED else _constrained(name, rng)
    starts = rng.uniform(lower, upper, (STARTS, len(lower)))
    problem = Problem(Space(lower, upper), evaluate, starts=starts)
    return Instance(problem, float(np.median(evaluate(starts)[0])), optimum)


def _shifted(name: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Callable, float]:
    reach, function = SHIFTED[name]
    centre = 200 + reach * rng.uniform(-0.6, 0.6, SIZE)

    def evaluate(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return function(points - centre)[:, None], np.empty((len(points), 0))

    return np.full(SIZE, 200 - reach), np.full(SIZE, 200 + reach), evaluate, 0.0


def _constrained(name: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Callable, float]:
    suite = get_problem(name)
    scales = suite.evaluate(rng.uniform(suite.xl, suite.xu, (STARTS, suite.n_var)))[1].std(axis=0)

    def evaluate(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        objectives, constraints = suite.evaluate(points)
        return objectives, constraints / scales

    return suite.xl, suite.xu, evaluate, float(np.min(suite.pareto_front()))
