"""A Gaussian process with a length scale for each input and a linear trend."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.surrogates.recipe import Fitted, Range, Recipe, Sample


class GaussianProcess(Recipe):
    centres: int = Field(default=300, ge=1, le=4000)

    space: ClassVar[Mapping[str, Range]] = {"centres": Range(50, 1000, log=True)}
    monotone = True

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from setpoint.surrogates.smooth.process import fit_process, learn_shape

        rng = np.random.default_rng(seed)
        return Fitted(fit_process(sample, learn_shape(sample, rng), self.centres, rng).form())
