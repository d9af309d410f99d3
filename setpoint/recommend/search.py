"""Searching an order's problem: for its best settings, or failing that, for its safest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Optimizer, Problem, Solution, solve
from setpoint.recommend.problem import OrderProblem

SPARE = 1e-3  # In a side's scale: bare predictions aim this far inside their limits.
FIRST_STARTS = 20  # About as many as any optimizer scores before it moves.


@dataclass(frozen=True)
class Search:
    """How to search. `explain` adds the explanations that take further searches."""

    optimizer: Optimizer
    options: Mapping[str, Any]
    seed: int
    explain: bool

    def solve(self, problem: OrderProblem) -> Solution:
        return solve(problem.for_optimizer, self.optimizer, self.options, seed=problem.seed)


class Found(NamedTuple):
    """Where nothing `passes`, `point` is the safest that there is."""

    point: Floats
    front: Floats | None
    passes: bool
    evaluations: int
    plan_kept: bool = False
    optimum: Solution | None = None  # The search's own, before tidying. It holds the hull: don't keep it.


def find_settings(problem: OrderProblem, search: Search) -> Found:
    solution = search.solve(problem)
    point, front, passes = solution.point, solution.front_points, True
    if not (solution.feasible and problem.accepts(point)):
        # A refusal must be the order's doing, not the optimizer's.
        point = safest_point(problem, point)
        passes = problem.accepts(point)
        if passes and front is not None:
            again = search.solve(problem.starting_at(point))
            front = again.front_points if problem.accepts(again.point) else point[None]
        elif passes and problem.accepts(polished := polish(problem, point)[0]):
            point = polished
    if passes and problem.miss_price and problem.chance.uncertain:
        point = _or_from_safety(problem, point)
    # Another optimizer may have stopped short of the nearest optimum.
    exact = point is solution.point and search.optimizer.name == "auto"
    return Found(point, front, passes, solution.evaluations, optimum=solution if exact else None)


def with_passing_start(problem: OrderProblem) -> OrderProblem:
    """If none of the first starts meets the limits but the safest point does, the problem starts there."""
    if problem.meets(problem.space.repair(problem.starts[:FIRST_STARTS])[0]).any():
        return problem
    safest = safest_point(problem, problem.starts[0])
    return (
        replace(problem, starts=np.vstack([safest, problem.starts])) if problem.accepts(safest) else problem
    )


def _or_from_safety(problem: OrderProblem, point: Floats) -> Floats:
    """Where a miss is all but sure its cost is flat, so a search can give up on a window that would pay."""
    if problem.probabilities(point[None]).joint[0] > 0.5:
        return point
    other, cost = polish(problem, safest_point(problem, point, 0.5))
    return other if cost < problem.costs(point[None])[0][0] and problem.accepts(other) else point


def meets_limits(problem: OrderProblem, near: Floats) -> bool:
    """Whether any point does, whatever the objective."""
    return bool(problem.meets(near[None])[0] or problem.meets(safest_point(problem, near)[None])[0])


def polish(problem: OrderProblem, point: Floats) -> tuple[Floats, float]:
    """The best passing point near this one, and its cost (infinite if there is none)."""
    solution = search_near(problem, point)
    return solution.point, cost_of(problem, solution)


def search_near(problem: OrderProblem, point: Floats) -> Solution:
    return solve(problem.starting_at(point).for_optimizer, "auto", {"local": True}, seed=problem.seed)


def cost_of(problem: OrderProblem, solution: Solution) -> float:
    return float(solution.objectives[0] * problem.signs[0]) if solution.feasible else np.inf


def safest_point(problem: OrderProblem, near: Floats, confidence: float | None = None) -> Floats:
    """The point most likely to pass; on bare predictions, the one that misses least.

    A `confidence` takes the place of the problem's own.
    """
    chance = problem.chance

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = chance.model(points)
        violations = (
            chance.violations(state, confidence, problem.slack)
            if confidence
            else problem.violations(state, problem.slack)
        )
        if not violations.joint.size:
            # A sum, so that a limit which is easy to meet is met, and not named as a conflict.
            sides = violations.sides
            misses = (sides + SPARE).clip(0).sum(axis=1) + sides.max(axis=1, initial=-SPARE)
            return misses[:, None], sides[:, :0]
        # Far from passing the joint chance is flat, and the worst single side leads the way.
        worst = np.maximum(violations.joint[:, 0], violations.uncertain.max(axis=1))
        # The other sides count a little, so that none is missed needlessly and named as a conflict.
        others = 0.01 * violations.uncertain.clip(-2).sum(axis=1) * (len(chance.uncertain) > 1)
        return (worst + others)[:, None], violations.certain

    starts = np.vstack([near, problem.starts])
    return solve(
        Problem(problem.space, evaluate, (False,), starts, rough=not chance.smooth), seed=problem.seed
    ).point
