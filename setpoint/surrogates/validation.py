"""Fitting one outcome: without each fold, without the latest rows, and on everything."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.scenarios import Clean
from setpoint.surrogates.estimators.base import Estimator, Sample
from setpoint.surrogates.outcomes.censored import FitSubsets, fit_censored
from setpoint.surrogates.outcomes.rounded import fit_rounded, is_coarse
from setpoint.surrogates.predictors import Predictor
from setpoint.surrogates.predictors.base import (
    from_content,
    require,
    require_array,
    require_number,
    to_content,
)
from setpoint.surrogates.preprocessing.cleaning import fit_cleaned
from setpoint.surrogates.preprocessing.confounding import Departures, deconfounded
from setpoint.surrogates.tuning import fit_tuned

TIMED_ROWS = 50
# The keys of a model file, in the order of `Validated`'s fields. They never change.
STORED_AS = (
    "form",
    "details",
    "notes",
    "mean",
    "spread",
    "latest",
    "rivals",
    "fit_seconds",
    "predict_seconds",
)


@dataclass(frozen=True)
class ValidationSet:
    """All of history's rows as a model meets them in use, with other outcomes predicted, not measured."""

    x: Floats
    baseline: Floats


@dataclass(frozen=True)
class Job:
    estimator: Estimator
    sample: Sample  # The usable rows.
    usable: Bools
    folds: Ints  # This and the next two cover all of history's rows.
    earlier: Bools  # All false where the latest rows are not to be scored.
    latest: Bools
    by_fold: ValidationSet
    by_time: ValidationSet
    trials: int = 0  # Of tuning.
    clean: Clean | None = None
    sides: Floats | None = None  # For each usable row: 1 if over its value, -1 if under.
    departures: Departures | None = None
    room: Floats | None = None  # How far under and over its value each usable row's true one may be.


@dataclass(frozen=True)
class Validated:
    """What the store keeps of an outcome. Predictions are latent, for every row, with the baseline."""

    predictor: Predictor
    details: dict[str, Any]
    notes: list[str]
    mean: Floats
    spread: Floats
    latest: Floats  # NaN but for the latest rows.
    rivals: dict[str, Floats]
    fit_seconds: float
    predict_seconds: float
    correction: Floats | None = None  # What experiments added to each row's result, before it was learned.

    def content(self) -> dict[str, Any]:
        parts = (to_content(getattr(self, field.name)) for field in fields(self)[: len(STORED_AS)])
        content = dict(zip(STORED_AS, parts, strict=True))
        return content if self.correction is None else content | {"correction": self.correction}

    @classmethod
    def from_content(cls, content: Mapping[str, Any], rows: int, width: int) -> "Validated":
        made = cls(from_content(content["form"], width), *(content[key] for key in STORED_AS[1:]))
        if "correction" in content:
            require_array(content["correction"], np.float64, rows)
            made = replace(made, correction=content["correction"])
        for predictions in made.mean, made.spread, made.latest, *made.rivals.values():
            require_array(predictions, np.float64, rows, finite=False)
        require(np.isfinite(made.mean).any() and not (made.spread < 0).any(), "its scores are impossible")
        require_number(made.fit_seconds)
        require_number(made.predict_seconds)
        require(isinstance(made.details, dict) and isinstance(made.notes, list), "its description is missing")
        require(all(isinstance(note, str) for note in made.notes), "its notes are not text")
        return made


def validate(seed: int, job: Job) -> Validated:
    # The held-out scores say how well a fit went; a library's warnings would only alarm.
    with warnings.catch_warnings(action="ignore"):
        result = _validate(seed, job, _fitting(job))
        if job.room is None or not _has_own_process(job):
            return result
        errors = (result.mean - job.by_fold.baseline)[job.usable] - job.sample.y
        return _validate(seed, job, partial(fit_rounded, job.room)) if is_coarse(errors, job.room) else result


def _has_own_process(job: Job) -> bool:
    """Whether a Gaussian process that knows the kind of result may stand in for the estimator."""
    return job.estimator.nonparametric and not job.clean and not job.trials


def _fitting(job: Job) -> FitSubsets:
    fit = partial(fit_tuned, job.estimator, job.trials) if job.trials else job.estimator.fit_subsets
    if job.clean:
        fit = partial(fit_cleaned, job.estimator, job.trials, job.clean)
    return (
        fit if job.sides is None else partial(fit_censored, None if _has_own_process(job) else fit, job.sides)
    )


def _validate(seed: int, job: Job, fit: FitSubsets) -> Validated:
    started = time.process_time()
    folds = job.folds[job.usable]
    held = np.unique(folds)
    subsets = [folds != fold for fold in held]
    if job.earlier.any():
        subsets.append(job.earlier[job.usable])
    subsets.append(np.ones(len(folds), dtype=bool))
    sample = deconfounded(job.sample, job.departures, seed) if job.departures else job.sample
    correction = np.zeros(len(job.folds))
    correction[job.usable] = sample.y - job.sample.y
    fits = fit(sample, subsets, folds, seed)

    mean, variance, latest = np.full((3, len(job.folds)), np.nan)
    rivals: dict[str, Floats] = {}

    def predict_rows(
        predictor: Predictor, rows: Bools, validation: ValidationSet = job.by_fold
    ) -> tuple[Floats, Floats]:
        remainder, model_variance = predictor.predict(validation.x[rows])
        return remainder + validation.baseline[rows], model_variance

    for fold in held:
        fitted, rows = next(fits), job.folds == fold
        mean[rows], variance[rows] = predict_rows(fitted.predictor, rows)
        for name, rival in fitted.rivals().items():
            rivals.setdefault(name, np.full(len(mean), np.nan))[rows] = predict_rows(rival, rows)[0]
    if job.earlier.any():
        latest[job.latest] = predict_rows(next(fits).predictor, job.latest, job.by_time)[0]
    final = next(fits)
    # Where this outcome was never measured in some fold, the final model has not seen that fold either.
    unseen = ~np.isin(job.folds, held)
    mean[unseen], variance[unseen] = predict_rows(final.predictor, unseen)
    return Validated(
        final.predictor,
        dict(final.details),
        list(final.notes),
        mean,
        np.sqrt(variance),
        latest,
        rivals,
        fit_seconds=time.process_time() - started,
        predict_seconds=prediction_time(final.predictor, job.sample.x),
        correction=correction if job.departures else None,
    )


def prediction_time(predictor: Predictor, x: Floats) -> float:
    batch = x[np.arange(TIMED_ROWS) % len(x)]

    def once() -> float:
        started = time.perf_counter()
        predictor.predict(batch)
        return time.perf_counter() - started

    return min(once() for _ in range(3))
