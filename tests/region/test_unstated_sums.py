"""Shares that have always added up keep their sum, though the scenario doesn't state it."""

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.region.blends import find_blends

SHARES = ["a", "b", "c"]


def history(rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(100 * rng.dirichlet([12, 9, 7], rows), columns=SHARES).round(1)
    frame["heat"], frame["trace"] = rng.normal(1200, 3, rows), rng.normal(0.05, 0.005, rows)
    frame["soak"], frame["size"] = rng.normal(1100, 3, rows), rng.uniform(10, 30, rows)
    return frame.assign(strength=40 + 0.3 * frame["a"] + 0.1 * frame["b"] + rng.normal(0, 0.5, rows))


def load(data, **changes):
    prices = {"a": 200, "b": 150, "c": 100}
    names = data.columns.drop(["size", "strength"])
    scenario = {
        "data": {"trust": list(names)},
        "context": ["size"],
        "setpoints": {name: {"price": prices.get(name, 0)} for name in names},
        "outcomes": {"strength": {"model": "linear"}},
        "minimize": "priced",
        "limits": {"strength": {"min": 50}},
    }
    return setpoint.load(scenario | changes, data, jobs=1)


def blends(data):
    plant = load(data)
    return {blend.parts: blend.total for blend in find_blends(plant.scenario, plant.history)}


def test_a_blend_is_found_through_rounding_and_slips():
    data = history()
    data.loc[[3, 90], "a"] *= 10
    assert blends(data) == {("a", "b", "c"): 100}


def test_a_share_that_is_seldom_used_belongs_to_its_blend():
    data = history()
    data["d"] = np.where(data.index % 25 == 0, 5.0, 0.0)
    data["a"] -= data["d"]
    data["soak"] = 2300 - data["heat"]
    assert blends(data) == {("a", "b", "c", "d"): 100, ("heat", "soak"): 2300}


def test_setpoints_that_only_offset_each_other_are_no_blend():
    data = history().drop(columns="c")
    data["soak"] = 2300 - data["heat"] + np.random.default_rng(1).normal(0, 0.2, len(data))
    assert blends(data) == {}


def test_advice_trials_and_what_if_keep_the_sum():
    plant = load(history().drop(columns=["heat", "trace", "soak"]), trial={"share": 0.7})
    answers = plant.trial(pd.DataFrame({"size": [16, 18, 20, 22, 24]}), explain=False).answers
    assert "trial" in {answer.role for answer in answers}
    assert [sum(answer.setpoints.values()) for answer in answers] == pytest.approx([100] * 5)
    short, whole = plant.assess(pd.DataFrame({"size": 20, "a": [37, 42], "b": 33, "c": 25}))
    assert not short.possible and short.reason == "a, b and c add up to 95, not 100."
    assert whole.inside
    assert "add up to 100 in history" in plant.check().table.to_string()


def test_a_limit_on_the_sum_takes_its_place():
    limits = {"strength": {"min": 50}, "total": {"min": 90, "max": 110}}
    plant = load(history(), formulas={"total": "a + b + c"}, limits=limits)
    assert plant.assess(pd.DataFrame([{"size": 20, "a": 37, "b": 33, "c": 25}]))[0].possible
