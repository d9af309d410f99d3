import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import setpoint
from setpoint import SetpointError
from tests import kiln


@pytest.fixture(scope="module")
def plant():
    plant = kiln.load()
    plant.train()
    return plant


def test_the_same_process_needs_no_retraining(plant):
    for seed in range(1, 6):
        tracking = plant.track(kiln.history(200, seed))
        assert not tracking.retrain
        assert not tracking.drift["drifted"].any()
        assert tracking.table.loc[0, "rmse"] == pytest.approx(kiln.SCATTER, rel=0.2)
        assert tracking.table.loc[0, "cover"] == pytest.approx(0.9, abs=0.07)


def test_a_bias_is_measured_and_calls_for_retraining(plant):
    rows = kiln.history(200, 1)
    tracking = plant.track(rows.assign(strength=rows["strength"] + 3))
    assert tracking.retrain
    assert tracking.table.loc[0, "mbe"] == pytest.approx(3, abs=0.4)


def test_inputs_beyond_history_are_named(plant):
    rows = kiln.history(200, 1)
    rows["size"] += 10
    tracking = plant.track(
        rows.assign(strength=kiln.strength(rows) + np.random.default_rng(0).normal(0, 2, 200))
    )
    assert tracking.retrain
    assert tracking.drift.query("drifted")["column"].tolist() == ["size"]


def test_rows_of_history_are_judged_by_predictions_made_without_them():
    """A forest all but repeats the rows that it learned."""
    rows = kiln.history(300)
    plant = kiln.load(rows, outcomes={"strength": {"model": "forest"}})
    held_out, tracking = plant.train().held_out("strength"), plant.track(rows.head(50))
    assert tracking.errors["predicted"].tolist() == pytest.approx(held_out["predicted"].head(50).tolist())
    assert any("50 of these rows" in note for note in tracking.notes)


def test_it_never_trains():
    with pytest.raises(SetpointError, match="setpoint train"):
        kiln.load().track(kiln.history(50, 1))


def test_it_never_trains_a_custom_model_either(tmp_path):
    load(log(), tmp_path).train()
    custom = setpoint.load(kiln.scenario(), log(), store=tmp_path, models={"strength": LinearRegression()})
    with pytest.raises(SetpointError, match="never stored"):
        custom.track()
    custom.train()
    assert custom.track().table["model"].tolist() == ["custom"]


def log(rows=600, seed=0, step=0.0, at=0):
    frame = kiln.history(rows, seed).assign(id=[f"R{row}" for row in range(rows)])
    frame["made"] = pd.date_range("2026-01-01", periods=rows, freq="h")
    return frame.assign(strength=frame["strength"] + step * (frame.index >= at))


def load(rows, store=False, timed=False, **changes):
    scenario = kiln.scenario(data={"time": "made"} if timed else {}, **changes)
    return setpoint.load(scenario, rows, store=store, jobs=1)


def tracked(rows, **options):
    plant = load(rows, **options)
    plant.model_names()
    return plant.track()


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    "rewritten", [lambda rows: rows, lambda rows: rows.iloc[::-1], lambda rows: rows.iloc[150:]]
)
def test_appended_rows_are_held_against_the_models_of_before(tmp_path, timed, rewritten):
    rows = log(step=4, at=450)
    load(rows.head(450), tmp_path, timed).train()
    stored = sorted(tmp_path.glob("*.npz"))
    tracking = load(rewritten(rows), tmp_path, timed).track()
    assert sorted(tmp_path.glob("*.npz")) == stored
    assert set(tracking.errors["id"]) == set(rows["id"][450:])
    assert tracking.table.loc[0, "mbe"] == pytest.approx(4, abs=0.6)
    assert tracking.attention and tracking.retrain and "run `setpoint train`" in tracking.findings[0]


def test_given_rows_score_the_same_once_they_are_appended(tmp_path):
    rows = log(step=4, at=550)
    (before := load(rows.head(550), tmp_path)).train()
    after = load(rows, tmp_path).track(rows.tail(50))
    pd.testing.assert_frame_equal(after.table, before.track(rows.tail(50)).table)


def test_a_late_result_is_new(tmp_path):
    rows = log()
    load(rows.assign(strength=rows["strength"].mask(rows.index == 200)), tmp_path).train()
    assert load(rows, tmp_path).track().timeline.query("new")["id"].tolist() == ["R200"]


def test_a_grade_that_the_models_never_saw_needs_a_person(tmp_path):
    rows = log()
    load(rows.head(560), tmp_path).train()
    tracking = load(rows.assign(grade=rows["grade"].mask(rows.index >= 560, "AA")), tmp_path).track()
    assert tracking.retrain and "know no grade AA" in tracking.findings[1]
    assert tracking.table.loc[0, "rmse"] == pytest.approx(kiln.SCATTER, rel=0.2)


def test_a_step_is_marked_and_needs_a_person_only_if_it_is_not_followed():
    rows = log(step=3, at=520)
    followed, unfollowed = tracked(rows, timed=True), tracked(rows)
    for tracking in (followed, unfollowed):
        (change,) = tracking.changes.itertuples()
        assert (int(change.id[1:]), change.step) == (pytest.approx(520, abs=4), pytest.approx(3, abs=0.6))
    assert not followed.attention
    assert unfollowed.attention and not unfollowed.retrain and "data.time" in unfollowed.findings[0]


def test_scatter_that_has_doubled_needs_a_person_even_when_followed():
    rows = log()
    rows.loc[500:, "strength"] += np.random.default_rng(1).normal(0, 2 * kiln.SCATTER, 100)
    tracking = tracked(rows, timed=True)
    assert tracking.attention and "the error is" in tracking.findings[1]


def test_rows_that_fall_off_a_cliff_need_a_person_but_a_lone_wild_result_does_not(plant):
    rows = kiln.history(200, 1)
    several, lone = (rows.assign(strength=rows["strength"] - 30 * (rows.index < n)) for n in (11, 1))
    assert any("the error is" in finding for finding in plant.track(several).findings)
    assert not plant.track(lone).attention


def test_the_store_keeps_one_copy_of_history(tmp_path):
    for rows in (100, 110):
        load(log().head(rows), tmp_path).model_names()
    assert len(list(tmp_path.glob("rows-*"))) == 1
    assert load(log().head(130), tmp_path).track().timeline["new"].sum() == 20


def test_a_change_in_the_mix_of_grades_is_no_change_of_level():
    rows = log().sort_values("grade")
    tracking = tracked(rows)
    assert tracking.changes.empty and not tracking.attention
    assert tracking.timeline["grade"].tolist() == rows["grade"].tolist()


def test_one_grade_going_wrong_is_named(plant):
    rows = kiln.history(200, 1)
    rows["grade"] = np.where(rows.index % 10, "A", "B")
    rows["strength"] = kiln.strength(rows) + np.random.default_rng(0).normal(3 * (rows["grade"] == "B"), 2)
    assert "measurements of B lie" in plant.track(rows).findings[1]


def test_results_that_stop_coming_need_a_person():
    rows = log()
    late, stopped = (rows.assign(strength=rows["strength"].mask(rows.index >= last)) for last in (580, 500))
    assert not tracked(late, timed=True).attention
    assert "the last 100 rows have no result" in tracked(stopped, timed=True).findings[1]


def test_readings_that_cleaning_hides_need_a_person():
    rows = log()
    rows.loc[570:, "strength"] = -1
    plant = setpoint.load(kiln.scenario(data={"valid": {"strength": {"min": 0}}}), rows, jobs=1)
    plant.model_names()
    assert "30 of the last 100 readings" in plant.track().findings[1]


AS_WRITTEN = {
    "censored": (lambda values: [f"{v:.2f}" if v > 125 else "<125" for v in values], {"min": 130}),
    "pass or fail": (lambda values: np.where(values > 115, "OK", "NG"), {"equals": "OK"}),
}


@pytest.mark.parametrize("kind", AS_WRITTEN)
def test_results_that_say_less_than_a_number(kind):
    write, limit = AS_WRITTEN[kind]

    def written(rows, shift=0):
        return rows.assign(strength=write(rows["strength"] + shift))

    plant = load(written(log()), limits={"strength": limit})
    plant.model_names()
    steady = [plant.track(), *(plant.track(written(log(300, seed))) for seed in range(1, 6))]
    assert not any(tracking.attention for tracking in steady)
    fallen = plant.track(written(log(300, 1), -6))
    assert fallen.attention and ("were expected" if kind == "pass or fail" else "below") in fallen.findings[1]
