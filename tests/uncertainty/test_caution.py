"""One chance through every interface, and the caution that it holds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import setpoint
from setpoint.uncertainty.wild_errors import is_wild
from tests import kiln


def furnace(rows, share, seed=0, outcome=None, **keys):
    """Operators make up for a wandering pyrometer, in `share` of their variance. Hardness is 0.5 a degree."""
    rng = np.random.default_rng(seed)
    wander = np.sqrt(share) * rng.normal(0, 10, rows)
    heat = 800 + wander + np.sqrt(1 - share) * rng.normal(0, 10, rows)
    data = pd.DataFrame({"heat": heat, "hardness": 0.5 * (heat - wander) + rng.normal(0, 3, rows)})
    scenario = {
        "data": {},
        "setpoints": ["heat"],
        "outcomes": {"hardness": {"model": "linear"} | (outcome or {})},
        "minimize": "heat",
        "limits": {"hardness": {"min": 389}},
        "confidence": 0.9,
    }
    answer = setpoint.load(scenario | keys, data, jobs=1).run().answers[0]
    return answer, stats.norm.cdf(0.5 * answer.setpoints["heat"], 389, np.hypot(3, 5 * np.sqrt(share)))


@pytest.mark.parametrize("rows", [1000, 20_000])
def test_the_allowance_does_not_vanish_as_rows_are_added(rows):
    (cautious, true), (bold, true_if_bold) = furnace(rows, 0.5), furnace(rows, 0.5, unlogged=0)
    assert true > 0.85
    assert true_if_bold < 0.7
    assert cautious.held_back == pytest.approx(cautious.setpoints["heat"] - bold.setpoints["heat"], abs=0.05)
    assert bold.held_back is None


def test_a_baseline_lifts_the_allowance():
    answer, true = furnace(2000, 0.5, outcome={"baseline": "0.5 * heat"})
    assert true == pytest.approx(0.9, abs=0.02)
    assert not answer.held_back


def test_a_designed_experiment_keeps_nearly_all_the_saving():
    answer, true = furnace(2000, 0, unlogged=0)
    assert true >= 0.9
    assert 800 - answer.setpoints["heat"] > 0.9 * (22 - 6 * stats.norm.ppf(0.9))


def test_caution_never_raises_a_chance():
    rows = pd.DataFrame(
        {"grade": "A", "size": 20, "heat": np.linspace(-200, 500, 141), "additive": 10, "idle": 5}
    )
    data = kiln.history(100)
    chances = [
        kiln.load(data, unlogged=share).predict(rows).table["pass_probability"] for share in (0, 0.5, 0.9)
    ]
    assert (np.diff(chances, axis=0) <= 1e-12).all()
    assert chances[1][kiln.strength(rows) < 110].max() < 0.01


def test_every_interface_gives_one_chance_and_one_interval():
    data = kiln.history()
    data["wear"] = 0.1 * data["heat"] + np.random.default_rng(1).normal(0, 1, len(data))
    plant = kiln.load(
        data,
        outcomes={"strength": {"model": "linear"}, "wear": {"model": "linear"}},
        formulas={"ratio": "strength / wear"},
        limits={"strength": {"min": 120}, "ratio": {"min": 6.5}},
    )
    orders = pd.DataFrame({"grade": ["A", "B"], "size": [20, 12], "strength.min": [np.nan, 118]})
    run = plant.run(orders)
    typed = orders.join(run.table[["heat", "additive", "idle"]])
    table = plant.predict(typed).table
    for index, (answer, assessed) in enumerate(zip(run.answers, plant.assess(typed), strict=True)):
        row = table.iloc[index]
        assert (row["pass_probability"], assessed.pass_probability) == pytest.approx(
            [answer.pass_probability] * 2
        )
        assert row["strength.low"] == pytest.approx(answer.predicted["strength"].low)
        assert assessed.inside


@pytest.mark.parametrize("own", [{"heat.max": 170}, {"priced.equals": 200}, {"strength.min": 140}])
def test_predict_and_assess_obey_the_same_own_limits(own):
    row = pd.DataFrame([{"grade": "A", "size": 20, "heat": 180, "additive": 10, "idle": 5}])
    plant = kiln.load()
    assert plant.predict(row).table["pass_probability"][0] > 0.9
    assert plant.predict(row.assign(**own)).table["pass_probability"][0] < 0.01
    assert plant.assess(row.assign(**own))[0].pass_probability < 0.01


def test_the_interval_is_the_one_that_the_chance_uses():
    answer = kiln.answer(limits={"strength": {"min": 100}}, confidence=0.95)
    assert answer.held_back > 0
    assert answer.predicted["strength"].low == pytest.approx(100, abs=0.05)


def test_cover_is_measured_on_errors_that_the_calibration_did_not_see():
    covers = [kiln.load(kiln.history(40, seed)).train().table["cover"][0] for seed in range(8)]
    assert 0.8 < np.mean(covers) < 0.95
    assert np.ptp(covers) > 0.04


def test_a_cheaper_choice_is_a_move_too():
    rng = np.random.default_rng(1)
    bad, whim = rng.normal(size=(2, 1000))
    data = pd.DataFrame(
        {"route": np.where(bad + whim > -0.7, "dear", "cheap"), "size": rng.normal(size=1000)}
    )
    dear = data["route"] == "dear"
    data = data.assign(y=5 * data["size"] + 6 * dear - 5 * bad, cost=10 * dear + rng.normal(size=1000))
    scenario = {
        "data": {},
        "context": ["size"],
        "setpoints": ["route"],
        "outcomes": {"y": {"model": "linear"}, "cost": {"model": "linear"}},
        "minimize": "cost",
        "limits": {"y": {"min": -3.5}},
        "confidence": 0.9,
        "orders": [{"size": 0}],
    }
    # The cheap route truly passes 76% of the time, but 94% in the log.
    routes = [setpoint.run(scenario | keys, data=data, jobs=1)["route"][0] for keys in ({"unlogged": 0}, {})]
    assert routes == ["cheap", "dear"]


def test_the_face_of_a_cliff_is_not_taken_for_a_slope():
    def hardness(rows, rng):
        margin = (rows["heat"] - 50) / 10 - 0.8 * rows["carbon"] + 1.6 + 0.1 * rng.normal(size=len(rows))
        return 100 + 4 * rows["carbon"] - 40 * (margin < 0) + 2 * rng.normal(size=len(rows))

    rng = np.random.default_rng(0)
    data = pd.DataFrame({"carbon": rng.normal(size=600)})
    data["heat"] = 50 + 5 * data["carbon"] + 10 * rng.normal(size=600)
    scenario = {
        "data": {},
        "context": ["carbon"],
        "setpoints": ["heat"],
        "outcomes": {"hardness": {"model": "gp"}},
        "minimize": "heat",
        "limits": {"hardness": {"min": 85}},
        "confidence": 0.9,
        "unlogged": 0,
    }
    orders = pd.DataFrame({"carbon": [0, 0.5, 1, 1.5]})
    plant = setpoint.load(scenario, data.assign(hardness=hardness(data, rng)), jobs=1)
    runs = orders.assign(heat=plant.run(orders, explain=False).table["heat"]).sample(
        4000, replace=True, random_state=0
    )
    assert (hardness(runs, rng) >= 85).mean() > 0.88
    assert runs["heat"].mean() < 50


def quench(rows, rng, edge=0.0):
    """Operators keep 2.6 deviations from a cliff, so about one row in two hundred goes over it."""
    gauge = rng.uniform(20, 36, rows)
    water = 20 * gauge + 130 + rng.normal(0, 50, rows)
    over = water + rng.normal(0, 10, rows) < 20 * gauge + edge
    return pd.DataFrame(
        {"gauge": gauge, "water": water, "hardness": 456 - 2 * gauge - 100 * over + rng.normal(0, 6, rows)}
    )


def quench_pass_rate(history, edge=0.0, **keys):
    scenario = {
        "data": {},
        "context": ["gauge"],
        "setpoints": ["water"],
        "outcomes": {"hardness": {"model": "linear"}},
        "minimize": "water",
        "limits": {"hardness": {"min": 350}},
        "confidence": 0.9,
        "unlogged": 0,
    }
    orders = pd.DataFrame({"gauge": [22, 25, 28, 31, 34]})
    water = (
        setpoint.load(scenario | keys, history, jobs=1, store=False).run(orders, explain=False).table["water"]
    )
    return stats.norm.cdf(water.to_numpy(float), 20 * orders["gauge"] + edge, 10).mean()


@pytest.mark.parametrize("seed", range(3))
def test_advice_keeps_off_a_cliff_that_few_rows_crossed(seed):
    assert quench_pass_rate(quench(2000, np.random.default_rng(seed))) > 0.9


def test_a_cliff_that_comes_closer_is_followed():
    rng = np.random.default_rng(0)
    data = pd.concat([quench(1500, rng), quench(40, rng, edge=60)], ignore_index=True).rename_axis("hour")
    assert quench_pass_rate(data.reset_index(), 60, data={"time": "hour"}) > 0.85


def levers(settings, hardness, limit, model="linear"):
    """The advice for settings of unit variance and price, as their sum."""
    names = [f"lever_{index}" for index in range(settings.shape[1])]
    scenario = {
        "data": {},
        "setpoints": {name: {"price": 1} for name in names},
        "outcomes": {"hardness": {"model": model}},
        "minimize": "priced",
        "limits": {"hardness": {"min": limit}},
        "confidence": 0.9,
    }
    data = pd.DataFrame(settings + 10, columns=names).assign(hardness=hardness)
    answer = setpoint.load(scenario, data, jobs=1).run(explain=False).answers[0]
    return sum(answer.setpoints.values()) - 10 * len(names)


def test_one_cause_that_is_answered_with_several_settings_gets_a_larger_allowance():
    rng = np.random.default_rng(0)
    cause, free = np.sqrt(0.5) * rng.normal(size=(1500, 1)), np.sqrt(0.5) * rng.normal(size=(1500, 3))
    total = levers(cause + free, 100 + free.sum(axis=1) + rng.normal(0, 1.5, 1500), 95)
    assert stats.norm.cdf(100 + total, 95, np.hypot(1.5, 3 * np.sqrt(0.5))) > 0.85


def test_a_flexible_model_does_not_take_the_end_of_a_tread_to_be_safe():
    rng = np.random.default_rng(0)
    settings = rng.normal(size=(800, 2))
    hardness = 10 * np.round((100 + 2.5 * settings.sum(axis=1) + rng.normal(0, 0.7, 800)) / 10)
    assert 0.85 < stats.norm.cdf(100 + 2.5 * levers(settings, hardness, 100, "gp"), 95, 0.7) < 0.99


def test_a_late_step_in_a_file_with_no_time_is_allowed_for():
    rng = np.random.default_rng(0)
    settings, step = rng.normal(size=(1000, 1)), 2.0 * (np.arange(1000) >= 900)
    total = levers(settings, 100 + 4 * settings[:, 0] - step + rng.normal(size=1000), 96)
    assert stats.norm.cdf(98 + 4 * total, 96, 1) > 0.8


def two_levers(**keys):
    """The first lever makes up for a cause, and the second has a clear effect. Gives the true pass rate."""
    rng = np.random.default_rng(0)
    cause, free = np.sqrt(0.5) * rng.normal(size=(2, 2000))
    data = pd.DataFrame({"first": 10 + cause + free, "second": 10 + rng.normal(size=2000)})
    data["hardness"] = 90 + free + data["second"] + rng.normal(0, 0.5, 2000)
    scenario = {
        "data": {},
        "setpoints": {"first": {"price": 1}, "second": {"price": 1}},
        "outcomes": {"hardness": {"model": "linear"}},
        "minimize": "priced",
        "limits": {"hardness": {"min": 97}},
        "confidence": 0.9,
    }
    answer = setpoint.load(scenario | keys, data, jobs=1).run(explain=False).answers[0]
    return stats.norm.cdf(80 + sum(answer.setpoints.values()), 97, np.hypot(0.5, np.sqrt(0.5)))


def test_a_clear_effect_of_one_setting_does_not_vouch_for_another():
    assert two_levers(unlogged=0) < 0.6
    assert two_levers() > 0.8


@pytest.mark.parametrize("aim", [790, 810])
def test_a_target_may_lie_on_either_side_of_usual_practice(aim):
    """Its limit is on the side of the target, where the log shows half of the true effect."""
    side = {790: {"min": 389}, 810: {"max": 411}}[aim]
    answer, _ = furnace(
        2000, 0.5, minimize=[], target={"heat": 800 + 3 * (aim - 800)}, limits={"hardness": side}
    )
    room = 11 - 0.5 * abs(answer.setpoints["heat"] - 800)
    assert stats.norm.cdf(room, 0, np.hypot(3, 5 * np.sqrt(0.5))) > 0.85


def test_results_far_from_the_plane_are_wild_even_where_a_model_foresaw_them():
    rng = np.random.default_rng(0)
    inputs, errors = rng.normal(size=(300, 2)), rng.normal(size=300)
    over = inputs.sum(axis=1) > 2.5
    assert (is_wild(inputs, 3 * inputs[:, 0] + 12 * over, errors, np.ones(300)) == over).all()


def offset_line(rows=1500):
    """Half of the variation in x makes up for a cause, so the log shows half of its true effect of 1."""
    cause, free, noise, other = np.random.default_rng(0).normal(size=(4, rows))
    return pd.DataFrame({"x": 10 + (cause + free) / np.sqrt(2)}), free / np.sqrt(2) + 0.7 * noise, other


def advised_pass_rate(data, orders=None, **keys):
    scenario = {"data": {}, "setpoints": ["x"], "minimize": "x", "confidence": 0.9}
    scenario |= {"outcomes": {"y": {"model": "linear"}}, "limits": {"y": {"min": -2.3}}}
    table = setpoint.load(scenario | keys, data, jobs=1).run(orders, explain=False).table
    return stats.norm.cdf(table["x"][0] - 10, -2.3, np.hypot(0.7, np.sqrt(0.5)))


def test_a_baseline_on_one_outcome_does_not_lift_the_allowance_of_the_next():
    data, y, other = offset_line()
    outcomes = {"t": {"model": "linear", "baseline": "x"}, "y": {"model": "linear", "inputs": ["t"]}}
    assert advised_pass_rate(data.assign(t=data["x"] + 0.05 * other, y=y), outcomes=outcomes) > 0.85


def test_clear_effects_on_two_outcomes_do_not_vouch_for_their_difference():
    data, y, other = offset_line()
    a = 5 * data["x"] + 0.2 * other
    keys = {"outcomes": {name: {"model": "linear"} for name in "ab"}, "formulas": {"y": "b - a"}}
    assert advised_pass_rate(data.assign(a=a, b=a + y), **keys) > 0.85


def test_a_clear_effect_in_one_grade_does_not_vouch_for_another():
    data, y, other = offset_line()
    sound = pd.DataFrame({"x": 10 + 2 * other, "y": 2 * other + 0.7 * y[::-1], "grade": "A"})
    data = pd.concat([data.assign(y=y, grade="B"), sound], ignore_index=True)
    keys = {"context": ["grade"], "outcomes": {"y": {"model": "gp"}}}
    assert advised_pass_rate(data, pd.DataFrame({"grade": ["B"]}), **keys) > 0.85


def test_a_choice_is_not_offered_where_operators_never_make_it():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"gauge": rng.uniform(1, 5, 600)})
    data = data.assign(speed=np.where(data["gauge"] < 3, 120, 80), y=data["gauge"] + rng.normal(0, 0.3, 600))
    scenario = {
        "data": {},
        "context": ["gauge"],
        "setpoints": {"speed": {"choices": [80, 120]}},
        "outcomes": {"y": {"model": "linear"}},
        "formulas": {"output": "speed"},
        "maximize": "output",
        "limits": {"y": {"max": 8}},
    }
    table = setpoint.load(scenario, data, jobs=1).run(pd.DataFrame({"gauge": [2.8, 3.2, 3.5]})).table
    assert table["speed"].astype(float).tolist() == [120, 80, 80]
