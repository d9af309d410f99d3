"""Each study's method against its baselines: python -m benchmarks.studies DATA_FOLDER [--studies ...]

Prints the table of docs/studies.md. Every figure is an RMSE over five grouped folds, which all models share.
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.plants import load_plant
from setpoint.api import load_scenario
from setpoint.data import History, load_history
from setpoint.examples import plant, write_example
from setpoint.scenarios import Method, Scenario
from setpoint.surrogates import Surrogate, fit_surrogates
from setpoint.workers import Workers

Models = Mapping[str, Mapping[str, Any] | None]  # By label. None is the model that the scenario names.


@dataclass(frozen=True)
class Case:
    study: str
    plant: str
    outcomes: tuple[str, ...]
    methods: Models
    baselines: Models
    simulated_rows: int = 0  # 0 for a measured table.


def named(*names: str) -> Models:
    return {name: {"name": name} for name in names}


def elements(table: str, outcomes: tuple[str, ...], **groups: list[str]) -> Case:
    model = {"name": "drboost", "groups": groups}
    levels = {f"its {level} level": model | {"level": level} for level in ("tree", "forest")}
    return Case("elements", table, outcomes, {"drboost": model}, levels | named("linear", "forest"))


# The settings that the coke study publishes, where they are not our defaults.
COKE_METHODS = {"forest": {"name": "forest", "depth": 16}, **named("ensemble", "cnn")}
COKE_BASELINES = {
    "tree": {"name": "tree", "leaf": 1},
    "knn": {"name": "knn", "neighbours": 2},
    "svr": {"name": "svr", "C": 27},
    "extra_trees": {"name": "extra_trees", "trees": 39},
    **named("adaboost", "mlp"),
}
CASES = (
    elements(
        "alloying",
        ("C", "Mn", "Si"),
        manganese=["SiMn_fines", "FeMn64Si27", "FeMn68Si18"],
        vanadium=["FeVN", "VN", "FeV50A", "FeV50B"],
        deoxidisers=["SiAlCa", "FeAlSi", "FeSi_lump", "FeSi75"],
        carburisers=["coke", "SiC", "SiCaC"],
    ),
    elements(
        "ladle",
        ("Mn", "Si", "S"),
        alloys=["FeSi", "FeMn"],
        slag_formers=["lime", "fluorspar"],
        deoxidisers=["FeCa", "SiCa", "aluminium"],
        carburisers=["coke"],
    ),
    Case("flux", "flux", ("dolomite_kg",), {"dolomite": None}, {}, 900),
    Case("flux", "flux", ("lime_kg",), {"lime": None}, {}, 900),
    Case(
        "plates",
        "plate-mill",
        ("yield_mpa", "tensile_mpa"),
        named("lce", "lce_layers"),
        named("forest", "xgboost"),
    ),
    Case("energy", "plate", ("total_energy",), {"total_energy": None}, named("forest", "linear"), 2000),
    Case("sinter", "sinter", ("yield_pct", "drum_pct", "rdi_pct"), {"ggo_svr": None}, {}, 2000),
    Case("concrete", "concrete", ("strength",), named("ggo_svr"), {}),
    Case("coke", "coke", ("CRI",), COKE_METHODS, COKE_BASELINES),
)


def load(case: Case, data: Path) -> tuple[Scenario, History]:
    if not case.simulated_rows:
        scenario = load_plant(case.plant, data)
        return scenario, load_history(scenario)
    with tempfile.TemporaryDirectory() as folder:
        scenario = load_scenario(write_example(case.plant, Path(folder)))
    return scenario, load_history(scenario, plant(case.plant).history(case.simulated_rows, 0))


def fitted(
    scenario: Scenario, history: History, outcomes: tuple[str, ...], model: Mapping[str, Any] | None
) -> dict[str, Surrogate]:
    """These outcomes under one model, with no baseline formula or direction to help it."""
    needed = scenario.graph.behind(outcomes)
    # The folds are dealt by what all outcomes measured, so the others stay, with the quickest model.
    declared = {
        name: each if name in needed else each.model_copy(update={"model": Method(name="linear")})
        for name, each in scenario.outcomes.items()
    }
    if model is not None:
        plain = {"model": Method.model_validate(model), "baseline": None, "rises_with": (), "falls_with": ()}
        for name in outcomes:
            # Inputs that were narrowed for a baseline's remainder would starve a model of the whole.
            widened = {"inputs": None} if declared[name].baseline else {}
            declared[name] = declared[name].model_copy(update=plain | widened)
    return fit_surrogates(
        scenario.model_copy(update={"outcomes": declared}), history, store=None, workers=Workers(jobs=1)
    )


def rows(case: Case, data: Path) -> Iterator[str]:
    scenario, history = load(case, data)
    models = {**case.methods, **case.baselines, **named("auto")}
    fits = {label: fitted(scenario, history, case.outcomes, model) for label, model in models.items()}
    for outcome in case.outcomes:
        rmse = {label: fit[outcome].metrics["rmse"] for label, fit in fits.items()}
        first = fits[next(iter(case.methods))][outcome]
        rivals = {label: score["rmse"] for label, score in first.details.get("comparison", {}).items()}
        rivals.pop("model", None)
        methods = {label: rmse[label] for label in case.methods}
        baselines = rivals | {label: rmse[label] for label in case.baselines}
        cells = [
            f"{case.plant}, {'simulated' if case.simulated_rows else 'real'}",
            f"{outcome} ({first.metrics['rows']:,})",
            listed(methods),
            listed(baselines),
            f"{rmse['auto']:.4g}",
            ", ".join(f"{value / min(baselines.values()):.2f}" for value in methods.values()),
            ", ".join(f"{fits[label][outcome].metrics['fit_seconds']:.1f}" for label in methods),
        ]
        yield f"| {' | '.join(cells)} |"


def listed(rmse: Mapping[str, float]) -> str:
    return ", ".join(f"{label} {value:.4g}" for label, value in rmse.items())


def main() -> None:
    studies = list(dict.fromkeys(case.study for case in CASES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", nargs="+", choices=studies, default=studies)
    arguments = parser.parse_args()
    print("| Data | Outcome (rows) | Method | Baselines | `auto` | Ratio | CPU s |\n|" + "---|" * 7)
    for case in CASES:
        if case.study in arguments.studies:
            for row in rows(case, arguments.data):
                print(row, flush=True)


if __name__ == "__main__":
    main()
