"""What every general estimator must do, on samples whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from setpoint.surrogates.estimators.base import Sample, fit_safely
from setpoint.surrogates.estimators.encoding import MOST_LEVELS, plain_encoding, standard_encoding
from setpoint.surrogates.estimators.registry import estimator_class
from setpoint.surrogates.predictors.base import from_content, to_content

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

QUICK = {
    "auto": {"centres": 40, "networks": 2, "units": 4},
    "linear": {},
    "tree": {},
    "forest": {"trees": 10},
    "extra_trees": {"trees": 10},
    "adaboost": {"trees": 10},
    "xgboost": {"trees": 40},
    "knn": {},
    "svr": {},
    "gp": {},
    "mlp": {"layers": [16], "rate": 0.03, "epochs": 60, "alpha": 0.1},
}


def fit(name, sample):
    return fit_safely(estimator_class(name)(**QUICK[name]), sample, 0).predictor


def plant(rows, seed):
    """Sulfur-sized outcomes from a temperature, a trace element with blanks, a grade and two dead columns."""
    rng = np.random.default_rng(seed)
    heat, trace, grade = rng.uniform(1500, 1700, rows), rng.uniform(0, 0.01, rows), rng.integers(3, size=rows)
    truth = 0.013 + 1e-5 * (heat - 1600) + 0.05 * trace + np.array([0, 0.001, -0.0005])[grade]
    trace[rng.random(rows) < 0.1] = np.nan
    x = np.column_stack([heat, trace, grade, np.full(rows, 0.1), np.full(rows, np.nan)])
    sample = Sample.of(x, truth + rng.normal(0, 1e-4, rows))
    return replace(sample, levels=np.array([0, 0, 3, 0, 0])), truth


@pytest.fixture(scope="module", params=QUICK)
def predictor(request):
    return fit(request.param, plant(150, 0)[0])


NEW, TRUTH = plant(70, 1)


def test_it_learns_through_categories_blanks_and_odd_scales(predictor):
    mean, variance = predictor.predict(NEW.x)
    assert np.std(mean - TRUTH) < 0.3 * TRUTH.std()
    assert abs(np.mean(mean - TRUTH)) < 0.1 * TRUTH.std()
    assert 0 < np.sqrt(variance.mean()) < 0.5 * TRUTH.std()


def test_stored_bound_and_single_predictions_agree(predictor):
    whole = np.array(predictor.predict(NEW.x))
    np.testing.assert_array_equal(from_content(to_content(predictor), 5).predict(NEW.x), whole)
    np.testing.assert_array_equal(np.hstack([predictor.predict(row[None]) for row in NEW.x]), whole)
    held = np.array([1620, np.nan, 2, 0.1, np.nan])
    for free in np.array([[1, 0, 0, 0, 0], [0, 1, 1, 1, 0], [0, 0, 0, 0, 0]], dtype=bool):
        bound = predictor.bind(held, free).predict(NEW.x.compress(free, axis=1))
        np.testing.assert_allclose(
            bound, predictor.predict(np.where(free, NEW.x, held)), rtol=1e-6, atol=1e-20
        )


@pytest.mark.parametrize("name", QUICK)
def test_it_copes_with_almost_nothing(name):
    sample = plant(30, 2)[0]
    assert (fit(name, replace(sample, y=np.full(30, 0.1))).predict(NEW.x)[0] == 0.1).all()
    rounding = replace(sample, x=np.tile([[0.1 + 0.2], [0.3]], (15, 5)), levels=np.zeros(5, dtype=int))
    np.testing.assert_allclose(fit(name, rounding).predict(NEW.x)[0], sample.y.mean())
    assert np.isfinite(fit(name, sample.take(np.arange(3))).predict(NEW.x)).all()


@pytest.mark.parametrize("name", [name for name in QUICK if estimator_class(name).monotone])
def test_it_obeys_directions_that_the_rows_contradict(name):
    rng = np.random.default_rng(3)
    x = rng.uniform(-1, 1, (150, 3))
    y = 2 * x[:, 0] + np.sin(6 * x[:, 0]) + 0.5 * x[:, 1] + x[:, 1] * x[:, 2] + rng.normal(0, 0.1, 150)
    x[:8, 0] = np.nan
    predictor = fit(name, replace(Sample.of(x, y), directions=np.array([1, -1, 0])))
    for column, direction in (0, 1), (1, -1):
        lines = np.repeat(rng.uniform(-1.5, 1.5, (30, 1, 3)), 60, axis=1)
        lines[:, :, column] = np.linspace(-3, 3, 60)
        along = predictor.predict(lines.reshape(-1, 3))[0].reshape(30, 60)
        assert (direction * np.diff(along) > -1e-8).all()
    low, high = predictor.predict(np.array([[-0.9, 0, 0], [0.9, 0, 0]]))[0]
    assert high - low > 1.5


def test_linear_is_ridge_regression():
    rng = np.random.default_rng(4)
    sample = Sample.of(x := rng.normal(size=(40, 12)), x[:, 0] + rng.normal(size=40))
    features = standard_encoding(sample)(x)
    expected = RidgeCV(np.logspace(-4, 4, 17)).fit(features, sample.y).predict(features)
    np.testing.assert_allclose(fit("linear", sample).predict(x)[0], expected)


def test_blanks_are_filled_from_the_training_rows_and_flagged():
    encoding = plain_encoding(Sample.of(np.array([[1.0], [2.0], [9.0], [np.nan]]), np.zeros(4)), fill=True)
    np.testing.assert_array_equal(encoding(np.array([[np.nan], [100.0]])), [[2, 1], [100, 0]])


def test_rare_and_unseen_categories_share_no_flag():
    codes = np.append(np.repeat(np.arange(MOST_LEVELS), 2), [900, 901])[:, None].astype(float)
    encoding = plain_encoding(replace(Sample.of(codes, codes[:, 0]), levels=np.array([1000])))
    np.testing.assert_array_equal(
        encoding(np.array([[3.0], [900], [999], [np.nan]])).sum(axis=1), [1, 0, 0, 0]
    )
