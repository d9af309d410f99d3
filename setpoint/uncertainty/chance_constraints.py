"""Holds predictions against one order's limits."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.limits import OrderLimit
from setpoint.scenarios.specs import Side
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.error_model import EDGE_POWER, ERROR_GRID, Calibration, ErrorModel
from setpoint.uncertainty.joint import normal_score, pass_chances, rays

# A search is drawn to where a model errs in its favour. So the model variance counts this many times over
# at usual practice, twice that at the edge of practice, and steeply more beyond.
CAUTION = 3.0
STEEPNESS = 4
ROUNDING = 1e-9


@dataclass(frozen=True)
class LimitSide:
    """One side of a limit. `scale` is a change that matters, in the limit's units."""

    name: str
    end: Side
    value: float
    scale: float

    @property
    def sign(self) -> float:
        return 1.0 if self.end == "max" else -1.0


class PassProbabilities(NamedTuple):
    """For each point: the chance of meeting every limit, and of missing each side."""

    joint: Floats
    missed: Floats
    scores: Floats  # Standard deviations inside each uncertain side.


class Violations(NamedTuple):
    """A row for each point, and at most 0 where met."""

    uncertain: Floats  # A column for each side that rests on an outcome.
    certain: Floats  # A column for each side that is plain arithmetic.
    joint: Floats  # One column for the chance of meeting them all, or none where no confidence applies.

    @property
    def sides(self) -> Floats:
        return np.concatenate(self[:2], axis=1)

    @property
    def all(self) -> Floats:
        return np.concatenate(self, axis=1)


def rows_needed(confidence: float) -> int:
    """With fewer rows, there is over one chance in ten that history never showed an error so rare."""
    return math.ceil(math.log(0.1) / math.log(confidence))


class ChanceConstraints:
    """`sides` lists the uncertain sides, which rest on outcomes, before the certain ones.

    Without a `novelty`, the points are taken as given, not picked by a search, and get no caution.
    """

    def __init__(
        self,
        model: PlantModel,
        calibration: Calibration,
        limits: Mapping[str, OrderLimit],
        scales: Mapping[str, float],
        novelty: Callable[[PlantState], Floats] | None = None,
    ) -> None:
        self._novelty = novelty
        ends: tuple[Side, Side] = ("min", "max")
        sides = [
            LimitSide(name, side, value, scales.get(name) or 0.1 * abs(value) or 1.0)
            for name, limit in limits.items()
            for side, value in zip(ends, (limit.min, limit.max), strict=True)
            if value is not None and name in model.known
        ]
        self.sides = sorted(sides, key=lambda side: side.name not in model.sources)
        self.uncertain = [side for side in self.sides if side.name in model.sources]
        self.model = model.only(limits)
        sources = {source for side in self.uncertain for source in model.sources[side.name]}
        self.outcomes = [name for name in calibration.outcomes if name in sources]
        self.error_model = ErrorModel(calibration, model, self.outcomes)
        chosen = [calibration.outcomes.index(name) for name in self.outcomes]
        self.rows = float(calibration.distinct_rows[chosen].min(initial=np.inf))
        self._edge, self._rmse = calibration.edge[chosen, None], calibration.rmse[chosen]
        self._names = [side.name for side in self.sides]
        self._signs = np.array([side.sign for side in self.sides])
        self.scales = np.array([side.scale for side in self.sides])
        self._values = self._forgiving(np.array([side.value for side in self.sides]))
        self._direct = np.array([side.name in sources for side in self.uncertain], dtype=bool)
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
        for index, side in enumerate(self.uncertain):
            if side.name in directions:
                self._rates[0, index] = side.sign * directions[side.name]
                table = calibration.normal_scores[calibration.outcomes.index(side.name)]
                table = table if side.end == "max" else -table[::-1]
                self._tables.append((index, self.outcomes.index(side.name), table))
        # Formulas are probed at the radius where failures mostly lie, which also follows kinks such as abs.
        self._radius = math.sqrt(len(self.outcomes) + 3)
        self._probes = [
            calibration.errors_at(name, self._radius * directions[name]) for name in self.outcomes
        ]

    def _forgiving(self, values: Floats) -> Floats:
        return np.asarray(values + self._signs * ROUNDING * (np.abs(values) + self.scales))

    def margins(self, state: PlantState, ends: Floats | None = None) -> Floats:
        """How far inside each side the predictions lie. `ends` gives each point its own limits."""
        values = self._values if ends is None else self._forgiving(ends)
        margins: Floats = (values - state.matrix(self._names)) * self._signs
        return margins

    def probabilities(self, state: PlantState, ends: Floats | None = None) -> PassProbabilities:
        margins = self.margins(state, ends)
        count = len(self.uncertain)
        missed: Floats = np.where(margins >= 0, 0.0, 1.0)
        joint: Floats = 1.0 - missed[:, count:].max(axis=1, initial=0)
        if not count:
            return PassProbabilities(joint, missed, margins[:, :0])
        chance, missed[:, :count], scores = self._uncertain_probabilities(
            state, margins, with_model_variance=True
        )
        return PassProbabilities(joint * chance, missed, scores)

    def _uncertain_probabilities(
        self, state: PlantState, margins: Floats, with_model_variance: bool
    ) -> PassProbabilities:
        noise_variance, model_variance = self.error_model(state)
        if self._novelty:
            novelty = self._novelty(state)
            model_variance = (
                (model_variance + self._edge * novelty**EDGE_POWER) * CAUTION * (1 + novelty**STEEPNESS)
            )
        deviations = np.sqrt(noise_variance + model_variance if with_model_variance else noise_variance)
        scores, rates = np.empty((state.size, len(self.uncertain))), self._rates
        for index, outcome, table in self._tables:
            errors = margins[:, index] / deviations[outcome]
            # Past the table's ends the chance is settled, but a search still needs the slope.
            past = (errors - errors.clip(ERROR_GRID[0], ERROR_GRID[-1])) * deviations[outcome]
            scores[:, index] = np.interp(errors, ERROR_GRID, table) + past / self._rmse[outcome]
        if len(self._tables) < len(self.uncertain):
            rates = rates.repeat(state.size, axis=0)
            offsets = map(np.multiply.outer, deviations, self._probes)
            probed = self.model.disturbed(state, dict(zip(self.outcomes, offsets, strict=True)))
            for index in np.flatnonzero(~self._direct).tolist():
                side = self.uncertain[index]
                change = side.sign * (probed[side.name] - state.column(side.name)[:, None]) / self._radius
                size = np.sqrt(len(self.outcomes) * np.mean(np.nan_to_num(change) ** 2, axis=1))
                size += ROUNDING * side.scale
                scores[:, index], rates[:, index] = margins[:, index] / size, change / size[:, None]
        return PassProbabilities(*pass_chances(scores, rates, self._direct, len(self.outcomes)), scores)

    def violations(
        self,
        state: PlantState,
        confidence: float | None,
        slack: Floats | float = 0.0,
        with_model_variance: bool = True,
    ) -> Violations:
        """`slack` moves each side outwards. With no `confidence`, the limits are on the bare predictions."""
        margins, count = self.margins(state) + slack, len(self.uncertain)
        scaled: Floats = margins / -self.scales
        if confidence is None or not count:
            return Violations(scaled[:, :count], scaled[:, count:], scaled[:, :0])
        probabilities = self._uncertain_probabilities(state, margins, with_model_variance)
        reached = normal_score(np.append(probabilities.joint, confidence))
        # Each side's own constraint asks less than the joint one, but keeps its slope far from the limit.
        asked = np.where(self._direct, reached[-1], min(reached[-1], 0))
        joint = self._gentleness.max() * (reached[-1] - reached[:-1, None])
        return Violations(self._gentleness * (asked - probabilities.scores), scaled[:, count:], joint)
