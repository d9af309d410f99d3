"""A baseline's constants, against the values that made the data."""

import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.errors import SetpointError
from setpoint.reports.kinds import KINDS
from setpoint.surrogates.training_spec import training_specs
from tests import kiln


def load(baseline, constants, data=None, **changes):
    outcomes = {"strength": {"model": "linear", "baseline": baseline}}
    return kiln.load(data, constants=constants, outcomes=outcomes, **changes)


def estimates(plant):
    return plant.fitted.surrogates["strength"].details["constants"]


def test_a_slope_has_the_textbook_interval_and_gives_the_right_advice():
    plant, data = load("k * additive", {"k": {"min": 0}}), kiln.history()
    found = estimates(plant)["k"]
    error = kiln.SCATTER / data["additive"].std() / np.sqrt(len(data))
    assert found["value"] == pytest.approx(1.5, abs=3 * error)
    assert found["high"] - found["value"] == pytest.approx(1.645 * error, rel=0.1)
    assert 122 < kiln.true_strength(plant.run().answers[0]) < 126
    training = plant.train()
    assert b"The constant k is" in KINDS[type(training)].writers["report.html"](training)


def test_a_small_rate_and_a_level_are_found_with_no_starting_values():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"inlet": rng.uniform(20, 60, 300), "mg": rng.uniform(100, 900, 300)})
    data["sulphur"] = 3 + data["inlet"] * np.exp(-0.003 * data["mg"]) + rng.normal(0, 0.3, 300)
    outcome = {"model": "linear", "baseline": "floor + inlet * exp(-k * mg)"}
    keys = {
        "context": "inlet",
        "setpoints": "mg",
        "constants": ["k", "floor"],
        "outcomes": {"sulphur": outcome},
    }
    found = setpoint.load(keys, data, jobs=1).fitted.surrogates["sulphur"].details["constants"]
    assert [found[name]["value"] for name in ("k", "floor")] == pytest.approx([0.003, 3], rel=0.03)
    assert all(each["determined"] for each in found.values())


def test_bounds_hold():
    assert estimates(load("k * additive", {"k": {"max": 1.2}}))["k"]["value"] == pytest.approx(1.2)


def test_constants_that_history_cannot_tell_apart_are_named():
    plant = load("a * b * additive + c * heat", ["a", "b", "c"])
    assert [each["determined"] for each in estimates(plant).values()] == [False, False, True]
    assert any("can't determine the constant a" in line for line in plant.run(explain=False).warnings)


def test_doubt_about_a_constant_lowers_the_chance_where_it_matters():
    data = kiln.history()
    data["additive"] = 10 + data["additive"] / 1000
    data["strength"] = kiln.strength(data) + np.random.default_rng(1).normal(0, kiln.SCATTER, len(data))
    plant = load(
        "k * additive", {"k": {"min": 0, "max": 3}}, data, limits={"strength": {"min": 100}}, unlogged=0
    )
    rows = pd.DataFrame({"grade": "A", "size": 20, "heat": 150, "additive": [10, 20], "idle": 5})
    usual, far = plant.predict(rows).table["pass_probability"]
    assert usual > 0.99 > 0.8 > far


def test_a_row_is_scored_with_constants_that_did_not_see_it():
    data = kiln.history(60)
    spoiled = data.assign(strength=data["strength"] + 15 * (data.index == 7))
    before, after = (
        training_specs(plant.scenario, plant.history, {})["strength"].constants
        for plant in (load("k * additive", ["k"], each) for each in (data, spoiled))
    )
    assert after.by_fold["k"][7] == pytest.approx(before.by_fold["k"][7], rel=1e-6)
    assert after.final.values["k"] != pytest.approx(before.final.values["k"], rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "words"), [({}, "0 use it"), ({"formulas": {"twice": "2 * k"}}, "only a `baseline`")]
)
def test_a_constant_belongs_in_a_baseline(changes, words):
    with pytest.raises(SetpointError, match=words):
        kiln.load(constants=["k"], **changes)


def decay(bounds, floor=-np.inf):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"inlet": rng.uniform(40, 70, 200), "mg": rng.uniform(0, 10, 200)})
    results = data["inlet"] * np.exp(-0.2 * data["mg"]) + rng.normal(0, 0.5, 200)
    data["sulphur"] = [f"<{floor}" if each < floor else f"{each:.2f}" for each in results]
    outcomes = {"sulphur": {"model": "linear", "baseline": "inlet * exp(-k * mg)"}}
    keys = {"context": "inlet", "setpoints": "mg", "constants": {"k": bounds}, "outcomes": outcomes}
    return setpoint.load(keys, data, jobs=1)


def test_results_under_the_detection_limit_do_not_bend_a_constant():
    found = decay({"min": 0}, floor=20).fitted.surrogates["sulphur"].details["constants"]["k"]
    assert found["low"] < 0.2 < found["high"] < found["low"] + 0.02


def test_a_bound_that_holds_a_constant_back_is_named():
    for least, held in ((0.3, True), (0.1, False)):
        notes = decay({"min": least, "max": 0.5}).train().notes
        assert any("That is its bound" in note for note in notes) == held
