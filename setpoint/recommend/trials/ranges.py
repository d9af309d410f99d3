"""Where each setpoint may be tried, and what counts as a step. It is the same for all of a book's orders."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.trials.pace import FIRST_STEP
from setpoint.surrogates import Surrogate
from setpoint.uncertainty.error_model import Calibration

# Bounds may be far wider than the process can bear. So a range counts as no more than the largest of so many
# standard deviations, so many steps, and this share of the setpoint's size.
DEVIATIONS, STEPS, OF_SIZE = 100, 100, 0.25


class Ranges:
    def __init__(self, plant: FittedPlant) -> None:
        settings = plant.settings
        logged = settings.points(np.flatnonzero(settings.complete), 0.0)
        declared = np.array([(each.min, each.max) for each in plant.scenario.setpoints.values()], float).T
        self.low, self.high = np.where(np.isnan(declared), [logged.min(axis=0), logged.max(axis=0)], declared)
        self.movable = settings.is_logged & (settings.choices == 0) & (self.low < self.high)
        bearable = np.max(
            [
                DEVIATIONS * logged.std(axis=0),
                STEPS * settings.shown_steps,
                OF_SIZE * np.abs(logged.mean(axis=0)),
            ],
            axis=0,
        )
        # What steps are shares of. A first step reaches at least the next value that can be set.
        self.unit = np.maximum(np.minimum(self.high - self.low, bearable), settings.shown_steps / FIRST_STEP)
        self.calibration = self._with_prior(plant, logged.mean(axis=0) * (settings.choices == 0))
        self.surrogates = {
            name: self._with_drift_prior(plant, each) for name, each in plant.surrogates.items()
        }

    def _with_prior(self, plant: FittedPlant, centre: Floats) -> Calibration:
        """A setpoint that never moved may have any slope, as far as history shows, and so no safe step.

        Its range says more, and counts as one row at a first step's distance.
        """
        design, precision = plant.calibration.design, plant.calibration.precision
        columns, steps = plant.history.columns, np.diag(FIRST_STEP * self.unit * self.movable)
        context = {
            name: float(columns[name][np.isfinite(columns[name]).argmax()]) for name in plant.scenario.context
        }
        # Through the formulas, since the models may learn from those too.
        model = plant.model(context).only(design.names)
        here, there = (design.matrix(model(centre + each).values, len(steps)) for each in (0 * steps, steps))
        rows = there - here
        tempered = np.linalg.solve(np.eye(len(design.owner)) + precision @ rows.T @ rows, precision)
        return replace(plant.calibration, precision=np.asarray(tempered, dtype=np.float64))

    def _with_drift_prior(self, plant: FittedPlant, surrogate: Surrogate) -> Surrogate:
        """Likewise, a slope drifts by no more over a first step than it would over the operators' spread."""
        if not (drift := surrogate.drift):
            return surrogate
        first = dict(zip(plant.settings.names, FIRST_STEP * self.unit * self.movable, strict=True))
        scale = np.maximum(drift.scale, [first.get(name, 0.0) for name in drift.setpoints])
        return replace(surrogate, drift=replace(drift, scale=scale))
