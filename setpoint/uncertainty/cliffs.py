"""Whether an outcome's errors grow where its model is steep, as they do on the face of a cliff."""

from dataclasses import replace
from functools import partial

import numpy as np

from setpoint.arrays import Ints
from setpoint.data import History
from setpoint.data.design import centre_and_scale
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.estimators.smooth.student import fit_student
from setpoint.surrogates.remembered import Remembered
from setpoint.surrogates.steepness import Steepness
from setpoint.surrogates.surrogate import stack
from setpoint.uncertainty.drift.sensors import SIZES

NUDGE = 0.15  # In the setpoint's standard deviations.
MOST_ROWS, LARGEST_ERRORS = 600, 60
WEIGHTS = np.append(0.0, np.geomspace(0.01, 10, 16))  # At the mean squared change.
FREEDOM = 5.0
EVIDENCE = 8.0  # In nats. Without a cliff it would cost each order time, and gain nothing.


def with_steepness(
    scenario: Scenario, history: History, surrogate: Surrogate, learned: Ints, remembered: Remembered
) -> Surrogate:
    """Judged on the `learned` rows, which come first, so that later ones change nothing."""
    held_out, measurement = surrogate.held_out, surrogate.measurement
    names = [n for n in surrogate.inputs if n in scenario.setpoints and n not in history.categories]
    if not names or measurement.scatter:
        return surrogate
    squares = (measurement.latent(held_out.measured) - held_out.latent) ** 2 / held_out.inflation
    rows = learned[np.isfinite(squares[learned])]
    # A cliff shows in a few rows, so the largest errors are all taken, and the rest are sampled.
    ranked = rows[np.argsort(-squares[rows], kind="stable")]
    stride = -(-len(rows) // MOST_ROWS)
    rows = np.append(ranked[:LARGEST_ERRORS], ranked[LARGEST_ERRORS::stride])
    counts = np.where(np.arange(len(rows)) < LARGEST_ERRORS, 1, stride)
    steepness = Steepness(
        {name: NUDGE * centre_and_scale(history.columns[name][learned])[1] for name in names}
    )
    x = stack(history.columns, surrogate.inputs)
    changes_at = partial(steepness.squared_change, surrogate.predictor, surrogate.inputs)
    recalled = partial(remembered, f"changes of {surrogate.outcome}", changes_at)
    changes = recalled(x[rows])
    if not (typical := np.average(changes, weights=counts)) or not squares[rows].any():
        return surrogate
    factors = 1 + WEIGHTS[:, None] * changes / typical
    scaled = squares[rows] / factors
    sizes = np.average(scaled, axis=1, weights=counts, keepdims=True)
    likelihoods = [fit_student(each, [FREEDOM], 10, counts).log_likelihood for each in scaled / sizes]
    misfit = np.log(factors * sizes) @ counts / 2 - np.array(likelihoods)
    if misfit[0] - misfit.min() < EVIDENCE * np.sqrt(stride):
        return surrogate
    weight = float(WEIGHTS[misfit.argmin()])
    steepness = replace(steepness, weight=weight / typical, flat=1 / (1 + weight))
    everywhere = np.append(recalled(x[learned]), changes_at(x[len(learned) :]))
    inflation = held_out.inflation * steepness.factor(everywhere)
    if drift := surrogate.drift:
        # From now on the cliff may also have moved, by any amount too small to be found.
        unseen = len(names) * (SIZES[0] / NUDGE) ** 2 / 3 / (drift.size**2 * drift.calm)
        steepness = replace(steepness, weight=steepness.weight + unseen)
    return replace(surrogate, held_out=replace(held_out, inflation=inflation), steepness=steepness)
