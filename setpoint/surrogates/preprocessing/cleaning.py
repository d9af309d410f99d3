"""Fitting under `data.clean`: each subset of the rows learns its own rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data.audit.statistics import box_fences
from setpoint.errors import SetpointError
from setpoint.scenarios import Clean
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, fit_safely
from setpoint.surrogates.predictors import Explained, Fenced, Predictor
from setpoint.surrogates.predictors.fenced import cleaned
from setpoint.surrogates.tuning import fit_tuned

_FEWEST_ROWS = 5


def fit_cleaned(
    estimator: Estimator,
    trials: int,
    clean: Clean,
    sample: Sample,
    subsets: Sequence[Bools],
    folds: Ints,
    seed: int,
) -> Iterator[Fitted]:
    """As `Estimator.fit_subsets`. Rows are dropped from training only, so every row is still scored."""
    for rows in subsets:
        x = sample.x[rows]
        rules, keep = learn_cleaning(clean, x, sample.levels == 0)
        if keep.sum() < _FEWEST_ROWS:
            raise SetpointError(
                f"data.clean leaves {keep.sum()} of {len(x):,} rows to learn from. Don't use `drop`."
            )
        own = replace(sample.take(rows), x=cleaned(x, rules)).take(keep)
        if trials:
            fitted = next(
                fit_tuned(estimator, trials, own, [np.ones(len(own.y), dtype=bool)], folds[rows][keep], seed)
            )
        else:
            fitted = fit_safely(estimator, own, seed)
        changed = int(((own.x != x[keep]) & ~np.isnan(own.x)).sum())
        note = f"data.clean left {(~keep).sum():,} rows out of training, and replaced {changed:,} values."
        yield Fitted(
            _fenced(rules, fitted.predictor),
            fitted.details,
            (*fitted.notes, note),
            partial(_rivals, rules, fitted),
        )


def _fenced(rules: Floats, predictor: Predictor) -> Predictor:
    if isinstance(predictor, Explained):
        return Explained(
            Fenced(rules, predictor.predictor),
            predictor.labels,
            tuple(Fenced(rules, term) for term in predictor.terms),
        )
    return Fenced(rules, predictor)


def _rivals(rules: Floats, fitted: Fitted) -> dict[str, Predictor]:
    return {name: Fenced(rules, predictor) for name, predictor in fitted.rivals().items()}


def learn_cleaning(clean: Clean, x: Floats, numeric: Bools) -> tuple[Floats, Bools]:
    """The rules for a model's training inputs, and which of these rows to train on. Categories stay."""
    low, high = np.full(x.shape[1], -np.inf), np.full(x.shape[1], np.inf)
    centre, median = np.full((2, x.shape[1]), np.nan)
    for column in np.flatnonzero(numeric & ~np.isnan(x).all(axis=0)):
        values = x[:, column]
        median[column] = np.nanmedian(values)
        fences = box_fences(values, clean.fence)
        # An addition that is mostly zero has no box, and every use of it would be an outlier.
        if clean.outliers != "keep" and fences[0] < fences[1]:
            low[column], high[column] = fences
        inside = values[(values >= low[column]) & (values <= high[column])]
        centre[column] = inside.mean() if clean.outliers == "mean" and len(inside) else median[column]
    keep = np.ones(len(x), dtype=bool)
    if clean.blanks == "drop":
        keep &= ~np.isnan(x).any(axis=1)
    if clean.outliers == "drop":
        keep &= ~((x < low) | (x > high)).any(axis=1)
        low, high = np.full_like(low, -np.inf), np.full_like(high, np.inf)
    under, over = (low, high) if clean.outliers == "clip" else (centre, centre)
    fill = median if clean.blanks == "median" else np.full_like(low, np.nan)
    return np.array([low, high, under, over, fill]), keep
