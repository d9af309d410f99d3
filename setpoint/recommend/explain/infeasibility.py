"""When no setting meets the limits: how near one comes, what would have to give, and what is to blame."""

from dataclasses import replace
from typing import Literal

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Problem, solve
from setpoint.recommend.answers import Relaxation, Shortfall
from setpoint.recommend.explain.sensitivity import SHARE_OF_RISK
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import SPARE

EXTRA_SLACK = (0.5, 1, 2, 3, 5, 10, 30, 100, 300)  # In side scales, beyond what predictions fall short by.


def shortfall_at(problem: OrderProblem, safest: Floats, searched: bool) -> Shortfall:
    """`searched` adds the parts that take further searches."""
    chance, probabilities = problem.chance, problem.probabilities(safest[None])
    missed = probabilities.missed[0]
    conflicting = problem.score(safest[None])[1].sides[0] > -10 * SPARE
    broken = missed[len(chance.uncertain) :].any()
    if problem.confidence is not None and not broken:
        conflicting |= missed >= max(SHARE_OF_RISK * (1 - problem.confidence), 0.05 * missed.max(initial=0))
    elif problem.confidence is not None:
        conflicting[: len(chance.uncertain)] = False
    worst_first = np.argsort(-missed, kind="stable")
    conflicts = list(dict.fromkeys(chance.sides[index].name for index in worst_first if conflicting[index]))
    if not searched or not conflicts:
        return Shortfall(conflicts, float(probabilities.joint[0]), None)
    return Shortfall(
        conflicts, float(probabilities.joint[0]), _blame(problem, safest), _least_relaxations(problem, safest)
    )


def _blame(problem: OrderProblem, safest: Floats) -> Literal["limits", "history"]:
    """History is to blame if the limits could be met were the models certain, anywhere within the bounds."""
    lower, upper = problem.region.bounds
    everywhere = problem.space.replace(lower=lower, upper=upper, region=None)
    chance = problem.chance

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        violations = chance.violations(chance.model(points), problem.confidence, with_model_variance=False)
        return np.zeros((len(points), 1)), violations.all

    solution = solve(
        Problem(everywhere, evaluate, (False,), safest[None]), "auto", {"local": True}, seed=problem.seed
    )
    return "history" if solution.feasible else "limits"


def _least_relaxations(problem: OrderProblem, safest: Floats) -> list[Relaxation]:
    """Search the setpoints and each side's slack together, for the least total slack in side scales."""
    chance, given, size = problem.chance, problem.space, len(safest)
    state = chance.model(safest[None])
    short = np.nan_to_num(-chance.margins(state)[0] / chance.scales).clip(0)
    movable = np.flatnonzero(problem.score(safest[None])[1].sides[0] > -1.0)

    def slack_of(amounts: Floats) -> Floats:
        slack = np.zeros((len(amounts), len(short)))
        slack[:, movable] = amounts * chance.scales[movable]
        return slack

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = chance.model(np.ascontiguousarray(points[:, :size]))
        violations = chance.violations(state, problem.confidence, slack_of(points[:, size:]))
        return points[:, size:].sum(axis=1, keepdims=True), violations.all

    # Where the models are in great doubt, the limits must give by many times their scale.
    starts = np.array([np.append(safest, short[movable] + extra) for extra in EXTRA_SLACK])
    enough = int(np.argmax((evaluate(starts)[1] <= 0).all(axis=1)))
    starts = starts[: max(enough + 1, 6)]
    ample = 1.5 * starts[-1, size:]
    none = np.zeros(len(movable))
    weights, totals = given.equalities
    space = given.replace(
        lower=np.append(given.bounds[0], none),
        upper=np.append(given.bounds[1], ample),
        steps=np.append(given.steps, none),
        choices=np.append(given.choices, none).astype(np.int64),
        equalities=(np.pad(weights, ((0, 0), (0, len(none)))), totals),
        min_if_used=np.append(given.min_if_used, none),
        plan=np.append(given.plan, none + np.nan),
    )
    solution = solve(Problem(space, evaluate, (False,), starts), seed=problem.seed)
    if not solution.feasible:
        return []
    return _rounded(problem, solution.point[:size], slack_of(solution.point[None, size:])[0])


def _rounded(problem: OrderProblem, point: Floats, slack: Floats) -> list[Relaxation]:
    """Round outwards, with a little to spare so that a new search finds the answer, and drop mere traces."""
    chance = problem.chance
    scales = np.maximum(chance.scales, [1e-4 * abs(side.value) for side in chance.sides])
    grains = 10.0 ** np.floor(np.log10(scales / 5))
    spare = np.minimum(0.02 * slack, 0.1 * scales) + 0.03 * scales
    spared = np.ceil((slack + spare) / grains) * grains
    needed = np.where(slack > 0.02 * chance.scales, spared, 0.0)
    if not needed.any() or not replace(problem, slack=needed).costs(point[None])[1][0]:
        needed = np.where(slack > 0, spared, 0.0)
    return [
        Relaxation(side.name, side.end, side.value, float(f"{side.value + side.sign * amount:.12g}"))
        for side, amount in zip(chance.sides, needed, strict=True)
        if amount > 0
    ]
