"""Runs optimizers on one order, on equal evaluations and shared seeds, and scores each run."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setpoint.advice.estimates import ENDS, intervals
from setpoint.advice.joint import normal_score
from setpoint.advice.posing import Posed
from setpoint.advice.sensitivity import polish
from setpoint.arrays import Floats, Ints
from setpoint.optim import Evaluator, Optimizer, Solution, solve
from setpoint.optim.fronts import hypervolume, non_dominated
from setpoint.optim.statistics import Yardstick

PAST_ROW = "best past row"


@dataclass(frozen=True)
class Entrant:
    optimizer: Optimizer
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Attempt:
    solution: Solution
    seconds: float


@dataclass(frozen=True)
class Contest:
    """One order's runs by optimizer, a run for each seed, with the best past row as one more.

    `results` are objectives, or hypervolumes for fronts; NaN where a run found no feasible point.
    `model_error` is in the objective's units, and NaN for fronts.
    """

    order: str
    attempts: dict[str, list[Attempt]]
    results: dict[str, Floats]
    yardstick: Yardstick
    model_error: float

    def gaps(self, name: str) -> Floats:
        return self.yardstick.gaps(self.results[name])

    def gaps_at(self, name: str, marks: Ints) -> Floats:
        """Each run's gap after so many evaluations."""
        return self.yardstick.gaps(np.array([run.solution.trace.at(marks) for run in self.attempts[name]]))

    def median_at(self, name: str, marks: Ints) -> Floats:
        """The median run's best objective after so many evaluations; NaN while it has none."""
        gaps = np.median(self.gaps_at(name, marks), axis=0)
        return np.where(np.isfinite(gaps), self.yardstick.best + self.yardstick.gain * gaps, np.nan)

    def evaluations_to(self, name: str, gaps: Sequence[float]) -> Floats:
        traces = [run.solution.trace for run in self.attempts[name]]
        return np.array([[self.yardstick.evaluations_to(trace, gap) for gap in gaps] for trace in traces])


def attempt(shared: tuple[Sequence[Posed], Sequence[Entrant], int], task: tuple[int, int, int]) -> Attempt:
    """One run, for an order, an entrant and a seed."""
    (orders, entrants, evaluations), (order, index, seed) = shared, task
    posed, entrant = orders[order], entrants[index]
    solve(posed.problem, entrant.optimizer, entrant.options, seed=0, evaluations=1)  # Loading is not timed.
    started = time.perf_counter()
    solution = solve(
        posed.problem, entrant.optimizer, entrant.options, seed=posed.seed + seed, evaluations=evaluations
    )
    return Attempt(solution, time.perf_counter() - started)


def score(posed: Posed, attempts: dict[str, list[Attempt]], evaluations: int) -> Contest:
    if posed.experience.logged and len(posed.territory.rows):
        # The rows follow the plan and usual practice among the starts.
        rows = posed.starts[1 + np.isfinite(posed.territory.rules.plan).any() :]
        past = Entrant(Optimizer(PAST_ROW, _score_starts, evaluations, "any"), {})
        attempts = attempts | {
            PAST_ROW: [attempt(([replace(posed, starts=rows)], [past], evaluations), (0, 0, 0))]
        }
    solutions = {name: [run.solution for run in runs] for name, runs in attempts.items()}
    feasible = [solution for runs in solutions.values() for solution in runs if solution.feasible]
    if not feasible:
        results = {name: np.full(len(runs), np.nan) for name, runs in solutions.items()}
        return Contest(posed.order.id, attempts, results, Yardstick(np.nan, 1.0), np.nan)
    if len(posed.signs) > 1:
        fronts = np.vstack([_front(posed, solution) for solution in feasible])
        joint = fronts[non_dominated(fronts)]
        results = {
            name: np.array(
                [hypervolume(_front(posed, run), joint) if run.feasible else np.nan for run in runs]
            )
            for name, runs in solutions.items()
        }
        most = hypervolume(joint, joint)
        return Contest(posed.order.id, attempts, results, Yardstick(most, -most), np.nan)

    results = {
        name: np.array([run.objectives[0] if run.feasible else np.nan for run in runs])
        for name, runs in solutions.items()
    }
    usual, *others = posed.evaluate(np.vstack([posed.usual, posed.starts]))[0][:, 0]
    found = np.array([solution.objectives[0] for solution in feasible])
    yardstick = Yardstick.between(found, usual, np.array(others), maximize=bool(posed.signs[0] < 0))
    best = feasible[np.argmin(found * posed.signs[0])]
    return Contest(posed.order.id, attempts, results, yardstick, _model_error(posed, best.point))


def _score_starts(evaluator: Evaluator, _: np.random.Generator) -> None:
    evaluator.evaluate(evaluator.starts)


def _front(posed: Posed, solution: Solution) -> Floats:
    assert solution.front_objectives is not None
    return solution.front_objectives * posed.signs


def _model_error(posed: Posed, point: Floats) -> float:
    """The objective's own prediction error, together with what one error in each limited outcome is worth."""
    experience, judge = posed.experience, posed.judge
    name = experience.scenario.objectives[0]
    low, high = intervals(experience.calibration, posed.process, posed.process(point[None]), [name])[name]
    own = float((high[0] - low[0]) / (2 * normal_score(ENDS[1])))
    leniency = np.where(np.arange(len(judge.edges)) < len(judge.uncertain), judge.scales, 0.0)
    through_limits = polish(posed, point)[1] - polish(replace(posed, leniency=leniency), point)[1]
    return float(np.hypot(own, through_limits))
