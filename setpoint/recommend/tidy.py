"""From a search's best point to one that an operator would run."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.fronts import compromise, non_dominated
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import Found, polish
from setpoint.region.identifiability import VISIBLE
from setpoint.uncertainty.intervals import change_margins

NOTHING = 0.005  # Changes that together buy less than this share of the gain are not made.
NUDGE = 0.01  # Of a setpoint's range: no plant holds it more exactly.
CLIFF = 0.3  # A sudden loss of margin, in standard deviations, that a nudge must not cause.
BEND = 0.1  # On a plain slope, opposite nudges mirror each other to within this share.


def tidy(problem: OrderProblem, found: Found) -> Found:
    if found.front is None:
        return found._replace(point=settle(problem, found.point))
    point, front = settle_front(problem, found.front)
    return found._replace(point=point, front=front)


def settle(problem: OrderProblem, point: Floats) -> Floats:
    """`point` must pass, and so does the result."""
    if problem.confidence is not None and problem.chance.uncertain:
        point = _away_from_cliffs(problem, point)
    reference, unchanged = problem.reference, unchanged_point(problem, point)
    if problem.order.plan and problem.costs(unchanged[None])[1][0]:
        name = problem.plant.scenario.objectives[0]
        model = problem.model.only([name])
        state = model(np.array([unchanged, point]))
        before, after = problem.signs[0] * state.column(name)
        if before - after <= change_margins(problem.plant.calibration, model, state, [name])[0]:
            return unchanged
    unchanged = np.where(np.isnan(reference), point, unchanged)
    return _without_idle_changes(problem, _without_noise(problem, point, unchanged), unchanged, reference)


def settle_front(problem: OrderProblem, points: Floats) -> tuple[Floats, Floats]:
    """The compromise and the front, with setpoints of no clear effect put back wherever that is free."""
    plant, costs = problem.plant, problem.evaluate(points)[0] * problem.signs
    ceiling = costs + NOTHING * np.ptp(costs, axis=0)
    used = plant.scenario.graph.behind([*plant.scenario.objectives, *problem.order.limits])
    unchanged = unchanged_point(problem, points[0])
    for index, name in enumerate(plant.settings.names):
        if problem.shown.verdicts[index] == "flat" or name not in used:
            trials = np.where(np.arange(len(unchanged)) == index, unchanged, points)
            objectives, constraints = problem.evaluate(trials)
            free = (objectives * problem.signs <= ceiling).all(axis=1) & (constraints <= 0).all(axis=1)
            free[free] = problem.space.contains(trials[free])
            points = np.where(free[:, None], trials, points)
            costs = np.where(free[:, None], objectives * problem.signs, costs)
    kept = non_dominated(costs)
    return points[kept][compromise(costs[kept], problem.for_optimizer.weights)[0]], points[kept]


def unchanged_point(problem: OrderProblem, point: Floats) -> Floats:
    """What is allowed nearest to the plan or usual practice. `point` fills in where neither is known."""
    reference = problem.reference
    unchanged = np.where(np.isnan(reference), point, reference)
    return unchanged if problem.space.contains(unchanged)[0] else problem.space.repair(unchanged[None])[0][0]


def _without_noise(problem: OrderProblem, point: Floats, unchanged: Floats) -> Floats:
    """Put back the setpoints that were moved only for an effect that history can't tell from noise."""
    flat = (np.array(problem.shown.verdicts) == "flat") & (point != unchanged)
    if problem.confidence is None or not flat.any():
        return point
    noise = VISIBLE / np.sqrt(problem.chance.rows)
    cost, before = problem.costs(np.array([point, unchanged]))[0]
    reverted, ceiling = point, cost + NOTHING * abs(before - cost)
    for index in np.flatnonzero(flat):
        trial = np.where(np.arange(len(point)) == index, unchanged, reverted)
        objectives, constraints = problem.evaluate(trial[None])
        free = objectives[0, 0] * problem.signs[0] <= ceiling
        if free and (constraints <= noise).all() and problem.space.contains(trial)[0]:
            reverted = trial
    if problem.costs(reverted[None])[1][0]:
        return reverted
    space = problem.space.pinned(reverted, reverted != point)
    if space.empty:
        return point
    pinned = problem.within(space)
    polished, polished_cost = polish(pinned, reverted)
    if ceiling < polished_cost < np.inf:  # Finding its way back into a narrow window may be all that it did.
        polished = polish(pinned, polished)[0]
    return polished if np.isfinite(polished_cost) else point


def _without_idle_changes(
    problem: OrderProblem, point: Floats, unchanged: Floats, reference: Floats
) -> Floats:
    """Put setpoints back one at a time, the least costly first, while that loses next to nothing."""
    cost, before = problem.costs(np.array([point, unchanged]))[0]
    ceiling = cost + NOTHING * np.nan_to_num(abs(before - cost)) + 1e-12 * abs(cost)
    # Back to the very plan where that is allowed; else to the nearest value that is.
    for target in (np.where(np.isnan(reference), point, reference), unchanged)[
        : 1 + (reference != unchanged).any()
    ]:
        while len(changed := np.flatnonzero((point != target) & (point != reference))):
            trials = np.tile(point, (len(changed), 1))
            trials[np.arange(len(changed)), changed] = target[changed]
            costs, passes = problem.costs(trials)
            idle = np.flatnonzero(passes & (costs <= ceiling))
            idle = idle[problem.space.contains(trials[idle])]
            if not len(idle):
                break
            point = trials[idle[np.argmin(costs[idle])]]
    return point


def _away_from_cliffs(problem: OrderProblem, point: Floats) -> Floats:
    """A tree's best point sits on the edge of a split, where the plant has none. Step back from it."""
    least, most = problem.space.box
    nudges = np.diag(NUDGE * (most - least))[(most > least) & (problem.space.choices == 0)]
    if not len(nudges) or not _on_cliff(problem, point[None], nudges)[0]:
        return point
    strides = np.maximum(nudges, (nudges > 0) * problem.space.steps)
    inwards = np.multiply.outer([0.02, 0.04, 0.07, 0.1, 0.15, 0.2], problem.allowed_usual - point)
    trials = problem.space.repair(point + np.vstack([inwards, *(n * strides for n in (-3, -1.5, 1.5, 3))]))[0]
    costs, passes = problem.costs(trials)
    trials, costs = trials[passes], costs[passes]
    if len(trials) and (steady := ~_on_cliff(problem, trials, nudges)).any():
        point = trials[steady][np.argmin(costs[steady])]
    return point


def _on_cliff(problem: OrderProblem, points: Floats, nudges: Floats) -> Bools:
    """Whether a nudge fails by a loss that the opposite nudge does not mirror, as it would on a slope."""
    chance, size = problem.chance, points.shape[1]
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
