"""Holds predictions against limits. Every pass probability that Setpoint gives is computed here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.limits.resolution import OrderLimit
from setpoint.scenarios.specs import Side
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.distribution import Caution, Distributions, Predictive
from setpoint.uncertainty.error_model import Calibration
from setpoint.uncertainty.formulas import RADII, SCAN, passing_range, rates_along_rays
from setpoint.uncertainty.joint import normal_score, pass_chances, rays

ROUNDING = 1e-9
EXACT_SUM = 1e-6  # A sum this near to its `equals`, by ratio, meets it.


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


def as_range(equals: Floats | float) -> tuple[Floats | float, Floats | float]:
    """The values that meet an `equals`."""
    room = EXACT_SUM * np.abs(equals) + 1e-8
    return equals - room, equals + room


def meets(value: float, limit: OrderLimit) -> bool:
    low, high = limit[:2] if limit.equals is None else as_range(limit.equals)
    room = ROUNDING * abs(value) + 1e-12
    return bool((low is None or value >= low - room) and (high is None or value <= high + room))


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
        self.sides, gentleness = [], []
        for name, end, value in limited:
            scale, error = (scales or {}).get(name, 0.0), math.inf
            if name in sources:
                error = float(calibration.rmse[calibration.outcomes.index(name)])
                error *= (abs(value) or 1.0) if model.measurements[name].log else 1.0
                scale = max(scale, error)
            self.sides.append(LimitSide(name, end, value, scale or 0.1 * abs(value) or 1.0))
            # An outcome with next to no error would make its constraints steps, which no search can follow.
            gentleness.append(min(error / self.sides[-1].scale, 1.0))
        self.uncertain = [side for side in self.sides if side.name in model.sources]
        self._gentleness = np.array(gentleness[: len(self.uncertain)])
        self._names = [side.name for side in self.sides]
        self._signs = np.array([side.sign for side in self.sides])
        self.scales = np.array([side.scale for side in self.sides])
        self._values = np.array([[side.value for side in self.sides]])
        # On bare predictions, a pass-or-fail outcome passes where that is the likelier result.
        self._leniency = np.array(
            [0.5 * (self.is_pass_fail(side) and side.value in (0, 1)) for side in self.sides]
        )
        if self.outcomes:
            self._lay_rays(calibration)

    def is_pass_fail(self, side: LimitSide) -> bool:
        return side.name in self.outcomes and self.model.measurements[side.name].pass_fail

    def resolution(self, side: LimitSide, amount: float) -> float:
        """This amount, or more if the lab reports the outcome in larger steps."""
        step = self.model.measurements[side.name].resolution if side.name in self.outcomes else 0.0
        return math.ceil(amount / step - 1e-9) * step if step else amount

    def _lay_rays(self, calibration: Calibration) -> None:
        """A column for each uncertain side, and a second for a formula of one outcome: it has two ends."""
        self._directions = (rays(len(self.outcomes)) @ calibration.mixing(self.outcomes)).T
        self._direct: list[tuple[int, int]] = []
        self._scanned: list[tuple[int, int]] = []
        self._probed: list[int] = []
        for index, side in enumerate(self.uncertain):
            first, *others = (self.outcomes.index(name) for name in self.model.sources[side.name])
            if others:
                self._probed.append(index)
            else:
                (self._direct if side.name in self.outcomes else self._scanned).append((index, first))
        count = len(self.uncertain)
        self._rates = np.zeros((1, count + len(self._scanned), self._directions.shape[1]))
        for index, outcome in self._direct:
            self._rates[0, index] = self._signs[index] * self._directions[outcome]
        for extra, (index, outcome) in enumerate(self._scanned, count):
            self._rates[0, [index, extra]] = self._directions[outcome] * [[1], [-1]]
        self._exact = ~np.isin(np.arange(self._rates.shape[1]), self._probed)
        self._thresholds = self._thresholds_at(self._values)
        # Plain outcomes are probed at the one radius where failures mostly lie, which follows kinks such as
        # abs.
        plain = all(measurement.plain for measurement in self.distributions.measurements)
        self._radii = np.array([math.sqrt(len(self.outcomes) + 3)]) if plain else RADII

    def _thresholds_at(self, ends: Floats) -> list[Floats]:
        measurements = self.distributions.measurements
        return [
            measurements[outcome].threshold(ends[:, index], self._signs[index])
            for index, outcome in self._direct
        ]

    def margins(self, state: PlantState, ends: Floats | None = None) -> Floats:
        """How far inside each side the predictions lie. `ends` gives each point its own limits."""
        ends = self._values if ends is None else ends
        spare = ROUNDING * np.where(np.abs(ends) > 0, np.abs(ends), self.scales) + self._leniency
        margins: Floats = (ends - state.matrix(self._names)) * self._signs + spare
        return margins

    def probabilities(self, state: PlantState, ends: Floats | None = None) -> PassProbabilities:
        margins = self.margins(state, ends)
        count = len(self.uncertain)
        missed: Floats = np.where(margins >= 0, 0.0, 1.0)
        joint: Floats = 1.0 - missed[:, count:].max(axis=1, initial=0)
        if not count:
            return PassProbabilities(joint, missed, margins[:, :0])
        chance, missed[:, :count], scores = self._uncertain(state, margins, ends, np.zeros((1, count)))
        return PassProbabilities(joint * chance, missed, scores)

    def violations(
        self, state: PlantState, confidence: float | None, slack: Floats | float = 0.0
    ) -> Violations:
        """`slack` moves each side outwards. With no `confidence`, the limits are on the bare predictions."""
        margins, count = self.margins(state) + slack, len(self.uncertain)
        scaled: Floats = margins / -self.scales
        if confidence is None or not count:
            return Violations(scaled[:, :count], scaled[:, count:], scaled[:, :0])
        probabilities = self._uncertain(state, margins, None, np.zeros((1, len(self.sides))) + slack)
        reached = normal_score(np.append(probabilities.joint, confidence))
        # Each side's own constraint asks less than the joint one, but keeps its slope far from the limit.
        asked = np.where(self._exact[:count], reached[-1], min(reached[-1], 0))
        joint = self._gentleness.max() * (reached[-1] - reached[:-1, None])
        sides = self._gentleness * (asked - probabilities.scores).clip(-1e3, 1e9)
        return Violations(sides, scaled[:, count:], joint)

    def _uncertain(
        self, state: PlantState, margins: Floats, ends: Floats | None, slack: Floats
    ) -> PassProbabilities:
        predictive, count = self.distributions(state), len(self.uncertain)
        scores, rates = np.empty((state.size, self._rates.shape[1])), self._rates
        thresholds = self._thresholds if ends is None else self._thresholds_at(ends)
        for (index, outcome), threshold in zip(self._direct, thresholds, strict=True):
            sign = self._signs[index]
            scores[:, index] = predictive.score(
                outcome, threshold + sign * (slack[:, index] + self._spare(index)), sign
            )
        if self._scanned:
            self._scan(predictive, margins, scores)
        if self._probed:
            rates = rates.repeat(state.size, axis=0)
            self._probe(predictive, margins, scores, rates)
        joint, missed = pass_chances(scores, rates, self._exact, len(self.outcomes))
        for extra, (index, _) in enumerate(self._scanned, count):
            missed[:, index] = np.minimum(missed[:, index] + missed[:, extra], 1.0)
            scores[:, index] = np.minimum(scores[:, index], scores[:, extra])
        return PassProbabilities(joint, missed[:, :count], scores[:, :count])

    def _spare(self, index: int) -> float:
        return ROUNDING * self.sides[index].scale

    def _margins_given(
        self, state: PlantState, results: Mapping[str, Floats], margins: Floats, sides: list[int]
    ) -> list[Floats]:
        """These sides' margins, were the outcomes to give these results."""
        values = self.model.given_results(state, results)
        return [
            margins[:, index, None]
            - self._signs[index] * (values[self._names[index]] - state.column(self._names[index])[:, None])
            for index in sides
        ]

    def _scan(self, predictive: Predictive, margins: Floats, scores: Floats) -> None:
        """A limit on a formula of one outcome is a range of that outcome, and is then judged as one."""
        results = predictive.results(np.tile(SCAN, (len(self.outcomes), 1)), predictive.wide)
        scanned = self._margins_given(
            predictive.state, results, margins, [index for index, _ in self._scanned]
        )
        for extra, ((index, outcome), along) in enumerate(
            zip(self._scanned, scanned, strict=True), len(self.uncertain)
        ):
            measurement = self.distributions.measurements[outcome]
            least, most = passing_range(results[self.outcomes[outcome]], along)
            hopeless = SCAN[0] + np.fmax.reduce(along, axis=1).clip(max=0) / self.scales[index]
            for column, end, sign in ((index, most, 1.0), (extra, least, -1.0)):
                score = predictive.score(outcome, measurement.threshold(end, sign), sign).clip(max=SCAN[-1])
                scores[:, column] = np.where(np.isnan(end), hopeless, score)

    def _probe(self, predictive: Predictive, margins: Floats, scores: Floats, rates: Floats) -> None:
        """A formula of several outcomes is followed along each ray, from their medians."""
        points, dimensions = len(scores), len(self.outcomes)
        along = (self._radii[:, None] * self._directions[:, None]).reshape(dimensions, -1)
        # Rounding adds an error of its own, which a formula of several results does not undo.
        rounding = [
            [0.0 if m.log or m.pass_fail else m.resolution**2 / 12] for m in self.distributions.measurements
        ]
        wide = np.sqrt(predictive.wide**2 + rounding)
        results = predictive.results(np.column_stack([np.zeros(dimensions), along]), wide)
        narrowing = (predictive.narrow / predictive.wide).min(axis=0)
        for index, probed in zip(
            self._probed, self._margins_given(predictive.state, results, margins, self._probed), strict=True
        ):
            margin = probed[:, 0]
            with np.errstate(invalid="ignore"):
                changes = np.where(np.isinf(margin[:, None]), 0.0, margin[:, None] - probed[:, 1:])
            change = rates_along_rays(changes.reshape(points, len(self._radii), -1), self._radii, margin)
            size = np.sqrt(dimensions * np.mean(np.nan_to_num(change) ** 2, axis=1)) + self._spare(index)
            scores[:, index] = margin / size / np.where(margin < 0, narrowing, 1.0)
            rates[:, index] = change / size[:, None]
