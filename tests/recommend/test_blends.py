"""Shares on coarse steps that sum to 100, held against an enumeration."""

import itertools

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.recommend.problem import formulate

PRICES = {"a": 10, "b": 8, "c": 7, "d": 5}


def history():
    rng = np.random.default_rng(1)
    shares = pd.DataFrame(rng.dirichlet([3, 3, 2, 1], 300) * 100, columns=list(PRICES))
    return shares.assign(quality=80 - shares @ [0.16, 0.2, 0.24, 0.3] + rng.normal(0, 0.4, 300))


def load(step, least=None, **changes):
    terms = {"step": step, "min": 0, "max": 70} | ({"min_if_used": least} if least else {})
    scenario = {
        "data": {},
        "setpoints": {name: terms | {"price": price} for name, price in PRICES.items()},
        "outcomes": {"quality": {"model": "linear"}},
        "formulas": {"total": "a + b + c + d"},
        "minimize": "priced",
        "limits": {"total": {"equals": 100}, "quality": {"min": 59}},
        "confidence": 0.9,
    }
    return setpoint.load(scenario | changes, history(), jobs=1)


@pytest.mark.parametrize(("changes", "order"), [({"least": 10, "max_used": 3}, {}), ({}, {"d.max": 0})])
def test_a_front_is_whole_where_an_addition_is_left_out(changes, order):
    plant = load(5, maximize="quality", **changes)
    run = plant.run(pd.DataFrame([{"id": 1} | order]), explain=False)
    problem = formulate(plant.fitted, run.orders[0], 0)
    grid = np.array([x for x in itertools.product(range(0, 71, 5), repeat=4) if sum(x) == 100], float)
    grid = grid[problem.space.contains(grid) & problem.costs(grid)[1]]
    costs = problem.evaluate(grid)[0] * problem.signs
    beaten = ((costs[:, None] >= costs).all(axis=2) & (costs[:, None] > costs).any(axis=2)).any(axis=1)
    assert sorted(run.front["priced"]) == sorted(costs[~beaten, 0])


def test_usual_practice_and_a_partial_plan_keep_the_sum():
    bare, partial = load(10).run(pd.DataFrame({"a": [None, 50]})).answers
    assert sum(bare.usual.values()) == pytest.approx(100)
    usual = pd.Series(bare.usual)
    assert bare.savings[0].reference == pytest.approx(usual @ pd.Series(PRICES))
    rest = usual.drop("a") * 50 / usual.drop("a").sum()
    assert partial.savings[0].reference == pytest.approx(500 + rest @ pd.Series(PRICES).drop("a"), abs=3)


def test_a_limit_that_stops_a_trade_of_shares_binds():
    formulas = {"total": "a + b + c + d", "ash": "(8 * a + 10 * b + 12 * c + 15 * d) / 100"}
    limits = {"total": {"equals": 100}, "ash": {"max": 10}}
    found = load(5, formulas=formulas, limits=limits).run().answers[0]
    assert "ash" in [each.name for each in found.binding]


def test_an_addition_does_not_drift_below_its_least_amount():
    found = load(5, least=15, limits={"total": {"equals": 100}}).run().answers[0]
    for name, value in found.setpoints.items():
        leeway = found.leeway[name]
        assert leeway.low >= 15 if value else (leeway.low, leeway.high) == (0, 0)
