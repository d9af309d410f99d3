"""What each binding limit costs in the objective, and what the allowance for unlogged causes does."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from setpoint.arrays import finite
from setpoint.optim import Solution, gains_between_steps
from setpoint.recommend.answers import Relaxation
from setpoint.recommend.explain.sensitivity import Easing
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import cost_of, polish
from setpoint.surrogates.plant_model import PlantState
from setpoint.uncertainty.distribution import Moves

MOST_PRICED = 5


def priced(
    problem: OrderProblem, optimum: Solution, easings: Sequence[Easing]
) -> tuple[list[Relaxation], float | None]:
    """The relaxations with their savings, largest first, and the saving that is held back."""
    cost, first = cost_of(problem, optimum), easings[:MOST_PRICED]
    judged = problem.confidence or problem.miss_price
    holds_back = bool(problem.caution.unlogged and problem.chance.uncertain and judged)
    savings = _savings(problem, optimum, [each.problem for each in first if each.problem], holds_back)
    found = []
    for relaxation, eased in first:
        if eased is None:
            found.append(relaxation)
        # On coarse steps, a small relaxation may buy nothing though the limit binds.
        elif (saving := savings.pop(0)) > 1e-9 * abs(
            cost
        ) or relaxation.name not in problem.plant.settings.names:
            found.append(replace(relaxation, saving=max(saving, 0.0)))
    found.sort(key=lambda relaxation: -(relaxation.saving or 0))
    found += [each.relaxation for each in easings[MOST_PRICED:]]
    if not holds_back:
        return found, None
    return found, finite(savings[0]) if savings[0] > 1e-6 * abs(cost) else 0.0


def _savings(problem: OrderProblem, optimum: Solution, eased: list[OrderProblem], bold: bool) -> list[float]:
    """Of each eased problem and, if `bold`, of the one with no allowance for unlogged causes."""
    if not (each := [*eased, *[problem] * bold]):
        return []
    gains = gains_between_steps(
        problem.for_optimizer,
        optimum,
        [one.space for one in each],
        lambda count: _side_by_side(problem, each, bold, count).evaluate,
    )
    if bold and gains[-1] is None:
        each[-1] = problem.with_caution(replace(problem.caution, unlogged=0.0))
    return [
        cost_of(problem, optimum) - polish(one, optimum.point)[1] if gain is None else gain
        for one, gain in zip(each, gains, strict=True)
    ]


def _side_by_side(problem: OrderProblem, each: list[OrderProblem], bold: bool, count: int) -> OrderProblem:
    """It scores `count` points of each problem in turn. If `bold`, no unlogged cause biases the last."""
    slacks = np.array([one.slack + np.zeros(len(problem.chance.sides)) for one in each])
    chance = copy(problem.chance)

    def moves(state: PlantState, outcomes: Sequence[str]) -> Moves:
        own = problem.caution.moves(state, outcomes)
        own.unexplained[:, -count:] = 0.0
        return own

    if bold:
        chance.distributions = chance.distributions.with_moves(moves)
    return replace(problem, slack=slacks.repeat(count, axis=0), chance=chance)
