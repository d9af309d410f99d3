"""Runs optimizers on one order, on equal evaluations and shared seeds, and scores each run."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.optim import Evaluator, Optimizer, Solution, solve
from setpoint.optim.fronts import hypervolume, non_dominated
from setpoint.optim.statistics import GapScale
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import polish
from setpoint.uncertainty.intervals import ENDS, intervals
from setpoint.uncertainty.joint import normal_score

PAST_ROW = "best past row"


@dataclass(frozen=True)
class OptimizerSpec:
    optimizer: Optimizer
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Attempt:
    solution: Solution
    seconds: float


@dataclass(frozen=True)
class OrderBenchmark:
    """One order's runs by optimizer, a run for each seed, with the best past row as one more.

    `results` are objectives, or hypervolumes for fronts; NaN where a run found no feasible point.
    `model_error` is in the objective's units, and NaN for fronts.
    """

    order: str
    attempts: dict[str, list[Attempt]]
    results: dict[str, Floats]
    gap_scale: GapScale
    model_error: float

    def gaps(self, name: str) -> Floats:
        return self.gap_scale.gaps(self.results[name])

    def gaps_at(self, name: str, marks: Ints) -> Floats:
        """Each run's gap after so many evaluations."""
        return self.gap_scale.gaps(np.array([run.solution.trace.at(marks) for run in self.attempts[name]]))

    def median_at(self, name: str, marks: Ints) -> Floats:
        """The median run's best objective after so many evaluations; NaN while it has none."""
        gaps = np.median(self.gaps_at(name, marks), axis=0)
        return np.where(np.isfinite(gaps), self.gap_scale.best + self.gap_scale.gain * gaps, np.nan)

    def evaluations_to(self, name: str, gaps: Sequence[float]) -> Floats:
        traces = [run.solution.trace for run in self.attempts[name]]
        return np.array([[self.gap_scale.evaluations_to(trace, gap) for gap in gaps] for trace in traces])


def attempt(
    shared: tuple[Sequence[OrderProblem], Sequence[OptimizerSpec], int], task: tuple[int, int, int]
) -> Attempt:
    """One run, for an order, an entrant and a seed."""
    (orders, specs, evaluations), (order, index, seed) = shared, task
    problem, spec = orders[order], specs[index]
    solve(problem.for_optimizer, spec.optimizer, spec.options, seed=0, evaluations=1)  # Loading is not timed.
    started = time.perf_counter()
    solution = solve(
        problem.for_optimizer, spec.optimizer, spec.options, seed=problem.seed + seed, evaluations=evaluations
    )
    return Attempt(replace(solution, optimum=None), time.perf_counter() - started)


def score(problem: OrderProblem, attempts: dict[str, list[Attempt]], evaluations: int) -> OrderBenchmark:
    if problem.plant.settings.logged and len(problem.region.rows):
        # The rows follow the plan and usual practice among the starts.
        rows = problem.starts[1 + np.isfinite(problem.space.plan).any() :]
        past = OptimizerSpec(Optimizer(PAST_ROW, _score_starts, evaluations, "any"), {})
        attempts = attempts | {
            PAST_ROW: [attempt(([replace(problem, starts=rows)], [past], evaluations), (0, 0, 0))]
        }
    solutions = {name: [run.solution for run in runs] for name, runs in attempts.items()}
    feasible = [solution for runs in solutions.values() for solution in runs if solution.feasible]
    if not feasible:
        results = {name: np.full(len(runs), np.nan) for name, runs in solutions.items()}
        return OrderBenchmark(problem.order.id, attempts, results, GapScale(np.nan, 1.0), np.nan)
    if len(problem.signs) > 1:
        fronts = np.vstack([_front(problem, solution) for solution in feasible])
        joint = fronts[non_dominated(fronts)]
        results = {
            name: np.array(
                [hypervolume(_front(problem, run), joint) if run.feasible else np.nan for run in runs]
            )
            for name, runs in solutions.items()
        }
        most = hypervolume(joint, joint)
        return OrderBenchmark(problem.order.id, attempts, results, GapScale(most, -most), np.nan)

    results = {
        name: np.array([run.objectives[0] if run.feasible else np.nan for run in runs])
        for name, runs in solutions.items()
    }
    usual, *others = problem.evaluate(np.vstack([problem.allowed_usual, problem.starts]))[0][:, 0]
    found = np.array([solution.objectives[0] for solution in feasible])
    gap_scale = GapScale.between(found, usual, np.array(others), maximize=bool(problem.signs[0] < 0))
    best = feasible[np.argmin(found * problem.signs[0])]
    return OrderBenchmark(problem.order.id, attempts, results, gap_scale, _model_error(problem, best.point))


def _score_starts(evaluator: Evaluator, _: np.random.Generator) -> None:
    evaluator.evaluate(evaluator.starts)


def _front(problem: OrderProblem, solution: Solution) -> Floats:
    assert solution.front_objectives is not None
    return solution.front_objectives * problem.signs


def _model_error(problem: OrderProblem, point: Floats) -> float:
    """The objective's own prediction error, together with what one error in each limited outcome is worth."""
    plant, chance = problem.plant, problem.chance
    name = plant.scenario.objectives[0]
    low, high = intervals(plant.calibration, problem.model, problem.model(point[None]), [name])[name]
    own = float((high[0] - low[0]) / (2 * normal_score(ENDS[1])))
    slack = np.where(np.arange(len(chance.sides)) < len(chance.uncertain), chance.scales, 0.0)
    through_limits = polish(problem, point)[1] - polish(replace(problem, slack=slack), point)[1]
    return float(np.hypot(own, through_limits))
