"""The benchmark's judge and oracle, on a plant whose answers can be worked out by hand."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from benchmarks.truth.cases import Case
from benchmarks.truth.judging import Trial
from benchmarks.truth.oracle import Oracle
from benchmarks.truth.process import TrueProcess
from benchmarks.truth.sampling_oracle import SamplingOracle
from benchmarks.truth.small_plants import SMALL_PLANTS, SmallPlant
from benchmarks.truth.summary import by_case, by_target
from benchmarks.truth.targets import target_of
from setpoint.api import load_scenario
from setpoint.examples.simulation import Scatter, SimulatedPlant
from setpoint.scenarios import Limit

USUAL = np.array([6.0, 6.0])
SQUARE = pd.DataFrame([(a, b) for a in range(9) for b in range(9)], columns=["cheap", "dear"])


class Adder(SimulatedPlant):
    """Strength is the sum of two additions, with a scatter of 1."""

    scatter = Scatter({"test": {"strength": 1}}, ("cheap", 0, 1), {})
    draw_context = aims = None

    def equations(self, inputs):
        return {"strength": inputs["cheap"] + inputs["dear"]}


class Inspected(SmallPlant):
    """Sound where the sum of two additions, with a scatter of 1 and a cause of 2, is over 10."""

    draw_context = aims = None
    resolution: ClassVar = {}

    def respond(self, x, noise, cause):
        return {"sound": (x["cheap"] + x["dear"] + noise[0] - 2 * cause > 10) * 1.0}


def inspected(share):
    scenario = {
        "setpoints": {"cheap": {"price": 1, "step": 0.01}, "dear": {"price": 2, "step": 0.01}},
        "outcomes": ["sound"],
        "minimize": "priced",
    }
    return TrueProcess(Inspected("hidden", share), load_scenario(scenario), {}, {"sound": Limit(min=1)})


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
    assert figures[["refused", "true pass", "within 1.7x", "saving kept"]].tolist() == pytest.approx(
        [1 / 3, 0.875, 0.5, 0.5]
    )


@pytest.mark.parametrize("share", [0, 0.75])
def test_the_sampling_oracle_finds_the_optimum_of_a_pass_or_fail_outcome(share):
    best = SamplingOracle(inspected(share), SQUARE, USUAL, 0.9).best()
    assert best == pytest.approx([8, 2 + norm.ppf(0.9) * np.sqrt(1 + 4 * share)], abs=0.05)


def test_the_sampling_oracle_has_no_answer_beyond_the_hull():
    assert SamplingOracle(inspected(0), SQUARE[SQUARE.sum(axis=1) <= 11], USUAL, 0.9).best() is None


@pytest.mark.parametrize("share", [0, 0.25, 0.75])
def test_a_cause_that_is_wholly_made_up_for_hides_its_share_of_the_effect(share):
    line = Case("annealing", hidden=share).plant
    history = line.history(20_000, seed=0)
    straying = history["strip_c"] - line.usual(history)["strip_c"]
    moved = history["yield_mpa"] - line.truth(history.assign(**line.usual(history)))["yield_mpa"]
    assert straying.std() == pytest.approx(12, rel=0.02)
    assert np.polyfit(straying, moved, 1)[0] == pytest.approx(-0.5 * (1 - share), abs=0.01)


@pytest.mark.parametrize("name", SMALL_PLANTS)
def test_a_small_plant_has_a_saving_to_find_under_the_strongest_cause(name, tmp_path):
    figures = Trial(Case(name, 300, hidden=0.75), 0, 2, tmp_path).attainable()
    assert (figures["saving"] > 0).all()
    assert (figures["true_pass"] > 0.895).all()


def test_what_a_scenario_declares_changes_neither_its_history_nor_the_oracles_answers(tmp_path):
    trials = [Trial(Case.parse(text), 0, 1, tmp_path) for text in ("casting:300", "casting:300:unlogged=0")]
    for trial in trials:
        trial.optima()
    assert trials[0].scenario.unlogged > trials[1].scenario.unlogged == 0
    assert len(list(tmp_path.rglob("oracle-*"))) == len(list(tmp_path.rglob("*history.csv"))) == 1


def test_one_plant_can_miss_the_target_for_experiments_but_not_the_one_for_defaults():
    cases = [Case(name, unlogged=declared) for declared in (None, 0) for name in ("plate", "coke")]
    orders = pd.DataFrame(
        {"case": map(str, cases), "target": map(target_of, cases), "true_pass": [0.95, 0.88] * 2}
    ).assign(method="setpoint", status="ok", confidence=0.9, claimed=0.9, saving=1, attainable=1, seconds=1)
    assert by_target(orders)["met"].to_dict() == {
        "defaults, no cause, long history": "yes",
        "unlogged: 0, long history": "no",
    }
