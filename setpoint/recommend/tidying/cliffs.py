"""Keeping an answer off the edge of a tree's split, where the plant has no such edge."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.recommend.problem import OrderProblem

NUDGE = 0.01  # Of a setpoint's range: no plant holds it more exactly.
CLIFF = 0.3  # A sudden loss of margin, in standard deviations, that a nudge must not cause.
BEND = 0.1  # On a plain slope, opposite nudges mirror each other to within this share.


def away_from_cliffs(problem: OrderProblem, point: Floats) -> Floats:
    if not on_cliffs(problem, point[None])[0]:
        return point
    nudges = _nudges(problem)
    strides = np.maximum(nudges, (nudges > 0) * problem.space.steps)
    inwards = np.multiply.outer([0.02, 0.04, 0.07, 0.1, 0.15, 0.2], problem.allowed_usual - point)
    trials = problem.space.repair(point + np.vstack([inwards, *(n * strides for n in (-3, -1.5, 1.5, 3))]))[0]
    costs, passes = problem.costs(trials)
    trials, costs = trials[passes], costs[passes]
    if (steady := ~on_cliffs(problem, trials)).any():
        point = trials[steady][np.argmin(costs[steady])]
    return point


def _nudges(problem: OrderProblem) -> Floats:
    least, most = problem.space.box
    return np.asarray(np.diag(NUDGE * (most - least))[(most > least) & (problem.space.choices == 0)])


def on_cliffs(problem: OrderProblem, points: Floats) -> Bools:
    """Whether a nudge fails by a loss that the opposite nudge does not mirror, as it would on a slope."""
    chance, size, nudges = problem.chance, points.shape[1], _nudges(problem)
    if problem.confidence is None or not (chance.uncertain and len(nudges) and len(points)):
        return np.zeros(len(points), dtype=bool)
    state = chance.model((points[:, None] + np.vstack([np.zeros(size), nudges, -nudges])).reshape(-1, size))
    margins = chance.margins(state)

    def sides(values: Floats) -> list[Floats]:
        return np.split(values.reshape(len(points), 1 + 2 * len(nudges), -1), [1, 1 + len(nudges)], axis=1)

    here, up, down = sides(chance.violations(state, problem.confidence).joint.clip(-2))
    sudden = (up + down - 2 * here > CLIFF) & (np.maximum(up, down) > 0)
    # Where an outcome is precise, a plain slope loses the chance suddenly too. The predictions tell which.
    here, up, down = sides(np.nan_to_num(margins[:, : len(chance.uncertain)], posinf=0, neginf=0))
    bent = np.abs(up + down - 2 * here) > BEND * np.abs(up - down) + 1e-6 * chance.scales[: here.shape[2]]
    return np.asarray((sudden & bent).any(axis=(1, 2)))
