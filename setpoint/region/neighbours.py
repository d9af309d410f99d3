"""Which rows of history are like an order, and whether any is like it at all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History, Order
from setpoint.data.design import centre_and_scale
from setpoint.data.history.table import Value
from setpoint.region.recency import ages
from setpoint.scenarios import Scenario
from setpoint.wording import number

USUAL_SHARE = 0.995  # Of history's own groups, the share that must count as inside history.
LEAST_WEIGHT = 0.05  # Of the heaviest column's: no column is ignored.
NEAR_ENOUGH = 0.1  # In weighed standard deviations: where rows are dense, no order this near is new.
RANGE_SLACK = 0.25  # However little a column matters, it may pass history's range by only this share of it.
MOST_PROBES = 2000


@dataclass(frozen=True)
class Distance:
    """The column that takes an order furthest from history, and the nearest value that history holds."""

    column: str
    value: Value
    nearest: Value


@dataclass(frozen=True)
class Outside:
    reason: str
    distance: Distance | None


class NeighbourIndex:
    """Categories must match. Numbers are standardised, then weighed by how much each matters."""

    def __init__(self, scenario: Scenario, history: History, influence: Floats) -> None:
        self._scenario, self._history, self._ages = scenario, history, ages(history)
        self.categorical = [name for name in scenario.context if name in history.categories]
        self.numeric = [name for name in scenario.context if name not in history.categories]
        weights = influence[[scenario.context.index(name) for name in self.numeric]]
        weights = (
            np.maximum(weights / weights.max(), LEAST_WEIGHT) if weights.any() else np.ones(len(weights))
        )
        everything = np.arange(history.rows)
        values = history.matrix(self.numeric, everything).T
        self._centre, scale = np.array([centre_and_scale(column) for column in values]).reshape(-1, 2).T
        self._factor = weights / scale
        self._low, self._high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        codes = np.nan_to_num(history.matrix(self.categorical, everything), nan=-1)
        kinds, kind_of_row = np.unique(codes, axis=0, return_inverse=True)
        self._cells: dict[tuple[float, ...], tuple[Ints, Floats, Floats]] = {}
        for index, kind in enumerate(kinds):
            rows = np.flatnonzero(kind_of_row == index)
            places = self._place(values[:, rows].T)
            self._cells[tuple(kind)] = rows, places, np.sum(places**2, axis=1)

    def _place(self, values: Floats) -> Floats:
        return np.ascontiguousarray(np.nan_to_num((values - self._centre) * self._factor))

    def _key(self, context: Mapping[str, float]) -> tuple[float, ...]:
        return tuple(-1.0 if math.isnan(context[name]) else context[name] for name in self.categorical)

    def _squared_distances(self, context: Mapping[str, float]) -> tuple[Ints, Floats]:
        if self._key(context) not in self._cells:
            return np.empty(0, dtype=np.int64), np.empty(0)
        rows, places, lengths = self._cells[self._key(context)]
        place = self._place(np.array([context[name] for name in self.numeric]))
        return rows, (lengths - 2 * (places @ place) + place @ place).clip(0)

    def nearest(self, context: Mapping[str, float], usable: Bools, count: int) -> Ints:
        """The `count` nearest usable rows and all that tie, nearest first. Older ones seem further."""
        rows, distances = self._squared_distances(context)
        rows, distances = rows[usable[rows]], (distances * (1 + self._ages[rows]))[usable[rows]].round(9)
        if len(rows) > count:
            near = distances <= np.partition(distances, count - 1)[count - 1] + 2e-9
            rows, distances = rows[near], distances[near]
        return rows[np.argsort(distances, kind="stable")]

    def usual_gap(self) -> float:
        """How far history's own groups lie from the nearest other group with another context."""
        gaps: list[Floats] = []
        groups, rng = self._history.groups, np.random.default_rng(0)
        for rows, places, lengths in self._cells.values():
            probes = rng.permutation(np.unique(groups[rows], return_index=True)[1])
            probes = probes[: -(-MOST_PROBES * len(rows) // self._history.rows)]
            for chunk in np.array_split(probes, len(probes) // 50 + 1):
                distances = lengths - 2 * places[chunk] @ places.T + lengths[chunk, None]
                distances[(distances < 1e-9) | (groups[rows[chunk], None] == groups[rows])] = np.inf
                gaps.append(distances.min(axis=1))
        found = np.concatenate(gaps)
        found = found[np.isfinite(found)]
        return float(np.sqrt(np.quantile(found, USUAL_SHARE, method="higher"))) if len(found) else 0.0

    def outside(self, order: Order, usual_gap: float) -> Outside | None:
        for name, label in order.unknown.items():
            return Outside(f"History holds no {name} '{label}'.", Distance(name, label, None))
        if self._key(order.context) not in self._cells:
            mix = " with ".join(f"{name} '{order.shown[name] or ''}'" for name in self.categorical)
            last = self.categorical[-1]
            return Outside(f"History never had {mix}.", Distance(last, order.shown[last], None))
        values = np.array([order.context[name] for name in self.numeric])
        slack = RANGE_SLACK * (self._high - self._low) + 1e-9 * np.abs(self._high)
        beyond = np.nan_to_num(np.maximum(self._low - slack - values, values - self._high - slack))
        if (beyond > 0).any():
            column = int(np.argmax(np.where(beyond > 0, beyond * self._factor, -1)))
            low, high = self._low[column], self._high[column]
            seen = f"history runs from {number(low)} to {number(high)}"
            return self._far(column, values[column], values[column].clip(low, high), seen)
        rows, distances = self._squared_distances(order.context)
        gap = float(np.sqrt(distances.min()))
        if gap <= max(usual_gap + 1e-4, NEAR_ENOUGH):
            return None
        row = rows[np.argmin(distances)]
        theirs = np.array([self._history.columns[name][row] for name in self.numeric])
        column = int(np.argmax(np.abs(self._place(values) - self._place(theirs))))
        seen = f"the most alike row, {self._history.ids[row]}, had {number(theirs[column])}"
        return self._far(column, values[column], theirs[column], seen)

    def _far(self, column: int, value: float, nearest: float, seen: str) -> Outside:
        name = self.numeric[column]
        reason = (
            f"Nothing like this was made: {name} is {number(value, self._scenario.unit(name))}, but {seen}."
        )
        reason += " Check the order, or add history like it."
        return Outside(reason, Distance(name, *(None if np.isnan(v) else float(v) for v in (value, nearest))))
