"""From a scenario to surrogates: folds, honest scores, keys, options and users' own models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_percentage_error, r2_score

from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.errors import SetpointError
from setpoint.surrogates import Store, fit_surrogates, scores, stored_surrogates
from setpoint.surrogates.folds import assign_folds, latest_rows, some_rows
from setpoint.workers import Workers

LINEAR = {"model": "linear"}


def table(rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"heat": np.arange(rows) // 4, "day": np.arange(rows), "grade": ["A", "B"] * (rows // 2)}
    )
    frame["carbon"], frame["fuel"], frame["air"] = rng.uniform(1, 2, (3, rows))
    frame["gas"] = 10 * frame.fuel + frame.carbon + 3 * (frame.grade == "B") + rng.normal(0, 0.5, rows)
    frame["cost"] = 4 * frame.gas + rng.normal(0, 0.01, rows)
    return frame


def load(outcomes, frame=None, **more):
    keys = {"data": {"group": "heat"}, "context": ["grade", "carbon"], "setpoints": {"fuel": {}, "air": {}}}
    scenario = load_scenario(keys | {"outcomes": outcomes} | more)
    return scenario, load_history(scenario, table() if frame is None else frame)


def train(outcomes, frame=None, *, store=None, custom=None, **more):
    return fit_surrogates(*load(outcomes, frame, **more), store=store, workers=Workers(), custom=custom or {})


def test_scores_match_their_definitions():
    measured, predicted = np.array([10.0, 20, 40, np.nan]), np.array([11.0, 16, 40, 5])
    found = scores(measured, predicted, 1.0)
    assert found == pytest.approx(
        {
            "rows": 3,
            "rmse": np.sqrt(17 / 3),
            "mae": 5 / 3,
            "mbe": 1.0,
            "mape": 100 * mean_absolute_percentage_error(measured[:3], predicted[:3]),
            "r2": r2_score(measured[:3], predicted[:3]),
            "hit_rate": 2 / 3,
        }
    )


def test_folds_keep_groups_whole_and_share_out_a_rare_outcome():
    groups = np.random.default_rng(1).integers(300, size=1000)
    rare = groups < 10
    folds = assign_folds(groups, 0, usable=np.column_stack([groups >= 0, rare]))
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert np.ptp(np.bincount(folds)) < 30
    assert pd.Series(groups[rare]).groupby(folds[rare]).nunique().tolist() == [2] * 5


def test_the_latest_rows_share_no_group_with_the_earlier_ones():
    days = np.datetime64("2026-01-01") + np.arange(21)
    days[0] = np.datetime64("NaT")
    earlier, latest = latest_rows(days, np.arange(21) // 3)
    assert np.flatnonzero(earlier).tolist() == list(range(1, 17))
    assert np.flatnonzero(latest).tolist() == [18, 19, 20]


def test_a_sample_of_rows_takes_small_groups_whole():
    groups = np.arange(1000) % 250
    assert set(np.bincount(groups[some_rows(groups, 100, np.random.default_rng(0))])) == {0, 4}


@pytest.mark.parametrize("model", ["linear", {"name": "auto", "smooth": True, "networks": 1, "units": 3}])
def test_a_fold_is_predicted_without_its_own_measurements(model):
    frame = table(60)
    before = train({"gas": {"model": model}}, frame)["gas"].held_out
    own = before.fold == 2
    frame.loc[own, "gas"] += np.random.default_rng(2).normal(0, 0.3, own.sum())
    after = train({"gas": {"model": model}}, frame)["gas"].held_out
    # The blend's weights come from the other folds, whose members learned from this one: a faint echo.
    moved, shift = after.mean - before.mean, after.measured - before.measured
    assert np.abs(moved[own]).max() <= (0 if model == "linear" else 0.05 * np.abs(shift).max())
    assert np.abs(moved[~own]).max() > 0.05 * np.abs(shift).max()


def test_an_outcome_is_scored_on_predictions_of_the_outcomes_behind_it():
    outcomes = {"cost": {**LINEAR, "inputs": ["burned"]}, "gas": LINEAR}
    fitted = train(outcomes, formulas={"burned": "2 * gas"})
    np.testing.assert_allclose(fitted["cost"].held_out.mean, 4 * fitted["gas"].held_out.mean, atol=0.02)
    assert fitted["cost"].metrics["rmse"] == pytest.approx(4 * 0.5, rel=0.15)


def test_a_baseline_is_in_the_scores_and_not_in_the_model():
    gas = train({"gas": {**LINEAR, "baseline": "10 * fuel"}})["gas"]
    assert gas.inputs == ("grade", "carbon", "air")
    assert gas.metrics["rmse"] == pytest.approx(0.5, rel=0.15)
    bound = gas.bind({"grade": 1.0, "carbon": 1.5})
    assert bound.inputs == ("air",)
    assert bound(np.array([[1.5]]))[0] == pytest.approx(4.5, abs=0.2)


def test_a_row_without_one_outcome_still_trains_the_others():
    frame = table()
    frame.loc[:49, "gas"] = np.nan
    frame.loc[190:, "air"] = np.nan
    fitted = train({"gas": LINEAR, "cost": {**LINEAR, "inputs": ["gas"]}}, frame)
    assert (fitted["gas"].metrics["rows"], fitted["cost"].metrics["rows"]) == (150, 200)
    assert (fitted["gas"].held_out.fold[:50] == -1).all()
    assert np.isnan(fitted["gas"].held_out.mean[:50]).all()


@pytest.mark.parametrize("drift", [0, 3])
def test_drift_is_told_by_the_latest_rows(drift):
    frame = table()
    frame.loc[160:, "gas"] += drift
    gas = train({"gas": LINEAR}, frame, data={"time": "day"})["gas"]
    assert gas.metrics["latest_rmse"] == pytest.approx(np.hypot(drift, 0.5), rel=0.2)
    assert any("latest 40 rows" in note for note in gas.notes) == bool(drift)


def test_only_data_and_model_settings_change_the_key(tmp_path):
    def key(outcome=LINEAR, frame=None, **more):
        return train({"gas": outcome}, frame, **more)["gas"].key

    priced = {"fuel": {"price": 3, "max": 1.9}, "air": {}}
    assert key({**LINEAR, "tolerance": 1}, limits={"gas": {"max": 20}}, setpoints=priced) == key()
    edited = [table() for _ in range(3)]
    edited[0].loc[7, "gas"] += 1e-6
    edited[1].loc[7, "air"] += 1e-6
    edited[2].loc[7, "heat"] = 0
    others = [{"model": {"name": "linear", "alpha": 1}}, {**LINEAR, "rises_with": ["air"]}]
    keys = [key(), key(seed=1), *(key(frame=frame) for frame in edited), *map(key, others)]
    assert len(set(keys)) == len(keys)


def test_stored_models_are_reused_and_damaged_ones_fitted_again(tmp_path):
    store, outcomes = Store(tmp_path), {"gas": LINEAR}
    assert stored_surrogates(*load(outcomes), store) is None
    first = train(outcomes, store=store)["gas"]
    again = stored_surrogates(*load(outcomes), store)["gas"]
    assert again.metrics["fit_seconds"] == train(outcomes, store=store)["gas"].metrics["fit_seconds"]
    columns = load(outcomes)[1].columns
    np.testing.assert_array_equal(again.predict(columns), first.predict(columns))
    content = store.load(first.key)
    store.save(first.key, content | {"mean": content["mean"][1:]})
    assert "refused" in train(outcomes, store=store)["gas"].notes[0]
    assert train(outcomes, store=store)["gas"].notes == ()


def test_an_unwritable_store_does_not_lose_the_run(tmp_path):
    (tmp_path / "taken").touch()
    gas = train({"gas": LINEAR}, store=Store(tmp_path / "taken"))["gas"]
    assert gas.metrics["r2"] > 0.9
    assert len(gas.notes) == 1
    assert "can't be written" in gas.notes[0]


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"model": "forrest"}, "Did you mean 'forest'"),
        ({"model": {"name": "forest", "tres": 5}}, "Did you mean 'trees'"),
        ({"model": {"name": "forest", "trees": 0}}, r"model\.trees.*found 0"),
        ({"model": {"name": "forest", "trees": True}}, "found true"),
        ({"model": {"name": "mlp", "layers": [8, "wide"]}}, "found 'wide'"),
        ({"model": "knn", "rises_with": ["fuel"]}, "can't obey.*xgboost"),
    ],
)
def test_bad_models_are_explained(outcome, message):
    with pytest.raises(SetpointError, match=message):
        load({"gas": outcome})


def test_too_little_history_is_explained():
    with pytest.raises(SetpointError, match="one group"):
        train({"gas": LINEAR}, table().assign(heat=1))
    with pytest.raises(SetpointError, match="only 6 usable rows"):
        train({"gas": LINEAR}, table().assign(gas=lambda frame: frame.gas.where(frame.day < 6)))


def test_own_models_are_scored_like_any_other_and_never_stored(tmp_path):
    def gas(rows):
        return 10 * rows["fuel"] + rows["carbon"] + 3 * (rows["grade"] == "B")

    regressor, outcomes = LinearRegression(), {"gas": {}, "cost": {**LINEAR, "inputs": ["gas"]}}
    for own in regressor, gas:
        fitted = train(outcomes, store=Store(tmp_path), custom={"gas": own})
        assert fitted["gas"].metrics["rmse"] == pytest.approx(0.5, rel=0.15)
        bound = fitted["gas"].bind({"grade": 1.0, "carbon": 1.0})
        assert bound(np.array([[1.5, 1.5]]))[0] == pytest.approx(19, abs=0.2)
    assert not hasattr(regressor, "coef_")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"gass": len}, "Did you mean 'gas'"),
        ({"gas": LinearRegression}, "a regressor"),
        ({"gas": len}, "a row"),
    ],
)
def test_bad_own_models_are_explained(custom, message):
    with pytest.raises(SetpointError, match=message):
        train({"gas": {}}, custom=custom)
