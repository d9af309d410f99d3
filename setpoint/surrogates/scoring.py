"""How near predictions are to measurements."""

import math

import numpy as np

from setpoint.arrays import Floats, Ints

# In standard errors. A gain of over this share of the variance needs less, as few groups can't give more.
SKILL_EVIDENCE, LESS_EVIDENCE, LARGE_GAIN = 1.645, 1.0, 0.1


def scores(measured: Floats, predicted: Floats, tolerance: float | None = None) -> dict[str, float]:
    """Scores over the rows that have both values. One that is not defined there is NaN.

    `mbe` is measured less predicted. `mape` is in percent, over the rows that did not measure 0.
    `hit_rate` is the share of rows within `tolerance`.
    """
    both = np.isfinite(measured) & np.isfinite(predicted)
    measured = measured[both]
    error = measured - predicted[both]
    mse, nonzero = _mean(error**2), measured != 0
    varies = len(measured) > 0 and np.ptp(measured) > 0
    return {
        "rows": len(measured),
        "rmse": math.sqrt(mse),
        "mae": _mean(np.abs(error)),
        "mbe": _mean(error),
        "mape": 100 * _mean(np.abs(error[nonzero] / measured[nonzero])),
        "r2": 1 - mse / float(measured.var()) if varies else math.nan,
        "hit_rate": math.nan if tolerance is None else _mean((np.abs(error) <= tolerance).astype(float)),
    }


def shares_within(measured: Floats, predicted: Floats) -> dict[str, float]:
    """The shares of rows that are predicted to within 5% and 10% of what they measured."""
    both = np.isfinite(measured) & np.isfinite(predicted)
    error, size = np.abs(measured - predicted)[both], np.abs(measured[both])
    return {f"within_{percent}": _mean(1.0 * (error <= size * percent / 100)) for percent in (5, 10)}


def beats_the_mean(measured: Floats, predicted: Floats, folds: Ints, groups: Ints) -> bool:
    """Whether the squared errors are below those of the other folds' mean, by more than chance."""
    both = np.isfinite(measured) & np.isfinite(predicted)
    measured, folds = measured[both], folds[both]
    others = (measured.sum() - np.bincount(folds, measured)[folds]) / (
        len(folds) - np.bincount(folds)[folds]
    ).clip(1)
    # One wild input must not make a good model look useless.
    held = predicted[both].clip(measured.min(), measured.max())
    gains = (measured - others) ** 2 - (measured - held) ** 2
    by_group = np.bincount(groups[both], gains - gains.mean())
    needed = LESS_EVIDENCE if gains.mean() > LARGE_GAIN * measured.var() else SKILL_EVIDENCE
    return bool(np.ptp(measured) > 0 and gains.sum() > needed * np.linalg.norm(by_group))


def pass_fail_scores(results: Floats, chances: Floats) -> dict[str, float]:
    """For results of 0 or 1, and the chances that were given to a 1."""
    given = np.where(results == 1, chances, 1 - chances).clip(1e-12)
    return {"brier": _mean((results - chances) ** 2), "log_loss": _mean(-np.log(given))}


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else math.nan
