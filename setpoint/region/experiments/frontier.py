"""How far from usual practice the experiments vouch for settings, if a cliff lies as near as they allow.

No model sees a cliff coming, and a trial on its edge may pass by luck. So each of many possible cliffs is
brought in until the results rule it out. Each is a plane in the setpoints that may move with one context
number. What lies short of them all is vouched for: it has several passes as far out, or one well beyond it,
on both sides of its context.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.data.additive_fit import OperatorModel, operated_rows

# Distances from usual practice are on a log scale, so these are shares of the distance.
EDGE = 0.025  # Over so much of a cliff's edge, the odds of passing fall e times.
LEANS = np.linspace(-0.3, 0.3, 13)  # How far a cliff may move for a standard deviation of a context number.
RULED_OUT = 0.2  # Of the likelihood of the cliff's likeliest place.
STRAY_MISSES = 0.1  # The share of results that miss with no cliff to blame.
PLACES = np.linspace(-6, 4, 21)  # Where a cliff is tried, in edges from the furthest pass.
DIRECTIONS, FURTHEST, MOST_ROWS = 24, 25, 1000


class _Cliffs(NamedTuple):
    """A cliff for each direction and lean, at the nearest place that is not ruled out."""

    usual: Floats  # The operators' mean gap, which departures count from.
    directions: Floats  # (settings, directions)
    places: Floats  # (directions, leans)


class Frontier:
    """Only experiments of the same categories and choices count together."""

    def __init__(
        self, history: History, operators: OperatorModel, kinds: Floats, passed: Bools, missed: Bools
    ) -> None:
        self._history, self._operators, self._kinds = history, operators, kinds
        self._passed, self._missed = passed, missed
        self._context = operators.context.part(np.flatnonzero(np.isnan(operators.context.level)))
        count = len(self._context.owner)
        self._leans = np.vstack([np.zeros(count), np.kron(np.eye(count), LEANS[LEANS != 0, None])])
        self._cliffs: dict[bytes, _Cliffs] = {}

    def shares(
        self, context: Mapping[str, float], rows: Ints, shifts: Mapping[str, Floats], confidence: float
    ) -> Floats:
        """How much of its way from usual practice each of these passes vouches for, in this context."""
        shares, gaps = np.ones(len(rows)), self._gaps(rows, context)
        for slot, name in enumerate(self._operators.numeric):
            gaps[:, slot] += shifts.get(name, 0.0)
        leaning = self._leans @ self._context.matrix(context, 1)[0]
        for kind in np.unique(self._kinds[rows], axis=0):
            if (key := kind.tobytes()) not in self._cliffs:
                self._cliffs[key] = self._nearest_cliffs((self._kinds == kind).all(axis=1))
            (usual, directions, places), own = self._cliffs[key], (self._kinds[rows] == kind).all(axis=1)
            limits = np.exp((places + leaning).min(axis=1) - EDGE * np.log(confidence / (1 - confidence)))
            beyond = np.nan_to_num(gaps[own] - usual) @ directions / limits
            shares[own] = 1 / beyond.max(axis=1, initial=1.0)
        return shares

    def _gaps(self, rows: Ints, context: Mapping[str, Floats | float]) -> Floats:
        numeric = self._operators.numeric
        expected = self._operators.expected(context, len(rows))[:, list(numeric.values())]
        return np.asarray(self._history.matrix(list(numeric), rows) - expected)

    def _own(self, rows: Ints) -> dict[str, Floats]:
        return {name: self._history.columns[name][rows] for name in self._operators.context.names}

    def _nearest_cliffs(self, alike: Bools) -> _Cliffs:
        operated = operated_rows(self._history)
        usual_rows = np.flatnonzero(operated & alike if (operated & alike).any() else operated)[-MOST_ROWS:]
        usual = np.ma.masked_invalid(self._gaps(usual_rows, self._own(usual_rows))).mean(axis=0).filled(0.0)
        passed, missed = (np.flatnonzero(alike & each)[-MOST_ROWS:] for each in (self._passed, self._missed))
        rows = np.append(passed, missed)
        departures = np.nan_to_num(self._gaps(rows, self._own(rows)) - usual)
        directions = _directions(departures[: len(passed)])
        leaning = self._leans @ self._context.matrix(self._own(rows), len(rows)).T
        distances = np.log((departures @ directions).clip(1e-9))
        places = [_nearest_place(*np.hsplit(each - leaning, [len(passed)])) for each in distances.T]
        return _Cliffs(usual, directions, np.array(places))


def _directions(departures: Floats) -> Floats:
    """Those of the passes, the far ones most often, each turned at random by about 45 degrees."""
    rng, scale = np.random.default_rng(0), np.sqrt(np.mean(departures**2, axis=0)).clip(1e-9)
    lengths = np.linalg.norm(departures / scale, axis=1) + 1e-9
    order = np.argsort(lengths)
    picked = rng.choice(order, DIRECTIONS, p=lengths[order] ** 2 / np.sum(lengths**2))
    turns = rng.standard_normal((DIRECTIONS, len(scale))) / np.sqrt(max(len(scale), 1))
    return np.asarray(((departures[picked] / scale / lengths[picked, None] + turns) / scale).T)


def _nearest_place(passes: Floats, misses: Floats) -> Floats:
    """For each row of distances, the lower end of the likelihood interval for where half would miss."""
    furthest = passes.max(axis=1, keepdims=True)
    passes, misses = ((each - furthest) / EDGE for each in (passes, misses))
    passes = np.sort(passes, axis=1)[:, -FURTHEST:]
    misses = np.take_along_axis(misses, np.argsort(np.abs(misses), axis=1)[:, :FURTHEST], axis=1)
    odds = (np.exp(each.clip(-30, 30))[..., None] * np.exp(-PLACES) for each in (passes, misses))
    likelihood = np.prod(1 / (1 + next(odds)), axis=1) * np.prod(
        1 - (1 - STRAY_MISSES) / (1 + next(odds)), axis=1
    )
    allowed = likelihood >= RULED_OUT * likelihood.max(axis=1, keepdims=True)
    return np.asarray(furthest[:, 0] + EDGE * PLACES[allowed.argmax(axis=1)])
