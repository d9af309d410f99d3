"""The kiln with narrow practice, run shift by shift. Its truth is known, so every claim can be checked."""

import numpy as np
import pandas as pd
from scipy.stats import norm

import setpoint
from setpoint.api import load_scenario
from setpoint.reports.csv_file import csv_bytes
from tests import kiln

BOUNDS = {"heat": (120, 220), "additive": (0, 20)}
SETPOINTS = {
    "heat": {"price": 1, "min": 120, "max": 220, "step": 0.5},
    "additive": {"price": 3, "min": 0, "max": 20, "step": 0.1},
}
NAMES = list(SETPOINTS)
LIMIT = 120


class Narrow:
    """Operators stray in the heat alone. With a `cause`, which isn't logged, they do so to answer it."""

    def __init__(self, folder, truth=kiln.strength, cause=0.0, straying=1.0, data=None, **changes):
        self.folder, self.truth, self.cause, self.rng, self.shift = (
            folder,
            truth,
            cause,
            np.random.default_rng(0),
            0,
        )
        keys = {"id": "id", "advice": "shifts/*/setpoints.csv"} | (data or {})
        self.keys = (
            kiln.scenario(data=keys, setpoints=SETPOINTS, trial={"share": 1, "confidence": 0.8}) | changes
        )
        log, strayed = self.orders(200, "H"), self.rng.standard_normal(200)
        log = log.assign(heat=(2 * (190 + straying * strayed)).round() / 2, additive=10.0, day=range(200))
        self.log = log.assign(strength=self.measured(log, strayed))

    def orders(self, count=20, prefix=None):
        ids = [f"{prefix or self.shift}-{row}" for row in range(count)]
        return pd.DataFrame({"id": ids, "grade": "A", "size": self.rng.uniform(10, 30, count).round(1)})

    def measured(self, rows, cause):
        return (self.truth(rows) - self.cause * cause + self.rng.normal(0, kiln.SCATTER, len(rows))).round(2)

    def true_chance(self, rows):
        return norm.cdf((self.truth(rows) - LIMIT) / np.hypot(kiln.SCATTER, self.cause))

    def plant(self, **changes):
        return setpoint.load(load_scenario(self.keys | changes, folder=self.folder), self.log, jobs=1)

    def answer(self, verb="trial", orders=None, **changes):
        """The book, and its table beside the orders' context."""
        orders = self.orders() if orders is None else orders
        book = getattr(self.plant(**changes), verb)(orders, explain=False)
        return book, book.table.assign(grade=orders["grade"].to_numpy(), size=orders["size"].to_numpy())

    def keep(self, book):
        self.shift += 1
        (folder := self.folder / "shifts" / str(self.shift)).mkdir(parents=True)
        (folder / "setpoints.csv").write_bytes(csv_bytes(book.table))

    def play(self, verb="trial"):
        book, table = self.answer(verb)
        self.keep(book)
        rows = table.loc[table["status"] == "ok", ["id", "grade", "size", *NAMES]].assign(
            day=200 + self.shift
        )
        rows["strength"] = self.measured(rows, self.rng.standard_normal(len(rows)))
        self.log = pd.concat([self.log, rows], ignore_index=True)
        return book, table
