"""The sinter study's bGGO-TSGGO-SVR: an SVR whose inputs and settings are both searched for."""

from collections.abc import Mapping
from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Bools, Floats
from setpoint.data.audit.statistics import box_fences
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import standard_encoding
from setpoint.surrogates.estimators.exporters import export_svr
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.estimators.published.samples import inner_folds, reading
from setpoint.surrogates.estimators.published.svr_search import Candidate, Flock, Trials
from setpoint.surrogates.estimators.scaled import MOST_SVR_ROWS, in_outcome_units, standard_outcome
from setpoint.surrogates.predictors import Predictor

_STEPS_A_ROW = 100  # the solver's allowance in a final fit


class GooseSVR(Estimator):
    population: int = Field(default=12, ge=4, le=1000)
    iterations: int = Field(default=30, ge=3, le=10_000)
    error_weight: float = Field(default=0.99, gt=0, le=1)
    fewest_inputs: int = Field(default=1, ge=1)
    search_rows: int = Field(default=400, ge=10, le=5000)
    fences: bool | None = None  # Whether outliers in the training inputs become means. Left out: if it helps.

    space: ClassVar[Mapping[str, SearchRange]] = {"error_weight": SearchRange(0.9, 1.0)}

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = standard_encoding(sample)
        features, y = encoding(sample.x), standard_outcome(sample)
        plain = Candidate(tuple(np.unique(encoding.source).tolist()))
        folds = inner_folds(sample, seed)
        versions = {False: features, True: fenced(features, encoding.numeric)}
        tried = {
            fences: Trials(versions[fences], features, y, encoding.source, folds, self.search_rows, seed)
            for fences in ((False, True) if self.fences is None else (self.fences,))
        }
        fences = min(tried, key=lambda fences: tried[fences].mean_error(plain))
        rows = np.sort(np.random.default_rng(seed).permutation(len(y))[:MOST_SVR_ROWS])

        @cache
        def refit(candidate: Candidate) -> Predictor:
            kept = np.flatnonzero(np.isin(encoding.source, candidate.inputs)).tolist()
            model = candidate.estimator(candidate.kernel, _STEPS_A_ROW * len(rows), len(kept))
            model.fit(versions[fences][rows][:, kept], y[rows])
            return in_outcome_units(encoding.around(reading(kept, export_svr(model))), sample)

        trials, flock = tried[fences], Flock(self.population, self.iterations, seed)
        selected = flock.select(trials, plain, self.error_weight, self.fewest_inputs)
        best = flock.tune(trials, selected)

        def ablation() -> dict[str, Predictor]:
            tuned = best if selected == plain else flock.tune(trials, plain)
            return {"plain SVR": refit(plain), "selection only": refit(selected), "tuning only": refit(tuned)}

        chosen = [sample.names[column] for column in best.inputs]
        details = {
            "features": chosen,
            "kernel": best.kernel,
            "C": best.C,
            "gamma": best.gamma if best.kernel == "rbf" else None,
            "epsilon": best.epsilon,
            "fences": fences,
        }
        notes = [f"It chose {len(chosen)} of {len(sample.names)} inputs: {', '.join(chosen)}."]
        if len(rows) < len(y):
            notes.append(f"It learned from {len(rows):,} rows drawn at random.")
        return Fitted(with_standard_error(refit(best), sample), details, tuple(notes), ablation)


def fenced(features: Floats, numeric: Bools) -> Floats:
    """Values more than 1.5 interquartile ranges beyond the quartiles become their column's mean.

    A column with no such range, like an addition that most heats go without, is left as it is.
    """
    low, high = np.transpose([box_fences(column) for column in features.T])
    outside = ((features < low) | (features > high)) & numeric & (low < high)
    return np.where(outside, features.mean(axis=0), features)
