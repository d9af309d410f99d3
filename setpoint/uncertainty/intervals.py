"""Predictions with the interval that holds 90% of measurements."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.chance_constraints import CAUTION
from setpoint.uncertainty.error_model import Calibration, ErrorModel
from setpoint.uncertainty.joint import normal_score

COVER = 0.9
ENDS = np.array([(1 - COVER) / 2, (1 + COVER) / 2])
DRAWS = 400


def intervals(
    calibration: Calibration, model: PlantModel, state: PlantState, names: Sequence[str]
) -> dict[str, tuple[Floats, Floats]]:
    """Low and high for each name. A formula's come from carrying draws of the outcomes' errors through it."""
    outcomes = [name for name in calibration.outcomes if name in state.spreads]
    deviations = dict(zip(outcomes, ErrorModel(calibration, model, outcomes)(state).deviation, strict=True))
    ends: dict[str, Floats] = {}
    if formulas := [name for name in names if name in model.sources and name not in outcomes]:
        scores = (_draws(len(outcomes)) @ calibration.mixing(outcomes)).T
        errors = {
            name: np.multiply.outer(deviations[name], calibration.errors_at(name, score))
            for name, score in zip(outcomes, scores, strict=True)
        }
        measured = model.disturbed(state, errors)
        ranks = (ENDS * DRAWS).astype(np.int64)
        ends = {name: np.sort(measured[name], axis=1)[:, ranks].T for name in formulas}
    for name in names:
        if name in outcomes:
            errors_at_ends = calibration.errors_at(name, normal_score(ENDS))
            ends[name] = state.column(name) + np.multiply.outer(errors_at_ends, deviations[name])
        elif name not in ends:
            ends[name] = np.array([state.column(name)] * 2)
    return {name: (ends[name][0], ends[name][1]) for name in names}


@cache
def _draws(dimensions: int) -> Floats:
    """Standard normal draws in opposite pairs, with exactly unit covariance."""
    half = np.random.default_rng(0).normal(size=(DRAWS // 2, dimensions))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])


def change_margins(
    calibration: Calibration, model: PlantModel, state: PlantState, names: Sequence[str]
) -> Floats:
    """Half the 90% interval of each name's change from the first point to the second.

    Only the model variance widens it: noise averages out over a campaign.
    """
    outcomes = [name for name in calibration.outcomes if name in state.spreads]
    errors = np.sqrt(CAUTION * ErrorModel(calibration, model, outcomes).variance_of_change(state)[:, 1])
    mixing = calibration.mixing(outcomes) * errors
    moved = model.disturbed(state, dict(zip(outcomes, mixing.T[:, None], strict=True)))
    sizes = [
        np.linalg.norm(np.asarray(moved[n])[1] - state.column(n)[1]) if n in model.sources else 0.0
        for n in names
    ]
    return float(normal_score(ENDS[1])) * np.array(sizes, dtype=np.float64)
