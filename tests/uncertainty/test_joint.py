import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from setpoint.uncertainty.joint import normal_score, pass_chances, rays


@pytest.mark.parametrize("dimensions", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("typical", [1.0, 2.0, 2.8])
def test_joint_chance_matches_scipy(dimensions, typical):
    rng = np.random.default_rng(dimensions)
    mixing = rng.normal(size=(dimensions, dimensions)) + 0.8
    mixing /= np.linalg.norm(mixing, axis=0)
    low, high = -typical - rng.uniform(0, 1, dimensions), typical + rng.uniform(0, 1, dimensions)
    along = (rays(dimensions) @ mixing).T
    rates = np.ascontiguousarray(np.vstack([along, -along]))[None]

    joint, _ = pass_chances(np.append(high, -low)[None], rates, np.ones(2 * dimensions, bool), dimensions)

    truth = multivariate_normal(cov=mixing.T @ mixing, seed=0, abseps=1e-4).cdf(high, lower_limit=low)
    assert 1 - joint[0] == pytest.approx(1 - truth, rel=0.06)


@pytest.mark.parametrize("score", [-2.0, -0.3, 0.0, 1.3, 3.0])
def test_one_limit_is_exact_on_either_side_of_it(score):
    rates = np.ascontiguousarray(rays(3).T[None, :1])
    joint, missed = pass_chances(np.array([[score]]), rates, np.ones(1, bool), 3)
    assert joint[0] == pytest.approx(norm.cdf(score), abs=1e-9)
    assert missed[0, 0] == pytest.approx(norm.sf(score))


def test_a_prediction_that_is_not_a_number_never_passes():
    for exact in (True, False):
        assert pass_chances(np.array([[np.nan]]), rays(1).T[None].copy(), np.array([exact]), 1)[0][0] == 0


def test_normal_score_inverts_the_normal_distribution():
    chances = np.array([1e-9, 0.01, 0.5, 0.9, 0.999999])
    assert normal_score(chances) == pytest.approx(norm.ppf(chances), abs=1e-5)
