"""When no setting meets the limits: how near one comes, what would have to give, and what is to blame."""

from dataclasses import replace
from typing import Literal

import numpy as np

from setpoint.advice.answers import Relaxation, Shortfall
from setpoint.advice.posing import Posed
from setpoint.advice.sensitivity import SHARE_OF_RISK
from setpoint.arrays import Floats
from setpoint.optim import Problem, solve

SPARE = 1e-3  # In edge scales: bare predictions aim this far inside their limits.
EXTRA_LENIENCY = (0.5, 1, 2, 3, 5, 10, 30, 100, 300)  # In edge scales, beyond what predictions fall short by.


def safest_point(posed: Posed, near: Floats) -> Floats:
    """The point most likely to pass; on bare predictions, the one that misses least."""
    judge, count = posed.judge, len(posed.judge.uncertain)

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = judge.process(points)
        constraints = judge.constraints(state, judge.margins(state), posed.confidence)
        if posed.confidence is None or not count:
            # A sum, so that a limit which is easy to meet is met, and not named as a conflict.
            shortfall = (constraints + SPARE).clip(0).sum(axis=1) + constraints.max(axis=1, initial=-SPARE)
            return shortfall[:, None], constraints[:, :0]
        # Far from passing the joint chance is flat, and the worst single edge leads the way.
        edges = constraints[:, :count]
        worst = np.maximum(constraints[:, -1], edges.max(axis=1))
        # The other edges count a little, so that none is missed needlessly and named as a conflict.
        others = 0.01 * edges.clip(-2).sum(axis=1) * (count > 1)
        return (worst + others)[:, None], constraints[:, count:-1]

    starts = np.vstack([near, posed.starts])
    return solve(Problem(posed.space, evaluate, (False,), starts), seed=posed.seed).point


def shortfall_at(posed: Posed, safest: Floats, searched: bool) -> Shortfall:
    """`searched` adds the parts that take further searches."""
    judge, odds = posed.judge, posed.odds(safest[None])
    missed = odds.missed[0]
    conflicting = posed.evaluate(safest[None])[1][0, : len(judge.edges)] > -10 * SPARE
    broken = missed[len(judge.uncertain) :].any()
    if posed.confidence is not None and not broken:
        conflicting |= missed >= max(SHARE_OF_RISK * (1 - posed.confidence), 0.05 * missed.max(initial=0))
    elif posed.confidence is not None:
        conflicting[: len(judge.uncertain)] = False
    worst_first = np.argsort(-missed, kind="stable")
    conflicts = list(dict.fromkeys(judge.edges[index].name for index in worst_first if conflicting[index]))
    if not searched or not conflicts:
        return Shortfall(conflicts, float(odds.joint[0]), None)
    return Shortfall(
        conflicts, float(odds.joint[0]), _blame(posed, safest), _least_relaxations(posed, safest)
    )


def _blame(posed: Posed, safest: Floats) -> Literal["limits", "history"]:
    """History is to blame if the limits could be met were the models certain, anywhere within the bounds."""
    rules, (least, most) = posed.territory.rules, posed.territory.space.box
    lower = np.where(np.isfinite(rules.lower), rules.lower, least)
    upper = np.where(np.isfinite(rules.upper), rules.upper, most)
    everywhere = replace(rules, lower=lower, upper=upper, region=None).space()
    judge = posed.judge

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = judge.process(points)
        constraints = judge.constraints(state, judge.margins(state), posed.confidence, doubting=False)
        return np.zeros((len(points), 1)), constraints

    solution = solve(
        Problem(everywhere, evaluate, (False,), safest[None]), "auto", {"local": True}, seed=posed.seed
    )
    return "history" if solution.feasible else "limits"


def _least_relaxations(posed: Posed, safest: Floats) -> list[Relaxation]:
    """Search the setpoints and each edge's leniency together, for the least total leniency in edge scales."""
    judge, rules, size = posed.judge, posed.rules, len(safest)
    state = judge.process(safest[None])
    short = np.nan_to_num(-judge.margins(state)[0] / judge.scales).clip(0)
    movable = np.flatnonzero(posed.evaluate(safest[None])[1][0, : len(short)] > -1.0)

    def lenient(amounts: Floats) -> Floats:
        leniency = np.zeros((len(amounts), len(short)))
        leniency[:, movable] = amounts * judge.scales[movable]
        return leniency

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        state = judge.process(np.ascontiguousarray(points[:, :size]))
        margins = judge.margins(state) + lenient(points[:, size:])
        return points[:, size:].sum(axis=1, keepdims=True), judge.constraints(
            state, margins, posed.confidence
        )

    # Where the models are in great doubt, the limits must give by many times their scale.
    starts = np.array([np.append(safest, short[movable] + extra) for extra in EXTRA_LENIENCY])
    enough = int(np.argmax((evaluate(starts)[1] <= 0).all(axis=1)))
    starts = starts[: max(enough + 1, 6)]
    ample = 1.5 * starts[-1, size:]
    none = np.zeros(len(movable))
    weights, totals = rules.equalities
    space = replace(
        rules,
        lower=np.append(rules.lower, none),
        upper=np.append(rules.upper, ample),
        steps=np.append(rules.steps, none),
        choices=np.append(rules.choices, none).astype(np.int64),
        equalities=(np.pad(weights, ((0, 0), (0, len(none)))), totals),
        min_if_used=np.append(rules.min_if_used, none),
        plan=np.append(rules.plan, none + np.nan),
    ).space()
    solution = solve(Problem(space, evaluate, (False,), starts), seed=posed.seed)
    if not solution.feasible:
        return []
    return _rounded(posed, solution.point[:size], lenient(solution.point[None, size:])[0])


def _rounded(posed: Posed, point: Floats, leniency: Floats) -> list[Relaxation]:
    """Round outwards, with a little to spare so that a new search finds the answer, and drop mere traces."""
    judge = posed.judge
    scales = np.maximum(judge.scales, [1e-4 * abs(edge.value) for edge in judge.edges])
    grains = 10.0 ** np.floor(np.log10(scales / 5))
    spare = np.minimum(0.02 * leniency, 0.1 * scales) + 0.03 * scales
    spared = np.ceil((leniency + spare) / grains) * grains
    needed = np.where(leniency > 0.02 * judge.scales, spared, 0.0)
    if not needed.any() or not replace(posed, leniency=needed).costs(point[None])[1][0]:
        needed = np.where(leniency > 0, spared, 0.0)
    return [
        Relaxation(edge.name, edge.side, edge.value, float(f"{edge.value + edge.sign * amount:.12g}"))
        for edge, amount in zip(judge.edges, needed, strict=True)
        if amount > 0
    ]
