"""The default search for one objective: descents from history's best rows, checked by a population."""

from collections.abc import Callable

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.evolution import evolve, scan
from setpoint.optim.algorithms.auto.lattice import all_points
from setpoint.optim.algorithms.auto.local import LocalSearch
from setpoint.optim.algorithms.auto.trend import follow_trend
from setpoint.optim.algorithms.cmaes import adapt
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator

FIRST_STARTS = 6
SURVEY = 120
POPULATION = 48
# Spaces with up to this many points are simply scored in full.
ENUMERATED = 2500
MOST_COMBINATIONS = 6
FAR_POINTS, WAYPOINTS = 4, 4


def search(evaluator: Evaluator, rng: np.random.Generator, brief: bool, done: Callable[[], bool]) -> None:
    """Search until converged, and then on until `done`."""
    starts = evaluator.starts[:FIRST_STARTS]
    if brief and len(starts) == 1:
        local = LocalSearch(evaluator, rng, None, brief=True)
        local.improve(starts[0])
    else:
        middle, others = (
            evaluator.space.pieces[0].polytope.middle,
            evaluator.uniform(max(0, 3 - len(starts)), rng),
        )
        first = evaluator.evaluate(np.vstack([starts, middle, others]))
        local = LocalSearch(evaluator, rng, first, brief=brief)
        local.improve(first.best())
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
    best, others = evaluator.best, evaluator.initial(SURVEY // 2 + FIRST_STARTS, rng)[FIRST_STARTS:]
    survey = evaluator.evaluate(
        np.vstack([others, evaluator.uniform(SURVEY // 2, rng), _other_choices(evaluator)])
    )
    if evaluator.best.gains_on(best, 0.0) and not local.terraced:
        local.improve(evaluator.best, again=True)
    choices, far = _diverse(evaluator, survey, 0 if local.terraced else FAR_POINTS)
    for start in [*choices, *_behind_hills(evaluator, far, survey.cost_range())[:2]]:
        local.improve(start)

    best = evaluator.best
    if local.terraced or local.basins > 2:
        planned = 1500 if evaluator.exhaustive else 600 + 40 * evaluator.size
        _comb(evaluator, local, survey.join(best), rng, planned)
    elif local.basins > 1 or best.violation[0] or evaluator.space.cardinality.apply:
        # The descents have not settled the matter, so a short run tells whether they missed anything.
        until = evaluator.spent + 4 * POPULATION
        local.improve(evolve(evaluator, survey.best(POPULATION), rng, patience=4, until=until)[:1])


def _comb(
    evaluator: Evaluator, local: LocalSearch, known: Batch, rng: np.random.Generator, evaluations: int
) -> None:
    """Search a rough landscape from its broad trend down to its details."""
    follow_trend(evaluator, known, rng, min(evaluations, int(0.8 * (evaluator.budget - evaluator.spent))))
    local.finish()
    for _ in range(4 if evaluator.span.any() else 0):
        best = evaluator.best
        scan(evaluator, rng)
        if not evaluator.best.gains_on(best, 1e-4 * known.cost_range()):
            return
        local.finish()


def _restart(evaluator: Evaluator, local: LocalSearch, rng: np.random.Generator) -> None:
    """Spend more of a budget that was asked for in full, on each kind of search in turn."""
    count = int(np.clip((evaluator.budget - evaluator.spent) // 50, 24, 200))
    survey = evaluator.evaluate(
        np.vstack([evaluator.initial(count // 2, rng), evaluator.uniform(count, rng)])
    )
    choices, far = _diverse(evaluator, survey, 0 if local.terraced else 2)
    for start in [*choices, *far]:
        local.improve(start)
    until = evaluator.spent + min(int(0.5 * (evaluator.budget - evaluator.spent)), 100 * count)
    evolved = evolve(evaluator, survey.best(count), rng, patience=20, until=until)
    local.improve(evolved[:1], again=True)
    _comb(evaluator, local, evolved.join(evaluator.best), rng, 20 * count)
    sigma = 10 ** rng.uniform(-2, -1)
    adapt(evaluator, rng, evaluator.best.points[0], sigma, 24, until=evaluator.spent + 1000)


def _other_choices(evaluator: Evaluator) -> Floats:
    """The best point with each other choice, and the middle of each combination's hull."""
    counts = evaluator.space.choices
    variables = np.repeat(np.arange(evaluator.size), counts)
    points = np.tile(evaluator.best.points, (len(variables), 1))
    points[np.arange(len(points)), variables] = np.concatenate([np.arange(count) for count in counts])
    return np.vstack([points, *(piece.polytope.middle for piece in evaluator.space.pieces)])


def _diverse(evaluator: Evaluator, survey: Batch, far: int) -> tuple[list[Batch], list[Batch]]:
    """The best point of each other promising combination of choices, and `far` good but distant points."""
    ranked, chosen = evaluator.best.join(survey.best(len(survey))), evaluator.space.choices > 0
    combinations: dict[bytes, int] = {}
    for row, point in enumerate(ranked.points):
        combinations.setdefault(point[chosen].tobytes(), row)
    rows, places = list(combinations.values())[:MOST_COMBINATIONS], evaluator.to_unit(ranked.points)
    for _ in range(far):
        gaps = places[: 1 + len(places) // 3, None] - places[rows]
        rows.append(int((gaps**2).sum(axis=2).min(axis=1).argmax()))
    chosen_rows = [ranked[row : row + 1] for row in rows]
    return chosen_rows[1 : len(rows) - far], chosen_rows[len(rows) - far :]


def _behind_hills(evaluator: Evaluator, points: list[Batch], cost_range: float) -> list[Batch]:
    """Those that may have a basin of their own: the straight way to the best point passes a worse one."""
    if not (points and evaluator.problem.smooth):
        return points
    far, best = Batch.join(*points), evaluator.best
    shares = np.arange(1, WAYPOINTS + 1)[:, None, None] / (WAYPOINTS + 1)
    ways = far.points + shares * (best.points - far.points) * (evaluator.space.choices == 0)
    walked = far.join(evaluator.probe(ways.reshape(-1, evaluator.size)))
    heights = (walked.cost / cost_range + walked.violation / 2).reshape(-1, len(far))
    return [points[row] for row in np.flatnonzero(heights.max(axis=0) > heights[0])]
