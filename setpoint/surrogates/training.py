"""From a scenario and its history to a surrogate for each outcome."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.data import History
from setpoint.data.history.clock import CLOCK
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import Scenario
from setpoint.surrogates.outcomes.measurement import Measurement
from setpoint.surrogates.outcomes.rounded import LEAST_ROUNDING_ERROR
from setpoint.surrogates.predictors import constant
from setpoint.surrogates.preprocessing.confounding import departures_of
from setpoint.surrogates.preprocessing.detrending import detrended
from setpoint.surrogates.scoring import beats_the_mean, scores, shares_within
from setpoint.surrogates.store import Store
from setpoint.surrogates.surrogate import HeldOut, Surrogate, stack
from setpoint.surrogates.training_spec import TrainingSpec, baseline_values, training_specs, usable_sample
from setpoint.surrogates.validation import Job, Validated, ValidationSet, validate
from setpoint.workers import Workers

# The latest rows are called much worse beyond this ratio of RMSEs, widened where few rows make it uncertain.
MUCH_WORSE = 1.25
CONFOUNDED = 0.4  # Of the errors' size: a correction by experiments that is worth telling of.


def fit_surrogates(
    scenario: Scenario,
    history: History,
    *,
    store: Store | None,
    workers: Workers,
    custom: Mapping[str, object] = MappingProxyType({}),
) -> dict[str, Surrogate]:
    """Load what the store has and fit the rest. `custom` gives outcomes a regressor or a function.

    If history has a CLOCK column, it is in time order, and the models leave its drift to be followed.
    """
    for name in custom:
        if name not in scenario.outcomes:
            raise SetpointError(f"models: '{name}' is no outcome. {did_you_mean(name, scenario.outcomes)}")
    specs = training_specs(scenario, history, custom)
    done: dict[str, Validated] = {}
    mishaps: dict[str, tuple[str, ...]] = dict.fromkeys(specs, ())
    for name, spec in specs.items():
        if store and not spec.in_memory:
            if found := _load(store, spec):
                done[name] = found
            mishaps[name] += store.take_notes()
    while waiting := [spec for name, spec in specs.items() if name not in done]:
        ready = [spec for spec in waiting if set(spec.upstream) <= set(done)]
        jobs = [_job(scenario, history, spec, specs, done) for spec in ready]
        seconds = sum(job.estimator.seconds(len(job.sample.y)) * (1 + job.trials) for job in jobs)
        results = workers.map(validate, scenario.seed, jobs, "Training", seconds / len(jobs))
        for spec, result in zip(ready, results, strict=True):
            done[spec.outcome] = result
            if store and not spec.in_memory:
                store.save(spec.key, result.content())
                mishaps[spec.outcome] += store.take_notes()
    return {
        name: _surrogate(scenario, history, specs[name], done[name], mishaps[name])
        for name in scenario.outcomes
    }


def stored_surrogates(scenario: Scenario, history: History, store: Store) -> dict[str, Surrogate] | None:
    """Every outcome's surrogate, if the store has them all. Nothing is fitted."""
    specs = training_specs(scenario, history, {})
    surrogates = {}
    for name in scenario.outcomes:
        if (found := _load(store, specs[name])) is None:
            return None
        surrogates[name] = _surrogate(scenario, history, specs[name], found, ())
    return surrogates


def _load(store: Store, spec: TrainingSpec) -> Validated | None:
    build = partial(Validated.from_content, rows=len(spec.folds), width=len(spec.inputs))
    return store.load_as(spec.key, build)


def _job(
    scenario: Scenario,
    history: History,
    spec: TrainingSpec,
    specs: Mapping[str, TrainingSpec],
    done: Mapping[str, Validated],
) -> Job:
    def validation(latent: Mapping[str, Floats], moment: float = 1.0) -> ValidationSet:
        predicted = {
            name: _measurement(history, specs[name], done[name]).mean(latent[name]) for name in latent
        }
        columns = with_predictions(scenario, history, predicted)
        # Every row is predicted as at the latest moment, so that drift shows in its error, to be followed.
        columns[CLOCK] = np.full(history.rows, moment)
        if spec.constants:
            columns |= spec.constants.by_fold if moment == 1 else spec.constants.by_time
        return ValidationSet(stack(columns, spec.inputs), baseline_values(scenario, spec.outcome, columns))

    by_fold = by_time = validation({name: done[name].mean for name in spec.upstream})
    if spec.latest.any():
        results = {name: done[name] for name in spec.upstream}
        by_time = validation(
            {name: np.where(np.isnan(r.latest), r.mean, r.latest) for name, r in results.items()},
            spec.earlier.mean(),
        )
    x = by_fold.x
    # A censored fit's own scatter is believed, so it must include its parents' errors.
    if spec.upstream and not spec.estimator.learns_from_predictions and spec.sides is None:
        measured = stack(history.columns, spec.inputs)
        x = np.where(np.isnan(measured), x, measured)
    if CLOCK in spec.inputs:
        x = np.column_stack([x[:, :-1], history.columns[CLOCK]])
    sample = usable_sample(scenario, history, spec, x)
    if spec.detrended:
        sample = detrended(sample, history.columns[CLOCK][spec.usable])
    return Job(
        spec.estimator,
        sample,
        spec.usable,
        spec.folds,
        spec.earlier,
        spec.latest,
        by_fold,
        by_time,
        tune.trials if (tune := scenario.outcomes[spec.outcome].tune) else 0,
        scenario.data.clean if scenario.data.clean.is_on else None,
        None if spec.sides is None else spec.sides[spec.usable],
        departures_of(scenario, history, spec.outcome, spec.usable) if spec.deconfounded else None,
        None if spec.room is None else spec.room[:, spec.usable],
    )


def with_predictions(scenario: Scenario, history: History, predicted: Columns) -> dict[str, Floats]:
    """History's columns with these outcomes as predicted, and the formulas that follow from them likewise."""
    graph = scenario.graph
    stale = graph.computed_from(predicted) & {*graph.computable(history.columns, {})}
    kept = {name: column for name, column in history.columns.items() if name not in stale}
    return graph.with_formulas({**kept, **predicted}, history.rows) if predicted else kept


def _measurement(history: History, spec: TrainingSpec, result: Validated) -> Measurement:
    """The outcome's kind, with what its errors add."""
    measurement, scored = spec.measurement, spec.usable & np.isfinite(result.mean)
    results, latent = history.columns[spec.outcome][scored], result.mean[scored]
    if spec.sides is not None:
        measurement = replace(measurement, scatter=result.details["scatter"])
    elif measurement.log:
        measurement = replace(measurement, smearing=float(results.sum() / measurement.result(latent).sum()))
    return measurement


def _surrogate(
    scenario: Scenario, history: History, spec: TrainingSpec, result: Validated, mishaps: tuple[str, ...]
) -> Surrogate:
    scored = spec.usable & np.isfinite(result.mean)
    measured, latent, spread = np.where(
        scored, [history.columns[spec.outcome], result.mean, result.spread], np.nan
    )
    declared, measurement = scenario.outcomes[spec.outcome], _measurement(history, spec, result)
    # A prediction of 0.001 for a result of <0.002 is not an error.
    tolerance, mean = declared.tolerance, measurement.mean(latent).clip(*measurement.detected)
    metrics = scores(measured, mean, tolerance)
    metrics |= {"fit_seconds": result.fit_seconds, "predict_seconds": result.predict_seconds}
    notes = [*spec.notes, *result.notes]
    if history.time is not None:
        latest = scores(measured, measurement.mean(result.latest).clip(*measurement.detected))
        metrics["latest_rmse"] = latest["rmse"]
        if not latest["rows"]:
            notes.append("Too few of the latest rows are in groups of their own to score a model on them.")
        elif latest["rmse"] > metrics["rmse"] * max(MUCH_WORSE, 1 + 2 / np.sqrt(latest["rows"])):
            notes.append(
                f"It does much worse on the latest {latest['rows']:,} rows, learning only from earlier ones: "
                f"RMSE {latest['rmse']:.4g} against {metrics['rmse']:.4g}. The process may be drifting."
            )
    details, constants = dict(result.details), spec.constants.final if spec.constants else None
    if constants:
        details["constants"] = constants.estimates
        notes += constants.notes
    if result.rivals:
        details["comparison"] = {
            name: scores(measured, predicted, tolerance) | shares_within(measured, predicted)
            for name, predicted in {**result.rivals, "model": mean}.items()
        }
        notes.append(spec.estimator.describe(details["comparison"]))
    predictor, free = result.predictor, np.array([name != CLOCK for name in spec.inputs], dtype=bool)
    if not free.all():
        predictor = predictor.bind(np.ones(len(free)), free)
    # The lab writes no result beyond what it can detect, so that is what a model must foresee.
    written = replace(measurement, bounds=tuple(np.clip(measurement.bounds, *measurement.detected)))
    judged = [measured[scored], written.mean(latent[scored]).clip(*measurement.detected)]
    if result.correction is not None:  # The true effects fit a confounded log worse than none at all.
        judged[0] = measurement.result(measurement.latent(measured) + result.correction)[scored]
        if np.std(judged[0] - measured[scored]) > CONFOUNDED * metrics["rmse"]:
            notes.append(
                "Experiments show other effects than the operators' rows do, as if those answer a cause that "
                "is not logged. The model follows the experiments, so it scores worse on the other rows."
            )
    if CLOCK in history.columns:  # From one row to the next, drift cancels.
        judged = [np.diff(each, prepend=each[0]) for each in judged]
    skilled = bool(declared.baseline) or beats_the_mean(
        judged[0], judged[1], spec.folds[scored], history.groups[scored]
    )
    if not skilled:
        level = float((spec.target if spec.sides is None else latent)[scored].mean())
        predictor, (latent, spread) = constant(level), np.where(scored, [[level], [0.0]], np.nan)
        measurement = _measurement(history, spec, replace(result, mean=latent))
    inferred = declared.resolution is None and not measurement.pass_fail
    if inferred and metrics["rmse"] < LEAST_ROUNDING_ERROR * measurement.resolution:
        measurement = replace(measurement, resolution=0.0)
    span = measurement.span(measured, history.censoring.get(spec.outcome))
    return Surrogate(
        spec.outcome,
        spec.model,
        tuple(name for name in spec.inputs if name != CLOCK),
        spec.key,
        predictor,
        HeldOut(
            measured,
            mean,
            spread,
            np.where(scored, spec.folds, -1),
            latent,
            span,
            np.zeros(history.rows),
            np.ones(history.rows),
        ),
        metrics,
        details,
        (*(f"{spec.outcome}: {note}" for note in notes), *mishaps),
        spec.in_memory,
        measurement,
        skilled,
        constants=constants,
        deconfounded=spec.deconfounded,
    )
