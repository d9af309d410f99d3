"""From a search's best point to one that an operator would run: the fewest changes that get nearly as far."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.fronts import compromise, non_dominated
from setpoint.recommend.objectives import miss_rate_margin, objective_margins
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import Found, polish
from setpoint.recommend.tidying.cliffs import away_from_cliffs
from setpoint.recommend.tidying.rounding import as_shown
from setpoint.region.identifiability import VISIBLE

TOLERANCE = 0.005  # Changes that together buy less than this share of the gain are not made.


def tidy(problem: OrderProblem, found: Found) -> Found:
    """`found` must pass, and so does the result."""
    reference = np.where(np.isnan(problem.reference), found.point, problem.reference)
    unchanged = (
        reference if problem.space.contains(reference)[0] else problem.space.repair(reference[None])[0][0]
    )
    if found.front is not None:
        costs = problem.evaluate(found.front)[0] * problem.signs
        front = _fewest_changes(problem, found.front, unchanged, costs + TOLERANCE * np.ptp(costs, axis=0))
        front = as_shown(problem, front, unchanged)
        costs = problem.evaluate(front)[0] * problem.signs
        front = front[kept := non_dominated(costs)]
        return found._replace(
            point=front[compromise(costs[kept], problem.for_optimizer.weights)[0]], front=front
        )
    point = away_from_cliffs(problem, found.point)
    if problem.order.plan and _no_reliable_gain(problem, unchanged, point):
        point = unchanged
    else:
        cost, before = problem.costs(np.array([point, unchanged]))[0]
        ceiling = np.array([[cost + TOLERANCE * np.nan_to_num(abs(before - cost)) + 1e-12 * abs(cost)]])
        unchanged = np.where(np.isnan(problem.reference), point, unchanged)
        point = _fewest_changes(problem, point[None], reference, ceiling)[0]
        if (noise := _noise(problem)).any() or (unchanged != reference).any():
            point = _polished(
                problem, point, _fewest_changes(problem, point[None], unchanged, ceiling, noise)[0]
            )
    planned = np.isfinite(problem.space.plan)
    # A partial plan is kept only if the rest stays at usual practice too.
    known = planned.any() and np.isfinite(problem.reference).all()
    kept_plan = bool(known and np.allclose(point, np.where(planned, reference, unchanged), 1e-12, 0))
    return found._replace(point=as_shown(problem, point[None], unchanged)[0], plan_kept=kept_plan)


def _no_reliable_gain(problem: OrderProblem, unchanged: Floats, point: Floats) -> bool:
    costs, passes = problem.costs(points := np.array([unchanged, point]))
    model = problem.model.only(problem.plant.scenario.objectives)
    margin = objective_margins(problem.plant, model, model(points)).sum()
    if problem.miss_price:
        margin += problem.miss_price * miss_rate_margin(problem.plant, problem.chance, points)
    return bool(passes[0] and costs[0] - costs[1] <= margin)


def _noise(problem: OrderProblem) -> Floats:
    """The margin that a flat setpoint may cost when put back: as much as history can't tell from none."""
    flat = (np.array(problem.shown.verdicts) == "flat") & (problem.confidence is not None)
    return np.asarray(flat * VISIBLE / np.sqrt(problem.chance.rows))


def _fewest_changes(
    problem: OrderProblem, points: Floats, target: Floats, ceilings: Floats, allowed: Floats | None = None
) -> Floats:
    """Put each point's setpoints back one at a time, cheapest first, while it stays under its ceilings."""
    points, live = points.copy(), np.ones(len(points), dtype=bool)
    while (changed := (points != target) & (points != problem.reference) & live[:, None]).any():
        rows, columns = np.nonzero(changed)
        trials = points[rows]
        trials[np.arange(len(rows)), columns] = target[columns]
        objectives, violations = problem.evaluate(trials)
        costs = objectives * problem.signs
        free = (costs <= ceilings[rows]).all(axis=1)
        free &= violations.max(axis=1, initial=0) <= (0 if allowed is None else allowed[columns])
        free[free] = problem.space.contains(trials[free])
        dearest_first = np.flatnonzero(free)[np.argsort(-costs[free, 0], kind="stable")]
        points[rows[dearest_first]] = trials[dearest_first]
        live = np.bincount(rows[free], minlength=len(points)) > 0
    return points


def _polished(problem: OrderProblem, before: Floats, after: Floats) -> Floats:
    """Where putting setpoints back lost some margin, the others make up for it."""
    if (after == before).all() or problem.costs(after[None])[1][0]:
        return after
    if (space := problem.space.pinned(after, (after != before) | (problem.space.choices > 0))).empty:
        return before
    # The first search may do no more than find its way back into a narrow window.
    pinned = problem.within(space)
    point, cost = polish(pinned, polish(pinned, after)[0])
    return point if np.isfinite(cost) else before
