"""A small simulated kiln for the tests of reports and the web page, with text that must stay text."""

from functools import cache

import numpy as np
import pandas as pd

import setpoint

NAME = "Simulated kiln <i>& [bold]co"
ODD_GRADE = "<b>乙</b>"
ODD_IDS = ["=1+1", "<img src=x onerror=\"document.title='run'\">", "\x1b[2Jwiped", "<r>&</r>"]
SCENARIO = {
    "name": NAME,
    "data": {},
    "context": ["grade", "厚度"],
    "setpoints": {
        "temperature": {"step": 2.5, "unit": "°C"},
        "minutes": {"unit": "min"},
        "cooling": {"choices": ["air", "water"]},
    },
    "outcomes": {"strength": {"model": "linear", "unit": "MPa"}, "gas": {"model": "linear", "unit": "m³"}},
    "formulas": {"cost": "2 * gas + 0.1 * minutes"},
    "minimize": "cost",
    "limits": {"strength": {"min": 300}},
    "confidence": 0.9,
}


def true_strength(rows):
    return 240 + 0.8 * (rows["temperature"] - 900) + rows["minutes"] - 2 * rows["厚度"]


def history(count=300, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "id": [f"H{seed}-{row:03}" for row in range(count)],
            "grade": rng.choice(["A", ODD_GRADE], count),
            "厚度": rng.uniform(10, 30, count).round(1),
            "temperature": rng.uniform(900, 1100, count).round(),
            "minutes": rng.uniform(30, 90, count).round(1),
            "cooling": rng.choice(["air", "water"], count),
        }
    )
    rows["strength"] = true_strength(rows) + rng.normal(0, 4, count)
    rows["gas"] = 0.2 * (rows["temperature"] - 800) + 0.1 * rows["minutes"] + rng.normal(0, 1, count)
    return rows


def orders(ids):
    return pd.DataFrame({"id": ids, "grade": "A", "厚度": np.linspace(15, 25, len(ids)).round(1)})


def mixed_orders():
    """One order of each status, then sound orders with odd ids."""
    book = orders(["007", "far", "hard", "unread", *ODD_IDS]).astype(object)
    book.loc[0, "grade"] = ODD_GRADE
    book.loc[1, "厚度"] = 500
    book.loc[2, "strength.min"] = 900
    book.loc[3, "厚度"] = "thick"
    return book


def load(**changes):
    return setpoint.load(SCENARIO | changes, history(), store=False, jobs=1)


@cache
def plant():
    return load(
        orders=[
            {"id": "first", "grade": "A", "厚度": 20},
            {"id": "strong", "grade": "A", "厚度": 12, "strength.min": 380},
        ]
    )


@cache
def front_plant():
    return load(maximize="strength", optimizer={"name": "auto", "evaluations": 1500})


@cache
def mixed_run():
    return plant().run(mixed_orders())
