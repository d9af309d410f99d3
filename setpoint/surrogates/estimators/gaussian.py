"""A Gaussian process with a length scale for each input and a linear trend."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange


class GaussianProcess(Estimator):
    centres: int = Field(default=300, ge=1, le=4000)

    space: ClassVar[Mapping[str, SearchRange]] = {"centres": SearchRange(50, 1000, log=True)}
    monotone = nonparametric = True

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from setpoint.surrogates.estimators.smooth.sparse_gp import fit_sparse_gp, learn_kernel

        rng = np.random.default_rng(seed)
        return Fitted(fit_sparse_gp(sample, learn_kernel(sample, rng), self.centres, rng).predictor())
