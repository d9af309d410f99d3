"""From a search's best point to one that an operator would run."""

from dataclasses import replace

import numpy as np

from setpoint.advice.evidence import VISIBLE
from setpoint.advice.posing import Posed
from setpoint.advice.savings import reference_point, savings_at
from setpoint.advice.sensitivity import polish
from setpoint.arrays import Bools, Floats
from setpoint.optim.fronts import compromise, non_dominated

NOTHING = 0.005  # Changes that together buy less than this share of the gain are not made.
NUDGE = 0.01  # Of a setpoint's range: no plant holds it more exactly.
CLIFF = 0.3  # A sudden loss of margin, in standard deviations, that a nudge must not cause.
BEND = 0.1  # On a plain slope, opposite nudges mirror each other to within this share.


def settle(posed: Posed, point: Floats) -> Floats:
    """`point` must pass, and so does the result."""
    if posed.confidence is not None and posed.judge.uncertain:
        point = _away_from_cliffs(posed, point)
    reference, unchanged = reference_point(posed), unchanged_point(posed, point)
    if posed.order.plan and posed.costs(unchanged[None])[1][0]:
        gains = savings_at(posed, point, unchanged)
        if gains and gains[0].low <= 0:
            return unchanged
    unchanged = np.where(np.isnan(reference), point, unchanged)
    return _without_idle_changes(posed, _without_noise(posed, point, unchanged), unchanged, reference)


def settle_front(posed: Posed, points: Floats) -> tuple[Floats, Floats]:
    """The compromise and the front, with setpoints of no clear effect put back wherever that is free."""
    experience, costs = posed.experience, posed.evaluate(points)[0] * posed.signs
    ceiling = costs + NOTHING * np.ptp(costs, axis=0)
    used = experience.wiring.behind([*experience.scenario.objectives, *posed.order.limits])
    unchanged = unchanged_point(posed, points[0])
    for index, name in enumerate(experience.setpoints):
        if posed.evidence.verdicts[index] == "flat" or name not in used:
            trials = np.where(np.arange(len(unchanged)) == index, unchanged, points)
            objectives, constraints = posed.evaluate(trials)
            free = (objectives * posed.signs <= ceiling).all(axis=1) & (constraints <= 0).all(axis=1)
            free[free] = posed.space.contains(trials[free])
            points = np.where(free[:, None], trials, points)
            costs = np.where(free[:, None], objectives * posed.signs, costs)
    kept = non_dominated(costs)
    return points[kept][compromise(costs[kept], posed.problem.weights)[0]], points[kept]


def unchanged_point(posed: Posed, point: Floats) -> Floats:
    """What is allowed nearest to the plan or usual practice. `point` fills in where neither is known."""
    reference = reference_point(posed)
    unchanged = np.where(np.isnan(reference), point, reference)
    return unchanged if posed.space.contains(unchanged)[0] else posed.space.repair(unchanged[None])[0][0]


def _without_noise(posed: Posed, point: Floats, unchanged: Floats) -> Floats:
    """Put back the setpoints that were moved only for an effect that history can't tell from noise."""
    flat = (np.array(posed.evidence.verdicts) == "flat") & (point != unchanged)
    if posed.confidence is None or not flat.any():
        return point
    noise = VISIBLE / np.sqrt(posed.judge.rows)
    cost, before = posed.costs(np.array([point, unchanged]))[0]
    reverted, ceiling = point, cost + NOTHING * abs(before - cost)
    for index in np.flatnonzero(flat):
        trial = np.where(np.arange(len(point)) == index, unchanged, reverted)
        objectives, constraints = posed.evaluate(trial[None])
        free = objectives[0, 0] * posed.signs[0] <= ceiling
        if free and (constraints <= noise).all() and posed.space.contains(trial)[0]:
            reverted = trial
    if posed.costs(reverted[None])[1][0]:
        return reverted
    back, rules = reverted != point, posed.rules
    space = replace(
        rules, lower=np.where(back, reverted, rules.lower), upper=np.where(back, reverted, rules.upper)
    ).space()
    if space.empty:
        return point
    pinned = replace(posed, space=space)
    polished, polished_cost = polish(pinned, reverted)
    if ceiling < polished_cost < np.inf:  # Finding its way back into a narrow window may be all that it did.
        polished = polish(pinned, polished)[0]
    return polished if np.isfinite(polished_cost) else point


def _without_idle_changes(posed: Posed, point: Floats, unchanged: Floats, reference: Floats) -> Floats:
    """Put setpoints back one at a time, the least costly first, while that loses next to nothing."""
    cost, before = posed.costs(np.array([point, unchanged]))[0]
    ceiling = cost + NOTHING * np.nan_to_num(abs(before - cost)) + 1e-12 * abs(cost)
    # Back to the very plan where that is allowed; else to the nearest value that is.
    for target in (np.where(np.isnan(reference), point, reference), unchanged)[
        : 1 + (reference != unchanged).any()
    ]:
        while len(changed := np.flatnonzero((point != target) & (point != reference))):
            trials = np.tile(point, (len(changed), 1))
            trials[np.arange(len(changed)), changed] = target[changed]
            costs, passes = posed.costs(trials)
            idle = np.flatnonzero(passes & (costs <= ceiling))
            idle = idle[posed.space.contains(trials[idle])]
            if not len(idle):
                break
            point = trials[idle[np.argmin(costs[idle])]]
    return point


def _away_from_cliffs(posed: Posed, point: Floats) -> Floats:
    """A tree's best point sits on the edge of a split, where the plant has no edge. Step back from it."""
    least, most = posed.space.box
    nudges = np.diag(NUDGE * (most - least))[(most > least) & (posed.space.choices == 0)]
    if not len(nudges) or not _on_cliff(posed, point[None], nudges)[0]:
        return point
    strides = np.maximum(nudges, (nudges > 0) * posed.space.steps)
    inwards = np.multiply.outer([0.02, 0.04, 0.07, 0.1, 0.15, 0.2], posed.usual - point)
    trials = posed.space.repair(point + np.vstack([inwards, *(n * strides for n in (-3, -1.5, 1.5, 3))]))[0]
    costs, passes = posed.costs(trials)
    trials, costs = trials[passes], costs[passes]
    if len(trials) and (steady := ~_on_cliff(posed, trials, nudges)).any():
        point = trials[steady][np.argmin(costs[steady])]
    return point


def _on_cliff(posed: Posed, points: Floats, nudges: Floats) -> Bools:
    """Whether a nudge fails by a loss that the opposite nudge does not mirror, as it would on a slope."""
    judge, size = posed.judge, points.shape[1]
    state = judge.process((points[:, None] + np.vstack([np.zeros(size), nudges, -nudges])).reshape(-1, size))
    margins = judge.margins(state)

    def sides(values: Floats) -> list[Floats]:
        return np.split(values.reshape(len(points), 1 + 2 * len(nudges), -1), [1, 1 + len(nudges)], axis=1)

    here, up, down = sides(judge.constraints(state, margins, posed.confidence)[:, -1].clip(-2))
    sudden = (up + down - 2 * here > CLIFF) & (np.maximum(up, down) > 0)
    # Where an outcome is precise, a plain slope loses the chance suddenly too. The predictions tell which.
    here, up, down = sides(np.nan_to_num(margins[:, : len(judge.uncertain)], posinf=0, neginf=0))
    bent = np.abs(up + down - 2 * here) > BEND * np.abs(up - down) + 1e-6 * judge.scales[: here.shape[2]]
    return np.asarray((sudden & bent).any(axis=(1, 2)))
