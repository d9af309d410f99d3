"""The Gaussian process for pass-or-fail results, against a known probit."""

import numpy as np
import pytest

from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.smooth.censored_gp import fit_censored_gp


@pytest.mark.parametrize("seed", [2, 10, 16, 19])
def test_a_dozen_failures_show_which_way_the_danger_lies(seed):
    rng = np.random.default_rng(seed)
    free, context = rng.normal(size=(400, 3)), rng.normal(size=(400, 1))
    passed = free.sum(axis=1) + rng.normal(size=400) > -4.1
    x, plain = np.hstack([context, free + 0.8 * context]), np.zeros(4, dtype=np.int64)
    sample = Sample(x, np.full(400, 0.5), np.arange(400), tuple("abcd"), plain, plain)
    process = fit_censored_gp(sample, 2.0 * passed - 1, np.random.default_rng(0))
    latent = process.predictor.predict(np.array([[0, -1.5, -1.5, -1.5]]))[0]
    assert (latent[0] - 0.5) / process.scatter == pytest.approx(4.1 - 4.5, abs=0.6)
