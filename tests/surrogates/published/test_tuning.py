import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsRegressor

from setpoint.surrogates.estimators.base import SearchRange
from setpoint.surrogates.estimators.registry import ESTIMATORS, estimator_class


def noisy(rows=150):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=rows)
    return pd.DataFrame({"x": x, "y": x + rng.normal(0, 1, rows)})


def tuned(model, trials):
    return {"y": {"model": model, "tune": {"trials": trials}}}


def test_it_nears_the_best_of_a_full_grid_and_repeats_in_silence(train, capfd):
    frame = noisy()
    first, second = (train(frame, tuned("knn", 10))["y"] for _ in range(2))
    folds = PredefinedSplit(first.held_out.fold)
    grid = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 5, 15, 30, 50]}, cv=folds, scoring="r2")

    assert grid.fit(frame[["x"]], frame.y).best_params_["n_neighbors"] >= 15
    assert first.details["tuned"]["neighbours"] >= 15
    assert first.metrics["rmse"] < train(frame, {"y": {"model": "knn"}})["y"].metrics["rmse"]
    np.testing.assert_array_equal(first.held_out.mean, second.held_out.mean)
    assert capfd.readouterr() == ("", "")


def test_a_scored_row_has_no_say_in_its_own_model(train):
    frame = noisy()
    before = train(frame, tuned("knn", 6))["y"]
    scored = before.held_out.fold == 0
    after = train(frame.assign(y=np.where(scored, 50 * np.sin(40 * frame.x), frame.y)), tuned("knn", 6))["y"]

    np.testing.assert_array_equal(after.held_out.fold, before.held_out.fold)
    np.testing.assert_array_equal(after.held_out.mean[scored], before.held_out.mean[scored])


def test_options_that_are_given_stay(train):
    assert list(train(noisy(), tuned({"name": "tree", "depth": 9}, 4))["y"].details["tuned"]) == ["leaf"]
    assert "no effect" in train(noisy(), tuned({"name": "knn", "neighbours": 3}, 4))["y"].notes[-1]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_model_can_be_tuned_within_its_own_options_ranges(name):
    kind = estimator_class(name)
    needed = {option: "x" for option, field in kind.model_fields.items() if field.is_required()}
    assert kind.space
    for option, values in kind.space.items():
        for value in (values.low, values.high) if isinstance(values, SearchRange) else values:
            assert getattr(kind(**needed, **{option: value}), option) == value
