"""Whether a cliff has come closer, as shown by more of the latest rows going over it.

So few rows barely move a filter, which takes them for outliers.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Floats, Ints, chance_of
from setpoint.data import History
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.drift.kalman import SWITCH
from setpoint.uncertainty.error_model import Calibration, ErrorModel
from setpoint.uncertainty.wild_errors import is_wild

LATEST_ROWS = 300
RISES = np.linspace(0, 10, 21)  # In the log odds of a wild error.
CREDIBLE = 0.9
STEADY = 0.5  # The chance of no rise, after a change.


def with_edges_followed(
    scenario: Scenario,
    history: History,
    order: Ints,
    surrogates: Mapping[str, Surrogate],
    calibration: Calibration,
) -> Calibration:
    """`order` lists history's rows from the earliest on."""
    levels, names = calibration.wild_level.copy(), calibration.design.names
    model = PlantModel(scenario.graph, surrogates, {}, names)
    for index in np.flatnonzero(calibration.wild_variance):
        name = calibration.outcomes[index]
        held_out = surrogates[name].held_out
        errors = surrogates[name].measurement.latent(held_out.measured) - held_out.latent
        rows = order[np.isfinite(errors[order])][-LATEST_ROWS:]
        latent, spreads = {name: held_out.latent[rows]}, {name: np.nan_to_num(held_out.spread[rows])}
        state = PlantState(len(rows), {n: history.columns[n][rows] for n in names}, latent, spreads, {}, {})
        noise, _, log_odds = ErrorModel(calibration, model, [name])(state)
        inputs = calibration.design.matrix(state.values, len(rows))[:, calibration.wild_slopes[index] != 0]
        frozen = held_out.latent[rows] - held_out.correction[rows]
        levels[index] += _rise(log_odds[0], is_wild(inputs, frozen, errors[rows], noise[0]))
    return replace(calibration, wild_level=levels)


def _rise(log_odds: Floats, wild: Bools) -> float:
    """An upper bound on the rise after the last row, by fixed-share averaging."""
    weights = prior = np.append(STEADY, np.full(len(RISES) - 1, (1 - STEADY) / (len(RISES) - 1)))
    signed = np.where(wild, 1, -1)[:, None] * np.add.outer(np.nan_to_num(log_odds), RISES)
    for likelihoods in chance_of(signed):
        weights = (1 - SWITCH) * weights * likelihoods / (weights @ likelihoods) + SWITCH * prior
    return float(RISES[np.searchsorted(weights.cumsum(), CREDIBLE)])
