"""Each predictor is held to the library that it was exported from."""

import pickle

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import AdaBoostRegressor, ExtraTreesRegressor, RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from setpoint.surrogates.estimators.exporters import (
    export_adaboost,
    export_forest,
    export_mlp,
    export_svr,
    export_xgboost,
)
from setpoint.surrogates.predictors import Blend, Dense, Neighbours, Sum
from setpoint.surrogates.predictors.base import from_content, to_content

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 6))
Y = 400 + 30 * np.sin(X[:, 0]) + 10 * X[:, 1] * X[:, 2] + RNG.normal(size=300)
NEW = 1.5 * RNG.normal(size=(301, 6))
HOLED = np.where(RNG.random(X.shape) < [0.2, 0.2, 0, 0.2, 0, 0], np.nan, X)
Y_HOLED = Y + 50 * np.isnan(HOLED[:, 3])

TREES = {
    "tree": (DecisionTreeRegressor(random_state=0), export_forest),
    "forest": (RandomForestRegressor(8, random_state=0), export_forest),
    "extra_trees": (ExtraTreesRegressor(8, max_depth=7, random_state=0), export_forest),
    "xgboost": (xgboost.XGBRegressor(n_estimators=20, n_jobs=1), lambda m: export_xgboost(m.get_booster())),
}
MODELS = {
    **TREES,
    "adaboost": (AdaBoostRegressor(n_estimators=9, random_state=0), export_adaboost),
    "svr": (SVR(C=50, gamma=0.3), export_svr),
    "flat svr": (SVR(gamma=0.3, epsilon=1000), export_svr),
    "linear svr": (SVR(kernel="linear"), export_svr),
    "relu": (MLPRegressor(hidden_layer_sizes=(9, 5), max_iter=9, random_state=0), export_mlp),
    "tanh": (MLPRegressor(hidden_layer_sizes=7, activation="tanh", max_iter=9, random_state=0), export_mlp),
    "knn": (KNeighborsRegressor(4), lambda _: Neighbours.of(X, Y, 4)),
}


@pytest.fixture(scope="module", params=MODELS)
def pair(request):
    model, export = MODELS[request.param]
    return model.fit(X, Y), export(model)


def test_a_form_predicts_what_its_library_does(pair):
    model, predictor = pair
    in_float32 = isinstance(model, xgboost.XGBRegressor)
    np.testing.assert_allclose(
        predictor.predict(NEW)[0], model.predict(NEW), rtol=1e-6 if in_float32 else 1e-9
    )


def test_a_row_gets_the_same_bits_in_any_batch(pair):
    whole = np.array(pair[1].predict(NEW))
    for start, stop in [(0, 1), (5, 8), (17, 67), (130, 301), (9, 9)]:
        np.testing.assert_array_equal(pair[1].predict(NEW[start:stop]), whole[:, start:stop])


@pytest.mark.parametrize("free", [[0, 1, 0, 1, 1, 0], [0] * 6, [1] * 6])
def test_binding_changes_no_prediction(pair, free):
    free = np.array(free, dtype=bool)
    bound = pair[1].bind(NEW[0], free).predict(NEW.compress(free, axis=1))
    np.testing.assert_allclose(bound, pair[1].predict(np.where(free, NEW, NEW[0])), rtol=1e-9, atol=1e-9)


def test_a_form_survives_storage_and_transport(pair):
    for copy in from_content(to_content(pair[1]), 6), pickle.loads(pickle.dumps(pair[1])):
        np.testing.assert_array_equal(copy.predict(NEW), pair[1].predict(NEW))


@pytest.mark.parametrize("name", TREES)
def test_trees_agree_on_thresholds_and_blanks(name):
    model, export = TREES[name]
    predictor = export(model.fit(HOLED, Y_HOLED))
    splits = np.flatnonzero(np.abs(predictor.threshold) < 1e30)[:400]
    edges = predictor.threshold[splits]
    above = np.nextafter(edges, np.float32(np.inf))
    for values in edges, above, edges.astype(float) + 1e-9, (edges.astype(float) + above) / 2, np.nan:
        rows = HOLED[np.arange(len(splits)) % len(HOLED)]
        rows[np.arange(len(splits)), predictor.slot[splits] // 2] = values
        np.testing.assert_allclose(predictor.predict(rows)[0], model.predict(rows), rtol=1e-6)
    free = np.array([0, 1, 1, 0, 0, 1], dtype=bool)
    held = np.array([np.nan, 0, 0, np.nan, np.nan, 0])
    bound = predictor.bind(held, free).predict(HOLED.compress(free, axis=1))[0]
    np.testing.assert_allclose(bound, model.predict(np.where(free, HOLED, held)), rtol=1e-6)


def test_a_forest_doubts_as_its_trees_disagree():
    model = RandomForestRegressor(8, random_state=0).fit(X, Y)
    each = [tree.predict(NEW) for tree in model.estimators_]
    np.testing.assert_allclose(export_forest(model).predict(NEW)[1], np.var(each, axis=0), atol=1e-9)


def test_compositions_follow_the_laws_of_variance():
    # Each part has mean x + level and variance doubt².
    levels, doubts, weights = np.array([1.0, 4.0, 9.0]), np.array([2.0, 1.0, 3.0]), np.array([0.5, 0.3, 0.2])
    parts = tuple(
        Dense((np.array([[1.0], [0.0]]),), (np.array(ab),)) for ab in zip(levels, doubts, strict=True)
    )
    x = np.array([[10.0]])
    mean = weights @ levels
    mixture = weights @ (doubts**2 + (levels - mean) ** 2)
    np.testing.assert_allclose(Blend(parts, weights).predict(x), [[10 + mean], [mixture]])
    np.testing.assert_allclose(Sum(parts, weights, 5.0).predict(x), [[15 + mean], [weights**2 @ doubts**2]])
