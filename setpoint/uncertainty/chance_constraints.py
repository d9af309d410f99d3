"""Holds predictions against limits. Every pass probability that Setpoint gives is computed here."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.limits.resolution import OrderLimit
from setpoint.scenarios.specs import Side
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.distribution import Caution, Distributions
from setpoint.uncertainty.error_model import Calibration
from setpoint.uncertainty.formulas import FormulaSides
from setpoint.uncertainty.joint import normal_score, pass_chances, rays
from setpoint.uncertainty.limit_side import ROUNDING, LimitSide

EXACT_SUM = 1e-6  # A sum this near to its `equals`, by ratio, meets it.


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


@lru_cache
def _confidence_score(confidence: float) -> float:
    return float(normal_score(confidence))


def as_range(equals: Floats | float) -> tuple[Floats | float, Floats | float]:
    """The values that meet an `equals`."""
    size = np.abs(equals)
    # The sum's terms may be far larger than it is, but their rounding must not swallow a tiny one.
    room = EXACT_SUM * size + np.minimum(1e-8, 1e-3 * size + (size == 0))
    return equals - room, equals + room


def meets(value: float, limit: OrderLimit) -> bool:
    low, high = limit[:2] if limit.equals is None else as_range(limit.equals)
    ends = ((sign, float(end)) for sign, end in ((-1, low), (1, high)) if end is not None)
    return all(sign * (value - end) <= (ROUNDING * abs(end) or 1e-12) for sign, end in ends)


class ChanceConstraints:
    """`sides` lists the uncertain sides, which rest on outcomes, before the certain ones."""

    def __init__(
        self,
        model: PlantModel,
        calibration: Calibration,
        limits: Mapping[str, OrderLimit],
        caution: Caution | None,
        scales: Mapping[str, float] | None = None,
    ) -> None:
        ends: tuple[Side, Side] = ("min", "max")
        limited = [
            (name, end, value)
            for name in sorted(limits, key=lambda name: name not in model.sources)
            for end, value in zip(ends, (limits[name].min, limits[name].max), strict=True)
            if value is not None and name in model.known
        ]
        self.model = model.only(limits)
        sources = {source for name, _, _ in limited for source in model.sources.get(name, ())}
        self.outcomes = [name for name in calibration.outcomes if name in sources]
        self.distributions = Distributions(calibration, model, self.outcomes, caution)
        chosen = [calibration.outcomes.index(name) for name in self.outcomes]
        self.rows = float(calibration.distinct_rows[chosen].min(initial=np.inf))
        self.sides, softening = [], []
        for name, end, value in limited:
            scale, error = (scales or {}).get(name, 0.0), math.inf
            if name in sources:
                error = float(calibration.rmse[calibration.outcomes.index(name)])
                error *= (abs(value) or 1.0) if model.measurements[name].log else 1.0
                scale = max(scale, error)
            self.sides.append(LimitSide(name, end, value, scale or 0.1 * abs(value) or 1.0))
            # An outcome with next to no error would make its constraints steps, which no search can follow.
            softening.append(min(error / self.sides[-1].scale, 1.0))
        self.uncertain = [side for side in self.sides if side.name in model.sources]
        self._softening = np.array(softening[: len(self.uncertain)])
        self._joint_softening = self._softening.max(initial=0)
        self._names = [side.name for side in self.sides]
        self._signs = np.array([side.sign for side in self.sides])
        self.scales = np.array([side.scale for side in self.sides])
        self._values = np.array([[side.value for side in self.sides]])
        # On bare predictions, a pass-or-fail outcome passes where that is the likelier result.
        self._leniency = np.array(
            [0.5 * (self.is_pass_fail(side) and side.value in (0, 1)) for side in self.sides]
        )
        self._spare = self._spare_at(self._values)
        self._blind = [
            (spot, [i for i, side in enumerate(self.uncertain) if spot.outcome in model.sources[side.name]])
            for spot in (caution.blind_spots if caution else ())
            if spot.outcome in sources
        ]
        if self.outcomes:
            self._lay_rays(calibration)

    @property
    def smooth(self) -> bool:
        """Whether the chance is known to have no jumps."""
        return self.model.smooth and not self._blind

    def is_pass_fail(self, side: LimitSide) -> bool:
        return side.name in self.outcomes and self.model.measurements[side.name].pass_fail

    def resolution(self, side: LimitSide, amount: float) -> float:
        """This amount, or more if the lab reports the outcome in larger steps."""
        step = self.model.measurements[side.name].resolution if side.name in self.outcomes else 0.0
        return math.ceil(amount / step - 1e-9) * step if step else amount

    def _lay_rays(self, calibration: Calibration) -> None:
        """A column for each uncertain side, and a second for a formula of one outcome: it has two ends."""
        self._directions = (rays(len(self.outcomes)) @ calibration.mixing(self.outcomes)).T
        self._formulas = FormulaSides(self.model, self.distributions, self.uncertain, self._directions)
        self._direct = np.flatnonzero([side.name in self.outcomes for side in self.uncertain])
        self._behind = np.array([self.outcomes.index(self._names[i]) for i in self._direct], dtype=np.int64)
        count = len(self.uncertain)
        self._rates = np.zeros((1, count + len(self._formulas.scanned), self._directions.shape[1]))
        self._rates[0, self._direct] = self._signs[self._direct, None] * self._directions[self._behind]
        for extra, (index, outcome) in enumerate(self._formulas.scanned, count):
            self._rates[0, [index, extra]] = self._directions[outcome] * [[1], [-1]]
        self._exact = np.array(
            [column not in self._formulas.probed for column in range(self._rates.shape[1])]
        )
        self._thresholds = self._thresholds_at(self._values)

    def _thresholds_at(self, ends: Floats) -> Floats:
        """The result at which each limit on an outcome stops being met."""
        thresholds = np.empty((len(ends), len(self._direct)))
        for column, index in enumerate(self._direct.tolist()):
            side = self.sides[index]
            edge = self.model.measurements[side.name].threshold(ends[:, index], side.sign)
            thresholds[:, column] = edge + side.sign * ROUNDING * side.scale
        return thresholds

    def margins(self, state: PlantState, ends: Floats | None = None) -> Floats:
        """How far inside each side the predictions lie. `ends` gives each point its own limits."""
        ends, spare = (self._values, self._spare) if ends is None else (ends, self._spare_at(ends))
        margins: Floats = (ends - state.matrix(self._names)) * self._signs + spare
        return margins

    def _spare_at(self, ends: Floats) -> Floats:
        return np.asarray(ROUNDING * np.where(np.abs(ends) > 0, np.abs(ends), self.scales) + self._leniency)

    def probabilities(self, state: PlantState, ends: Floats | None = None) -> PassProbabilities:
        margins = self.margins(state, ends)
        count = len(self.uncertain)
        missed: Floats = np.where(margins >= 0, 0.0, 1.0)
        joint: Floats = 1.0 - missed[:, count:].max(axis=1, initial=0)
        if not count:
            return PassProbabilities(joint, missed, margins[:, :0])
        chance, missed[:, :count], scores = self._uncertain(state, margins, ends, 0.0)
        # By Laplace's rule, so many rows can't show that a failure is any rarer.
        return PassProbabilities(joint * chance.clip(max=1 - 1 / (self.rows + 2)), missed, scores)

    def uncertain_chance(self, state: PlantState, slack: Floats | float = 0.0) -> Floats:
        """The chance of meeting the sides that rest on outcomes, each moved outwards by `slack`."""
        if not self.uncertain:
            return np.ones(state.size)
        return self._uncertain(state, self.margins(state) + slack, None, slack).joint

    def violations(
        self, state: PlantState, confidence: float | None, slack: Floats | float = 0.0
    ) -> Violations:
        """`slack` moves each side outwards. With no `confidence`, the limits are on the bare predictions."""
        margins, count = self.margins(state) + slack, len(self.uncertain)
        scaled: Floats = margins / -self.scales
        if confidence is None or not count:
            return Violations(scaled[:, :count], scaled[:, count:], scaled[:, :0])
        probabilities, wanted = self._uncertain(state, margins, None, slack), _confidence_score(confidence)
        joint = self._joint_softening * (wanted - normal_score(probabilities.joint))
        # Each side's own constraint asks less than the joint one, but keeps its slope far from the limit.
        short = np.where(self._exact[:count], wanted, min(wanted, 0)) - probabilities.scores
        sides = np.minimum(np.maximum(self._softening * short, -1e3), 1e9)
        return Violations(sides, scaled[:, count:], joint[:, None])

    def _uncertain(
        self, state: PlantState, margins: Floats, ends: Floats | None, slack: Floats | float
    ) -> PassProbabilities:
        predictive, count = self.distributions(state), len(self.uncertain)
        scores, rates = np.empty((state.size, self._rates.shape[1])), self._rates
        thresholds = self._thresholds if ends is None else self._thresholds_at(ends)
        thresholds = thresholds + (slack * self._signs).take(self._direct, axis=-1)
        scores[:, self._direct] = predictive.scores(self._behind, thresholds, self._signs[self._direct])
        if self._formulas.scanned:
            self._formulas.scan(predictive, margins, scores)
        if self._formulas.probed:
            rates = rates.repeat(state.size, axis=0)
            self._formulas.probe(predictive, margins, scores, rates)
        for spot, sides in self._blind:
            scores[:, sides] = np.minimum(scores[:, sides], -spot.depth(state)[:, None])
        joint, missed = pass_chances(scores, rates, self._exact, len(self.outcomes))
        for extra, (index, _) in enumerate(self._formulas.scanned, count):
            missed[:, index] = np.minimum(missed[:, index] + missed[:, extra], 1.0)
            scores[:, index] = np.minimum(scores[:, index], scores[:, extra])
        return PassProbabilities(joint, missed[:, :count], scores[:, :count])
