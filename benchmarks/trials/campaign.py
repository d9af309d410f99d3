"""One simulated plant through several shifts: its files, its orders, and the truth about any settings."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from scipy.optimize import differential_evolution
from scipy.stats import qmc

import setpoint
from benchmarks.truth.process import TrueProcess
from benchmarks.truth.small_plants.base import SmallPlant
from setpoint.arrays import Floats

CONFIDENCE, TRIAL_CONFIDENCE = 0.9, 0.8
SHIFT = 25
JUDGED = 12  # The orders on which a method's recommendations are held against the truth.
RUNS = 2048  # Quasi-random, which places a pass rate within about 0.003.
JUDGED_SEED = 1000


class Campaign:
    def __init__(self, plant: SmallPlant, seed: int, rows: int, folder: Path) -> None:
        self.plant, self.seed, self.folder = plant, seed, folder
        self.history, self._rng = plant.history(rows, seed), np.random.default_rng([seed, 2])
        folder.mkdir(parents=True)
        scenario = YAML(typ="safe").load(plant.scenario) | {"confidence": CONFIDENCE}
        scenario["data"] = {"path": "history.csv", "id": "id", "advice": "shifts/*/setpoints.csv"}
        scenario["trial"] = {"share": 1, "control": 0, "confidence": TRIAL_CONFIDENCE}
        YAML().dump(scenario, folder / "scenario.yaml")
        self._first = self.load()
        self.scenario, self.names = self._first.scenario, list(self._first.scenario.setpoints)
        causes = plant.shocks(1, self._rng).shape[1]
        self.shocks = qmc.MultivariateNormalQMC(np.zeros(causes), rng=1).random(RUNS)
        self.judged = plant.orders(JUDGED, JUDGED_SEED)

    def load(self) -> setpoint.Plant:
        self.plant.as_written(self.history.copy()).to_csv(self.folder / "history.csv", index=False)
        return setpoint.load(self.folder / "scenario.yaml", jobs=1, store=False)

    def orders(self, shift: int) -> pd.DataFrame:
        orders = self.plant.orders(SHIFT, 100 * self.seed + shift)
        return orders.assign(id=[f"S{shift}-{row}" for row in range(SHIFT)])

    def processes(self, orders: pd.DataFrame) -> list[TrueProcess]:
        read = self._first.orders(orders).orders
        return [TrueProcess(self.plant, self.scenario, order.context, order.limits) for order in read]

    def usual(self, orders: pd.DataFrame) -> Floats:
        return self.plant.usual(orders)[self.names].to_numpy(float)

    def keep(self, shift: int, table: pd.DataFrame) -> None:
        (folder := self.folder / "shifts" / f"{shift:03d}").mkdir(parents=True)
        table.to_csv(folder / "setpoints.csv", index=False)

    def make(self, orders: pd.DataFrame, points: Floats) -> pd.DataFrame:
        """Runs the orders, at usual practice where there is no answer, and adds them to history."""
        rows = orders.copy()
        rows[self.names] = np.where(np.isnan(points), self.usual(orders), points)
        rows = rows.join(self.plant.measure(rows, self._rng))
        self.history = pd.concat([self.history, rows], ignore_index=True)
        return rows

    def pass_rates(self, orders: pd.DataFrame, points: Floats) -> Floats:
        """Blank where there is no answer."""
        pairs = zip(self.processes(orders), points, strict=True)
        return np.array(
            [np.nan if np.isnan(x).any() else p.pass_rates(x[None], self.shocks)[0] for p, x in pairs]
        )

    def saving(self, points: Floats) -> float:
        """The mean over the judged orders. One with no answer saves nothing."""
        usual = self.usual(self.judged)
        parts = zip(
            self.processes(self.judged), np.where(np.isnan(points), usual, points), usual, strict=True
        )
        return float(np.mean([process.saving(point, before) for process, point, before in parts]))

    @cached_property
    def bounds(self) -> Floats:
        return np.array([(each.min, each.max) for each in self.scenario.setpoints.values()], dtype=float).T

    def within_rules(self, process: TrueProcess, points: Floats, stepped: bool = True) -> Floats:
        """Points near these that keep the bounds and the sums, and the steps unless told otherwise."""
        size, points = len(self.names), points.clip(*self.bounds)
        steps = np.array([each.step or 1e-9 for each in self.scenario.setpoints.values()])
        misses = process.misses(process.values(self.bounds[1] + np.eye(size + 1, size, -1)))
        sums = [(w := miss[1:, 0] - miss[0, 0], w @ self.bounds[1] - miss[0, 0]) for miss in misses]
        for weights, total in sums * 30:
            points = (points + np.outer(total - points @ weights, weights) / (weights @ weights)).clip(
                *self.bounds
            )
        if stepped:
            points = np.round(points / steps) * steps
            for weights, total in sums:  # The term with most room takes up the rounding.
                room = np.minimum(points - self.bounds[0], self.bounds[1] - points) * (weights != 0)
                roomiest = room.argmax(axis=1)
                points[np.arange(len(points)), roomiest] += (total - points @ weights) / weights[roomiest]
        return points

    def attainable(self) -> float:
        """The saving within the bounds at the confidence, by SciPy's search on the true equations.

        It ignores the steps, which flatters it a little.
        """
        return self.saving(
            np.array(
                [
                    self._optimum(*each)
                    for each in zip(self.processes(self.judged), self.usual(self.judged), strict=True)
                ]
            )
        )

    def _optimum(self, process: TrueProcess, usual: Floats) -> Floats:
        scale = np.ptp(process.loss(process.values(np.linspace(usual, self.bounds).reshape(-1, len(usual)))))

        def penalised(columns: Floats) -> Floats:
            points = self.within_rules(process, columns.T, stepped=False)
            short = (CONFIDENCE - process.pass_rates(points, self.shocks[: RUNS // 2])).clip(0)
            return process.loss(process.values(points)) / scale + 10 * (short > 0) + short

        found = differential_evolution(
            penalised, self.bounds.T, maxiter=60, popsize=10, tol=0, rng=0, polish=False, x0=usual,
            updating="deferred", vectorized=True,
        )  # fmt: skip
        return self.within_rules(process, found.x[None], stepped=False)[0]
