"""Following a simulated line through time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import setpoint
from setpoint.surrogates import training

ROWS, START = 1500, pd.Timestamp("2026-01-01")
DRIFTS = {
    "steady": lambda n: 0.0 * n,
    "ramp": lambda n: -n / 150,
    "step": lambda n: -8.0 * (n >= ROWS - 40),
    "walk": lambda n: np.random.default_rng(5).normal(0, 0.15, len(n)).cumsum(),
}


def line(drift, rows=ROWS, seed=0, slope=lambda n: 0.5):
    """Strength is 0.5 a degree, with a scatter of 2."""
    rng, n = np.random.default_rng(seed), np.arange(rows)
    draws = rng.normal(size=(rows, 2))
    heat = 800 + 15 * draws[:, 0]
    strength = 400 + slope(n) * (heat - 800) + drift(n) + 2 * draws[:, 1]
    return pd.DataFrame({"at": START + pd.to_timedelta(n, "h"), "heat": heat, "strength": strength})


def load(rows, /, store=False, **keys):
    scenario = {
        "data": {"time": "at"},
        "setpoints": ["heat"],
        "outcomes": {"strength": {"model": "linear"}},
        "minimize": "heat",
        "limits": {"strength": {"min": 390}},
        "confidence": 0.9,
        "unlogged": 0,
    }
    return setpoint.load(scenario | keys, rows, store=store, jobs=1)


def heat_of(plant, order=None):
    return plant.run(order, explain=False).answers[0].setpoints["heat"]


@pytest.mark.parametrize("kind", DRIFTS)
def test_the_chance_holds_now(kind):
    now = DRIFTS[kind](np.arange(ROWS))[-1]
    heats = np.array([heat_of(load(line(DRIFTS[kind], seed=seed))) for seed in range(6)])
    assert 0.88 < stats.norm.cdf(400 + 0.5 * (heats - 800) + now, 390, 2).mean() < 0.97


def test_a_steady_plant_pays_next_to_nothing():
    histories = [line(DRIFTS["steady"], seed=seed) for seed in range(5)]
    gaps = [heat_of(load(data)) - heat_of(load(data, data={})) for data in histories]
    assert abs(np.mean(gaps)) < 0.4


def test_a_setpoints_changing_effect_is_followed():
    plant = load(line(DRIFTS["steady"], slope=lambda n: 0.3 + 0.4 * n / ROWS))
    low, high = plant.predict(pd.DataFrame({"heat": [790, 810]})).table["strength"]
    assert (high - low) / 20 == pytest.approx(0.7, abs=0.06)


def test_a_cliff_that_a_sensor_moves_is_followed():
    data, wander = line(DRIFTS["steady"], 900), np.arange(900) / 60
    data["strength"] += -0.5 * (data["heat"] - 800) - 40 / (1 + np.exp((data["heat"] - wander - 780) / 2))
    heat = heat_of(load(data, outcomes={"strength": {"model": "gp"}}))
    assert stats.norm.cdf(400 - 40 / (1 + np.exp((heat - wander[-1] - 780) / 2)), 390, 2) > 0.85
    assert heat < 808


def test_the_interval_widens_with_the_time_since_the_last_result():
    data = line(DRIFTS["walk"])
    rows = pd.DataFrame({"heat": 800, "at": data["at"].max() + pd.to_timedelta([-500, 0, 24, 1000], "h")})
    plant = load(data)
    table = plant.predict(rows).table
    past, now, tomorrow, later = table["strength.high"] - table["strength.low"]
    assert past == now < tomorrow < later / 1.5
    assert heat_of(plant, rows[3:][["at"]]) > heat_of(plant, rows[2:3][["at"]])
    late = load(data.assign(strength=data["strength"][:-400])).predict(rows[1:2]).table
    assert (late["strength.high"] - late["strength.low"])[0] > 1.2 * now


def test_pass_or_fail_is_followed():
    heats = []
    for seed in range(3):
        data = line(lambda n: -6.0 * (n >= ROWS - 150), seed=seed)
        data["strength"] = np.where(data["strength"] >= 390, "OK", "NG")
        heats.append(heat_of(load(data, limits={"strength": {"equals": "OK"}})))
    assert stats.norm.cdf(394 + 0.5 * (np.array(heats) - 800), 390, 2).mean() > 0.85


def test_a_chained_outcome_counts_its_parents_drift_once():
    data = line(DRIFTS["ramp"])
    data["wear"] = 2 * data["strength"] + np.random.default_rng(1).normal(size=ROWS)
    outcomes = {"strength": {"model": "linear"}, "wear": {"model": "linear", "inputs": ["strength"]}}
    row = load(data, outcomes=outcomes).predict(pd.DataFrame({"heat": [800]})).table.iloc[0]
    assert (row["strength"], row["wear"] / 2) == pytest.approx((390, 390), abs=1)


def test_new_rows_need_no_training_and_an_emptied_store_gives_the_same_answer(tmp_path, monkeypatch):
    data = line(DRIFTS["step"])
    before, fresh = load(data[:-10], tmp_path).run().answers, load(data).run().answers
    monkeypatch.setattr(training, "validate", None)
    assert load(data, tmp_path).run().answers == fresh != before


def test_what_is_remembered_of_a_cliff_and_its_child_changes_no_answer(tmp_path):
    data = line(DRIFTS["steady"], 900)
    data["strength"] += -0.5 * (data["heat"] - 800) - 40 / (1 + np.exp((data["heat"] - 780) / 2))
    data["strength"] += 8 * np.exp(-((data["heat"] - 780) ** 2) / 20) * np.cos(np.arange(900) ** 2)
    data["hardness"] = data["strength"] / 3 + np.random.default_rng(1).normal(size=900)
    outcomes = {"strength": {"model": "gp"}, "hardness": {"model": "linear", "inputs": ["strength"]}}
    load(data[:-10], tmp_path, outcomes=outcomes).train()
    files = set(tmp_path.glob("*.npz"))
    kept, fresh = (load(data, store, outcomes=outcomes) for store in (tmp_path, False))
    assert kept.run().answers == fresh.run().answers
    assert all(path.name.startswith("rows-") for path in set(tmp_path.glob("*.npz")) - files)
    assert fresh.fitted.surrogates["strength"].steepness
    for name in outcomes:
        np.testing.assert_equal(*(vars(each.fitted.surrogates[name].held_out) for each in (kept, fresh)))


def test_the_files_order_does_not_matter():
    data = line(DRIFTS["ramp"])
    assert heat_of(load(data.sample(frac=1, random_state=0))) == pytest.approx(heat_of(load(data)), abs=0.05)


def test_a_new_grade_is_learned_at_once():
    data = line(DRIFTS["steady"]).assign(grade=["A"] * (ROWS - 20) + ["B"] * 20)
    data["strength"] -= 30 * (data["grade"] == "B")
    table = load(data, context=["grade"]).predict(pd.DataFrame({"grade": ["A", "B"], "heat": 800})).table
    assert table["strength"].to_numpy() == pytest.approx([400, 370], abs=2)


def test_usual_practice_and_the_region_are_those_of_now():
    data = line(DRIFTS["steady"])
    data[["heat", "strength"]] += np.outer(np.arange(ROWS) >= ROWS - 150, [80, 40])
    (answer,) = load(data).run().answers
    assert answer.usual["heat"] == pytest.approx(880, abs=5)
    assert answer.setpoints["heat"] > 820


def test_streaks_without_a_time_lower_the_chance_and_name_the_key():
    run = load(line(DRIFTS["ramp"]), data={}).run()
    assert "data.time" in run.warnings[0]
    assert stats.norm.cdf(390 + 0.5 * (run.answers[0].setpoints["heat"] - 800), 390, 2) > 0.85
    assert not load(line(DRIFTS["steady"]), data={}).run().warnings


def test_a_cliff_that_has_just_moved_is_found_without_training():
    data, step = line(DRIFTS["steady"], 1000), 15.0 * (np.arange(1000) >= 950)
    data["strength"] += -0.5 * (data["heat"] - 800) - 40 / (1 + np.exp((data["heat"] - step - 780) / 2))
    assert 797 < heat_of(load(data, outcomes={"strength": {"model": "gp"}})) < 810


def test_a_step_in_one_grade_is_followed():
    data = line(DRIFTS["steady"], 600).assign(grade=list("AAAAB") * 120)
    data["strength"] -= 6 * ((data["grade"] == "B") & (data.index >= 400))
    table = load(data, context=["grade"]).predict(pd.DataFrame({"grade": ["A", "B"], "heat": 800})).table
    assert table["strength"].to_numpy() == pytest.approx([400, 394], abs=1.2)


@pytest.mark.parametrize("rows_a_time", [100, 400])
def test_rows_of_one_time_may_be_listed_newest_first(rows_a_time):
    data = line(lambda n: -n / 40, 400).assign(at=np.arange(400) // rows_a_time)
    heat = heat_of(load(data[::-1]))
    assert heat == pytest.approx(heat_of(load(data)), abs=1)
    assert stats.norm.cdf(390 + 0.5 * (heat - 800), 390, 2) > 0.85


@pytest.mark.parametrize("direction", [1, -1])
def test_doubt_over_the_latest_rows_is_refused(direction):
    data, year = line(DRIFTS["steady"], 200), pd.Timedelta(days=365)
    at, n = data["at"], data.index
    for times, cause in (
        (at.where(n < 160), "blank in 40 rows"),
        (at.mask(n // 24 == 3, at + year), "far later"),
    ):
        with pytest.raises(setpoint.SetpointError, match=cause):
            load(data.assign(at=times)[::direction]).run()
    shutdown = data.assign(at=at.mask(n >= 190, at + year))
    by_line = shutdown.iloc[np.argsort(n % 2, kind="stable")]
    assert heat_of(load(by_line[::direction])) == pytest.approx(heat_of(load(shutdown)), abs=0.1)


def test_a_result_that_never_varied_is_learned_when_it_does():
    data = line(DRIFTS["steady"], 200)
    data["strength"] = np.where(data.index < 183, 400, data["strength"] - 10)
    assert load(data).predict(pd.DataFrame({"heat": [800]})).table["pass_probability"][0] < 0.8


def test_a_suspect_sensor_does_not_stop_the_chance_from_widening():
    drift = load(line(DRIFTS["walk"], 400)).fitted.surrogates["strength"].drift
    suspect = replace(drift, shifts=np.ones((1, 1)), weights=np.array([0.0, 1.0]))
    times = drift.latest + drift.gap * np.array([5, 2000])
    soon, later = suspect(lambda _: (np.zeros(2), np.zeros(2)), np.full((2, 1), 800.0), times)[2]
    assert later > 2 * soon
