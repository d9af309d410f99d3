"""The region is for this order, and a model with no skill vouches for nothing."""

import numpy as np
import pandas as pd
import pytest

import setpoint
from tests import kiln


@pytest.mark.parametrize("heavy", [0.02, 0.06])
def test_light_loads_do_not_lend_their_heat_to_a_heavy_one(heavy):
    rng, data = np.random.default_rng(1), kiln.history(800).assign(grade="A")
    data["size"] = rng.choice([10, 14, 20], 800, p=[0.5, 0.5 - heavy, heavy])
    data["heat"] = 8 * data["size"] + rng.uniform(-10, 10, 800)
    data["strength"] = kiln.strength(data) + rng.normal(0, 2, 800)
    found = kiln.answer(data, limits={"strength": {"min": 50}})
    assert 149 < found.setpoints["heat"] < 160


@pytest.mark.parametrize("region", ["similar", "box", "hull"])
def test_only_measured_settings_are_in_the_region(region):
    data = kiln.history()
    data.loc[data["heat"] < 130, "strength"] = np.nan
    run = kiln.load(data, limits={"strength": {"min": 60}}, region=region).run()
    assert 130 <= run.answers[0].setpoints["heat"] < 135
    assert any("missing mostly where heat was low" in line for line in run.warnings)
    assert run.warnings[-1] in run.answers[0].explanation


def test_outcomes_tested_on_different_rows_share_a_region():
    data = kiln.history()
    data["wear"] = (data["heat"] + np.random.default_rng(2).normal(size=len(data)))[::2].where(
        data["heat"] > 120
    )
    data.loc[::2, "strength"] = np.nan
    outcomes = {"strength": {"model": "linear"}, "wear": {"model": "linear"}}
    found = kiln.answer(data, outcomes=outcomes, limits={"strength": {"min": 60}, "wear": {"max": 250}})
    assert 120 <= found.setpoints["heat"] < 126


def test_results_missing_at_random_get_no_warning():
    data = kiln.history()
    data.loc[::3, "strength"] = np.nan
    assert not any("mostly" in note for note in kiln.load(data).run().notes)


@pytest.mark.parametrize("steps", [{}, {"step": 0.5}])
@pytest.mark.parametrize("rows", [12, 80])
def test_every_row_lies_in_its_own_literal_hull(rows, steps):
    data = (
        (2 * kiln.history(rows).drop(columns="grade")).round().div(2).assign(grade=["A", "B"] * (rows // 2))
    )
    setpoints = dict.fromkeys(["heat", "additive", "idle"], steps)
    plant = kiln.load(data, region="hull", setpoints=setpoints, minimize="heat", limits={}, confidence="none")
    assert [each.reason for each in plant.assess(data.drop(columns="strength")) if not each.inside] == []
    assert plant.run(data[["grade", "size"]], explain=False).complete


@pytest.mark.parametrize("seed", range(3))
def test_the_corner_of_a_two_level_design_is_not_the_edge_of_practice(seed):
    data = pd.DataFrame(np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (12, 1)) + 3.0, columns=["a", "b"])
    data["y"] = 10 * (data["a"] + data["b"]) + np.random.default_rng(seed).normal(0, 1, 48)
    scenario = {
        "data": {},
        "setpoints": {"a": {"step": 1, "price": 1}, "b": {"step": 1, "price": 1}},
        "outcomes": {"y": {"model": "linear"}},
        "minimize": "priced",
        "limits": {"y": {"max": 63}},
    }
    assert setpoint.load(scenario, data).run().answers[0].setpoints == {"a": 3, "b": 3}


def noise():
    return kiln.history(400).assign(strength=np.random.default_rng(3).normal(130, 2, 400))


@pytest.mark.parametrize("model", ["linear", "tree"])
def test_a_model_with_no_skill_justifies_no_move(model):
    run = kiln.load(noise(), outcomes={"strength": {"model": model}}).run()
    (found,) = run.answers
    assert found.setpoints == found.usual
    assert "no better than guessing" in found.reason
    assert "no better than guessing" in run.warnings[0]


def test_a_model_with_no_skill_promises_no_gain():
    keys = {"outcomes": {"strength": {"model": "tree"}}, "limits": {}, "minimize": [], "maximize": "strength"}
    found = kiln.answer(noise(), **keys)
    assert (found.setpoints, found.saving) == (found.usual, 0)


def test_a_model_with_no_skill_does_not_vouch_for_a_changed_context():
    data = noise().assign(size=np.tile([10, 15, 20, 25, 30], 80))
    assert kiln.answer(data.assign(strength=kiln.strength(data)), {"size": 31}).status == "ok"
    found = kiln.answer(data, {"size": 31})
    assert found.status == "outside_history"
    assert "no better than guessing" in found.reason


def test_no_pass_is_claimed_in_a_band_that_has_no_results():
    data = kiln.history()
    data.loc[data["heat"].between(130, 160), "strength"] = np.nan
    plant = kiln.load(data, limits={"strength": {"min": 118}})
    assert 159.5 < plant.run().answers[0].setpoints["heat"] < 162
    rows = pd.DataFrame({"grade": "B", "size": 10, "heat": [125, 145, 165], "additive": 14, "idle": 5})
    table = plant.predict(rows).table
    assert list(table["pass_probability"] > 0.01) == [True, False, True]
    assert "no result with heat between" in table["reason"][1]
