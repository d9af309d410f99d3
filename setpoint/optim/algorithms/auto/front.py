"""The default search for a front: descents to points along it, then evolution to fill it in."""

from functools import partial

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.descent import descend
from setpoint.optim.algorithms.auto.lattice import all_points
from setpoint.optim.algorithms.auto.single import ENUMERATED, SURVEY, search
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.algorithms.auto.variants import held
from setpoint.optim.algorithms.de import binomial
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.fronts import normalised
from setpoint.optim.quadratic import QuadraticModel

INNER_POINTS = 6
GENERATIONS = 30
OFFSPRING = 100
PARENTS = 200
# The weight of the other objectives in a descent on one, so that it does not end on a dominated point.
TIE_BREAK = 1e-3


def search_front(evaluator: Evaluator, rng: np.random.Generator, brief: bool) -> None:
    everything = all_points(evaluator, min(ENUMERATED, evaluator.budget))
    if len(everything):
        evaluator.evaluate(everything)
        if not evaluator.exhaustive:
            return
    survey = evaluator.evaluate(evaluator.initial(min(SURVEY, 1 + evaluator.budget // 4), rng))
    if not len(evaluator.front()):
        search(evaluator, rng, brief, done=lambda: not evaluator.exhaustive or len(evaluator.front()) > 0)
    if not len(evaluator.front()):
        return

    known, count = survey[np.isfinite(survey.violation)].join(evaluator.front()), evaluator.objectives
    for objective in range(count):
        _descend(evaluator, known.costs, _favouring(objective, count), np.full(count, np.inf))
    for place in range(0 if brief else INNER_POINTS):
        if evaluator.progress < 0.5:
            caps = np.array([np.inf, *rng.uniform(0.2, 1, count - 2), (place + 1) / (INNER_POINTS + 1)])
            _descend(evaluator, evaluator.front().costs, _favouring(0, count), caps)
    if (weights := evaluator.problem.weights) is not None:
        _descend(
            evaluator, evaluator.front().costs, weights + TIE_BREAK * weights.max(), np.full(count, np.inf)
        )
    children = survey
    for _ in range(evaluator.budget if evaluator.exhaustive else 3 if brief else GENERATIONS):
        front = evaluator.front()
        front = front[rng.permutation(len(front))[:PARENTS]]
        points = np.vstack(
            [_onto_limits(evaluator, front, children), _offspring(evaluator, front, known, rng)]
        )
        children = evaluator.evaluate(points[:OFFSPRING])


def _favouring(objective: int, count: int) -> Floats:
    return np.where(np.arange(count) == objective, 1.0, TIE_BREAK)


def _descend(evaluator: Evaluator, reference: Floats, weights: Floats, caps: Floats) -> None:
    """Minimise a weighted sum of capped objectives, on the scale where `reference` runs from 0 to 1."""
    goal = partial(_capped, reference=reference, weights=weights, caps=caps)
    front = evaluator.front()
    values = goal(front)
    start = front.points[np.argmin(values[:, 0] + 10 * np.maximum(values[:, 1:], 0).sum(axis=1))]
    piece = evaluator.space.piece_at(start)
    lows, highs = held(*piece.bounds_at(start[None]), start, evaluator.space.choices > 0)
    point = piece.relaxed(start, lows[0], highs[0])
    trail = Trail(evaluator, evaluator.best)
    model = QuadraticModel.first(piece, point, *trail.measure(goal, piece, point, lows[0] < highs[0]))
    descend(trail, model, lows[0], highs[0], goal=goal, iterations=12, tolerance=1e-5)
    trail.flush()


def _capped(batch: Batch, reference: Floats, weights: Floats, caps: Floats) -> Floats:
    costs = normalised(batch.costs, reference)
    return np.column_stack([costs @ weights, batch.constraints, (costs - caps)[:, np.isfinite(caps)]])


def _onto_limits(evaluator: Evaluator, front: Batch, children: Batch) -> Floats:
    """Where the limits cross the way from the front to each child that would join it but for them."""
    beyond = children[np.isfinite(children.violation) & (children.violation > 0)]
    leads = (beyond.costs[:, None] - front.costs).min(axis=2).max(axis=1)
    beyond = beyond[np.flatnonzero(leads < 0)[: OFFSPRING // 2]]
    inside = front[
        _distances(evaluator.to_unit(beyond.points), evaluator.to_unit(front.points)).argmin(axis=1)
    ]
    shares = np.where(
        beyond.constraints > 0, inside.constraints / (inside.constraints - beyond.constraints), 1
    )
    reach = 0.98 * shares.min(axis=1, initial=1.0)[:, None]
    points: Floats = inside.points + reach * (beyond.points - inside.points)
    return np.compress(reach[:, 0] > 0.1, points, axis=0)


def _distances(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _offspring(evaluator: Evaluator, front: Batch, known: Batch, rng: np.random.Generator) -> Floats:
    """Points between and beside the front's own, most of them where it is sparse."""
    costs = normalised(front.costs, front.costs)
    gaps = _distances(costs, costs)
    neighbours = np.argsort(gaps, axis=1)[:, :8]
    room = np.take_along_axis(gaps, neighbours, axis=1).mean(axis=1) + 1e-9
    picked = rng.choice(len(front), OFFSPRING, p=room / room.sum())
    parents = front.points[picked]
    mates = front.points[neighbours[picked, rng.integers(neighbours.shape[1], size=OFFSPRING)]]
    children = parents + rng.uniform(-0.5, 1, (OFFSPRING, 1)) * (mates - parents)

    # Half also take a stride, of any length, in a direction that history or the front has shown.
    pool = np.vstack([known.points, front.points, evaluator.uniform(20, rng)])
    plus, minus = pool[rng.integers(len(pool), size=(2, OFFSPRING))]
    strides = 10 ** rng.uniform(-2.5, 0, (OFFSPRING, 1)) * (plus - minus)
    strides += evaluator.space.steps * rng.normal(0, 0.5, parents.shape)
    mutants = binomial(children, children + strides, rng.random((OFFSPRING, 1)) ** 2, rng)
    return np.where(rng.random((OFFSPRING, 1)) < 0.6, mutants, children)
