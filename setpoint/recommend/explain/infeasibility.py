"""When no setting meets the limits: how near one comes, what would have to give, and what would help."""

from dataclasses import replace
from typing import Literal

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Problem, solve
from setpoint.recommend.answers import Relaxation, Shortfall
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import meets_limits

EXTRA_SLACK = (0.5, 1, 2, 3, 5, 10, 30, 100, 300)  # In side scales, beyond what predictions fall short by.


def shortfall_at(problem: OrderProblem, safest: Floats, searched: bool) -> Shortfall:
    """`searched` adds the blame and the relaxations."""
    conflicts, best = _fewest_conflicts(problem, safest), float(problem.probabilities(safest[None]).joint[0])
    if not searched or not conflicts:
        return Shortfall(conflicts, best, None)
    return Shortfall(conflicts, best, _blame(problem, safest), _least_relaxations(problem, safest))


def _fewest_conflicts(problem: OrderProblem, safest: Floats) -> list[str]:
    """Limits that can't be met together, though they can without any one of them: a deletion filter."""
    missed = problem.probabilities(safest[None]).missed[0]
    names = list(dict.fromkeys(problem.chance.sides[i].name for i in np.argsort(-missed, kind="stable")))
    if not names or problem.costs(safest[None])[1][0]:
        return []
    for name in names if len(names) > 1 else ():
        if not meets_limits(problem.with_limits([name]), safest):
            return [name]
    for name in reversed(names.copy()):
        rest = [other for other in names if other != name]
        if len(rest) > 1 and not meets_limits(problem.with_limits(rest), safest):
            names = rest
    return names


def _blame(problem: OrderProblem, safest: Floats) -> Literal["limits", "history"]:
    """More history may help if the plant's noise alone would allow an answer, anywhere within the bounds."""
    lower, upper = problem.region.bounds
    everywhere = problem.within(problem.space.replace(lower=lower, upper=upper, region=None))
    known = everywhere.with_caution(replace(problem.caution, unlogged=0.0, model_variance=False))
    return "history" if meets_limits(known, safest) else "limits"


def _least_relaxations(problem: OrderProblem, safest: Floats) -> list[Relaxation]:
    """Search the setpoints and each side's slack together, for the least total slack in side scales."""
    chance, given, size = problem.chance, problem.space, len(safest)
    state = chance.model(safest[None])
    short = np.nan_to_num(-chance.margins(state)[0] / chance.scales, posinf=0).clip(0)
    near = problem.score(safest[None])[1].sides[0] > -1.0
    movable = np.flatnonzero(near & ~np.array([chance.is_pass_fail(side) for side in chance.sides]))
    if not len(movable):
        return []

    def slack_of(amounts: Floats) -> Floats:
        slack = np.zeros((len(amounts), len(short)))
        slack[:, movable] = amounts * chance.scales[movable]
        return slack

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = chance.model(np.ascontiguousarray(points[:, :size]))
        violations = problem.violations(state, slack_of(points[:, size:]))
        return points[:, size:].sum(axis=1, keepdims=True), violations.all

    # Where the models are very unsure, the limits must give by many times their scale.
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
    solution = solve(Problem(space, evaluate, (False,), starts, rough=not chance.smooth), seed=problem.seed)
    if not solution.feasible:
        return []
    return _rounded(problem, solution.point[:size], slack_of(solution.point[None, size:])[0])


def _rounded(problem: OrderProblem, point: Floats, slack: Floats) -> list[Relaxation]:
    """Round outwards, with a little to spare so that a new search finds the answer, and drop mere traces."""
    chance = problem.chance
    scales = np.maximum(chance.scales, [1e-4 * abs(side.value) for side in chance.sides])
    grains = 10.0 ** np.floor(np.log10(scales / 5))
    spare = np.minimum(0.02 * slack, 0.1 * scales) + 0.03 * scales
    grains = np.array(
        [chance.resolution(side, grain) for side, grain in zip(chance.sides, grains, strict=True)]
    )
    spared = np.ceil((slack + spare) / grains) * grains
    needed = np.where(slack > 0.02 * chance.scales, spared, 0.0)
    if not needed.any() or not replace(problem, slack=needed).costs(point[None])[1][0]:
        needed = np.where(slack > 0, spared, 0.0)
    return [
        Relaxation(side.name, side.end, side.value, float(f"{side.value + side.sign * amount:.12g}"))
        for side, amount in zip(chance.sides, needed, strict=True)
        if amount > 0
    ]
