"""From a scenario and its history to a surrogate for each outcome."""

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType

import numpy as np

from setpoint.arrays import Floats
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import History, Scenario
from setpoint.surrogates.lessons import Lesson, baseline_values, plan_lessons, usable_sample
from setpoint.surrogates.scoring import scores, shares_within
from setpoint.surrogates.store import Store
from setpoint.surrogates.surrogate import HeldOut, Surrogate, stack
from setpoint.surrogates.validation import Exam, Job, Validated, validate
from setpoint.workers import Workers

# The latest rows are called much worse beyond this ratio of RMSEs, widened where few rows make it uncertain.
MUCH_WORSE = 1.25


def fit_surrogates(
    scenario: Scenario,
    history: History,
    *,
    store: Store | None,
    workers: Workers,
    custom: Mapping[str, object] = MappingProxyType({}),
) -> dict[str, Surrogate]:
    """Load what the store has and fit the rest. `custom` gives outcomes a regressor or a function."""
    for name in custom:
        if name not in scenario.outcomes:
            raise SetpointError(f"models: '{name}' is no outcome. {did_you_mean(name, scenario.outcomes)}")
    lessons = plan_lessons(scenario, history, custom)
    done: dict[str, Validated] = {}
    mishaps: dict[str, tuple[str, ...]] = dict.fromkeys(lessons, ())
    for name, lesson in lessons.items():
        if store and not lesson.in_memory:
            if found := _load(store, lesson):
                done[name] = found
            mishaps[name] += store.take_notes()
    while waiting := [lesson for name, lesson in lessons.items() if name not in done]:
        ready = [lesson for lesson in waiting if set(lesson.upstream) <= set(done)]
        jobs = [_job(scenario, history, lesson, done) for lesson in ready]
        for lesson, result in zip(ready, workers.map(validate, scenario.seed, jobs, "Training"), strict=True):
            done[lesson.outcome] = result
            if store and not lesson.in_memory:
                store.save(lesson.key, result.content())
                mishaps[lesson.outcome] += store.take_notes()
    return {
        name: _surrogate(scenario, history, lessons[name], done[name], mishaps[name])
        for name in scenario.outcomes
    }


def stored_surrogates(scenario: Scenario, history: History, store: Store) -> dict[str, Surrogate] | None:
    """Every outcome's surrogate, if the store has them all. Nothing is fitted."""
    lessons = plan_lessons(scenario, history, {})
    surrogates = {}
    for name in scenario.outcomes:
        if (found := _load(store, lessons[name])) is None:
            return None
        surrogates[name] = _surrogate(scenario, history, lessons[name], found, ())
    return surrogates


def _load(store: Store, lesson: Lesson) -> Validated | None:
    build = partial(Validated.from_content, rows=len(lesson.folds), width=len(lesson.inputs))
    return store.load_as(lesson.key, build)


def _job(scenario: Scenario, history: History, lesson: Lesson, done: Mapping[str, Validated]) -> Job:
    def exam(predicted: Mapping[str, Floats]) -> Exam:
        columns = _with_predictions(scenario, history, lesson, predicted)
        return Exam(stack(columns, lesson.inputs), baseline_values(scenario, lesson.outcome, columns))

    by_fold = by_time = exam({name: done[name].mean for name in lesson.upstream})
    if lesson.upstream and lesson.latest.any():
        results = {name: done[name] for name in lesson.upstream}
        by_time = exam({name: np.where(np.isnan(r.latest), r.mean, r.latest) for name, r in results.items()})
    x = by_fold.x
    if lesson.upstream and not lesson.recipe.learns_from_predictions:
        measured = stack(history.columns, lesson.inputs)
        x = np.where(np.isnan(measured), x, measured)
    sample = usable_sample(scenario, history, lesson, x)
    tune = scenario.outcomes[lesson.outcome].tune
    return Job(
        lesson.recipe,
        sample,
        lesson.usable,
        lesson.folds,
        lesson.earlier,
        lesson.latest,
        by_fold,
        by_time,
        tune.trials if (tune := scenario.outcomes[lesson.outcome].tune) else 0,
        scenario.data.clean if scenario.data.clean.is_on else None,
    )


def _with_predictions(
    scenario: Scenario, history: History, lesson: Lesson, predicted: Mapping[str, Floats]
) -> dict[str, Floats]:
    """History's columns with these outcomes as predicted, and the formulas that follow from them likewise."""
    columns = {**history.columns, **predicted}
    needed = scenario.depends_on(lesson.outcome) & set(scenario.expressions)
    for name in scenario.evaluation_order:
        if name in needed and scenario.depends_on(name) & set(predicted):
            formula = scenario.expressions[name]
            if formula.names <= set(columns):
                with np.errstate(all="ignore"):
                    columns[name] = np.asarray(formula(columns))
    return columns


def _surrogate(
    scenario: Scenario, history: History, lesson: Lesson, result: Validated, mishaps: tuple[str, ...]
) -> Surrogate:
    scored = lesson.usable & np.isfinite(result.mean)
    measured, mean, spread = np.where(
        scored, [history.columns[lesson.outcome], result.mean, result.spread], np.nan
    )
    tolerance = scenario.outcomes[lesson.outcome].tolerance
    metrics = scores(measured, mean, tolerance)
    metrics |= {"fit_seconds": result.fit_seconds, "predict_seconds": result.predict_seconds}
    notes = [*lesson.notes, *result.notes]
    if history.time is not None:
        latest = scores(measured, result.latest)
        metrics["latest_rmse"] = latest["rmse"]
        if not latest["rows"]:
            notes.append("Too few of the latest rows are in groups of their own to score a model on them.")
        elif latest["rmse"] > metrics["rmse"] * max(MUCH_WORSE, 1 + 2 / np.sqrt(latest["rows"])):
            notes.append(
                f"It does much worse on the latest {latest['rows']:,} rows, learning only from earlier ones: "
                f"RMSE {latest['rmse']:.4g} against {metrics['rmse']:.4g}. The process may be drifting."
            )
    details = dict(result.details)
    if result.rivals:
        details["comparison"] = {
            name: scores(measured, predicted, tolerance) | shares_within(measured, predicted)
            for name, predicted in {**result.rivals, "model": mean}.items()
        }
        notes.append(lesson.recipe.describe(details["comparison"]))
    return Surrogate(
        lesson.outcome,
        lesson.model,
        lesson.inputs,
        lesson.key,
        result.form,
        HeldOut(measured, mean, spread, np.where(scored, lesson.folds, -1)),
        metrics,
        details,
        (*(f"{lesson.outcome}: {note}" for note in notes), *mishaps),
        lesson.in_memory,
    )
