"""Narrowing, widening and cross-fitting a sample, for models that are built of other models."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.folds import assign_folds
from setpoint.surrogates.predictors import Encoded, Predictor
from setpoint.surrogates.predictors.encoded import AS_IS, BLANK


def narrowed(sample: Sample, columns: Sequence[int]) -> Sample:
    return replace(
        sample,
        x=sample.x.take(columns, axis=1),
        names=tuple(sample.names[column] for column in columns),
        levels=sample.levels.take(columns),
        directions=sample.directions.take(columns),
    )


def reading(columns: Sequence[int], predictor: Predictor, for_blanks: Floats | float = np.nan) -> Predictor:
    """A predictor over some columns, as a predictor over all of them."""
    rules = np.tile(AS_IS, (len(columns), 1))
    rules[:, BLANK] = for_blanks
    return Encoded(np.array(columns, dtype=np.int64), rules, predictor)


def widened(sample: Sample, name: str, column: Floats) -> Sample:
    return replace(
        sample,
        x=np.column_stack([sample.x, column]),
        names=(*sample.names, name),
        levels=np.append(sample.levels, 0),
        directions=np.append(sample.directions, 0),
    )


def inner_folds(sample: Sample, seed: int) -> Ints:
    """Folds that keep groups whole, unless there is only one group."""
    return assign_folds(sample.groups if np.ptp(sample.groups) else np.arange(len(sample.y)), seed)


def out_of_fold(fit: Callable[[Sample], Predictor], sample: Sample, folds: Ints) -> Floats:
    """Each row's prediction by a predictor fitted without the row's fold."""
    predicted = np.empty(len(sample.y))
    for fold in np.unique(folds):
        left_out = folds == fold
        predicted[left_out] = fit(sample.take(~left_out)).predict(sample.x[left_out])[0]
    return predicted
