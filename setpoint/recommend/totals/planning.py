"""A book under totals: price the totals, search the orders again at those prices, then choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats, Ints, finite
from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.recommend.answers import Answer, TotalUse
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.search import Found, Search
from setpoint.recommend.totals.master import LEFT_OUT, OVER, Master, Mixture, SharedLimits
from setpoint.recommend.totals.offers import (
    FirstOffer,
    Offers,
    PricedOrder,
    Shared,
    best_offer,
    final_answer,
    finer_offers,
    first_offer,
)
from setpoint.scenarios import Scenario
from setpoint.wording import listed, number
from setpoint.workers import Workers

MOST_ROUNDS = 40
# Pricing stops once the best mixture is this near its bound, as shares of the book's cost and of what the
# totals add to it. The second keeps the prices true where the totals cost little.
OF_COST, OF_ADDED = 2e-4, 2e-3
FIRST_CEILING, CEILING_STEP = 0.5, 30.0
SPARE = 2e-3  # Of a typical order's use: about what rounding to the shown decimals can add.
REFINED = 150  # The orders nearest to another choice get finer offers.


class BookPlan(NamedTuple):
    """`gap` is how much better than the plan a book could be at most, going by the prices."""

    results: list[Answer | SetpointError]
    totals: tuple[TotalUse, ...]
    gap: float | None


def plan_book(plant: FittedPlant, search: Search, orders: Sequence[Order], workers: Workers) -> BookPlan:
    shared = Shared(plant, search)
    firsts = workers.map(first_offer, shared, orders, "Orders")
    results = {i: each for i, each in enumerate(firsts) if not isinstance(each, FirstOffer)}
    # In an order of their own, so that ties fall the same way however the rows are sorted.
    offered = {i: each for i, each in enumerate(firsts) if isinstance(each, FirstOffer)}
    live = sorted(offered, key=lambda index: _content(orders[index]))
    totals, limits = _shared_limits(plant.scenario, orders, live)
    spread = sum(offered[i].spread for i in live) / max(len(live), 1)
    book = _Book(
        shared, workers, [orders[i] for i in live], [offered[i].offers for i in live], limits, spread
    )
    picks, prices, gap = book.plan()
    short = limits.excess(book.usage(picks))
    if (short > 0).any() and live:
        picks, prices, gap = book.plan_fewer()
    usage = book.usage(picks)
    excess = limits.excess(usage)
    short = np.where((short > 0) & (picks == LEFT_OUT).any(), short, excess)
    # Where a limit stays broken, the prices hold its penalty and say nothing of what a unit is worth.
    prices = np.where((short != 0) | (excess.any() & (prices != 0)), np.nan, prices)
    totals = [
        replace(
            total,
            used=float(f"{used:.12g}"),
            shadow_price=finite(price),
            shortfall=abs(lack),
        )
        for total, used, price, lack in zip(totals, limits.used(usage), prices, short.tolist(), strict=True)
    ]
    charges, tasks = np.nan_to_num(prices)[limits.rows], []
    for place, (index, pick) in enumerate(zip(live, picks, strict=True)):
        found: Found | str = offered[index].found
        if pick == LEFT_OUT:
            found = _why_left_out(plant.scenario, [totals[row] for row in limits.rows[place]])
        elif pick:
            found = offered[index].found._replace(point=book.offers[place].points[pick], plan_kept=False)
        tasks.append((orders[index], charges[place], found))
    results |= dict(zip(live, workers.map(final_answer, shared, tasks, "Answers"), strict=True))
    return BookPlan([results[index] for index in range(len(orders))], tuple(totals), gap)


@dataclass
class _Book:
    """The orders that have an answer alone, and all that each has offered so far."""

    shared: Shared
    workers: Workers
    orders: list[Order]
    offers: list[Offers]
    limits: SharedLimits
    spread: float

    def usage(self, picks: Ints) -> Floats:
        rows = [each.usage[pick] * (pick != LEFT_OUT) for each, pick in zip(self.offers, picks, strict=True)]
        return np.reshape(rows, self.limits.rows.shape)

    def plan(self, known: Ints | None = None) -> tuple[Ints, Floats, float | None]:
        """Each order's offer, the prices, and the gap. `known` is a choice that keeps every max."""
        alone = np.zeros(len(self.orders), dtype=np.int64)
        if not self.orders or not self.limits.excess(self.usage(alone)).any():
            return alone, np.zeros(len(self.limits.low)), 0.0
        priced = self._price(leaving=False)
        master, mixture, picks = self._choose(False, [] if known is None else [known])
        if self.limits.excess(self.usage(picks)).any():
            return picks, mixture.prices, None
        cost = sum(each.costs[pick] for each, pick in zip(self.offers, picks, strict=True))
        return picks, mixture.prices, max(float(cost - master.bound(priced)), 0.0)

    def plan_fewer(self) -> tuple[Ints, Floats, float | None]:
        """Leave out as few orders as will do, and plan the rest as a book of their own."""
        self._price(leaving=True)
        picks = self._choose(True, [])[2]
        kept = np.flatnonzero(picks != LEFT_OUT)
        rest = replace(
            self,
            orders=[self.orders[index] for index in kept],
            offers=[self.offers[index] for index in kept],
            limits=self.limits._replace(rows=self.limits.rows[kept]),
        )
        picks[kept], prices, gap = rest.plan(picks[kept])
        for index, offers in zip(kept, rest.offers, strict=True):
            self.offers[index] = offers
        return picks, prices, gap

    def _price(self, leaving: bool) -> Floats:
        """Column generation. Gives the prices, of those searched at, with the highest bound."""
        searched, ceiling = [np.zeros(len(self.limits.low))], OVER if leaving else FIRST_CEILING
        master = Master(self.offers, self.limits, leaving, self.spread)
        for _ in range(MOST_ROUNDS):
            mixture, best = master.mixture(ceiling), max(searched, key=master.bound)
            added = mixture.cost - master.bound(searched[0])
            enough = min(OF_COST * max(master.scale * len(self.orders), added), OF_ADDED * added)
            repeated = np.allclose(mixture.prices, searched[-1], 1e-4, 0)
            if repeated or mixture.cost - master.bound(best) <= enough:
                if mixture.holds or ceiling >= OVER:
                    break
                ceiling *= CEILING_STEP
                continue
            self._search(master, mixture.prices, searched)
            searched.append(mixture.prices)
            master = Master(self.offers, self.limits, leaving, self.spread)
        return max(searched, key=master.bound)

    def _choose(self, leaving: bool, known: Sequence[Ints]) -> tuple[Master, Mixture, Ints]:
        """An order that the best mixture shares among offers gets a blend of them, with room for rounding."""
        master = Master(self.offers, self.limits, leaving, self.spread)
        mixture = master.mixture(spare=SPARE)
        pairs = zip(mixture.shares, self.offers, strict=True)
        mixed = np.array([shares[: len(each.usage)] @ each.usage for shares, each in pairs])
        self._refine(master, mixture)
        master = Master(self.offers, self.limits, leaving, self.spread)
        mixture = master.mixture()
        return master, mixture, master.choose(mixture, [*known, master.nearest(mixed)])

    def _search(self, master: Master, prices: Floats, searched: Sequence[Floats]) -> None:
        charges, regrets = prices[self.limits.rows], master.regrets(prices)
        # An order that has been searched at these very charges has nothing new to offer.
        seen = np.any([(each[self.limits.rows] == charges).all(axis=1) for each in searched], axis=0)
        requests = {
            index: PricedOrder(
                self.orders[index], charges[index], each.points[[regrets[index][: len(each.costs)].argmin()]]
            )
            for index, each in enumerate(self.offers)
            if not seen[index]
        }
        self._add(
            requests, self.workers.map(best_offer, self.shared, list(requests.values()), "Pricing totals")
        )

    def _refine(self, master: Master, mixture: Mixture) -> None:
        regrets, requests = master.regrets(mixture.prices), {}
        torn = [np.partition(np.append(each, np.inf), 1)[1] for each in regrets]
        mixed = [index for index, shares in enumerate(mixture.shares) if shares.max() < 1 - 1e-9]
        for index in dict.fromkeys([*mixed, *np.argsort(torn, kind="stable")[:REFINED].tolist()]):
            points = self.offers[index].points
            shares = mixture.shares[index][: len(points)]
            if len(used := np.flatnonzero(shares > 1e-9)):
                charges = mixture.prices[self.limits.rows[index]]
                requests[index] = PricedOrder(
                    self.orders[index], charges, points[used], shares[used] / shares[used].sum()
                )
        self._add(
            requests, self.workers.map(finer_offers, self.shared, list(requests.values()), "Sharing totals")
        )

    def _add(self, requests: dict[int, PricedOrder], new: Sequence[Offers]) -> None:
        for index, offers in zip(requests, new, strict=True):
            self.offers[index] = self.offers[index].joined(offers)


def _content(order: Order) -> str:
    parts = (order.context, order.plan, order.limits, order.bounds, order.groups)
    return repr([*(sorted(part.items()) for part in parts), order.time, order.id])


def _shared_limits(
    scenario: Scenario, orders: Sequence[Order], live: Sequence[int]
) -> tuple[list[TotalUse], SharedLimits]:
    totals: list[TotalUse] = []
    rows = np.zeros((len(live), len(scenario.totals)), dtype=np.int64)
    for column, (name, total) in enumerate(scenario.totals.items()):
        own = [order.groups.get(total.per) if total.per else None for order in orders]
        # By length first, so that day 10 follows day 9.
        groups = sorted(filter(None, set(own)), key=lambda each: (len(each), each)) if total.per else [None]
        places = {group: len(totals) + place for place, group in enumerate(groups)}
        rows[:, column] = [places[own[index]] for index in live]
        totals += [TotalUse(name, 0.0, total.min, total.max, None, 0.0, total.per, group) for group in groups]
    low = np.array([-np.inf if total.min is None else total.min for total in totals])
    high = np.array([np.inf if total.max is None else total.max for total in totals])
    return totals, SharedLimits(low, high, rows)


def _why_left_out(scenario: Scenario, totals: Sequence[TotalUse]) -> str:
    capped = [total for total in totals if total.max is not None]
    lacks = [
        f"{total.label} is {number(total.shortfall, scenario.unit(total.name))} short"
        for total in capped
        if total.shortfall and total.used >= (total.min or -np.inf)
    ]
    cause = listed(lacks) if lacks else f"too little is left of {listed([total.label for total in capped])}"
    return (
        f"Left out to keep the book's totals: to answer every order, {cause}. "
        "Alone, this order has an answer. Raise the total, or take another order out of the book."
    )
