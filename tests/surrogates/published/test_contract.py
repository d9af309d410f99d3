"""What every published method promises as a fitted predictor, on a table with blanks and a category."""

from dataclasses import replace

import numpy as np
import pytest

from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.registry import estimator_class
from setpoint.surrogates.predictors.base import DamagedError, from_content, to_content

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*OOB")

QUICK = {
    "lce": {"trees": 2, "booster_trees": 8, "booster_rate": 0.4, "booster_depth": 2},
    "lce_layers": {"trees": 4, "regions": 2, "layers": 2, "refit_weights": True},
    "drboost": {"groups": {"first": ["x0", "x1"], "second": ["x2"]}, "trees": 2, "leaf": 4},
    "ggo_svr": {"population": 4, "iterations": 3, "search_rows": 40},
    "cnn": {"filters": 8, "units": 8, "epochs": 60},
    "ensemble": {"adaboost_trees": 4, "forest_trees": 4},
    "total_energy": {"gas": "x0", "electricity": "x1"},
    "lime": {"hot_metal": "x0", "silicon": "x2", "trees": 10},
    "dolomite": {"hot_metal": "x0", "trees": 10},
}


def table(rows, seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.uniform(1, 3, (rows, 3)), rng.integers(3, size=rows), np.full(rows, 7.0)])
    y = 7 * x[:, 0] + 6 * x[:, 1] + 0.2 * x[:, 3] + rng.normal(0, 0.3, rows)
    x[rng.random(rows) < 0.1, 2] = np.nan
    return replace(Sample.of(x, y), levels=np.array([0, 0, 0, 3, 0]))


SEEN, NEW = table(150, 0), table(70, 1)


def fit(name, sample=SEEN):
    return estimator_class(name)(**QUICK[name]).fit(sample, 0).predictor


@pytest.fixture(scope="module", params=QUICK)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def predictor(name):
    return fit(name)


def test_it_predicts_new_rows_with_some_doubt(predictor):
    mean, variance = predictor.predict(NEW.x)
    assert np.sqrt(np.mean((mean - NEW.y) ** 2)) < 0.4 * NEW.y.std()
    assert (variance >= 0).all() and 0 < variance.mean() < NEW.y.var()


def test_a_seed_repeats_it(name, predictor):
    np.testing.assert_array_equal(fit(name).predict(NEW.x), predictor.predict(NEW.x))


def test_a_row_gets_the_same_bits_in_any_batch(predictor):
    whole = np.array(predictor.predict(NEW.x))
    for start, stop in (0, 1), (5, 8), (17, 67), (9, 9):
        np.testing.assert_array_equal(predictor.predict(NEW.x[start:stop]), whole[:, start:stop])


@pytest.mark.parametrize("free", [[1, 0, 0, 0, 1], [0, 1, 1, 1, 0], [0] * 5, [1] * 5])
@pytest.mark.parametrize("third", [2.0, np.nan])
def test_binding_changes_no_prediction(predictor, free, third):
    free, held = np.array(free, dtype=bool), np.array([1.7, 2.2, third, 1.0, 7.0])
    bound = predictor.bind(held, free).predict(NEW.x.compress(free, axis=1))
    np.testing.assert_allclose(bound, predictor.predict(np.where(free, NEW.x, held)), rtol=1e-9, atol=1e-9)


def test_it_is_stored_as_arrays_and_refuses_a_narrower_table(predictor):
    np.testing.assert_array_equal(
        from_content(to_content(predictor), 5).predict(NEW.x), predictor.predict(NEW.x)
    )
    with pytest.raises(DamagedError):
        from_content(to_content(predictor), 1)


def test_two_rows_of_one_group_are_enough_to_fit(name):
    pair = replace(SEEN.take(np.flatnonzero(~np.isnan(SEEN.x[:, 2]))[:2]), groups=np.zeros(2, dtype=np.int64))
    assert np.isfinite(fit(name, pair).predict(NEW.x)).all()
