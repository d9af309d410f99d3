"""Where a limit on a formula is crossed, as the outcomes behind it vary."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.distribution import Distributions, Predictive
from setpoint.uncertainty.error_model import COARSE
from setpoint.uncertainty.limit_side import ROUNDING, LimitSide

# The normal scores at which a formula of one outcome is tried.
SCAN = np.concatenate([[-7.0, -5.5, -4.5], np.linspace(-3.5, 3.5, 21), [4.5, 5.5, 7.0]])
# The radii at which a formula of several is tried, where they are skewed or bounded.
RADII = np.array([0.3, 0.6, 1.0, 1.4, 1.8, 2.3, 3.0, 4.0])


class FormulaSides:
    """Of the uncertain `sides`, those on a formula of one outcome are `scanned`, and of several `probed`."""

    def __init__(
        self, model: PlantModel, distributions: Distributions, sides: list[LimitSide], directions: Floats
    ) -> None:
        self.model, self.distributions, self.sides = model, distributions, sides
        self.outcomes, self._directions = distributions.outcomes, directions
        self.scanned: list[tuple[int, int]] = []
        self.probed: list[int] = []
        for index, side in enumerate(sides):
            first, *others = (self.outcomes.index(name) for name in model.sources[side.name])
            if others:
                self.probed.append(index)
            elif side.name not in self.outcomes:
                self.scanned.append((index, first))
        behind = {name for index in self.probed for name in model.sources[sides[index].name]}
        self._behind_probed = [index for index, name in enumerate(self.outcomes) if name in behind]
        # Plain outcomes are probed only where failures mostly lie, which also follows kinks such as abs.
        plain = all(measurement.plain for measurement in distributions.measurements)
        self._radii = np.array([np.sqrt(len(self.outcomes) + 3)]) if plain else RADII

    def scan(self, predictive: Predictive, margins: Floats, scores: Floats) -> None:
        """A limit on a formula of one outcome is a range of that outcome, and is then judged as one."""
        results = predictive.results(np.tile(SCAN, (len(self.outcomes), 1)), predictive.wide)
        scanned = self._margins_given(
            predictive.state, results, margins, [index for index, _ in self.scanned]
        )
        for extra, ((index, outcome), along) in enumerate(
            zip(self.scanned, scanned, strict=True), len(self.sides)
        ):
            measurement = self.distributions.measurements[outcome]
            least, most = passing_range(results[self.outcomes[outcome]], along)
            hopeless = SCAN[0] + np.fmax.reduce(along, axis=1).clip(max=0) / self.sides[index].scale
            thresholds = np.column_stack(
                [measurement.threshold(most, 1.0), measurement.threshold(least, -1.0)]
            )
            both = predictive.scores(np.array([outcome, outcome]), thresholds, np.array([1.0, -1.0]))
            scores[:, [index, extra]] = np.where(
                np.isnan(most)[:, None], hopeless[:, None], np.minimum(both, SCAN[-1])
            )

    def probe(self, predictive: Predictive, margins: Floats, scores: Floats, rates: Floats) -> None:
        """A formula of several outcomes is followed along each ray, from their medians."""
        points, dimensions = len(scores), len(self.outcomes)
        along = (self._radii[:, None] * self._directions[:, None]).reshape(dimensions, -1)
        # Rounding adds an error of its own, which a formula of several results does not undo.
        rounding = [
            [0.0 if m.log or m.pass_fail else m.resolution**2 / 12] for m in self.distributions.measurements
        ]
        wide = np.sqrt(predictive.wide**2 + rounding)
        along = np.column_stack([np.zeros(dimensions), along])
        results = {
            self.outcomes[each]: self.distributions.measurements[each].result(
                predictive.quantiles(each, along[each], wide)
            )
            for each in self._behind_probed
        }
        narrowing = (predictive.narrow / predictive.wide).min(axis=0)
        worst = self._worst_margins(predictive.state, results, margins)
        for index, probed in zip(self.probed, worst, strict=True):
            probed = probed + self._snap(predictive.state, results, margins, index)
            margin = probed[:, 0]
            with np.errstate(invalid="ignore"):
                changes = np.where(np.isinf(margin[:, None]), 0.0, margin[:, None] - probed[:, 1:])
            change = rates_along_rays(changes.reshape(points, len(self._radii), -1), self._radii, margin)
            size = (
                np.sqrt(dimensions * np.mean(np.nan_to_num(change) ** 2, axis=1))
                + ROUNDING * self.sides[index].scale
            )
            scores[:, index] = margin / size / np.where(margin < 0, narrowing, 1.0)
            rates[:, index] = change / size[:, None]

    def _margins_given(
        self, state: PlantState, results: Mapping[str, Floats], margins: Floats, sides: list[int]
    ) -> list[Floats]:
        """These sides' margins, were the outcomes to give these results."""
        values = self.model.given_results(state, results)
        return [
            margins[:, index, None]
            - self.sides[index].sign
            * (values[self.sides[index].name] - state.column(self.sides[index].name)[:, None])
            for index in sides
        ]

    def _worst_margins(self, state: PlantState, results: dict[str, Floats], margins: Floats) -> Floats:
        """A result that the lab can't show counts as whatever is worst, so it can't make up for another."""
        options = []
        for name, result in results.items():
            least, most = self.model.measurements[name].extremes(result)
            options.append([least, most] if (least < most).any() else [least])
        choices = (dict(zip(results, each, strict=True)) for each in product(*options))
        return np.asarray(
            np.min([self._margins_given(state, each, margins, self.probed) for each in choices], axis=0)
        )

    def _snap(
        self, state: PlantState, results: dict[str, Floats], margins: Floats, index: int
    ) -> Floats | float:
        """A sum of rounded results moves in steps, so its limit is half a step past the last to pass."""
        steps = {
            name: self.model.measurements[name].resolution
            for name in self.model.sources[self.sides[index].name]
        }
        if not all(
            step > COARSE * self.distributions.rmse[self.outcomes.index(name)] for name, step in steps.items()
        ):
            return 0.0
        moves = np.eye(len(steps), len(steps) + 1, 1)
        rounded = {
            name: (np.round(results[name][:, :1] / step) + move) * step
            for (name, step), move in zip(steps.items(), moves, strict=True)
        }
        medians = {name: each[:, :1] for name, each in results.items()}
        (stepped,) = self._margins_given(state, medians | rounded, margins, [index])
        with np.errstate(all="ignore"):
            changes = np.abs(stepped[:, 1:] - stepped[:, :1])
            step = changes.min(axis=1, keepdims=True)
            even = np.isclose(changes / step, np.round(changes / step)).all(axis=1, keepdims=True)
            return np.nan_to_num(np.where(even, step / 2 - stepped[:, :1] % step, 0.0))


def passing_range(results: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """The least and most result of the passing stretch that is nearest the middle of each row's scan.

    An end that the scan does not reach is infinite. Where nothing passes, both are NaN.
    """
    rows, places, passes = np.arange(len(results)), np.arange(len(SCAN)), margins >= 0
    start = np.where(passes, np.abs(SCAN), np.inf).argmin(axis=1)[:, None]
    below = np.where(~passes & (places < start), places, -1).max(axis=1)
    above = np.where(~passes & (places > start), places, len(SCAN)).min(axis=1)
    ends = []
    for failing, sign in ((below, -1), (above, 1)):
        outer = failing.clip(0, len(SCAN) - 1)
        inner = (failing - sign).clip(0, len(SCAN) - 1)
        with np.errstate(all="ignore"):
            share = np.nan_to_num(margins[rows, inner] / (margins[rows, inner] - margins[rows, outer]))
            crossing = results[rows, inner] + share * (results[rows, outer] - results[rows, inner])
        ends.append(np.where(passes.any(axis=1), np.where(outer == failing, crossing, sign * np.inf), np.nan))
    return ends[0], ends[1]


def rates_along_rays(changes: Floats, radii: Floats, margins: Floats) -> Floats:
    """The steady loss of margin along each ray that would cross the limit where the formula does.

    `changes` is the loss at each of (points, radii, rays).
    """
    rates, margins = changes[:, -1] / radii[-1], margins[:, None]
    for index in reversed(range(len(radii))) if len(radii) > 1 else ():
        before, start = (changes[:, index - 1], radii[index - 1]) if index else (0.0, 0.0)
        here = changes[:, index]
        with np.errstate(all="ignore"):
            crossing = start + (radii[index] - start) * (margins - before) / (here - before)
            rates = np.where((here > margins) == (margins >= 0), np.nan_to_num(margins / crossing), rates)
    return np.asarray(rates)
