"""Predictions with the interval that holds 90% of measurements."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.scenarios.graph import Values
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.distribution import Caution, Distributions
from setpoint.uncertainty.error_model import Calibration, ErrorModel
from setpoint.uncertainty.joint import normal_score

COVER = 0.9
ENDS = np.array([(1 - COVER) / 2, (1 + COVER) / 2])
DRAWS = 400
SELECTION = (
    3.0  # A search picks the change that a model flatters most, so its variance counts this many times.
)


def intervals(
    calibration: Calibration,
    model: PlantModel,
    state: PlantState,
    names: Sequence[str],
    caution: Caution | None = None,
    limited: Mapping[str, Bools | bool] | None = None,
) -> dict[str, tuple[Floats, Floats]]:
    """Low and high for each name. A formula's come from carrying draws of the outcomes' results through it.

    `limited` says at which points each name has a limit. There, its outcomes get the chance's own caution.
    """
    outcomes = [name for name in calibration.outcomes if name in state.spreads]
    predictive = Distributions(calibration, model, outcomes, caution)(state)
    cautious = np.zeros((len(outcomes), state.size), dtype=bool)
    for name, where in (limited or {}).items():
        cautious[np.isin(outcomes, [*model.sources.get(name, ())])] |= where
    deviations = np.where(cautious, predictive.wide, predictive.plain)

    def reported(name: str, scores: Floats) -> Floats:
        return model.measurements[name].shown(predictive.quantiles(outcomes.index(name), scores, deviations))

    ends = {name: reported(name, normal_score(ENDS)).T for name in outcomes}
    if formulas := [name for name in names if name in model.sources and name not in outcomes]:
        scores = (_draws(len(outcomes)) @ calibration.mixing(outcomes)).T
        measured = model.given_results(
            state, dict(zip(outcomes, map(reported, outcomes, scores), strict=True))
        )
        ranks = (ENDS * DRAWS).astype(np.int64)
        ends |= {name: np.sort(measured[name], axis=1)[:, ranks].T for name in formulas}
    return {
        name: (ends[name][0], ends[name][1]) if name in ends else (state.column(name),) * 2 for name in names
    }


def drawn_results(calibration: Calibration, model: PlantModel, state: PlantState) -> Values:
    """Draws of the unrounded results, and the formulas of them, each of shape (points, draws)."""
    outcomes = [name for name in calibration.outcomes if name in state.spreads]
    predictive = Distributions(calibration, model, outcomes, None)(state)
    scores = (_draws(len(outcomes)) @ calibration.mixing(outcomes)).T
    return model.given_results(state, predictive.results(scores, predictive.plain))


def inside(measured: Floats, censoring: Floats | None, low: Floats, high: Floats) -> Floats:
    """1 where an interval holds its measurement, or reaches the side that a censored one states."""
    sides, room = 0.0 if censoring is None else censoring, 1e-9 * np.abs(measured)
    return np.asarray(
        1.0 * (((low <= measured + room) | (sides > 0)) & ((measured - room <= high) | (sides < 0)))
    )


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
    errors = np.sqrt(SELECTION * ErrorModel(calibration, model, outcomes).variance_of_change(state)[:, 1])
    mixing = calibration.mixing(outcomes) * errors
    means = {
        name: model.measurements[name].mean(state.latent[name][:, None] + np.append(shifts, -shifts))
        for name, shifts in zip(outcomes, mixing.T, strict=True)
    }
    moved = model.given_results(state, means)
    sizes = [
        np.linalg.norm(np.asarray(moved[n])[1] - state.column(n)[1]) if n in model.sources else 0.0
        for n in names
    ]
    return float(normal_score(ENDS[1]) / np.sqrt(2)) * np.array(sizes, dtype=np.float64)
