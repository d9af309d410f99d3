"""The benchmark's cases, and their files: a simulated history, orders, and a scenario for each method."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from benchmarks.truth.small_plants import SMALL_PLANTS
from setpoint.examples import SimulatedPlant, plant, write_example
from setpoint.examples.simulation import HIDDEN_SHARE

# The model for each outcome, and what else the method sets.
METHODS = {
    "setpoint": ("auto", {}),
    "published": ("lce", {"confidence": "none", "optimizer": "diipso"}),
}
DOMAIN_MODELS = ("total_energy", "lime", "dolomite")
ONE_OBJECTIVE = {"sinter": {"maximize": "productivity"}}


@dataclass(frozen=True)
class Case:
    name: str
    rows: int = 2000
    confidence: float = 0.9
    variant: str | None = None
    hidden: float = 0.0  # the truth: the share of operators' own variance that answers an unlogged cause
    unlogged: float | None = None  # what the scenario declares, if anything

    @classmethod
    def parse(cls, text: str) -> "Case":
        """From NAME[:ROWS[:CONFIDENCE[:VARIANT]]][:hidden=SHARE][:unlogged=SHARE]."""
        parts = text.split(":")
        named = {key: float(value) for key, value in (part.split("=") for part in parts if "=" in part)}
        placed = [part for part in parts if "=" not in part]
        if placed[3:] == ["hidden"]:
            placed, named = placed[:3], {"hidden": HIDDEN_SHARE} | named
        case = cls(*(kind(part) for kind, part in zip((str, int, float, str), placed, strict=False)), **named)
        if case.variant and (case.hidden or case.name in SMALL_PLANTS):
            raise ValueError(f"{text}: '{case.variant}' is for the five examples, without a hidden cause.")
        return case

    def __str__(self) -> str:
        parts = [
            self.name,
            self.rows,
            self.confidence,
            self.variant,
            self.hidden and f"hidden={self.hidden:g}",
        ]
        parts.append(self.unlogged is not None and f"unlogged={self.unlogged:g}")
        return ":".join(str(part) for part in parts if part)

    @property
    def plant(self) -> SimulatedPlant:
        kind = SMALL_PLANTS.get(self.name) or type(plant(self.name))
        return kind("hidden" if self.hidden else self.variant, self.hidden)

    def folder(self, work: Path, seed: int) -> Path:
        """Cases that differ only in what they declare share a folder, and so their stored models."""
        truth = f"hidden-{self.hidden:g}" if self.hidden else self.variant or "plain"
        return work / f"{self.name}-{self.rows}-{truth}" / f"seed-{seed}"

    def write(self, folder: Path, history: pd.DataFrame, orders: pd.DataFrame) -> dict[str, Path]:
        """Write the tables and each method's scenario, and return the scenarios' paths."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.name in SMALL_PLANTS:
            history = SMALL_PLANTS[self.name].as_written(history)
        history.to_csv(folder / "simulated-history.csv", index=False)
        orders.to_csv(folder / "simulated-orders.csv", index=False)
        declared = "" if self.unlogged is None else f"-unlogged-{self.unlogged:g}"
        paths = {method: folder / f"{method}-{self.confidence}{declared}.yaml" for method in METHODS}
        for method, path in paths.items():
            YAML().dump(self.scenario(method), path)
        return paths

    def scenario(self, method: str) -> dict[str, Any]:
        scenario = YAML(typ="safe").load(self._scenario_text())
        model, settings = METHODS[method]
        for outcome in scenario["outcomes"].values():
            if not (isinstance(outcome.get("model"), dict) and outcome["model"]["name"] in DOMAIN_MODELS):
                outcome["model"] = model
        scenario = {"data": "simulated-history.csv", "orders": "simulated-orders.csv"} | scenario
        scenario |= {} if self.unlogged is None else {"unlogged": self.unlogged}
        return scenario | ONE_OBJECTIVE.get(self.name, {}) | {"confidence": self.confidence} | settings

    def _scenario_text(self) -> str:
        if self.name in SMALL_PLANTS:
            return SMALL_PLANTS[self.name].scenario
        with TemporaryDirectory() as folder:
            return write_example(self.name, folder).read_text(encoding="utf-8")
