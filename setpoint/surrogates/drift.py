"""What has changed in an outcome since its model was fitted, and how unsure that makes a prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats

# The state: a level, its trend, a wander that fades, each setpoint's slope, and each grade's own level.
LEVEL, TREND, WANDER, FIXED = 0, 1, 2, 3
MEMORY = 0.9  # What is left of the wander after one row.
# In rows: how far a trend is carried, and the longest gap that counts.
TREND_REACH, LONGEST_GAP = 100.0, 5000.0
BLOCK = 10  # Rows are predicted this many at a time, as a shift's orders are.
RIVAL_NOISE = 1.5  # A sensor's shift is known only roughly.
# The model's mean and spread, with the setpoints moved by this much.
Shifted = Callable[[Floats], tuple[Floats, Floats]]


def ahead_terms(ahead: Floats | float) -> tuple[Floats | float, ...]:
    """The weights of the trend and the wander so many rows on, and the growth of the variance of each."""
    carried, kept = np.minimum(ahead, TREND_REACH), MEMORY**ahead
    return carried, kept, carried**2 * ahead / 3, 1 - kept**2


def input_terms(inputs: Floats, centre: Floats, scale: Floats, grades: Sequence[tuple[str, float]]) -> Floats:
    """The setpoints in standard deviations, and then whether each row is of each grade."""
    terms, count = np.empty(inputs.shape), len(centre)
    terms[:, :count] = (inputs[:, :count] - centre) / scale
    terms[:, count:] = inputs[:, count:] == [code for _, code in grades]
    terms[~np.isfinite(terms)] = 0.0
    return terms


@dataclass(frozen=True)
class Drift:
    """The filters' state after the latest result, in units of `size`, and the sensor errors that rival it."""

    setpoints: tuple[str, ...]
    grades: tuple[tuple[str, float], ...]  # A category's column and code.
    centre: Floats
    scale: Floats
    size: float
    mean: Floats
    covariance: Floats
    rates: Floats
    lasting_rates: Floats
    noise: float
    shifts: Floats  # A row for each rival: what it adds to the setpoints.
    weights: Floats  # Of the filters, and then of each rival.
    surprise: float  # The recent errors' variance, over what the filters expected.
    typical: float  # The variance at which the calibration holds as it is.
    calm: float  # That of the latest rows, if it is less.
    latest: float  # The time of the latest result.
    gap: float  # The usual time between results.
    now: float  # The time of a prediction that has none of its own.

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*self.setpoints, *(name for name, _ in self.grades))

    def __call__(
        self, model: Shifted, inputs: Floats, times: Floats | float
    ) -> tuple[Floats, Floats, Floats]:
        """The model's mean and spread at these times, and the factor on the variance of its errors."""
        mean, spread = model(np.zeros(len(self.setpoints)))
        since = np.where(np.isnan(times), self.now, times) - self.latest
        ahead = np.minimum(np.maximum(since / self.gap, 0), LONGEST_GAP)
        terms = np.ones((len(mean), len(self.mean)))
        terms[:, FIXED:] = input_terms(inputs, self.centre, self.scale, self.grades)
        growth = ahead[..., None] * terms**2
        terms[:, TREND], terms[:, WANDER], growth[:, TREND], growth[:, WANDER] = ahead_terms(ahead)
        # Beyond a block, a step that has just passed says little of the next. But slow rates look alike
        # within one, so the lasting rates count double.
        near = BLOCK / np.maximum(ahead, BLOCK)
        later = 2 * (1 - near) * (growth @ self.lasting_rates)
        variance = np.einsum("pi,pi->p", terms @ self.covariance, terms) + self.noise
        variance += near * (growth @ self.rates) + later
        means = np.array(
            [mean + self.size * (terms @ self.mean), *(model(shift)[0] for shift in self.shifts)]
        )
        mean = self.weights @ means
        # What surprised the filters was no surprise to a rival. But beyond a block, the plant drifts on.
        rivals = self.calm * RIVAL_NOISE + later
        variance = self.weights[0] * self.surprise * variance + (1 - self.weights[0]) * rivals
        return mean, spread, (variance + self.weights @ ((means - mean) / self.size) ** 2) / self.typical
