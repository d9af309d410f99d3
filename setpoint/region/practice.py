"""Usual practice: what operators set for an order like this one. Everything that says "usual" asks here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.data.additive_fit import OperatorModel, context_influence, operated_rows
from setpoint.optim import Space
from setpoint.region.blends import find_blends
from setpoint.region.choices import Edge, chosen_here, edges_of
from setpoint.region.experiments.falls import missed_experiments
from setpoint.region.experiments.frontier import Frontier
from setpoint.region.isolation import isolated
from setpoint.region.neighbours import NeighbourIndex
from setpoint.region.recency import practice_trend
from setpoint.region.settings import LoggedSettings
from setpoint.scenarios import Scenario

# A setpoint only follows the context if what is left of its movement is under this share of the whole.
FOLLOWS = 0.12
# Rows were set alike if context moves their settings by under this many deviations, or they are the nearest
# few.
ALIKE, FEWEST_ALIKE = 0.5, 20
TELLING = 10  # So many experiments show as much as any number of operators' rows that went as far.
VOUCHED = 0.9  # The chance of passing the nearest cliff that the experiments allow.
SUM_SLACK = 0.02  # Usual practice this near to a total is taken to keep it.


@dataclass(frozen=True)
class UsualPractice:
    """For one order. Each array has a value for each setpoint, and `point` is NaN where history is silent."""

    point: Floats
    # From `point`, once carried to this order: a row for each like row that made the usual choices.
    departures: Floats
    spread: Floats  # The like rows' standard deviation, as logged.

    @cached_property
    def free_spread(self) -> Floats:
        """The part of `spread` that the context does not explain."""
        return np.asarray(self.departures.std(axis=0))


@dataclass(frozen=True)
class PracticeFit:
    """The parts of `Practice` that take seconds to learn, and are stored."""

    operators: OperatorModel
    influence: Floats
    usual_gap: float

    @classmethod
    def of(cls, scenario: Scenario, history: History) -> "PracticeFit":
        influence = context_influence(scenario, history)
        gap = NeighbourIndex(scenario, history, influence).usual_gap()
        return cls(OperatorModel.fit(scenario, history), influence, gap)


class Practice:
    """How the plant has been run. It rests on history alone, so it needs no surrogates.

    Experiments are no part of usual practice. Those that are `tried` widen the region,
    once the models have `learned` them.
    """

    def __init__(
        self, scenario: Scenario, history: History, fit: PracticeFit, learned: Bools | bool = True
    ) -> None:
        self.scenario, self.history, self.fit = scenario, history, fit
        self.operated = operated_rows(history)
        self.missed = missed_experiments(scenario, history)
        self.tried = history.experiments & ~self.missed & learned
        self.settings = LoggedSettings(scenario, history)
        self.neighbours = NeighbourIndex(scenario, history, fit.influence)
        self.trend = practice_trend(history, fit.operators)
        self.blends = find_blends(scenario, history)

    @cached_property
    def frontier(self) -> Frontier:
        names = [*self.neighbours.categorical, *self.settings.categorical]
        kinds = np.nan_to_num(self.history.matrix(names, np.arange(self.history.rows)), nan=-1)
        return Frontier(self.history, self.fit.operators, kinds, self.tried, self.missed)

    def shares_vouched(
        self, context: Mapping[str, float], rows: Ints, confidence: float, *, carried: bool
    ) -> Floats:
        """How much of its way from usual practice each of these experiments vouches for, in this context."""
        return self.frontier.shares(context, rows, self._shifts(context, rows) if carried else {}, confidence)

    def drawn_back(self, context: Mapping[str, float], rows: Ints, pinned: list[str]) -> Floats:
        """A hull's corners. Each experiment is drawn towards the operators' rows, until it is vouched for."""
        corners, operated = self.history.matrix(self.settings.columns + pinned, rows), self.operated[rows]
        if not (tried := self.tried[rows] & ~operated).any():
            return corners
        combination, shares = self.settings.combinations(rows)[1], np.ones(len(rows))
        shares[tried] = self.shares_vouched(context, rows[tried], VOUCHED, carried=bool(pinned))
        for each in np.unique(combination[tried]):
            own = combination == each
            usual = corners[own & operated if (own & operated).any() else own].mean(axis=0)
            corners[own] -= (1 - shares[own, None]) * (corners[own] - usual)
        return corners

    def _shifts(self, context: Mapping[str, float], rows: Ints) -> dict[str, Floats]:
        """What these rows' operators would add to each numeric setting, now and in this context."""
        shifts = self.fit.operators.shift_to(context, self.history, rows)
        return shifts | {name: shifts[name] - trend[rows] for name, trend in self.trend.items()}

    def like(self, context: Mapping[str, float], usable: Bools | None = None) -> Ints:
        """The operators' rows most like this context, nearest first, but for those that lie alone."""
        usable, count = self.settings.complete if usable is None else usable, self.scenario.region.rows
        rows = self.neighbours.nearest(context, usable & self.operated, count)
        if not len(rows):  # Where only advice was ever run, that is the practice.
            rows = self.neighbours.nearest(context, usable, count)
        combination = self.settings.combinations(rows)[1]
        alone = np.zeros(len(rows), dtype=bool)
        for each in np.unique(combination):
            alone[combination == each] = isolated(self.settings.of(rows[combination == each]))
        return rows[~alone | self.history.experiments[rows]]

    def tried_like(self, context: Mapping[str, float], usable: Bools) -> Ints:
        """The experiments most like this context, nearest first."""
        if not self.tried.any():
            return np.empty(0, dtype=np.int64)
        return self.neighbours.nearest(context, usable & self.tried, self.scenario.region.rows)

    def carried(self, context: Mapping[str, float], rows: Ints) -> Floats:
        """These rows as points, each as far from usual practice in this context as it was in its own."""
        shifts, points = self._shifts(context, rows), self.settings.points(rows)
        for index, name in enumerate(self.settings.names):
            points[:, index] += shifts.get(name, 0.0)
        return points

    @cached_property
    def _edges(self) -> list[Edge]:
        return edges_of(self.history, self.settings.categorical, self.neighbours.numeric)

    def vouching(self, context: Mapping[str, float], like: Ints, tried: Ints) -> Ints:
        """Of these operators' rows and experiments, those whose settings have been run in this context.

        A thin strip is like a thick one in much, but it does not vouch for its own speed there. So a row that
        was set otherwise for its context stays only within the range of the rows that were set alike.
        """
        like = chosen_here(self.history, self._edges, context, like)
        rows, own = np.append(like, tried[~np.isin(tried, like)]), len(like)
        if not own or not (shifts := self._shifts(context, rows)):
            return rows
        logged, shift = self.history.matrix(list(shifts), rows), np.column_stack(list(shifts.values()))
        carried, gaps = logged + shift, np.abs(shift)
        spread = carried[:own].std(axis=0)
        # What only follows the context is held at usual practice, and needs no range until trials free it.
        freed = np.linalg.norm(carried[own:] - carried[:own].mean(axis=0), axis=0) / np.sqrt(TELLING)
        fits = (gaps <= ALIKE * spread) | (np.hypot(spread, freed) <= FOLLOWS * logged[:own].std(axis=0))
        # Experiments lie further apart than operators' rows, and must not let more of those in.
        fits[:own] |= _within_alike(logged[:own], carried[:own], gaps[:own], 0.0)
        fits[own:] |= _within_alike(logged, carried, gaps, ALIKE * spread)[own:]
        misfits = (~fits).sum(axis=1)
        return np.asarray(rows[misfits <= misfits[:own].min()])

    def usual(self, context: Mapping[str, float], like: Ints) -> UsualPractice:
        """The like rows' commonest choices, and their mean settings once carried to this context."""
        settings = self.settings
        like = chosen_here(self.history, self._edges, context, like)
        combinations, combination = settings.combinations(like)
        commonest = np.argmax(np.bincount(combination))
        point = settings.point(dict(zip(settings.categorical, combinations[commonest], strict=True)))
        shifts, same = self._shifts(context, like), combination == commonest
        departures = np.zeros((same.sum(), len(point)))
        for name in (name for name in settings.names if name in shifts):
            shift = shifts[name]
            index, logged = settings.names.index(name), self.history.columns[name][like[same]]
            moved = logged + shift[same] if np.ptp(logged) > 0 else logged
            point[index] = moved.mean().clip(logged.min(), logged.max())
            departures[:, index] = moved - moved.mean()
        return UsualPractice(point, departures, settings.points(like, 0.0).std(axis=0))

    def implied(self, usual: Floats, like: Ints, space: Space) -> Floats:
        """Fills in the setpoints that history lacks, if the formulas that it holds leave only one way to.

        A blend's logged properties and its sum may tell what shares of each coal were usual.
        """
        hull, unknown = space.region, np.flatnonzero(np.isnan(usual))
        if hull is None or hull.derive is None or space.choices[unknown].any():
            return usual
        near, (least, most) = completed(usual, space), space.box
        logged = self.history.matrix(self.settings.derived, like)
        scale = logged.std(axis=0).clip(1e-12)
        probes = np.diag(0.01 * np.maximum(most - least, 1e-6))[unknown]
        values = hull.derive(np.vstack([near, near + probes]))
        weights, totals = space.equalities
        exact = 1e3 / np.abs(weights @ probes.T).max(axis=1).clip(1e-12)
        gradient = np.vstack([((values[1:] - values[0]) / scale).T, weights @ probes.T * exact[:, None]])
        wanted = np.append((logged.mean(axis=0) - values[0]) / scale, (totals - weights @ near) * exact)
        if not np.isfinite(gradient).all() or np.linalg.matrix_rank(gradient, tol=1e-4) < len(unknown):
            return usual
        implied: Floats = near + np.linalg.lstsq(gradient, wanted)[0] @ probes
        return implied if (implied >= 0).all() or (least < 0).any() else usual


def _within_alike(logged: Floats, carried: Floats, gaps: Floats, slack: Floats | float) -> Bools:
    """Whether each setting lies in the range of the rows that context moves least, once they are carried."""
    alike = gaps <= np.maximum(np.sort(gaps, axis=0)[:FEWEST_ALIKE][-1], ALIKE * carried.std(axis=0))
    low, high = carried.min(0, where=alike, initial=np.inf), carried.max(0, where=alike, initial=-np.inf)
    return np.asarray((low - slack <= logged) & (logged <= high + slack))


def completed(point: Floats, space: Space) -> Floats:
    """The point, with allowed values for its blanks."""
    blank = np.isnan(point)
    return np.where(blank, space.repair(point[None])[0][0], point) if blank.any() else point


def filled_in(plan: Floats, usual: Floats, space: Space) -> Floats:
    """The plan, with usual practice for its blanks: on the steps, unless that would break a sum."""
    blank = np.isnan(plan)
    stepped = np.where(blank, space.grid.nearest(usual[None])[0], plan)
    weights, totals = space.equalities
    if not len(totals):
        return stepped
    kept = np.isclose(weights @ np.nan_to_num(usual), totals, rtol=SUM_SLACK)
    weights, totals = weights[kept], totals[kept]
    if np.allclose(weights @ np.nan_to_num(stepped), totals):
        return stepped
    # The blank shares make up the rest, each in proportion to its usual size.
    point = np.where(blank & weights.any(axis=0), usual, stepped)
    give = weights * np.nan_to_num(np.abs(usual)) * blank
    shares = np.linalg.lstsq(give @ weights.T, totals - weights @ np.nan_to_num(point))[0]
    return np.asarray(point + shares @ give)
