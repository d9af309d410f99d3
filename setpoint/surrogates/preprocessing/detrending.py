"""Takes slow drift out of the results, so that a setting that was moved to follow it gets no credit for it.

Time itself is a poor input: a flexible model learns the latest few rows' luck from it.
"""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.encoding import plain_encoding

ROWS_A_KNOT, MOST_KNOTS = 100, 12


def detrended(sample: Sample, places: Floats) -> Sample:
    """A broken line through the rows' `places` in time, from 0 to 1, is fitted beside the inputs' effects."""
    knots = np.linspace(0, 1, np.clip(len(places) // ROWS_A_KNOT, 2, MOST_KNOTS))
    ramps = ((places[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    inputs = plain_encoding(sample, fill=True).standardised(sample.x)(sample.x)
    terms = np.hstack([ramps, inputs, inputs**2])
    terms -= terms.mean(axis=0)
    tame = sample.y.clip(*np.quantile(sample.y, [0.01, 0.99]))  # One typo must not bend its whole stretch.
    weights = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ tame)
    return replace(sample, y=sample.y - terms[:, : len(knots) - 1] @ weights[: len(knots) - 1])
