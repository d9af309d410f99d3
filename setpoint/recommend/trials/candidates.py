"""The settings that one order could try: those that pass, within its reach, nearest the most saving."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.search import polish
from setpoint.recommend.tidying.rounding import as_shown
from setpoint.recommend.trials.pace import FIRST_STEP
from setpoint.recommend.trials.problem import TrialProblem, filling_in
from setpoint.uncertainty.intervals import intervals

DRAWN = 120
LEAST_MOVE = 1.5  # In steps: two shares that each move by a whole one.


class Candidates(NamedTuple):
    """Each passes as it is shown. `promise` is 1 where the saving may be greatest."""

    points: Floats
    promise: Floats


def candidates(problem: TrialProblem, asked: float) -> Candidates:
    """Where nothing is as sure as the problem's own confidence, the surest that meet the one `asked`."""
    rng, footholds = np.random.default_rng(problem.seed), problem.footholds
    if not problem.stride.probe:
        problem = filling_in(problem)
    elif problem.space.grid.in_sums.any():
        problem = _reaching_the_next_step(problem, rng)
    bases = footholds.points[np.argsort(problem.costs(footholds.points)[0], kind="stable")]
    # More of them start from the cheaper footholds.
    drawn = bases[(rng.random(DRAWN) ** 2 * len(bases)).astype(np.int64)]
    points = _around(problem, np.vstack([drawn, np.tile(footholds.points[:2], (DRAWN // 16, 1))]), rng)
    costs, passes = problem.costs(points)
    if passes.any():
        best = points[passes][costs[passes].argmin()]
        best = polish(problem, best)[0] if problem.stride.probe else best
        points = np.vstack([best, _around(problem, np.tile(best, (DRAWN, 1)), rng), points])
        points = _passing(problem, points)
        costs = _hopeful_costs(problem, points)
    else:
        problem = replace(problem, confidence=asked)
        points = _passing(problem, points)
        costs = -problem.probabilities(points).joint if len(points) else np.empty(0)
    if not len(points):
        return Candidates(points, costs)
    promise = np.exp((costs.min() - costs) / (problem.stride.regret * np.ptp(costs) or 1.0))
    return Candidates(as_shown(problem, points, problem.reference), promise)


def _reaching_the_next_step(problem: TrialProblem, rng: np.random.Generator) -> TrialProblem:
    """Stepped shares of a sum move only together, and the least such move may be longer than a short step."""
    footholds, stride = problem.footholds, problem.stride
    far = replace(problem, stride=stride._replace(reach=max(stride.step, FIRST_STEP) * LEAST_MOVE))
    moves = footholds.distances(_around(far, np.tile(footholds.points[0], (DRAWN // 4, 1)), rng))[:, 0]
    least = moves.min(where=moves > 1e-6, initial=far.stride.reach)
    return replace(problem, stride=stride._replace(reach=max(stride.reach, float(least))))


def _around(problem: TrialProblem, bases: Floats, rng: np.random.Generator) -> Floats:
    space = problem.space
    directions = rng.standard_normal(bases.shape) * (space.lower < space.upper)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-12)
    lengths = problem.stride.reach * rng.uniform(0, 1.2, (len(bases), 1))
    return space.repair(bases + directions * lengths * problem.footholds.unit)[0]


def _passing(problem: TrialProblem, points: Floats) -> Floats:
    points = np.unique(points, axis=0)
    return np.asarray(points[problem.costs(points)[1]])


def _hopeful_costs(problem: TrialProblem, points: Floats) -> Floats:
    """An objective that rests on a model counts as better where less is known of it."""
    scenario, costs = problem.plant.scenario, problem.costs(points)[0]
    name = scenario.distances.get(objective := scenario.objectives[0], objective)
    if name not in problem.model.sources:
        return costs
    model = problem.model.only([name])
    low, high = intervals(
        problem.plant.calibration, model, model(points), [name], problem.caution, {name: True}
    )[name]
    return np.asarray(costs - np.nan_to_num(high - low, posinf=0.0) / 2)
