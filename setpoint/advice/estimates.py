"""Predictions with the interval that holds 90% of measurements."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from setpoint.advice.answers import Estimate
from setpoint.advice.calibration import Calibration, Uncertainty
from setpoint.advice.experience import Experience
from setpoint.advice.joint import normal_score
from setpoint.advice.process import Process, State
from setpoint.arrays import Floats

COVER = 0.9
ENDS = np.array([(1 - COVER) / 2, (1 + COVER) / 2])
DRAWS = 400


def intervals(
    calibration: Calibration, process: Process, state: State, names: Sequence[str]
) -> dict[str, tuple[Floats, Floats]]:
    """Low and high for each name. A formula's come from carrying draws of the outcomes' errors through it."""
    outcomes = [name for name in calibration.outcomes if name in state.spreads]
    deviations = dict(
        zip(outcomes, Uncertainty(calibration, process, outcomes)(state).deviation, strict=True)
    )
    ends: dict[str, Floats] = {}
    if formulas := [name for name in names if name in process.sources and name not in outcomes]:
        scores = (_draws(len(outcomes)) @ calibration.mixing(outcomes)).T
        errors = {
            name: np.multiply.outer(deviations[name], calibration.errors_at(name, score))
            for name, score in zip(outcomes, scores, strict=True)
        }
        measured = process.disturbed(state, errors)
        ranks = (ENDS * DRAWS).astype(np.int64)
        ends = {name: np.sort(measured[name], axis=1)[:, ranks].T for name in formulas}
    for name in names:
        if name in outcomes:
            errors_at_ends = calibration.errors_at(name, normal_score(ENDS))
            ends[name] = state.column(name) + np.multiply.outer(errors_at_ends, deviations[name])
        elif name not in ends:
            ends[name] = np.array([state.column(name)] * 2)
    return {name: (ends[name][0], ends[name][1]) for name in names}


def estimates_at(
    calibration: Calibration, process: Process, state: State, names: Sequence[str]
) -> dict[str, Estimate]:
    """For the first point of `state`."""
    ends = intervals(calibration, process, state, names)
    return {name: Estimate(*(finite(v[0]) for v in (state.column(name), *ends[name]))) for name in names}


def model_terms(experience: Experience, state: State, outcomes: Sequence[str]) -> dict[str, Floats]:
    """What some models say of their workings, such as each group's contribution, as NAME.terms.LABEL."""
    return {
        f"{name}.terms.{label}": values
        for name in outcomes
        for model in [experience.surrogates[name]]
        for label, values in model.terms({key: state.column(key) for key in model.inputs}).items()
    }


def finite(value: float) -> float | None:
    return float(value) + 0.0 if np.isfinite(value) else None


@cache
def _draws(dimensions: int) -> Floats:
    """Standard normal draws in opposite pairs, with exactly unit covariance."""
    half = np.random.default_rng(0).normal(size=(DRAWS // 2, dimensions))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])
