import numpy as np
import pytest
from scipy.signal import correlate
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor, VotingRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.coke import Convolutional, Ensemble
from setpoint.surrogates.estimators.published.convolution import ConvNet

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 400, 6))
NETWORK = ConvNet(*(w + RNG.normal(0, 0.2, w.shape) for w in ConvNet.random(6, 4, 3, 5, RNG)))


def curved(x):
    return 30 + 3 * np.abs(x[:, 0]) + 2 * x[:, 2] * x[:, 3]


def test_the_gradient_matches_finite_differences():
    x, y = X[:20], X[:20, 0] ** 2
    for weights, gradient in zip(NETWORK, NETWORK.gradient(x, y), strict=True):
        assert np.abs(gradient).max() > 1e-3
        for index in np.ndindex(weights.shape):
            start, losses = weights[index], []
            for step in 1e-6, -1e-6:
                weights[index] = start + step
                losses.append(np.mean((NETWORK.predict(x) - y) ** 2))
            weights[index] = start
            assert gradient[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-7)


def test_the_network_and_its_export_are_a_real_convolution():
    maps = np.stack([correlate(X, kernel[None, :], "valid") for kernel in NETWORK.filters.T], axis=2)
    flat = np.maximum(maps + NETWORK.filter_bias, 0).reshape(len(X), -1)
    hidden = np.maximum(flat @ NETWORK.dense + NETWORK.dense_bias, 0)
    expected = hidden @ NETWORK.output[:, 0] + NETWORK.output_bias

    np.testing.assert_allclose(NETWORK.predict(X), expected, atol=1e-12)
    np.testing.assert_allclose(NETWORK.unrolled().predict(X)[0], expected, atol=1e-12)


def test_the_cnn_learns_what_no_plane_can():
    predictor = Convolutional(epochs=80).fit(Sample.of(X, curved(X)), 0).predictor
    assert np.std(predictor.predict(NEW)[0] - curved(NEW)) < 0.25 * curved(NEW).std()


def test_the_ensemble_is_the_librarys_vote():
    members = {
        "tree": DecisionTreeRegressor(max_depth=13, random_state=0),
        "boost": AdaBoostRegressor(DecisionTreeRegressor(max_depth=13), n_estimators=6, random_state=0),
        "forest": RandomForestRegressor(6, max_depth=16, random_state=0),
        "knn": make_pipeline(StandardScaler(), KNeighborsRegressor(2)),
    }
    expected = VotingRegressor(list(members.items())).fit(X, curved(X)).predict(NEW)
    predictor = Ensemble(adaboost_trees=6, forest_trees=6).fit(Sample.of(X, curved(X)), 0).predictor
    np.testing.assert_allclose(predictor.predict(NEW)[0], expected)
