"""Values as they will be shown, which must pass when they are typed back in."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Space
from setpoint.recommend.problem import OrderProblem

TRIES = 24  # Other roundings, for each reach.
REACHES = (1, 2, 4)  # In last decimals.


def shown_space(problem: OrderProblem, point: Floats) -> Space:
    """The problem's space, on the shown decimals. What the plan or the order's own bounds fix stays exact."""
    space, declared = problem.space, problem.region.bounds
    exact = (point == space.plan) | (declared[0] == declared[1])
    steps = np.where(exact, space.steps, problem.plant.settings.shown_steps)
    # What is held at usual practice may round either way.
    room = np.where((space.bounds[0] == space.bounds[1]) & (space.steps == 0), steps / 2, 0.0)
    return space.replace(lower=space.bounds[0] - room, upper=space.bounds[1] + room, steps=steps)


def passes_as_shown(problem: OrderProblem, point: Floats) -> bool:
    return problem.accepts(point) or problem.within(shown_space(problem, point)).accepts(point)


def as_shown(problem: OrderProblem, points: Floats, unchanged: Floats) -> Floats:
    """The nearest rounding that passes, or else the cheapest near it. Where none does, all digits stay."""
    if problem.space.grid.all_stepped:
        return points
    shown, first = points.copy(), points[0]
    space = shown_space(problem, np.where((points == first).all(axis=0), first, np.nan))
    rng, waiting = np.random.default_rng(0), np.arange(len(points))
    loose = np.where(problem.space.steps == 0, space.steps, 0.0)
    for reach in (0, *REACHES):
        start = points[waiting, None]
        nudges = rng.uniform(-reach, reach, (TRIES if reach else 1, space.size)) * loose
        # A value on its bound leaves it only as a last resort.
        free = ((start > problem.space.lower) & (start < problem.space.upper)) | (reach == REACHES[-1])
        trials = (start + nudges * (free & (start != unchanged) & (start != 0))).reshape(-1, space.size)
        trials = space.grid.balanced(trials.clip(space.lower, space.upper), space.lower, space.upper)
        costs, passes = problem.costs(trials)
        passes[passes] = space.contains(trials[passes])
        costs = np.where(passes, costs, np.inf).reshape(len(waiting), -1)
        done = np.isfinite(costs).any(axis=1)
        shown[waiting[done]] = trials.reshape(len(waiting), -1, space.size)[done, costs[done].argmin(axis=1)]
        if not len(waiting := waiting[~done]):
            break
    return shown


def closest_as_shown(problem: OrderProblem, point: Floats) -> Floats:
    """For a point that does not pass: the rounding near it that keeps the certain limits, and is safest."""
    if problem.space.grid.all_stepped:
        return point
    space = shown_space(problem, point)
    nudges = np.random.default_rng(0).uniform(-1, 1, (TRIES, space.size)) * (problem.space.steps == 0)
    trials = np.vstack([point, point + nudges * space.steps]).clip(space.lower, space.upper)
    trials = space.grid.balanced(trials, space.lower, space.upper)
    if not len(trials := trials[space.contains(trials)]):
        return point
    broken = (problem.score(trials)[1].certain > 0).sum(axis=1)
    return np.asarray(trials[np.argmin(broken - problem.probabilities(trials).joint.round(4))])
