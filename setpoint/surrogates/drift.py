"""What has changed in an outcome since its model was fitted, and how unsure that makes a prediction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.compiled import compiled

# The state: a level, its trend, a wander that fades, and then each setpoint's slope and each one's shift.
LEVEL, TREND, WANDER, FIXED = 0, 1, 2, 3
MEMORY = 0.9  # What is left of the wander after one row.
# In rows: how far a trend is carried, and the longest gap that counts.
TREND_REACH, LONGEST_GAP = 100.0, 5000.0
PROBE = 0.25  # For a gradient, in the setpoint's standard deviations.
SLIGHT_SHIFT = 0.05
# The model's mean and spread, with the setpoints moved by this much.
Shifted = Callable[[Floats], tuple[Floats, Floats]]


def _ahead_terms(ahead: Floats | float) -> tuple[Floats | float, ...]:
    """The weights of the trend and the wander so many rows on, and the growth of the variance of each."""
    carried, kept = np.minimum(ahead, TREND_REACH), MEMORY**ahead
    return carried, kept, carried**2 * ahead / 3, 1 - kept**2


ahead_terms = compiled(_ahead_terms)


def gradient(model: Shifted, at: Floats, mean: Floats, scale: Floats) -> Floats:
    """The change in the model for one standard deviation of each setpoint, a column each."""
    changes = [model(at + PROBE * step)[0] - mean for step in np.diag(scale)]
    return np.nan_to_num(np.reshape(changes, (len(scale), len(mean))).T / PROBE)


@dataclass(frozen=True)
class Drift:
    """The filters' state after the latest result, in units of `size`."""

    setpoints: tuple[str, ...]
    centre: Floats
    scale: Floats
    typical_gradient: Floats
    size: float
    mean: Floats
    covariance: Floats
    rates: Floats
    noise: float
    inflation: float  # From a variance in these units to a factor on the calibration's.
    latest: float  # The time of the latest result.
    gap: float  # The usual time between results.
    now: float  # The time of a prediction that has none of its own.

    def __call__(
        self, model: Shifted, settings: Floats, times: Floats | float
    ) -> tuple[Floats, Floats, Floats]:
        """The model's mean and spread at these times, and the factor on the variance of its errors."""
        shifts = slice(FIXED + len(self.setpoints), None)
        at = self.mean[shifts] * self.scale
        mean, spread = model(at)
        ahead = ((np.where(np.isnan(times), self.now, times) - self.latest) / self.gap).clip(0, LONGEST_GAP)
        terms = np.ones((len(mean), len(self.mean)))
        terms[:, FIXED : shifts.start] = np.nan_to_num((settings - self.centre) / self.scale)
        # Beside a cliff, it matters a great deal that a sensor's shift is unsure.
        unsure = (self.covariance.diagonal()[shifts] > SLIGHT_SHIFT**2).any()
        terms[:, shifts] = (
            gradient(model, at, mean, self.scale) / self.size if unsure else self.typical_gradient
        )
        growth = np.reshape(ahead, (-1, 1)) * terms**2
        terms[:, TREND], terms[:, WANDER], growth[:, TREND], growth[:, WANDER] = _ahead_terms(ahead)
        variance = np.einsum("pi,pi->p", terms @ self.covariance, terms) + growth @ self.rates + self.noise
        return (
            mean + self.size * (terms[:, : shifts.start] @ self.mean[: shifts.start]),
            spread,
            self.inflation * variance,
        )
