"""The benchmark's cases, and their files: a simulated history, orders, and a scenario for each method."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from setpoint.examples import NAMES, SimulatedPlant, plant, write_example

STANDARD = (
    *(f"{name}:{rows}" for name in NAMES for rows in (400, 2000)),
    "plate:20000",
    "plate:2000:0.8",
    "plate:2000:0.99",
    "plate:2000:0.9:uneven",
    "plate:2000:0.9:heavy_tails",
    "plate:2000:0.9:hidden",
)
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

    @classmethod
    def parse(cls, text: str) -> "Case":
        """From NAME[:ROWS[:CONFIDENCE[:VARIANT]]]."""
        return cls(*(kind(part) for kind, part in zip((str, int, float, str), text.split(":"), strict=False)))

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.name, self.rows, self.confidence, self.variant) if part)

    @property
    def plant(self) -> SimulatedPlant:
        return plant(self.name, self.variant)

    def folder(self, work: Path, seed: int) -> Path:
        """Cases that differ only in confidence share a folder, and so their stored models."""
        return work / f"{self.name}-{self.rows}-{self.variant or 'plain'}" / f"seed-{seed}"

    def write(self, folder: Path, history: pd.DataFrame, orders: pd.DataFrame) -> dict[str, Path]:
        """Write the tables and each method's scenario, and return the scenarios' paths."""
        folder.mkdir(parents=True, exist_ok=True)
        history.to_csv(folder / "simulated-history.csv", index=False)
        orders.to_csv(folder / "simulated-orders.csv", index=False)
        paths = {method: folder / f"{method}-{self.confidence}.yaml" for method in METHODS}
        for method, path in paths.items():
            YAML().dump(self._scenario(method), path)
        return paths

    def _scenario(self, method: str) -> dict[str, Any]:
        with TemporaryDirectory() as folder:
            scenario = YAML(typ="safe").load(write_example(self.name, folder))
        model, settings = METHODS[method]
        for outcome in scenario["outcomes"].values():
            if not (isinstance(outcome.get("model"), dict) and outcome["model"]["name"] in DOMAIN_MODELS):
                outcome["model"] = model
        return scenario | ONE_OBJECTIVE.get(self.name, {}) | {"confidence": self.confidence} | settings
