"""What one order can offer its book: settings that pass as shown, with their cost and what they use."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.recommend.admission import refused
from setpoint.recommend.answers import Answer
from setpoint.recommend.explain.describe import describe, describe_left_out
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.order import guarded, settle
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.recommend.search import Found, Search, find_settings, polish
from setpoint.recommend.tidying.cliffs import away_from_cliffs, on_cliffs
from setpoint.recommend.tidying.rounding import as_shown, passes_as_shown
from setpoint.wording import undefined

BLENDS = 12  # Even steps between two offers that an order is torn between.
MOST_NEIGHBOURS = 40
MOST_KEPT = 1000
SAMPLED = 32


class Shared:
    """What every task needs. A process keeps the problems that it has formulated, for the next round."""

    def __init__(self, plant: FittedPlant, search: Search) -> None:
        self.plant, self.search = plant, search
        self._kept: dict[str, OrderProblem] = {}

    def __reduce__(self) -> tuple[type["Shared"], tuple[FittedPlant, Search]]:
        return Shared, (self.plant, self.search)

    def problem(self, order: Order) -> OrderProblem:
        if kept := self._kept.get(key := repr(order)):
            return kept
        problem = formulate(self.plant, order, self.search.seed)
        assert isinstance(problem, OrderProblem), "The order has made an offer, so it is not refused."
        if len(self._kept) < MOST_KEPT:
            self._kept[key] = problem
        return problem


class Offers(NamedTuple):
    """A row for each offer. `usage` has a column for each of the scenario's totals."""

    points: Floats
    costs: Floats
    usage: Floats

    def joined(self, other: "Offers") -> "Offers":
        points, costs, usage = (np.concatenate(pair) for pair in zip(self, other, strict=True))
        first = np.sort(np.unique(points, axis=0, return_index=True)[1])
        return Offers(points[first], costs[first], usage[first])


class PricedOrder(NamedTuple):
    """An order at these `charges` for what it uses, and the offers to start from."""

    order: Order
    charges: Floats
    points: Floats
    shares: Floats | None = None  # Of each point, in the book's best mixture.


class FirstOffer(NamedTuple):
    """`spread` is how far the order's cost ranges over its starting points."""

    found: Found
    offers: Offers
    spread: float


def first_offer(shared: Shared, order: Order) -> FirstOffer | Answer | SetpointError:
    """The answer that the order would get alone, or else its refusal."""
    plant, search = shared.plant, shared.search

    def work() -> FirstOffer | Answer:
        if isinstance(settled := settle(plant, order, search), Answer):
            return settled
        problem, found = settled
        if len((offers := _offers(problem, found.point[None])).points):
            costs = np.append(offers.costs, problem.costs(problem.starts[:SAMPLED])[0])
            return FirstOffer(
                found._replace(optimum=None),
                offers,
                max(float(np.ptp(costs[np.isfinite(costs)])), problem.miss_price),
            )
        blank = ~np.isfinite(problem.usage(found.point[None])[0])
        return refused(order, undefined(np.array(list(plant.scenario.totals))[blank].tolist()))

    return guarded(order, work)


def best_offer(shared: Shared, request: PricedOrder) -> Offers:
    """The order's best settings once it must pay for what it uses."""
    problem, start = shared.problem(request.order), request.points[0]
    charged, space = replace(problem, charges=request.charges), problem.space
    # No descent leads from one choice to another, or between trying to pass and paying for the miss.
    if space.choices.any() or space.cardinality.apply or shared.plant.scenario.is_soft:
        from_start = replace(charged, starts=np.vstack([start, problem.starts]))
        point = find_settings(from_start, shared.search).point
    else:
        point = polish(charged, start)[0]
    return _checked(problem, as_shown(charged, away_from_cliffs(charged, point)[None], start))


def finer_offers(shared: Shared, request: PricedOrder) -> Offers:
    """Settings between and beside an order's best offers, with which a stock can be used to the last."""
    problem, points = shared.problem(request.order), request.points
    space, trials = problem.space, [points[:0]]
    if request.shares is not None and len(points) > 1:
        mixed = request.shares @ points
        along = np.linspace(0, 1, BLENDS + 1)[:-1, None] ** 3  # Closest together near the mixture.
        trials += [mixed + along * (point - mixed) for point in points]
        trials += [a + np.arange(1, BLENDS)[:, None] / BLENDS * (b - a) for a, b in combinations(points, 2)]
    if len(strides := np.diag(space.steps)[(space.steps > 0) & (space.choices == 0)]):
        moves = [*strides, *(a - b for a, b in combinations(strides, 2))]
        trials += [points[0] + moves, points[0] - moves]
    # One last decimal more or less may be all that a total with no room between its ends needs.
    lasts = np.diag(problem.plant.settings.shown_steps)[(space.steps == 0) & (space.choices == 0)]
    if any(None not in (total.min, total.max) for total in shared.plant.scenario.totals.values()):
        trials += [point + times * lasts for point in points for times in (-2, -1, 1, 2)]
    if not len(near := np.vstack(trials)):
        return _offers(problem, points)
    near = np.unique(space.repair(near)[0], axis=0)
    costs, passes = replace(problem, charges=request.charges).costs(near)
    near = near[passes][np.argsort(costs[passes], kind="stable")[: MOST_NEIGHBOURS * len(points) ** 2]]
    if not len(near := near[~on_cliffs(problem, near)]):
        return _offers(problem, points)
    return _checked(problem, as_shown(problem, near, points[0]))


def final_answer(shared: Shared, task: tuple[Order, Floats, Found | str]) -> Answer | SetpointError:
    """The settings that the book chose for an order, or the reason that it was left out."""
    order, charges, found = task

    def work() -> Answer:
        problem = replace(shared.problem(order), charges=charges)
        if isinstance(found, str):
            return describe_left_out(problem, found)
        return describe(problem, found, shared.search.explain)

    return guarded(order, work)


def _checked(problem: OrderProblem, points: Floats) -> Offers:
    passes = problem.costs(points)[1]
    for row in np.flatnonzero(passes & ~problem.space.contains(points)):
        passes[row] = passes_as_shown(problem, points[row])
    return _offers(problem, points, passes)


def _offers(problem: OrderProblem, points: Floats, passes: Bools | bool = True) -> Offers:
    costs, usage = problem.costs(points)[0], problem.usage(points)
    kept = passes & np.isfinite(usage).all(axis=1)
    return Offers(points[kept], costs[kept], usage[kept])
