"""Fitting Student's t to errors."""

from collections.abc import Iterable
from math import lgamma
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats, Ints


class Student(NamedTuple):
    log_likelihood: float
    freedom: float
    variance: float  # The square of its scale.
    weights: Floats  # How much each error counts: little for a wild one.


def fit_student(
    squares: Floats, freedoms: Iterable[float], steps: int, counts: Ints | None = None
) -> Student:
    """The likeliest of these degrees of freedom, for squared errors whose mean is about 1.

    `counts` says how many errors each stands for.
    """
    counts = np.ones(len(squares), dtype=np.int64) if counts is None else counts
    fits, counted = [], squares * counts / counts.sum()
    for freedom in freedoms:
        variance = 1.0
        for _ in range(steps):  # Expectation-maximisation.
            weights = (freedom + 1) / (freedom + squares / variance)
            variance = float(weights @ counted) + 1e-6
        height = lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - 0.5 * np.log(freedom * np.pi * variance)
        misfit = (freedom + 1) / 2 * (counts * np.log1p(squares / variance / freedom)).sum()
        fits.append(Student(counts.sum() * height - misfit, freedom, variance, weights))
    return max(fits, key=lambda fit: fit.log_likelihood)
