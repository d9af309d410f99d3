"""Choosing one offer for each order, under the totals: the master program of Dantzig and Wolfe's method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from setpoint.arrays import Floats, Ints
from setpoint.errors import SetpointError
from setpoint.recommend.totals.exchanges import Knapsack
from setpoint.recommend.totals.offers import Offers

LEFT_OUT = -1
# In typical orders' costs. A max comes before answering an order, and that before a min.
UNDER, LEAVING, OVER = 3e2, 3e3, 1e6  # For a typical order's use, or for one order.
RIVALS, EXACT_RIVALS = 1500, 100  # The other offers that exchanges weigh, and that the integer program does.
CLOSE = 3e-3  # A choice this near the mixture's cost needs no integer program.
NODES = 50  # Its effort is bounded by nodes, not by time, so that its answer repeats.
LEAST_SCALE = 1e-4  # Of how far an order's cost can range.
MAGNIFIED = 1e3  # HiGHS meets a row to within 1e-6, which is then a billionth of an order's use.


class SharedLimits(NamedTuple):
    """A limit for each total and group. `rows` says which of them each order's totals count in."""

    low: Floats
    high: Floats
    rows: Ints

    def used(self, usage: Floats) -> Floats:
        return np.bincount(self.rows.ravel(), usage.ravel(), len(self.low)).astype(np.float64)

    def excess(self, usage: Floats) -> Floats:
        """How far each sum lies over its max (positive) or under its min (negative)."""
        used = self.used(usage)
        excess = used - used.clip(self.low, self.high)
        return np.where(np.abs(excess) > 1e-9 * self.used(np.abs(usage)), excess, 0.0)


class Mixture(NamedTuple):
    """The best book, if each order could be shared among its offers."""

    cost: float  # With the penalties.
    prices: Floats
    shares: list[Floats]
    holds: bool


class Master:
    """With `leaving`, each order has one more offer: to use nothing, and go unanswered."""

    def __init__(self, offers: Sequence[Offers], limits: SharedLimits, leaving: bool, spread: float) -> None:
        self.limits, self.leaving, self._offers = limits, leaving, offers
        alone = np.array([each.costs[0] for each in offers])
        ranges = np.mean([np.ptp(each.costs) for each in offers])
        # A best cost may be all but 0, as the chance of a miss is, and prices that small would move nothing.
        self.scale = float(max(np.abs(alone).mean(), ranges, LEAST_SCALE * spread)) or 1.0
        costs = [np.append(each.costs, [each.costs[0] + LEAVING * self.scale] * leaving) for each in offers]
        usage = np.vstack([np.pad(each.usage, ((0, int(leaving)), (0, 0))) for each in offers])
        self._owners = np.repeat(np.arange(len(offers)), list(map(len, costs)))
        self._starts = np.searchsorted(self._owners, np.arange(len(offers) + 1))
        self._costs, self._own = np.concatenate(costs), usage
        self._is_leaving = leaving & np.isin(np.arange(len(usage)), self._starts[1:] - 1)
        self._extra = (self._costs - alone[self._owners]) / self.scale
        self._alone, rows, count = float(alone.sum()), limits.rows[self._owners], len(limits.low)
        members = np.bincount(limits.rows.ravel(), minlength=count).clip(1)
        most = limits.used(np.array([np.abs(each.usage).max(axis=0) for each in offers]))
        ends = np.nan_to_num(np.abs([limits.low, limits.high]), posinf=0).max(axis=0)
        self._sizes = np.where(most > 0, most, np.where(ends > 0, ends, 1.0)) / members
        columns = np.repeat(np.arange(len(usage)), usage.shape[1])
        self._usage = sparse.csc_array((usage.ravel(), (rows.ravel(), columns)), (count, len(usage)))
        self._scaled = sparse.csc_array(sparse.diags_array(1 / self._sizes) @ self._usage)
        ones = np.ones(len(usage))
        self._one_each = sparse.csc_array((ones, (self._owners, np.arange(len(usage)))))

    def mixture(self, ceiling: float = OVER, spare: float = 0.0) -> Mixture:
        """`ceiling` caps the prices, which keeps the first searches from running to extremes.

        `spare` is room to keep within each limit, as a share of a typical order's use.
        """
        count, orders = len(self._sizes), len(self._offers)
        unit = sparse.eye_array(count)
        # Each row: usage - over + under - allowed = 0, where the last lies within the limit.
        matrix = sparse.block_array([[self._scaled, -unit, unit, -unit], [self._one_each, None, None, None]])
        penalties = np.repeat([min(OVER, ceiling), min(UNDER, ceiling), 0.0], count)
        bounds = np.tile([0.0, np.inf], (matrix.shape[1], 1))
        bounds[-count:] = np.column_stack([self.limits.low, self.limits.high]) / self._sizes[:, None]
        bounds[-count:] += np.minimum(spare, np.diff(bounds[-count:]) / 2) * [1, -1]
        bounds[-count:].sort(axis=1)  # Ends that meet may cross by a rounding error.
        sums = np.append(np.zeros(count), np.ones(orders))
        best = linprog(np.append(self._extra, penalties), A_eq=matrix, b_eq=sums, bounds=bounds)
        if best.x is None:
            raise SetpointError(f"The totals could not be priced: {best.message} Check their units.")
        prices = -best.eqlin.marginals[:count] * self.scale / self._sizes + 0.0
        shares = np.split(best.x[: len(self._extra)], self._starts[1:-1])
        holds = bool(best.x[len(self._extra) : -count].max() < 1e-7)
        return Mixture(self._alone + best.fun * self.scale, prices, shares, holds)

    def bound(self, prices: Floats) -> float:
        """No book costs less, provided that the offers hold each order's best at these prices."""
        ends = np.where(prices > 0, self.limits.high, self.limits.low)
        paid = prices @ np.where(np.isfinite(ends), ends, 0.0)
        return float(self._least(self._charged(prices)).sum() - paid)

    def regrets(self, prices: Floats) -> list[Floats]:
        """How much dearer each offer is than its order's best, at these prices."""
        charged = self._charged(prices)
        return np.split(charged - self._least(charged)[self._owners], self._starts[1:-1])

    def nearest(self, mixed: Floats) -> Ints:
        """For each order, the offer whose usage is most like its row of `mixed`."""
        gaps = np.abs((self._own - mixed[self._owners]) / self._sizes[self.limits.rows[self._owners]]).sum(
            axis=1
        )
        return np.array([each.argmin() for each in np.split(gaps, self._starts[1:-1])])

    def choose(self, mixture: Mixture, starts: Sequence[Ints]) -> Ints:
        """Each order's offer, or LEFT_OUT. It keeps the limits at least as well as any of `starts`."""
        rounded = self._starts[:-1] + np.array([shares.argmax() for shares in mixture.shares], dtype=np.int64)
        regrets = np.concatenate(self.regrets(mixture.prices))
        ranked = np.argsort(regrets, kind="stable")
        found = [self._starts[:-1] + start for start in starts]
        found += [self._exchanged(start, ranked, mixture.prices) for start in (rounded, *found)]
        best = min(found, key=self._rank)
        over, under, extra = self._rank(best)
        gap = extra - (mixture.cost - self._alone) / self.scale
        # Part of an order can't be left out, so only a gap of a whole one shows room for another.
        if over or (under and mixture.holds) or gap > (LEAVING if self.leaving else CLOSE * len(best)):
            rivals = np.union1d(ranked[~np.isin(ranked, best)][:EXACT_RIVALS], np.append(best, rounded))
            best = min([best, *self._integer(rivals, elastic=not mixture.holds)], key=self._rank)
        return np.where(self._is_leaving[best], LEFT_OUT, best - self._starts[:-1])

    def _rank(self, chosen: Ints) -> tuple[float, float, float]:
        """How far a choice is over and under its limits, and its cost."""
        excess = self.limits.excess(self._own[chosen]) / self._sizes
        over, under = float(excess.clip(0).sum()), float(-excess.clip(max=0).sum())
        extra = float(self._extra[chosen].sum())
        return (over, 0.0, extra + UNDER * under) if self.leaving else (over, under, extra)

    def _exchanged(self, start: Ints, ranked: Ints, prices: Floats) -> Ints:
        """The penalties start just above the prices, and rise until the limits hold."""
        wanted = np.isin(ranked, start)
        wanted[np.flatnonzero(~wanted)[:RIVALS]] = True
        columns = ranked[wanted | self._is_leaving[ranked]]
        low, high = (end / self._sizes for end in self.limits[:2])
        usage = self._scaled[:, columns].T.toarray()
        knapsack = Knapsack(self._owners[columns], self._extra[columns], usage, low - 1e-10, high + 1e-10)
        places = np.zeros(len(ranked), dtype=np.int64)
        places[columns] = np.arange(len(columns))
        chosen, scaled = places[start], np.abs(prices) * self._sizes / self.scale
        for factor in (1.2, 2.0, 4.0, 16.0, 1e2, 1e4, 1e7, 1e10):
            over = factor * (scaled.clip(max=LEAVING) + 0.01)
            chosen = knapsack.improved(chosen, over, over.clip(max=UNDER if self.leaving else OVER))
            if not self.limits.excess(self._own[columns[chosen]]).any():
                break
        return np.asarray(columns[chosen])

    def _integer(self, columns: Ints, elastic: bool) -> list[Ints]:
        """The integer program over these offers, if it has a solution. `elastic` lets a min give way."""
        count, low, high = len(self._sizes), *(MAGNIFIED * end / self._sizes for end in self.limits[:2])
        totals = MAGNIFIED * sparse.hstack([self._scaled[:, columns], sparse.eye_array(count)])
        one_each = sparse.hstack([self._one_each[:, columns], sparse.csc_array((len(self._offers), count))])
        whole = np.arange(len(columns) + count) < len(columns)
        best = milp(
            np.append(self._extra[columns], np.full(count, UNDER)),
            integrality=whole,
            bounds=Bounds(0, np.where(whole, 1, np.inf if elastic else 0)),
            constraints=[LinearConstraint(totals, low, high), LinearConstraint(one_each, 1, 1)],
            options={"node_limit": NODES},
        )
        return [] if best.x is None else [columns[best.x[: len(columns)] > 0.5]]

    def _charged(self, prices: Floats) -> Floats:
        return np.asarray(self._costs + prices @ self._usage)

    def _least(self, values: Floats) -> Floats:
        return np.minimum.reduceat(values, self._starts[:-1])
