"""The default search for one objective: descents on a smooth landscape, and passes over a rough one."""

from collections.abc import Callable

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.lattice import all_points
from setpoint.optim.algorithms.auto.local import LocalSearch
from setpoint.optim.algorithms.auto.scan import scan
from setpoint.optim.algorithms.auto.trend import follow_trend
from setpoint.optim.algorithms.cmaes import adapt
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.quadratic import QuadraticModel, first_objective

FIRST_STARTS, ROUGH_STARTS = 6, 20
SURVEY = 120
# Spaces with up to this many points are simply scored in full.
ENUMERATED = 2500
MOST_COMBINATIONS = 6
FAR_POINTS, WAYPOINTS = 4, 4
# The radii of a pass over a rough landscape, as shares of each range: the first, a later and a brief one.
FIRST_PASS, LATER_PASS = np.geomspace(0.4, 0.01, 12), np.geomspace(0.3, 0.01, 18)
BRIEF_PASS = np.geomspace(0.1, 0.01, 5)
GROWTH, LARGEST_POPULATION = 1.4, 100
RIPPLE = 3  # A slope that promises this many times the survey's range of cost is only a ripple's.
LEAST_GAIN = 1e-3  # Of the survey's range of cost.


def search(evaluator: Evaluator, rng: np.random.Generator, brief: bool, done: Callable[[], bool]) -> None:
    """Search until converged, and then on until `done`."""
    local = LocalSearch(evaluator, rng, brief=brief)
    if brief and len(evaluator.starts) == 1 and not evaluator.problem.rough:
        local.improve(evaluator.starts[0])
    else:
        _from_starts(local, brief)
    while not done():
        _comb(evaluator, _survey(evaluator, rng), rng)
        local.improve(evaluator.best, again=True)


def _from_starts(local: LocalSearch, brief: bool) -> None:
    evaluator, rough = local.evaluator, local.evaluator.problem.rough
    starts = evaluator.starts[: ROUGH_STARTS if rough else FIRST_STARTS]
    others = evaluator.uniform(max(0, 3 - len(starts)), local.rng)
    first = evaluator.evaluate(np.vstack([starts, evaluator.space.pieces[0].polytope.middle, others]))
    # Slopes mislead on a rough landscape, but only a descent weighs all additions and changes at once.
    descends = not rough or evaluator.space.cardinality.apply
    slopes = local.improve(first.best()) if descends else None
    stuck = not descends or _is_stuck(slopes, first)
    if brief:
        if stuck:
            _pass(local, first, _population(evaluator), BRIEF_PASS)
    elif len(everything := all_points(evaluator, min(ENUMERATED, evaluator.budget - evaluator.spent))):
        evaluator.evaluate(everything)
    elif rough or stuck:
        _comb(evaluator, first, local.rng)
    else:
        _widen(local, slopes.unit if slopes else 0.0)


def _is_stuck(model: QuadraticModel | None, sample: Batch) -> bool:
    """Whether something that matters varies, but has no slope. A far limit may be flat if another leads."""
    if model is None:
        return False
    flat = (np.ptp(first_objective(sample), axis=0) > 0) & ~model.gradient.any(axis=1)
    near, broken = np.abs(model.values[1:]) < 1, model.values[1:] > 0
    return bool(flat[0] or flat[1:][near].any() or (broken.any() and flat[1:][broken].all()))


def _survey(evaluator: Evaluator, rng: np.random.Generator) -> Batch:
    others = evaluator.initial(SURVEY // 2 + FIRST_STARTS, rng)[FIRST_STARTS:]
    return evaluator.evaluate(
        np.vstack([others, evaluator.uniform(SURVEY // 2, rng), _other_choices(evaluator)])
    )


def _widen(local: LocalSearch, promised: float) -> None:
    """Look for a better basin or better choices than the first descent's, whose slope `promised` so much."""
    evaluator = local.evaluator
    best, survey = evaluator.best, _survey(evaluator, local.rng)
    if ripples := promised > RIPPLE * survey.cost_range():
        adapt(
            evaluator,
            local.rng,
            evaluator.best.points[0],
            0.2,
            _population(evaluator),
            evaluator.spent + 1000,
        )
    else:
        if evaluator.best.gains_on(best, 0.0):
            local.improve(evaluator.best, again=True)
        choices, far = _diverse(evaluator, survey, FAR_POINTS)
        for start in [*choices, *_behind_hills(evaluator, far, survey.cost_range())[:2]]:
            local.improve(start)
    crossed = (ripples or local.basins > 1) and _cross_ridges(evaluator, local.rng, survey.cost_range())
    if ripples or crossed or local.basins > 2:
        _comb(evaluator, survey.join(evaluator.best), local.rng)
    elif local.basins > 1 or evaluator.best.violation[0] or evaluator.space.cardinality.apply:
        # The descents have not settled the matter, so a short pass tells whether they missed anything.
        _pass(local, survey, _population(evaluator), FIRST_PASS[::2])


def _cross_ridges(evaluator: Evaluator, rng: np.random.Generator, cost_range: float) -> bool:
    """Scan for as long as that gains, and say whether it did. A pass needs many more points to cross one."""
    first, best = evaluator.best, None
    while best is None or evaluator.best.gains_on(best, LEAST_GAIN * cost_range):
        best = evaluator.best
        scan(evaluator, rng)
    if evaluator.best is not first:
        LocalSearch(evaluator, rng, brief=True).improve(evaluator.best, again=True)
    return best is not first


def _comb(evaluator: Evaluator, known: Batch, rng: np.random.Generator) -> None:
    """Pass over a rough landscape again and again, with more points each time, while that pays."""
    local, count = LocalSearch(evaluator, rng, brief=True), _population(evaluator)
    best = evaluator.best
    _pass(local, known, count, FIRST_PASS)
    survey = known if len(known) >= SURVEY // 2 else _survey(evaluator, rng)
    choices, far = _diverse(evaluator, survey, 2)
    for start in choices:
        _pass(local, start, count, FIRST_PASS[::2])
    for start in far:
        local.improve(start)
    # A landscape that has hidden something from one pass may hide more from the next.
    least = LEAST_GAIN * survey.cost_range()
    patience = int(evaluator.best.gains_on(best, least) or best.violation[0] > 0)
    while patience:
        best, count = evaluator.best, min(int(GROWTH * count), max(count, LARGEST_POPULATION))
        _pass(local, survey.join(best), count, LATER_PASS)
        if evaluator.span.any():
            scan(evaluator, rng)
        patience = 2 if evaluator.best.gains_on(best, least) else patience - 1


def _pass(local: LocalSearch, known: Batch, count: int, radii: Floats) -> None:
    """From the broad trend down to the details of the best terrace or hollow."""
    evaluator = local.evaluator
    # A pass that the budget cuts short never narrows.
    count = min(count, max(8, int(0.8 * (evaluator.budget - evaluator.spent)) // len(radii)))
    before, found = evaluator.best, follow_trend(evaluator, known, local.rng, count, radii)
    local.improve(found, again=found.gains_on(before, 0.0))


def _population(evaluator: Evaluator) -> int:
    return 4 + 2 * int(np.count_nonzero((evaluator.span > 0) & (evaluator.space.choices == 0)))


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
    if not points:
        return points
    far, best = Batch.join(*points), evaluator.best
    shares = np.arange(1, WAYPOINTS + 1)[:, None, None] / (WAYPOINTS + 1)
    ways = far.points + shares * (best.points - far.points) * (evaluator.space.choices == 0)
    walked = far.join(evaluator.probe(ways.reshape(-1, evaluator.size)))
    heights = (walked.cost / cost_range + walked.violation / 2).reshape(-1, len(far))
    return [points[row] for row in np.flatnonzero(heights.max(axis=0) > heights[0])]
