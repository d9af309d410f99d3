"""Tuning with Optuna, nested, so that no scored row has a say in the options that predict it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange, fit_safely

if TYPE_CHECKING:
    from optuna import Trial


def fit_tuned(
    estimator: Estimator, trials: int, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
) -> Iterator[Fitted]:
    """As `Estimator.fit_subsets`, with each subset's options chosen on its own rows, by the same `folds`.

    Options that the scenario gives stay as given, and the untuned estimator competes with the trials.
    """
    space = {
        name: values for name, values in estimator.space.items() if name not in estimator.model_fields_set
    }
    if not space:
        note = "`tune` had no effect: this model has no option that is left open to tune."
        for fitted in estimator.fit_subsets(sample, subsets, folds, seed):
            yield replace(fitted, notes=(*fitted.notes, note))
        return
    tuner = _Tuner(estimator, space, sample, folds, seed)
    for rows in subsets:
        options = tuner.best_options(rows, trials)
        fitted = fit_safely(estimator.model_copy(update=options), sample.take(rows), seed)
        told = ", ".join(
            f"{name} {v:.3g}" if isinstance(v, float) else f"{name} {v}" for name, v in options.items()
        )
        note = (
            f"The best of {trials} trials: {told}."
            if options
            else f"None of {trials} trials beat the defaults."
        )
        yield replace(fitted, details={**fitted.details, "tuned": options}, notes=(*fitted.notes, note))


class _Tuner:
    def __init__(
        self,
        estimator: Estimator,
        space: dict[str, SearchRange | Sequence[Any]],
        sample: Sample,
        folds: Ints,
        seed: int,
    ) -> None:
        self.estimator, self.space, self.sample, self.folds, self.seed = estimator, space, sample, folds, seed
        # Every search opens with the same trials, and leaving out folds i and j serves both i's and j's.
        self._squared_errors: dict[tuple[str, bytes], Floats] = {}

    def best_options(self, rows: Bools, trials: int) -> dict[str, Any]:
        import optuna

        splits = [(rows & (self.folds != k), rows & (self.folds == k)) for k in np.unique(self.folds[rows])]
        if len(splits) < 2:
            return {}

        def objective(trial: "Trial") -> float:
            return self._loss({name: _suggest(trial, name, v) for name, v in self.space.items()}, splits)

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=min(10, (trials + 1) // 2))
            study = optuna.create_study(sampler=sampler)
            study.optimize(objective, n_trials=trials)
        finally:
            optuna.logging.set_verbosity(verbosity)
        return study.best_params if study.best_value < self._loss({}, splits) else {}

    def _loss(self, options: dict[str, Any], splits: list[tuple[Bools, Bools]]) -> float:
        return sum(float(self._errors_beyond(train, options)[test[~train]].sum()) for train, test in splits)

    def _errors_beyond(self, train: Bools, options: dict[str, Any]) -> Floats:
        """The squared errors on all other rows of a model fitted to `train`."""
        key = repr(options), np.packbits(train).tobytes()
        if key not in self._squared_errors:
            fitted = fit_safely(self.estimator.model_copy(update=options), self.sample.take(train), self.seed)
            errors = fitted.predictor.predict(self.sample.x[~train])[0] - self.sample.y[~train]
            self._squared_errors[key] = np.where(np.isnan(errors), np.inf, errors**2)
        return self._squared_errors[key]


def _suggest(trial: "Trial", name: str, values: SearchRange | Sequence[Any]) -> Any:
    if not isinstance(values, SearchRange):
        return trial.suggest_categorical(name, values)
    if isinstance(values.low, int) and isinstance(values.high, int):
        return trial.suggest_int(name, values.low, values.high, log=values.log)
    return trial.suggest_float(name, values.low, values.high, log=values.log)
