"""Several models of each outcome, scored on the same folds."""

from collections.abc import Sequence

import pandas as pd

from setpoint.data import History
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import Method, Scenario
from setpoint.surrogates.estimators.registry import ESTIMATORS, estimator_class
from setpoint.surrogates.training import fit_surrogates
from setpoint.workers import Workers


def leaderboard(
    scenario: Scenario, history: History, models: Sequence[str], *, workers: Workers
) -> pd.DataFrame:
    """A row of held-out scores for each outcome and model, each outcome's best model first.

    "all" stands for every general-purpose model and the scenario's own. Where an outcome already names a
    model, that entry keeps the outcome's options; the others have their defaults. `tune` applies to all.
    """
    if not scenario.outcomes:
        raise scenario.error(("outcomes",), "there are no outcomes, so there are no models to compare.")
    names = _model_names(scenario, models)
    entered = dict(zip(names, workers.map(_scores, (scenario, history), names, "Models"), strict=True))
    rows = [
        {"outcome": outcome, "model": model, **metrics}
        for outcome in scenario.outcomes
        for model, metrics in sorted(
            ((model, scored[outcome]) for model, scored in entered.items() if outcome in scored),
            key=lambda entry: entry[1]["rmse"],
        )
    ]
    return pd.DataFrame(rows)


def _model_names(scenario: Scenario, models: Sequence[str]) -> list[str]:
    own = {outcome.model.name for outcome in scenario.outcomes.values()}
    possible = [name for name in ESTIMATORS if estimator_class(name).general or name in own]
    if not models:
        raise SetpointError("models: name at least one model, or `all`.")
    for name in models:
        if name not in (*ESTIMATORS, "all"):
            raise SetpointError(
                f"models: there is no model '{name}'. {did_you_mean(name, [*ESTIMATORS, 'all'])}"
            )
        if name not in (*possible, "all"):
            raise SetpointError(
                f"models: '{name}' needs options. Give it to an outcome in the scenario first."
            )
    return possible if "all" in models else list(dict.fromkeys(models))


def _scores(plant: tuple[Scenario, History], model: str) -> dict[str, dict[str, float]]:
    """The metrics of each outcome that the model suits."""
    scenario, history = plant
    kind = estimator_class(model)
    suited = [name for name, each in scenario.outcomes.items() if kind.general or each.model.name == model]
    needed = scenario.graph.behind(suited)
    outcomes = dict(scenario.outcomes)
    for name, declared in scenario.outcomes.items():
        changes: dict[str, object]
        if name not in needed:
            # It can't be dropped, since the folds depend on all outcomes. So it gets the quickest model.
            changes = {"model": Method(name="linear"), "tune": None}
        elif name in suited and declared.model.name != model:
            changes = {"model": Method(name=model)}
            if not kind.monotone:
                changes |= {"rises_with": (), "falls_with": ()}
        else:
            continue
        outcomes[name] = declared.model_copy(update={"inputs": scenario.graph.inputs[name], **changes})
    rival = scenario.model_copy(update={"outcomes": outcomes})
    fitted = fit_surrogates(rival, history, store=None, workers=Workers(jobs=1))
    return {name: fitted[name].metrics for name in suited}
