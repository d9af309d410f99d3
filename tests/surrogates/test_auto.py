"""The default model, and the Bayesian fitting behind it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, lsq_linear
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RationalQuadratic

from setpoint.surrogates.estimators.auto.blend import Auto
from setpoint.surrogates.estimators.auto.weights import blend_weights
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.gaussian import GaussianProcess
from setpoint.surrogates.estimators.smooth import network
from setpoint.surrogates.estimators.smooth.algebra import cholesky, solve_signed
from setpoint.surrogates.estimators.smooth.descent import descend
from setpoint.surrogates.estimators.smooth.likelihood import Hyperparameters, MarginalLikelihood
from setpoint.surrogates.estimators.smooth.noise import NoiseModel
from setpoint.surrogates.estimators.smooth.sparse_gp import LearnedKernel, fit_sparse_gp, learn_kernel


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


def test_the_evidence_has_the_gradient_that_it_reports():
    rng = np.random.default_rng(0)
    x, every = rng.normal(size=(60, 3)), np.ones(3, dtype=bool)
    scatter = NoiseModel(np.arange(60) // 3, rng.uniform(0.5, 1.5, 60))
    evidence = MarginalLikelihood(x, np.sin(x[:, 0]) + rng.normal(0, 0.1, 60), scatter, every, every)
    evidence.centres = np.arange(15)
    logs = evidence.start() + rng.normal(0, 0.3, 11)
    np.testing.assert_allclose(
        evidence(logs)[1], approx_fprime(logs, lambda v: evidence(v)[0], 1e-6), atol=1e-3
    )


def test_networks_lose_little_by_taking_their_curvature_from_few_rows(monkeypatch):
    rng = np.random.default_rng(0)
    x, groups = rng.uniform(-1, 1, (5000, 3)), np.arange(5000) // 4
    truth = np.sin(3 * x[:, 0]) * x[:, 1] + x[:, 2] ** 2
    y = truth + rng.normal(0, 0.1, 5000) + rng.normal(0, 0.1, 1250)[groups]
    sample = replace(Sample.of(x, y), groups=groups)
    gp = fit_sparse_gp(sample, learn_kernel(sample, rng), 50, rng)

    def error():
        return rmse(network.fit_networks(sample, gp, 3, 10, np.random.default_rng(1)).predict(x)[0] - truth)

    from_few = error()
    monkeypatch.setattr(network, "CURVATURE_ROWS", 5000)
    assert from_few < min(0.03, 1.2 * error())


def test_only_the_folds_models_are_held_to_some_of_the_rows(monkeypatch):
    x = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    sample = Sample.of(x, np.sin(4 * x[:, 0]) * x[:, 1] + np.random.default_rng(1).normal(0, 0.2, 600))
    monkeypatch.setattr("setpoint.surrogates.estimators.auto.blend.MOST_FOLD_ROWS", 40)
    fitted = Auto(smooth=True).fit(sample, 0)
    assert rmse(fitted.predictor.predict(x)[0] - np.sin(4 * x[:, 0]) * x[:, 1]) < 0.07
    assert fitted.details["member_rmse"]["gp"] > 0.25


def test_the_curvature_is_the_average_information_of_the_full_covariance():
    rng = np.random.default_rng(0)
    x, every, groups = rng.normal(size=(40, 2)), np.ones(2, dtype=bool), np.arange(40) // 2
    y, weights = np.sin(x[:, 0]) + rng.normal(0, 0.1, 40), rng.uniform(0.5, 1.5, 40)
    evidence = MarginalLikelihood(x, y, NoiseModel(groups, weights), every, every)
    evidence.centres = np.arange(10)
    logs = evidence.start() + rng.normal(0, 0.3, 8)

    def covariance(logs):
        settings = evidence.settings(logs)
        bent = np.arcsinh(x * settings.bends)
        bent = (bent - bent.mean(axis=0)) / bent.std(axis=0)
        near = 1 / (1 + cdist(bent * settings.reach, bent[:10] * settings.reach, "sqeuclidean"))
        curved = settings.amplitude * near @ np.linalg.solve(near[:10] + 1e-5 * np.eye(10), near.T)
        scatter = np.diag(1 / weights) + settings.shared * (groups[:, None] == groups)
        return curved + (bent * settings.trend) @ bent.T + scatter

    precision = np.linalg.inv(covariance(logs) + 1e6)
    pull = precision @ y
    changes = approx_fprime(logs, lambda v: covariance(v) @ pull, 1e-6)
    within = precision - np.outer(pull, pull) / (y @ pull)
    expected = 0.5 * 40 / (y @ pull) * changes.T @ within @ changes
    of_prior = evidence(logs)[2]() - expected
    np.testing.assert_allclose(of_prior, np.diag(of_prior.diagonal()), atol=1e-3)
    assert (of_prior.diagonal() > 0).all()


def test_the_descent_ends_at_the_least_value_within_its_bounds():
    rng = np.random.default_rng(9)
    table, y = rng.normal(size=(30, 6)) * [1, 1, 3, 10, 30, 100], rng.normal(0, 10, 30)
    bounds = np.repeat([[-0.5], [0.5]], 6, axis=1)

    def loss(point):
        errors = table @ point - y
        return errors @ errors / 2, errors @ table, lambda: 2 * table.T @ table

    best = lsq_linear(table, y, tuple(bounds), method="bvls")
    assert best.active_mask.any()
    assert loss(descend(loss, np.zeros(6), bounds, 20))[0] == pytest.approx(best.cost, abs=0.5)


def test_whitening_undoes_the_covariance():
    groups, weights = np.array([4, 1, 4, 4, 1, 7]), np.array([1, 2, 0.5, 1, 3, 1.0])
    covariance = np.diag(1 / weights) + 0.7 * (groups[:, None] == groups)
    mixing = NoiseModel(groups, weights, 0.7).whiten(np.eye(6))
    np.testing.assert_allclose(mixing @ covariance @ mixing.T, np.eye(6), atol=1e-12)


def test_signed_weights_are_the_bounded_least_squares():
    rng = np.random.default_rng(1)
    table, y, signs = rng.normal(size=(20, 8)), rng.normal(size=20), np.array([1, 1, 1, -1, -1, -1, 0, 0])
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    expected = lsq_linear(table, y, bounds, method="bvls").x
    assert (expected == 0).any()
    np.testing.assert_allclose(
        solve_signed(cholesky(table.T @ table), table.T @ y, signs), expected, atol=1e-10
    )


def test_with_a_centre_on_each_row_the_process_is_scikit_learns():
    rng = np.random.default_rng(2)
    x, new = rng.uniform(-2, 2, (2, 60, 2))
    sample = Sample.of(x, np.sin(2 * x[:, 0]) + rng.normal(0, 0.2, 60))
    settings = Hyperparameters(np.full(2, 0.8), np.full(2, 1e-12), np.zeros(2), 9.0, 0.0)
    process = fit_sparse_gp(sample, LearnedKernel(plain_encoding(sample), settings, {}), 60, rng)
    mean, variance = process.predictor().predict(new)
    kernel = 9.0 * RationalQuadratic(length_scale=1 / (0.8 * np.sqrt(2)), alpha=1.0) + 1e6
    exact = GaussianProcessRegressor(kernel, alpha=1.0, optimizer=None).fit(x, sample.y)
    expected, relative_doubt = exact.predict(new, return_std=True)
    np.testing.assert_allclose(mean, expected, atol=1e-3)
    assert rmse(np.sqrt(variance)) == pytest.approx(0.2 * rmse(relative_doubt), rel=0.3)


def test_the_process_is_precise_where_the_rows_are():
    x = np.random.default_rng(0).random((700, 3))
    truth = ((x - 0.4) ** 2).sum(axis=1)
    predictor = GaussianProcess().fit(Sample.of(x[:200], truth[:200]), 0).predictor
    assert rmse(predictor.predict(x[200:])[0] - truth[200:]) < 0.005 * truth.std()


def test_the_process_shrugs_off_wild_rows_and_straightens_a_logarithm():
    rng = np.random.default_rng(3)
    x = np.column_stack([10 ** rng.uniform(1, 5, 400), rng.normal(size=400)])
    truth = np.log10(x[:, 0]) + 0.5 * x[:, 1]
    y = truth + rng.normal(0, 0.1, 400)
    y[:6] += [9, -9] * 3
    predictor = GaussianProcess().fit(Sample.of(x[:200], y[:200]), 0).predictor
    assert rmse(predictor.predict(x[200:])[0] - truth[200:]) < 0.1


def test_the_process_takes_each_heats_own_offset_for_scatter():
    rng = np.random.default_rng(4)
    heat = np.arange(400) // 5
    x = np.column_stack([rng.normal(size=(80, 4))[heat], rng.normal(size=400)])
    y = x[:, 0] + x[:, 4] + rng.normal(0, 0.5, 80)[heat] + rng.normal(0, 0.25, 400)
    settings = learn_kernel(replace(Sample.of(x, y), groups=heat), rng).settings
    assert settings.shared == pytest.approx((0.5 / 0.25) ** 2, rel=0.3)


def test_auto_finds_a_smooth_truth_under_scatter_and_doubts_far_from_it():
    rng = np.random.default_rng(5)
    x = rng.uniform(-1, 1, (700, 6))
    truth = 3 * np.tanh(2 * x[:, 0]) + 2 * x[:, 1] * x[:, 2] + x[:, 3]
    fitted = Auto().fit(Sample.of(x[:300], truth[:300] + rng.normal(0, 0.5, 300)), 0)
    mean, variance = fitted.predictor.predict(x[300:])
    error = rmse(mean - truth[300:])
    assert error < 0.2
    assert 0.5 < np.sqrt(variance.mean()) / error < 2
    assert fitted.predictor.predict(3 * x[300:])[1].mean() > 10 * variance.mean()
    assert set(fitted.details["weights"]) <= {"gp", "networks"}


def test_auto_takes_trees_for_steps():
    rng = np.random.default_rng(6)
    x = rng.uniform(-1, 1, (300, 3))
    y = np.floor(2 * x[:, 0]) % 2 + (x[:, 1] > 0.3) + rng.normal(0, 0.05, 300)
    weights = Auto(centres=60).fit(Sample.of(x, y), 0).details["weights"]
    assert weights["boosted_trees"] > 0.5


def test_auto_claims_nothing_of_pure_noise():
    rng = np.random.default_rng(7)
    sample, folds = Sample.of(rng.normal(size=(60, 15)), rng.normal(size=60)), np.arange(60) % 3
    subsets = [folds != fold for fold in range(3)]
    fits = Auto().fit_subsets(sample, subsets, folds, 0)
    errors = [
        f.predictor.predict(sample.x[~rows])[0] - sample.y[~rows]
        for f, rows in zip(fits, subsets, strict=True)
    ]
    assert 0.98 < rmse(np.concatenate(errors)) / sample.y.std() < 1.25


def test_weights_follow_the_inverse_variances_and_drop_what_adds_nothing():
    rng = np.random.default_rng(8)
    first, second, extra = rng.normal(size=(3, 20_000))
    errors = {"first": first, "second": 2 * second, "worse": first + extra}
    assert blend_weights(errors, np.arange(20_000), {"first": 0.5, "second": 0.5}) == pytest.approx(
        {"first": 0.8, "second": 0.2}, abs=0.02
    )
