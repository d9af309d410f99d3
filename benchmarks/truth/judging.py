"""Runs the methods on one simulated history, and holds each printed recommendation against the truth."""

import hashlib
import inspect
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import setpoint
from benchmarks.truth.cases import Case
from benchmarks.truth.oracle import Oracle, nearest_rows
from benchmarks.truth.process import TrueProcess
from benchmarks.truth.sampling_oracle import SamplingOracle
from benchmarks.truth.small_plants import SmallPlant
from benchmarks.truth.targets import target_of
from setpoint.api import load_scenario
from setpoint.arrays import Floats
from setpoint.data import load_history, read_orders
from setpoint.examples import SimulatedPlant


class Trial:
    """One case on one history."""

    def __init__(self, case: Case, seed: int, orders: int, work: Path) -> None:
        self.case, self.seed, self.folder = case, seed, case.folder(work, seed)
        self.history, self.orders = case.plant.history(case.rows, seed), case.plant.orders(orders, seed)
        self.oracle = SamplingOracle if isinstance(case.plant, SmallPlant) else Oracle
        self.paths = case.write(self.folder, self.history, self.orders)
        self.scenario = load_scenario(self.paths["setpoint"])
        self.usual = case.plant.usual(self.orders)[list(self.scenario.setpoints)].to_numpy(float)
        self.processes = [
            TrueProcess(case.plant, self.scenario, order.context, order.limits)
            for order in read_orders(self.scenario, load_history(self.scenario)).orders
        ]

    def judge(self, methods: Sequence[str]) -> pd.DataFrame:
        """A row for each method and order. `attainable` is blank where not even the oracle has an answer."""
        shared = {"case": str(self.case), "seed": self.seed, "rows": self.case.rows}
        shared |= {
            "confidence": self.case.confidence,
            "target": target_of(self.case),
            "attainable": self.attainable()["saving"],
        }
        return pd.concat([self._run(method).assign(method=method, **shared) for method in methods])

    def attainable(self) -> pd.DataFrame:
        return self._true_figures(self.optima())

    def optima(self) -> Floats:
        """The oracle's settings for each order, kept on disk under a hash of all that they depend on."""
        plants = [kind for kind in type(self.case.plant).__mro__ if issubclass(kind, SimulatedPlant)]
        code = [
            inspect.getsource(inspect.getmodule(part)) for part in (Oracle, self.oracle, TrueProcess, *plants)
        ]
        scenario = replace(self.case, unlogged=None).scenario("setpoint")
        inputs = [scenario, self.history.to_csv(), self.orders.to_csv(), code]
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        path = self.folder / f"oracle-{digest[:16]}.json"
        if not path.exists():
            path.write_text(json.dumps([self._optimum(index).tolist() for index in range(len(self.orders))]))
        return np.array(json.loads(path.read_text()))

    def _optimum(self, index: int) -> Floats:
        rows = nearest_rows(self.history, self.orders.iloc[index], self.scenario.context)
        point = self.oracle(self.processes[index], rows, self.usual[index], self.case.confidence).best()
        return np.full_like(self.usual[index], np.nan) if point is None else point

    def _run(self, method: str) -> pd.DataFrame:
        started = time.process_time()
        table = setpoint.load(self.paths[method], jobs=1).run(explain=False).table
        seconds = (time.process_time() - started) / len(table)
        points = table[list(self.scenario.setpoints)].to_numpy(float, na_value=np.nan)
        claims = table[["id", "status", "reason"]].assign(claimed=table["pass_probability"].astype(float))
        return claims.join(self._true_figures(points)).assign(seconds=seconds)

    def _true_figures(self, points: Floats) -> pd.DataFrame:
        figures = pd.DataFrame(np.nan, index=self.orders.index, columns=["true_pass", "saving"])
        for index in np.flatnonzero(~np.isnan(points).any(axis=1)):
            process, point = self.processes[index], points[index]
            figures.loc[index] = process.pass_rate(point), process.saving(point, self.usual[index])
        return figures
