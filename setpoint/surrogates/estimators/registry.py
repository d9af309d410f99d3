"""The models that a scenario can name, and the checking of their options."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from setpoint.errors import did_you_mean
from setpoint.scenarios import Scenario
from setpoint.scenarios.graph import ModelColumns
from setpoint.surrogates.estimators.base import Estimator

# Each is a module under `estimators` and a class in it, imported when first named.
ESTIMATORS = {
    "auto": "auto.blend.Auto",
    "linear": "linear.Linear",
    "tree": "trees.DecisionTree",
    "forest": "trees.Forest",
    "extra_trees": "trees.ExtraTrees",
    "adaboost": "trees.AdaBoost",
    "xgboost": "boosting.XGBoost",
    "knn": "scaled.NearestNeighbours",
    "svr": "scaled.SupportVectors",
    "gp": "gaussian.GaussianProcess",
    "mlp": "scaled.Perceptron",
    "cnn": "published.coke.Convolutional",
    "ensemble": "published.coke.Ensemble",
    "lce": "published.lce.LocalCascades",
    "lce_layers": "published.lce_layers.LocalLayers",
    "drboost": "published.drboost.DRBoost",
    "ggo_svr": "published.ggo_svr.GooseSVR",
    "total_energy": "published.energy.TotalEnergy",
    "lime": "published.flux.Lime",
    "dolomite": "published.flux.Dolomite",
}


def estimator_class(name: str) -> type[Estimator]:
    module, _, attribute = ESTIMATORS[name].rpartition(".")
    found: type[Estimator] = getattr(import_module(f"setpoint.surrogates.estimators.{module}"), attribute)
    return found


def estimator_for(scenario: Scenario, outcome: str) -> Estimator:
    """The outcome's model with its options, or an error that points at the scenario's line."""
    declared = scenario.outcomes[outcome]
    name, keys = declared.model.name, ("outcomes", outcome, "model")
    if name not in ESTIMATORS:
        raise scenario.error(keys, f"there is no model '{name}'. {did_you_mean(name, ESTIMATORS)}")
    kind = estimator_class(name)
    try:
        estimator = kind.model_validate(declared.model.options)
    except ValidationError as error:
        # A misspelt option also shows as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise scenario.error((*keys, *fault["loc"]), _explain(name, kind, fault)) from None
    for option, value in declared.model.options.items():
        if isinstance(value, bool) and not isinstance(getattr(estimator, option, value), bool):
            raise scenario.error((*keys, option), f"'{option}' takes a number; found {str(value).lower()}.")
    if (declared.rises_with or declared.falls_with) and not kind.monotone:
        able = ", ".join(other for other in ESTIMATORS if estimator_class(other).monotone)
        raise scenario.error(keys, f"'{name}' can't obey rises_with or falls_with. Use one of: {able}.")
    known = [other for other in scenario.names if other != outcome]
    for option_keys, column in estimator.columns().items():
        if column not in known:
            problem = f"'{column}' is no context column, setpoint, formula or other outcome."
            raise scenario.error((*keys, *option_keys), f"{problem} {did_you_mean(column, known)}")
    estimator.check(scenario, outcome)
    return estimator


def model_columns(scenario: Scenario, outcome: str) -> ModelColumns:
    """The columns that the outcome's model names, in the order in which they are written."""
    estimator, written = estimator_for(scenario, outcome), list(scenario.outcomes[outcome].model.options)
    columns = sorted(estimator.columns().items(), key=lambda column: written.index(str(column[0][0])))
    return ModelColumns(tuple(name for _, name in columns), estimator.only_named_columns)


def _explain(name: str, kind: type[Estimator], fault: Mapping[str, Any]) -> str:
    option = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        hint = did_you_mean(option, kind.model_fields) if len(fault["loc"]) == 1 else "Remove it."
        return f"'{name}' has no option '{option}'. {hint}"
    if fault["type"] == "missing":
        return f"'{name}' needs the option '{option}'."
    return f"{fault['msg'].removeprefix('Value error, ')}; found {fault['input']!r}."
