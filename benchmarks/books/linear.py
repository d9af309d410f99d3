"""Simulated linear books of blends, whose exact programs HiGHS can solve whole."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

import setpoint


@dataclass(frozen=True)
class LinearBook:
    """Each order blends materials to reach its own quality. The cheaper ones are short."""

    prices: np.ndarray
    qualities: np.ndarray
    orders: pd.DataFrame
    stocks: np.ndarray
    step: float | None

    @classmethod
    def draw(cls, orders, totals, step=None, seed=0):
        rng = np.random.default_rng(seed)
        qualities = np.append(rng.uniform(20, 80, totals), [100, 10])
        # The last two are never short, and a mix of them is dearer than any other of its quality.
        prices = (1 + qualities / 50) * np.append(rng.uniform(0.7, 0.95, totals), [1, 1])
        book = pd.DataFrame(
            {"tonnes": rng.uniform(50, 150, orders).round(), "need": rng.uniform(40, 70, orders).round(1)}
        )
        stocks = (book["tonnes"].sum() * rng.uniform(0.3, 0.7, totals) / totals).round()
        return cls(prices.round(3), qualities.round(1), book, stocks, step)

    def plant(self, totals=True, **options):
        names = [f"m{index}" for index in range(len(self.prices))]
        quality = " + ".join(f"{each} * {name}" for each, name in zip(self.qualities, names, strict=True))
        scenario = {
            "context": ["tonnes", "need"],
            "setpoints": {
                name: {"min": 0, "max": 100, "step": self.step, "price": price}
                for name, price in zip(names, self.prices, strict=True)
            },
            "formulas": {
                "whole": " + ".join(names),
                "quality": f"({quality}) / 100",
                "cost": "priced * tonnes / 100",
            }
            | {f"{name}_t": f"{name} * tonnes / 100" for name in names},
            "minimize": "cost",
            "limits": {"whole": {"equals": 100}, "quality": {"min": "need"}},
            "region": "box",
            "totals": {f"m{index}_t": {"max": stock} for index, stock in enumerate(self.stocks) if totals},
        }
        rng = np.random.default_rng(0)
        history = pd.DataFrame({"tonnes": rng.uniform(40, 160, 400), "need": rng.uniform(35, 75, 400)})
        return setpoint.load(scenario, history, **{"jobs": 1} | options)

    def exact(self):
        """The least cost and the stocks' duals. With steps, a bound that no plan can beat, and no duals."""
        count, size, unit = len(self.orders), len(self.prices), self.step or 1
        tonnes, each = self.orders["tonnes"].to_numpy() / 100 * unit, sparse.eye(count)
        stocks = sparse.kron(tonnes[None], np.eye(size)[: len(self.stocks)])
        best = linprog(
            np.outer(tonnes, self.prices).ravel(),
            sparse.vstack([stocks, sparse.kron(each, -self.qualities[None] / 100 * unit)]),
            np.append(self.stocks, -self.orders["need"]),
            sparse.kron(each, np.ones((1, size))),
            np.full(count, 100 / unit),
            integrality=int(bool(self.step)),
            options={"mip_rel_gap": 1e-3, "mip_max_nodes": 200} if self.step else {},
        )
        if self.step:
            return best.mip_dual_bound, None
        return best.fun, -best.ineqlin.marginals[: len(self.stocks)]
