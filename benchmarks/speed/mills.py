"""Scenario files for the simulated plate mill, at any size."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from setpoint.examples import plant, write_example

FOREST_OUTCOMES = ("yield_mpa", "tensile_mpa", "impact_j", "gas")
WIDE_COLUMNS = 60


def _example() -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        return YAML(typ="safe").load(write_example("plate", folder))


def _write(folder: Path, scenario: dict[str, Any], rows: int, books: tuple[int, ...], noise: int = 0) -> Path:
    """Each book of N orders is written as N.csv. None of them is the example's own."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {"simulated-history.csv": plant("plate").history(rows, 7)}
    tables |= {f"{count}.csv": plant("plate").orders(count, 8) for count in books}
    extra = [f"sensor_{number}" for number in range(noise)]
    for seed, (name, table) in enumerate(tables.items()):
        table[extra] = np.random.default_rng(seed).normal(100, 5, (len(table), noise)).round(1)
        table.to_csv(folder / name, index=False)
    del scenario["orders"]
    YAML().dump(scenario | {"context": scenario["context"] + extra}, folder / "scenario.yaml")
    return folder / "scenario.yaml"


def _least_gas(outcomes: tuple[str, ...], model: str) -> dict[str, Any]:
    scenario = _example()
    for part in (scenario, *scenario["specs"]):
        part["limits"] = {name: limit for name, limit in part["limits"].items() if name in outcomes}
    return scenario | {"outcomes": {name: {"model": model} for name in outcomes}, "minimize": "gas"}


def with_defaults(folder: Path, books: tuple[int, ...]) -> Path:
    """The demo's scenario: seven outcomes, `auto` throughout."""
    return _write(folder, _example(), 2000, books)


def with_forests(folder: Path, rows: int, books: tuple[int, ...]) -> Path:
    """Four forests of 100 trees and depth 10, bare predictions and no steps, as the usual tools have."""
    scenario = _least_gas(FOREST_OUTCOMES, "forest")
    scenario["setpoints"] = {name: {} for name in scenario["setpoints"]}
    search = {"confidence": "none", "optimizer": {"name": "pso", "population": 50, "evaluations": 10_000}}
    return _write(folder, scenario | search, rows, books)


def wide(folder: Path, rows: int, orders: int) -> Path:
    """Two outcomes on `auto`, padded with idle sensors to 60 columns."""
    scenario = _least_gas(("yield_mpa", "gas"), "auto")
    used = len(scenario["context"]) + len(scenario["setpoints"]) + len(scenario["outcomes"])
    return _write(folder, scenario, rows, (orders,), WIDE_COLUMNS - used)


def timed(folder: Path, rows: int, outcomes: list[str] | None, model: str) -> Path:
    """A row every ten minutes, and a book of one order. With no `outcomes`, the demo's scenario."""
    scenario = _least_gas((*outcomes, "gas"), model) if outcomes else _example()
    path = _write(folder, scenario | {"data": scenario["data"] | {"time": "rolled_at"}}, rows, (1,))
    log = folder / "simulated-history.csv"
    times = pd.date_range("2026-01-01", periods=rows, freq="10min")
    pd.read_csv(log).assign(rolled_at=times).to_csv(log, index=False)
    return path
