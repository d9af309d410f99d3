"""The kiln, shift by shift: answers are saved as the product saves them, and results are added to history."""

import numpy as np
import pandas as pd

import setpoint
from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.data.advice.earlier import Given, Mark
from setpoint.data.advice.receipts import receipt_of
from setpoint.reports.csv_file import csv_bytes
from tests import kiln

ADVICE = {"heat": 171.5, "additive": 12.25, "idle": 5.0}
USUAL = {"heat": 150.0, "additive": 10.0, "idle": 5.0}
ORDER = {"grade": "A", "size": 20.0}


class Kiln:
    def __init__(self, folder, rows=200, data=None, **changes):
        self.folder = folder
        keys = {"advice": "shifts/*/setpoints.csv"} | (data or {})
        self.scenario = load_scenario(kiln.scenario(data=keys, **changes), folder=folder)
        self.log = kiln.history(rows).round(2).assign(id=[f"H{row}" for row in range(rows)], day=range(rows))

    def history(self):
        return load_history(self.scenario, self.log)

    def plant(self):
        return setpoint.load(self.scenario, self.log, jobs=1)

    def save(self, shift, table):
        path = self.folder / "shifts" / str(shift) / "setpoints.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(csv_bytes(table))
        return path

    def run(self, shift, ids, **cells):
        """Answers by the product itself."""
        orders = pd.DataFrame({"id": ids, **ORDER, **cells})
        table = self.plant().run(orders, explain=False).table
        return table, self.save(shift, table)

    def advise(self, shift, ids, role="advice", setpoints=ADVICE, context=ORDER, reference=USUAL):
        """Answers that are made up, which takes no search."""
        rows = []
        for each in ids:
            mark = Mark(len(self.log), int((self.log["id"] == each).sum()))
            limits = {"strength": (120.0, None)}
            given = Given(each, role, setpoints, 0.9, context, reference, {}, limits, False, mark)
            rows.append({"id": each, "status": "ok", "role": role, **setpoints, "receipt": receipt_of(given)})
        return self.save(shift, pd.DataFrame(rows))

    def make(self, ids, **cells):
        rows = pd.DataFrame({"id": ids, **ORDER, **ADVICE, "day": self.log["day"].max() + 1} | cells)
        if "strength" not in cells:
            scatter = np.random.default_rng(len(self.log)).normal(0, kiln.SCATTER, len(rows))
            rows["strength"] = (kiln.strength(rows) + scatter).round(2)
        self.log = pd.concat([self.log, rows], ignore_index=True)

    def experiments(self):
        history = self.history()
        return [history.ids[row] for row in np.flatnonzero(history.experiments)]

    def fates(self):
        return [answer.fate for answer in self.history().advice]

    def notes(self):
        return " ".join(self.history().notes)
