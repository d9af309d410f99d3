from itertools import permutations

import numpy as np
import pytest

from setpoint.recommend.explain.attribution import attribute_breaches


def window(rows, low=-np.inf, high=np.inf):
    return np.full(rows, low), np.full(rows, high)


def test_names_the_addition_that_broke_each_limit():
    def predict(table):
        return {"Mn": table["start"] + 0.001 * table["femn"] + 0.0005 * table["simn"]}

    rows = {
        "start": np.array([0.1, 0.1, 0.1]),
        "femn": np.array([1000.0, 1500.0, 1050.0]),
        "simn": np.array([600.0, 500.0, 0.0]),
    }
    high, low = attribute_breaches(
        predict, rows, {"Mn": window(3, 1.25, 1.6)}, {"femn": 1000.0, "simn": 600.0}
    )

    assert (high.row, high.limit, low.row, low.limit) == (1, 1.6, 2, 1.25)
    assert high.at_reference == pytest.approx(1.4)
    assert [c.setpoint for c in high.causes] == ["femn", "simn"]
    assert [c.effect for c in high.causes] == pytest.approx([0.5, -0.05])
    assert [c.setpoint for c in low.causes] == ["simn", "femn"]
    assert [c.effect for c in low.causes] == pytest.approx([-0.3, 0.05])


def test_effects_are_the_average_over_every_order_of_change():
    def model(a, b, c, d):
        return a * b * c + np.maximum(c, d) ** 2

    own = {"a": 2.0, "b": 3.0, "c": -1.5, "d": 4.0}
    usual = {"a": 1.0, "b": 0.5, "c": 2.0, "d": 0.0}
    expected = dict.fromkeys(own, 0.0)
    for order in permutations(own):
        state = dict(usual)
        for name in order:
            before = model(**state)
            state[name] = own[name]
            expected[name] += (model(**state) - before) / 24

    rows = {name: np.array([value]) for name, value in own.items()}
    (trace,) = attribute_breaches(lambda table: {"y": model(**table)}, rows, {"y": window(1, high=0)}, usual)

    assert {c.setpoint: c.effect for c in trace.causes} == pytest.approx(expected)


def test_many_setpoints_split_a_pairwise_interaction_evenly():
    names = [f"x{i}" for i in range(14)]

    def predict(table):
        return {"y": sum(i * table[name] for i, name in enumerate(names)) + 10 * table["x0"] * table["x1"]}

    rows = {name: np.ones(1) for name in names}
    (trace,) = attribute_breaches(predict, rows, {"y": window(1, high=1)}, dict.fromkeys(names, 0.0))

    effects = {c.setpoint: c.effect for c in trace.causes}
    assert [effects[name] for name in names] == pytest.approx([5, 6, *range(2, 14)])


def test_a_breach_that_the_context_causes_blames_no_setpoint():
    rows = {"start": np.array([0.0, 9.0]), "lime": np.array([1.0, 2.0]), "ore": np.full(2, np.nan)}
    reference = {"lime": np.array([1.0, 2.0]), "ore": np.nan}

    (trace,) = attribute_breaches(
        lambda t: {"y": t["start"] + t["lime"]}, rows, {"y": window(2, high=5)}, reference
    )

    assert (trace.row, trace.at_reference, trace.causes) == (1, 11.0, ())


def test_without_limits_there_is_nothing_to_trace():
    assert attribute_breaches(dict, {"a": np.ones(3)}, {}, {"a": 0.0}) == []
