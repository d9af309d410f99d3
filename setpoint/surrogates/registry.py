"""The models that a scenario can name, and the checking of their options."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from setpoint.errors import did_you_mean
from setpoint.scenarios import Scenario
from setpoint.surrogates.recipe import Recipe

# Each is a module under `recipes` and a class in it, imported when first named.
RECIPES = {
    "auto": "auto.Auto",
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
    "cnn": "studies.coke.Convolutional",
    "ensemble": "studies.coke.Ensemble",
    "lce": "studies.lce.LocalCascades",
    "lce_layers": "studies.lce_layers.LocalLayers",
    "drboost": "studies.drboost.DRBoost",
    "ggo_svr": "studies.ggo_svr.GooseSVR",
    "total_energy": "studies.energy.TotalEnergy",
    "lime": "studies.flux.Lime",
    "dolomite": "studies.flux.Dolomite",
}


def recipe_class(name: str) -> type[Recipe]:
    module, _, attribute = RECIPES[name].rpartition(".")
    found: type[Recipe] = getattr(import_module(f"setpoint.surrogates.recipes.{module}"), attribute)
    return found


def recipe_for(scenario: Scenario, outcome: str) -> Recipe:
    """The outcome's model with its options, or an error that points at the scenario's line."""
    declared = scenario.outcomes[outcome]
    name, keys = declared.model.name, ("outcomes", outcome, "model")
    if name not in RECIPES:
        raise scenario.error(keys, f"there is no model '{name}'. {did_you_mean(name, RECIPES)}")
    kind = recipe_class(name)
    try:
        recipe = kind.model_validate(declared.model.options)
    except ValidationError as error:
        # A misspelt option also shows as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise scenario.error((*keys, *fault["loc"]), _explain(name, kind, fault)) from None
    for option, value in declared.model.options.items():
        if isinstance(value, bool) and not isinstance(getattr(recipe, option, value), bool):
            raise scenario.error((*keys, option), f"'{option}' takes a number; found {str(value).lower()}.")
    if (declared.rises_with or declared.falls_with) and not kind.monotone:
        able = ", ".join(other for other in RECIPES if recipe_class(other).monotone)
        raise scenario.error(keys, f"'{name}' can't obey rises_with or falls_with. Use one of: {able}.")
    recipe.check(scenario, outcome)
    return recipe


def check_models(scenario: Scenario) -> None:
    """Raise `SetpointError` for an unknown model, or an option that is unknown or out of range."""
    for outcome in scenario.outcomes:
        recipe_for(scenario, outcome)


def _explain(name: str, kind: type[Recipe], fault: Mapping[str, Any]) -> str:
    option = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        hint = did_you_mean(option, kind.model_fields) if len(fault["loc"]) == 1 else "Remove it."
        return f"'{name}' has no option '{option}'. {hint}"
    if fault["type"] == "missing":
        return f"'{name}' needs the option '{option}'."
    return f"{fault['msg'].removeprefix('Value error, ')}; found {fault['input']!r}."
