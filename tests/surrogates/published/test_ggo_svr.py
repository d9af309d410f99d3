import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.ggo_svr import GooseSVR, fenced
from setpoint.surrogates.estimators.published.svr_search import Candidate, Trials

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (120, 6))
Y = 80 + np.sin(2 * X[:, 1]) + X[:, 4] ** 2 / 2 + RNG.normal(0, 0.05, 120)


@pytest.fixture(scope="module")
def fitted():
    return GooseSVR(population=8, iterations=10).fit(Sample.of(X, Y), 0)


def test_it_finds_the_inputs_that_matter(fitted):
    assert fitted.details["features"] == ["x1", "x4"]


def test_it_is_the_librarys_svr_at_the_reported_settings(fitted):
    model = SVR(**{name: fitted.details[name] for name in ("kernel", "C", "gamma", "epsilon")})
    features = StandardScaler().fit_transform(X[:, [1, 4]])
    expected = Y.mean() + Y.std() * model.fit(features, (Y - Y.mean()) / Y.std()).predict(features)
    np.testing.assert_allclose(fitted.predictor.predict(X)[0], expected, atol=0.01)


def test_each_search_improves_on_the_plain_svr(fitted):
    new = np.random.default_rng(1).uniform(-1.8, 1.8, (300, 6))
    truth = 80 + np.sin(2 * new[:, 1]) + new[:, 4] ** 2 / 2
    predictors = {**fitted.rivals(), "both": fitted.predictor}
    error = {name: np.std(predictor.predict(new)[0] - truth) for name, predictor in predictors.items()}
    assert error["both"] < error["selection only"] < 0.5 * error["plain SVR"]
    assert error["both"] < error["tuning only"] < 1.05 * error["plain SVR"]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_searchs_error_is_the_librarys_cross_validation(kernel):
    folds = np.arange(120) % 5
    trials = Trials(X, X, Y, np.arange(6), folds, rows=120, seed=0)
    model = SVR(kernel=kernel, C=0.1, gamma=0.4, epsilon=0.05)
    scored = cross_val_score(
        model, X[:, [1, 2, 4]], Y, cv=PredefinedSplit(folds), scoring="neg_root_mean_squared_error"
    )
    error = trials.mean_error(Candidate((1, 2, 4), kernel, 0.1, 0.4, 0.05))
    assert error == pytest.approx(-scored.mean(), rel=2e-3)


def test_the_outcomes_unit_does_not_change_the_choice():
    estimator = GooseSVR(population=4, iterations=3, search_rows=40, fewest_inputs=4)
    small, large = (estimator.fit(Sample.of(X, Y * unit), 0).details for unit in (2**-10, 2**10))
    assert small == large
    assert len(small["features"]) >= 4


def test_fences_replace_outliers_but_spare_a_rare_addition():
    table = np.array([[1.0, 2, 3, 4, 5, 6, 7, 100], [0, 0, 0, 0, 0, 0, 0, 50]]).T
    expected = np.array([[1.0, 2, 3, 4, 5, 6, 7, 16], [0, 0, 0, 0, 0, 0, 0, 50]]).T
    np.testing.assert_array_equal(fenced(table, np.ones(2, dtype=bool)), expected)


def test_searching_noise_earns_no_score(train):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 13)), columns=[*"abcdefghijkl", "y"])
    model = train(frame, {"y": {"model": {"name": "ggo_svr", "population": 5, "iterations": 4}}})["y"]
    assert list(model.details["comparison"]) == ["plain SVR", "selection only", "tuning only", "model"]
    assert all(score["r2"] < 0.05 and score["rows"] == 40 for score in model.details["comparison"].values())
