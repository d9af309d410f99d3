"""The default search for one objective: descents from history's best rows, checked by a population."""

from collections.abc import Callable

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.evolution import evolve
from setpoint.optim.algorithms.auto.lattice import all_points
from setpoint.optim.algorithms.auto.local import LocalSearch
from setpoint.optim.algorithms.cmaes import adapt
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator

FIRST_STARTS = 6
SURVEY = 120
POPULATION = 48
# Spaces with up to this many points are simply scored in full.
ENUMERATED = 2500
MOST_COMBINATIONS = 6


def search(evaluator: Evaluator, rng: np.random.Generator, brief: bool, done: Callable[[], bool]) -> None:
    """Search until converged, and then on until `done`."""
    starts = evaluator.starts[:FIRST_STARTS]
    middle = evaluator.space.pieces[0].polytope.middle
    first = evaluator.evaluate(np.vstack([starts, middle, evaluator.uniform(max(0, 3 - len(starts)), rng)]))
    local = LocalSearch(evaluator, rng, first, brief=brief)
    local.descend_from(first.best().points[0])
    local.refine()
    if not brief:
        _widen(evaluator, local, rng)
    while not done():
        _restart(evaluator, local, rng)


def _widen(evaluator: Evaluator, local: LocalSearch, rng: np.random.Generator) -> None:
    """Look for a better basin or better choices than the first descent's."""
    everything = all_points(evaluator, min(ENUMERATED, evaluator.budget - evaluator.spent))
    if everything is not None and len(everything):
        evaluator.evaluate(everything)
        return
    best = evaluator.best
    others = evaluator.initial(SURVEY // 2 + FIRST_STARTS, rng)[FIRST_STARTS:]
    survey = evaluator.evaluate(
        np.vstack([others, evaluator.uniform(SURVEY // 2, rng), _other_choices(evaluator)])
    )
    for start in _diverse(evaluator, survey, 1):
        local.descend_from(start)
    if evaluator.best.gains_on(best, 0.0):
        local.refine()

    least_gain = 1e-4 * survey.cost_range()
    best, parents = evaluator.best, survey.best(POPULATION)
    if not local.rough:
        # Where slopes can be trusted, a short run tells whether the descents have missed anything.
        parents = evolve(evaluator, parents, rng, patience=4, until=evaluator.spent + 8 * POPULATION)
        local.descend_from(parents.points[0])
        if not evaluator.best.gains_on(best, least_gain):
            return
    parents = evaluator.best.join(parents, survey).best(POPULATION)
    evolve(evaluator, parents, rng, patience=12, until=min(evaluator.budget - 100, evaluator.spent + 1800))
    local.descend_from(evaluator.best.points[0])
    local.refine()


def _restart(evaluator: Evaluator, local: LocalSearch, rng: np.random.Generator) -> None:
    """Spend more of a budget that was asked for in full, on each kind of search in turn."""
    left = evaluator.budget - evaluator.spent
    count = int(np.clip(left // 40, 24, 200))
    survey = evaluator.evaluate(
        np.vstack([evaluator.initial(count // 2, rng), evaluator.uniform(count, rng)])
    )
    for start in _diverse(evaluator, survey, 0 if local.rough else 2):
        local.descend_from(start)
    until = evaluator.spent + min(int(0.7 * (evaluator.budget - evaluator.spent)), 100 * count)
    local.descend_from(evolve(evaluator, survey.best(count), rng, patience=25, until=until).points[0])
    local.refine()
    adapt(evaluator, rng, evaluator.best.points[0], 10 ** rng.uniform(-2, -1), 16 + evaluator.size)


def _other_choices(evaluator: Evaluator) -> Floats:
    """The best point with each other choice, and the middle of each combination's hull."""
    counts = evaluator.space.choices
    variables = np.repeat(np.arange(evaluator.size), counts)
    points = np.tile(evaluator.best.points, (len(variables), 1))
    points[np.arange(len(points)), variables] = np.concatenate([np.arange(count) for count in counts])
    return np.vstack([points, *(piece.polytope.middle for piece in evaluator.space.pieces)])


def _diverse(evaluator: Evaluator, survey: Batch, far: int) -> list[Floats]:
    """The best point of each other promising combination of choices, and `far` good but distant points."""
    points, chosen = survey.best(len(survey)).points, evaluator.space.choices > 0
    combinations = {evaluator.best.points[0, chosen].tobytes(): evaluator.best.points[0]}
    for point in points if chosen.any() else ():
        combinations.setdefault(point[chosen].tobytes(), point)
    starts = list(combinations.values())[:MOST_COMBINATIONS]
    good = points[: len(points) // 4]
    for _ in range(far):
        gaps = evaluator.to_unit(good)[:, None] - evaluator.to_unit(np.array(starts))
        starts.append(good[(gaps**2).sum(axis=2).min(axis=1).argmax()])
    return starts[1:]
