"""Fitting any estimator to results of which some say only which side the value is on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.base import Fitted, Sample, nothing_to_learn, typical_size
from setpoint.surrogates.predictors import Sum, constant

FitSubsets = Callable[[Sample, Sequence[Bools], Ints, int], Iterator[Fitted]]
ONE_SIDED = 2.5  # Where every result is on one side, the latent value lies this many deviations beyond.


def fit_censored(
    fit: FitSubsets | None, sides: Floats, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
) -> Iterator[Fitted]:
    """As `Estimator.fit_subsets`. `sides` is 1 where the value is over `sample.y`, and -1 where under.

    A Gaussian process of each subset says what its censored values probably were, and `fit` learns from
    those. Without a `fit`, that process is the model.
    """
    from setpoint.surrogates.estimators.smooth.censored_gp import fit_censored_gp

    for rows in subsets:
        own, size = sample.take(rows), typical_size(sample.y)
        nudged = replace(own, y=own.y + ONE_SIDED * size * sides[rows])
        if nothing_to_learn(nudged):
            yield Fitted(constant(float(nudged.y.mean())), {"scatter": size})
            continue
        process = fit_censored_gp(own, sides[rows], np.random.default_rng(seed))
        if fit is None:
            yield Fitted(process.predictor, {"scatter": process.scatter})
            continue
        everything = [np.ones(len(own.y), dtype=bool)]
        fitted = next(fit(replace(own, y=process.completed), everything, folds[rows], seed))
        # Completed values look more certain than they are, so the process's variance is added.
        predictor = Sum((fitted.predictor, process.variance), np.ones(2))
        yield Fitted(predictor, {**fitted.details, "scatter": process.scatter}, fitted.notes)
