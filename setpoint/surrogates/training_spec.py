"""What each outcome's model learns from, and the key that names the result."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from setpoint.arrays import Bools, Columns, Floats, Ints
from setpoint.data import History
from setpoint.data.history.clock import CLOCK
from setpoint.scenarios import Scenario
from setpoint.surrogates.estimators.base import Estimator, Sample
from setpoint.surrogates.estimators.custom import custom_estimator
from setpoint.surrogates.estimators.registry import estimator_for
from setpoint.surrogates.folds import assign_folds, latest_rows
from setpoint.surrogates.outcomes.constants import CrossFitted, fit_constants, placeholders
from setpoint.surrogates.outcomes.inference import measurement_of
from setpoint.surrogates.outcomes.measurement import Measurement
from setpoint.surrogates.preprocessing.confounding import can_compare

# Raise this whenever an estimator would fit the same rows differently, so that stored models are refitted.
REVISION = 7
FEWEST_ROWS = 8


@dataclass(frozen=True)
class TrainingSpec:
    outcome: str
    model: str
    estimator: Estimator
    inputs: tuple[str, ...]
    upstream: tuple[str, ...]  # The outcomes behind its inputs and baseline.
    usable: Bools
    folds: Ints
    earlier: Bools
    latest: Bools
    key: str
    in_memory: bool
    notes: tuple[str, ...]
    measurement: Measurement
    target: Floats  # What the model has to learn: the latent value, less the baseline.
    sides: Floats | None  # 1 where that is over `target` and -1 where under, if any result is censored.
    constants: CrossFitted | None = None
    deconfounded: bool = False  # Whether experiments correct the log's results before they are learned.
    detrended: bool = False  # Whether slow drift is taken out of them first.
    room: Floats | None = None  # How far under and over `target` the true value may be, if it is rounded.


def training_specs(
    scenario: Scenario, history: History, custom: Mapping[str, object]
) -> dict[str, TrainingSpec]:
    """A spec for each outcome, each after those that it needs."""
    outcomes = [name for name in scenario.graph.formulas if name in scenario.outcomes]
    if not outcomes:
        return {}
    baselines = {
        name: baseline_values(scenario, name, history.columns | placeholders(scenario, name, history.rows))
        for name in sorted(outcomes)
    }
    usable = {name: np.isfinite(history.columns[name] - baselines[name]) for name in baselines}
    folds = assign_folds(history.groups, scenario.seed, usable=np.column_stack(list(usable.values())))
    specs: dict[str, TrainingSpec] = {}
    for outcome in outcomes:
        _require_rows(scenario, outcome, folds[usable[outcome]])
        inputs = tuple(name for name in scenario.graph.inputs[outcome] if name in history.columns)
        upstream = tuple(name for name in specs if name in scenario.graph.behind([outcome]))
        earlier, latest = _split_by_time(history, usable[outcome])
        in_memory = outcome in custom or any(specs[name].in_memory for name in upstream)
        if outcome in custom:
            model, estimator = "custom", custom_estimator(scenario, history, outcome, custom[outcome])
        else:
            model, estimator = scenario.outcomes[outcome].model.name, estimator_for(scenario, outcome)
        general, results = estimator.general and outcome not in custom, history.columns[outcome]
        may_log = estimator.nonparametric and not scenario.outcomes[outcome].baseline
        measurement = measurement_of(scenario, history, outcome, may_log)
        censoring = history.censoring.get(outcome)
        latent, sides = measurement.to_learn(results, censoring, general)
        room = np.array(measurement.span(results, censoring)) - latent if measurement.resolution else None
        with threadpool_limits(1):  # Sums on several threads differ in their last digits.
            constants = fit_constants(scenario, history, outcome, usable[outcome], sides, folds, earlier)
        if constants:
            baselines[outcome] = baseline_values(scenario, outcome, history.columns | constants.by_fold)
            usable[outcome] &= np.isfinite(baselines[outcome])
        target, censored = latent - baselines[outcome], [sides] if sides.any() else []
        deconfounded = general and not censored and can_compare(scenario, history, usable[outcome])
        compared = [np.where(history.experiments, scenario.unlogged, 0.0)] if deconfounded else []
        # Censored results can't have a trend taken out of them, so their process learns it.
        places = [history.columns[CLOCK]] if CLOCK in history.columns and general and not censored else []
        if CLOCK in history.columns and estimator.nonparametric and censored:
            inputs += (CLOCK,)
        if in_memory:
            key = secrets.token_hex(16)
        else:
            key = _key(
                scenario,
                history,
                outcome,
                inputs,
                [specs[n].key for n in upstream],
                [target, history.groups, folds, latest, *censored, *compared, *places],
            )
        notes = _notes(scenario, history, outcome, inputs, usable[outcome])
        specs[outcome] = TrainingSpec(
            outcome,
            model,
            estimator,
            inputs,
            upstream,
            usable[outcome],
            folds,
            earlier,
            latest,
            key,
            in_memory,
            notes,
            measurement,
            target,
            sides if censored else None,
            constants,
            deconfounded,
            bool(places),
            room,
        )
    return specs


def usable_sample(scenario: Scenario, history: History, spec: TrainingSpec, x: Floats) -> Sample:
    """The rows to learn from, given the spec's inputs for all of history's rows."""
    declared, names = scenario.outcomes[spec.outcome], spec.inputs
    levels = np.array([len(history.categories.get(name, ())) for name in names], dtype=np.int64)
    directions = np.array([(n in declared.rises_with) - (n in declared.falls_with) for n in names], np.int64)
    sample = Sample(x, spec.target, history.groups, names, levels, directions)
    return sample if spec.usable.all() else sample.take(spec.usable)


def baseline_values(scenario: Scenario, outcome: str, columns: Columns) -> Floats:
    formula, values = scenario.outcomes[outcome].baseline, np.zeros(len(columns[outcome]))
    if formula is None:
        return values
    if missing := sorted(formula.names - set(columns)):
        problem = f"history has no '{missing[0]}', so what the baseline leaves over can't be learned."
        raise scenario.error(("outcomes", outcome, "baseline"), problem)
    with np.errstate(all="ignore"):
        values += formula(columns)
    return np.where(np.isfinite(values), values, np.nan)


def _require_rows(scenario: Scenario, outcome: str, folds: Ints) -> None:
    if len(folds) < FEWEST_ROWS:
        problem = f"only {len(folds)} usable rows of history measure it; a model needs {FEWEST_ROWS} or more."
        raise scenario.error(("outcomes", outcome), problem)
    if len(folds) - np.bincount(folds).max() < 2:
        problem = (
            "its rows are nearly all of one group, or repeats of one recipe, so none can be held out to "
            "score a model. Give `data.group` a finer column, or add history."
        )
        raise scenario.error(("outcomes", outcome), problem)


def _split_by_time(history: History, usable: Bools) -> tuple[Bools, Bools]:
    if history.time is not None:
        earlier, latest = latest_rows(history.time, history.groups)
        if (earlier & usable).sum() >= FEWEST_ROWS and (latest & usable).sum() >= 2:
            return earlier, latest
    return np.zeros_like(usable), np.zeros_like(usable)


def _key(
    scenario: Scenario,
    history: History,
    outcome: str,
    inputs: tuple[str, ...],
    upstream_keys: list[str],
    arrays: list[Floats | Ints | Bools],
) -> str:
    declared = scenario.outcomes[outcome]
    behind = sorted(scenario.graph.behind([outcome]) & set(scenario.expressions)) if upstream_keys else []
    settings = [
        [REVISION, scenario.seed, outcome, inputs, upstream_keys],
        [declared.model.name, declared.model.options, declared.tune and declared.tune.trials],
        [
            sorted(declared.rises_with),
            sorted(declared.falls_with),
            declared.baseline and declared.baseline.text,
        ],
        [history.categories.get(name) for name in inputs],
        [scenario.expressions[name].text for name in behind],
    ]
    if scenario.data.clean.is_on:
        settings.append([scenario.data.clean.model_dump()])
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    columns = [history.columns[name] for name in inputs]
    for array in *columns, *arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _notes(
    scenario: Scenario, history: History, outcome: str, inputs: tuple[str, ...], usable: Bools
) -> tuple[str, ...]:
    notes = []
    if lost := int((np.isfinite(history.columns[outcome]) & ~usable).sum()):
        notes.append(f"{lost:,} rows were not learned from, because its baseline has no value there.")
    if absent := [name for name in scenario.graph.inputs[outcome] if name not in inputs]:
        notes.append(f"History does not hold {', '.join(absent)}, so the model knows no direct effect of it.")
    declared = scenario.outcomes[outcome]
    for name in *declared.rises_with, *declared.falls_with:
        if through := [other for other in inputs if name in scenario.graph.behind([other]) - {other}]:
            notes.append(f"Its direction with {name} holds only while {', '.join(through)} stays the same.")
    return tuple(notes)
