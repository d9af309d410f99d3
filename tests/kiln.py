"""A small simulated plant with linear truth and normal scatter, so that right answers can be worked out."""

import numpy as np
import pandas as pd

import setpoint

SCATTER = 2.0


def strength(frame):
    return (
        50
        + 0.4 * frame["heat"]
        + 1.5 * frame["additive"]
        - 0.5 * frame["size"]
        + 10 * (frame["grade"] == "B")
    )


def history(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "grade": rng.choice(["A", "B"], rows),
            "size": rng.uniform(10, 30, rows),
            "heat": rng.uniform(100, 200, rows),
            "additive": rng.uniform(0, 20, rows),
            "idle": rng.uniform(0, 10, rows),
        }
    )
    return frame.assign(strength=strength(frame) + rng.normal(0, SCATTER, rows))


def scenario(**changes):
    """The additive buys strength at 2 a unit and heat at 2.5, so the additive is used first."""
    return {
        "data": {},
        "context": ["grade", "size"],
        "setpoints": {"heat": {"price": 1}, "additive": {"price": 3, "max": 15}, "idle": {}},
        "outcomes": {"strength": {"model": "linear"}},
        "minimize": "priced",
        "limits": {"strength": {"min": 120}},
        "confidence": 0.9,
        "orders": [{"grade": "A", "size": 20}],
    } | changes


def load(data=None, **changes):
    return setpoint.load(scenario(**changes), history() if data is None else data, jobs=1)


def answer(data=None, order=None, **changes):
    orders = pd.DataFrame([{"grade": "A", "size": 20} | (order or {})])
    return load(data, **changes).run(orders).answers[0]


def true_strength(found):
    return strength(found.setpoints | found.context)
