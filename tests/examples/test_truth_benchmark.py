"""The benchmark's judge and oracle, on a plant whose answers can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from benchmarks.truth.oracle import Oracle
from benchmarks.truth.process import TrueProcess
from benchmarks.truth.summary import by_case
from setpoint.api import load_scenario
from setpoint.examples.simulation import Scatter, SimulatedPlant
from setpoint.scenarios import Limit

USUAL = np.array([6.0, 6.0])
SQUARE = pd.DataFrame([(a, b) for a in range(9) for b in range(9)], columns=["cheap", "dear"])


class Adder(SimulatedPlant):
    """Strength is the sum of two additions, with a scatter of 1."""

    scatter = Scatter({"test": {"strength": 1}}, ("cheap", 0, 1), {}, {})
    draw_context = aims = None

    def equations(self, inputs):
        return {"strength": inputs["cheap"] + inputs["dear"]}


def process(least, **dear):
    scenario = {
        "setpoints": {"cheap": {"price": 1}, "dear": {"price": 2, **dear}},
        "outcomes": ["strength"],
        "minimize": "priced",
    }
    return TrueProcess(Adder(), load_scenario(scenario), {}, {"strength": Limit(min=least)})


def test_the_pass_rate_is_the_normal_distributions():
    assert process(11).pass_rate(USUAL) == pytest.approx(norm.cdf(1), abs=0.004)


@pytest.mark.parametrize("confidence", [0.8, 0.99])
def test_the_oracle_fills_the_hull_with_the_cheap_addition(confidence):
    best = Oracle(process(10), SQUARE, USUAL, confidence).best()
    assert best == pytest.approx([8, 2 + norm.ppf(confidence)], abs=0.04)


def test_the_oracle_keeps_to_the_least_amount_of_an_addition():
    best = Oracle(process(8, min_if_used=3), SQUARE, USUAL, 0.9).best()
    assert best == pytest.approx([5 + norm.ppf(0.9), 3], abs=0.04)


def test_the_oracle_has_no_answer_beyond_the_hull():
    assert Oracle(process(15), SQUARE, USUAL, 0.9).best() is None


def test_a_refused_order_saves_nothing():
    orders = pd.DataFrame(
        {
            "status": ["ok", "ok", "unreachable"],
            "true_pass": [0.95, 0.8, np.nan],
            "saving": [3, 2, np.nan],
            "attainable": [3, 3, 4],
        }
    ).assign(method="setpoint", case="plate", confidence=0.9, claimed=0.9, seconds=1.0)
    figures = by_case(orders).iloc[0]
    assert figures[["refused", "true pass", "within 1.7x", "saving kept"]].tolist() == [1, 0.875, 0.5, 0.5]
