"""Holds predictions against one order's limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.advice.answers import Side
from setpoint.advice.calibration import ERROR_GRID, Calibration, Uncertainty
from setpoint.advice.joint import normal_score, pass_chances, rays
from setpoint.advice.novelty import EDGE_POWER, Novelty
from setpoint.advice.process import Process, State
from setpoint.arrays import Floats
from setpoint.scenarios import Limit

# A search is drawn to where a model errs in its favour. So the doubt's variance counts this many times over
# at usual practice, twice that at the edge of practice, and steeply more beyond.
CAUTION = 3.0
STEEPNESS = 4
ROUNDING = 1e-9


@dataclass(frozen=True)
class Edge:
    """One side of a limit. `scale` is a change that matters, in the limit's units."""

    name: str
    side: Side
    value: float
    scale: float

    @property
    def sign(self) -> float:
        return 1.0 if self.side == "max" else -1.0


class Odds(NamedTuple):
    """For each point: the chance of meeting every limit, and of missing each edge."""

    joint: Floats
    missed: Floats
    scores: Floats  # Standard deviations inside each uncertain edge.


def rows_needed(confidence: float) -> int:
    """With fewer rows, there is over one chance in ten that history never showed an error so rare."""
    return math.ceil(math.log(0.1) / math.log(confidence))


class Judge:
    """`edges` lists the uncertain edges, which rest on outcomes, before the certain ones.

    Without a `novelty`, the points are taken as given, not picked by a search, and get no caution.
    """

    def __init__(
        self,
        process: Process,
        calibration: Calibration,
        limits: Mapping[str, Limit],
        scales: Mapping[str, float],
        novelty: Novelty | None = None,
    ) -> None:
        self._novelty = novelty
        sides: tuple[Side, Side] = ("min", "max")
        edges = [
            Edge(name, side, value, scales.get(name) or 0.1 * abs(value) or 1.0)
            for name, limit in limits.items()
            for side, value in zip(sides, (limit.min, limit.max), strict=True)
            if value is not None and name in process.known
        ]
        self.edges = sorted(edges, key=lambda edge: edge.name not in process.sources)
        self.uncertain = [edge for edge in self.edges if edge.name in process.sources]
        self.process = process.only(limits)
        sources = {source for edge in self.uncertain for source in process.sources[edge.name]}
        self.outcomes = [name for name in calibration.outcomes if name in sources]
        self.uncertainty = Uncertainty(calibration, process, self.outcomes)
        chosen = [calibration.outcomes.index(name) for name in self.outcomes]
        self.rows = float(calibration.distinct_rows[chosen].min(initial=np.inf))
        self._edge, self._rmse = calibration.edge[chosen, None], calibration.rmse[chosen]
        self._names = [edge.name for edge in self.edges]
        self._signs = np.array([edge.sign for edge in self.edges])
        self.scales = np.array([edge.scale for edge in self.edges])
        self._values = self._forgiving(np.array([edge.value for edge in self.edges]))
        self._direct = np.array([edge.name in sources for edge in self.uncertain], dtype=bool)
        # An outcome with next to no error would make its constraints steps, which no search can follow.
        errors = dict(zip(self.outcomes, self._rmse.tolist(), strict=True))
        self._gentleness = np.array([min(errors.get(e.name, np.inf) / e.scale, 1.0) for e in self.uncertain])
        if self.outcomes:
            self._lay_rays(calibration)

    def _lay_rays(self, calibration: Calibration) -> None:
        directions = dict(
            zip(self.outcomes, (rays(len(self.outcomes)) @ calibration.mixing(self.outcomes)).T, strict=True)
        )
        count = len(directions[self.outcomes[0]])
        self._rates = np.zeros((1, len(self.uncertain), count))
        self._tables: list[tuple[int, int, Floats]] = []
        for index, edge in enumerate(self.uncertain):
            if edge.name in directions:
                self._rates[0, index] = edge.sign * directions[edge.name]
                table = calibration.normal_scores[calibration.outcomes.index(edge.name)]
                table = table if edge.side == "max" else -table[::-1]
                self._tables.append((index, self.outcomes.index(edge.name), table))
        # Formulas are probed at the radius where failures mostly lie, which also follows kinks such as abs.
        self._radius = math.sqrt(len(self.outcomes) + 3)
        self._probes = [
            calibration.errors_at(name, self._radius * directions[name]) for name in self.outcomes
        ]

    def _forgiving(self, values: Floats) -> Floats:
        return np.asarray(values + self._signs * ROUNDING * (np.abs(values) + self.scales))

    def margins(self, state: State, values: Floats | None = None) -> Floats:
        """How far inside each edge the predictions lie. `values` gives each point its own edges."""
        edges = self._values if values is None else self._forgiving(values)
        margins: Floats = (edges - state.matrix(self._names)) * self._signs
        return margins

    def odds(self, state: State, margins: Floats) -> Odds:
        count = len(self.uncertain)
        missed: Floats = np.where(margins >= 0, 0.0, 1.0)
        joint: Floats = 1.0 - missed[:, count:].max(axis=1, initial=0)
        if not count:
            return Odds(joint, missed, margins[:, :0])
        chance, missed[:, :count], scores = self._uncertain_odds(state, margins, doubting=True)
        return Odds(joint * chance, missed, scores)

    def _uncertain_odds(self, state: State, margins: Floats, doubting: bool) -> Odds:
        scatter, doubt = self.uncertainty(state)
        if self._novelty:
            novelty = self._novelty(state)
            doubt = (doubt + self._edge * novelty**EDGE_POWER) * CAUTION * (1 + novelty**STEEPNESS)
        deviations = np.sqrt(scatter + doubt if doubting else scatter)
        scores, rates = np.empty((state.size, len(self.uncertain))), self._rates
        for index, outcome, table in self._tables:
            errors = margins[:, index] / deviations[outcome]
            # Past the table's ends the chance is settled, but a search still needs the slope.
            past = (errors - errors.clip(ERROR_GRID[0], ERROR_GRID[-1])) * deviations[outcome]
            scores[:, index] = np.interp(errors, ERROR_GRID, table) + past / self._rmse[outcome]
        if len(self._tables) < len(self.uncertain):
            rates = rates.repeat(state.size, axis=0)
            offsets = map(np.multiply.outer, deviations, self._probes)
            probed = self.process.disturbed(state, dict(zip(self.outcomes, offsets, strict=True)))
            for index in np.flatnonzero(~self._direct).tolist():
                edge = self.uncertain[index]
                change = edge.sign * (probed[edge.name] - state.column(edge.name)[:, None]) / self._radius
                size = np.sqrt(len(self.outcomes) * np.mean(np.nan_to_num(change) ** 2, axis=1))
                size += ROUNDING * edge.scale
                scores[:, index], rates[:, index] = margins[:, index] / size, change / size[:, None]
        return Odds(*pass_chances(scores, rates, self._direct, len(self.outcomes)), scores)

    def constraints(
        self, state: State, margins: Floats, confidence: float | None, doubting: bool = True
    ) -> Floats:
        """At most 0 where met: one for each edge, then the joint chance unless predictions are bare."""
        scaled: Floats = margins / -self.scales
        if confidence is None or not self.uncertain:
            return scaled
        odds = self._uncertain_odds(state, margins, doubting)
        reached = normal_score(np.append(odds.joint, confidence))
        # Each edge's own constraint asks less than the joint one, but keeps its slope far from the limit.
        scaled[:, : len(self.uncertain)] = self._gentleness * (
            np.where(self._direct, reached[-1], min(reached[-1], 0)) - odds.scores
        )
        return np.column_stack([scaled, self._gentleness.max() * (reached[-1] - reached[:-1])])
