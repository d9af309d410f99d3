"""A Gaussian process with a Tobit likelihood, by Laplace's approximation. Probit is the all-censored case."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.estimators.base import Sample, typical_size
from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse, inverse_root, solve_signed
from setpoint.surrogates.estimators.smooth.likelihood import closeness
from setpoint.surrogates.estimators.smooth.sparse_gp import (
    DRAWS,
    LearnedKernel,
    as_kernel,
    choose_centres,
    learn_kernel,
)
from setpoint.surrogates.predictors import Predictor

CENTRES = 150
FIRST_SLOPES = 2.0  # The variance that the slopes may explain, over the scatter's, until the evidence is in.
NARROWEST = 0.02  # Of a feature's variance: less than this is no evidence of its own.
STIFF_REACH = 0.05
NEWTON_STEPS = 30
PLAIN_STEPS = 4  # The priors' sizes are left alone until the weights have roughly settled.


@dataclass(frozen=True)
class CensoredGP:
    predictor: Predictor
    variance: Predictor  # The same variance, with a mean of 0.
    scatter: float
    completed: Floats  # Each censored row's expected value, and the others as they are.
    drawn: Floats  # The same, with a random value in place of the expected one.


def fit_censored_gp(sample: Sample, sides: Floats, rng: np.random.Generator) -> CensoredGP:
    """Length scales are learned twice: from the results as they stand, then from values drawn for them."""
    targets = sample.y + sides * typical_size(sample.y) / 2
    for _ in range(2):
        process = _fit(sample, sides, learn_kernel(replace(sample, y=targets), rng), rng)
        targets = process.drawn
    return process


def fit_rounded_gp(sample: Sample, low: Floats, high: Floats, rng: np.random.Generator) -> CensoredGP:
    """Each result is a range, and so two censored ones. That is near exact where ranges are wide."""
    ends, rows = np.append(low, high), np.tile(np.arange(len(low)), 2)
    known = np.isfinite(ends)
    doubled, sides = replace(sample.take(rows[known]), y=ends[known]), np.repeat([1.0, -1.0], len(low))[known]
    targets = sample.y + np.where(np.isfinite(high - low), high - low, 0) * rng.uniform(-0.5, 0.5, len(low))
    # The first fit is kept too stiff to follow the staircase, which the results as they stand still hold.
    for most in (STIFF_REACH, np.inf):
        learned = learn_kernel(replace(sample, y=targets), rng)
        settings = replace(learned.settings, reach=learned.settings.reach.clip(max=most))
        process = _fit(doubled, sides, replace(learned, settings=settings), rng)
        drawn = process.predictor.predict(sample.x)[0] + process.scatter * rng.standard_normal(len(low))
        targets = drawn.clip(low, high)
    return process


def _fit(sample: Sample, sides: Floats, learned: LearnedKernel, rng: np.random.Generator) -> CensoredGP:
    values, settings = learned.encoding(sample.x), learned.settings
    level, size = float(sample.y.mean()), typical_size(sample.y)
    centres = choose_centres(values, settings, CENTRES, rng)
    table = np.column_stack(
        [closeness(values * settings.reach, centres), values, np.ones(len(values)), (level - sample.y) / size]
    )
    signs = np.concatenate(
        [np.zeros(len(centres), dtype=np.int64), learned.encoding.directions(sample), [0, 0]]
    )
    # Rows that share their group's scatter count for less.
    _, group, sizes = np.unique(sample.groups, return_inverse=True, return_counts=True)
    counts = (1 + settings.shared) / (1 + settings.shared * sizes[group])
    prior = np.pad(settings.prior_precision(closeness(centres, centres)), (0, 1))
    blocks = [slice(len(centres)), slice(len(centres), -2)]
    if sides.all():  # A few failures look like outliers to the kernel's search, which then finds no slopes.
        prior[blocks[1], blocks[1]] = np.linalg.inv(np.diag(settings.trend) + _zellner(values))
    weights, root, growth = _posterior(table, sides, counts, prior, blocks, signs)

    scatter, gaps = size / weights[-1], table @ weights
    draws = rng.standard_normal((DRAWS, len(signs))) @ inverse_root(root)
    if np.ptp(sample.y):  # The weights are in units of the scatter, which is itself unsure.
        draws -= np.outer(draws[:, -1], weights / weights[-1])
    outputs = scatter * np.vstack([weights, draws / np.sqrt(DRAWS)])[:, :-1]
    outputs[0, -1] += level
    far_variance = scatter**2 * settings.amplitude * growth[0]
    encoding, kernel = as_kernel(learned, centres, outputs, far_variance)
    spread_only = as_kernel(learned, centres, outputs * (np.arange(DRAWS + 1) > 0)[:, None], far_variance)[1]
    noise = -ndtri_exp(np.log(rng.uniform(1e-9, 1, len(sides))) + log_ndtr(sides * gaps))
    completed, drawn = (
        sample.y + scatter * (np.abs(sides) * gaps + sides * beyond)
        for beyond in (_mills(sides * gaps), noise)
    )
    return CensoredGP(encoding.around(kernel), encoding.around(spread_only), scatter, completed, drawn)


def _zellner(values: Floats) -> Floats:
    """A covariance of the slopes that expects as much across the narrow side of practice as along it.

    Operators set a setpoint to cancel what the context does, so the two have large and opposite slopes.
    """
    width = values.shape[1]
    spread = np.atleast_2d(np.cov(values.T, bias=True)) + NARROWEST * np.eye(width)
    return np.asarray(FIRST_SLOPES / width * np.linalg.inv(spread))


def _posterior(
    table: Floats, sides: Floats, counts: Floats, prior: Floats, blocks: list[slice], signs: Ints
) -> tuple[Floats, Floats, Floats]:
    """The likeliest weights, the root of their precision, and the factor on each block's prior variance.

    The weights are in units of the scatter, and the last is one over the scatter: so the likelihood is
    concave (Olsen). The factors follow MacKay's evidence updates.
    """
    weights, growth = np.append(np.zeros(len(signs) - 1), 1.0), np.ones(len(blocks))
    # One imagined exact row fixes the scatter where there are no real ones.
    exact = 1 + counts @ (sides == 0)
    for step in range(NEWTON_STEPS):
        gaps, sharpness = table @ weights, weights[-1]
        pull = _mills(sides * gaps)
        slope = counts * np.where(sides == 0, -gaps, sides * pull)
        curvature = counts * np.where(sides == 0, 1.0, (pull * (pull + sides * gaps)).clip(0, 1))
        precision = prior.copy()
        for block, factor in zip(blocks, growth, strict=True):
            precision[block, block] /= factor
        precision[-1, -1] = 1 + exact / sharpness**2
        root = cholesky((table.T * curvature) @ table + precision)
        target = table.T @ (slope + curvature * gaps)
        target[-1] += 2 * exact / sharpness
        weights = solve_signed(root, target, signs)
        weights[-1] = max(weights[-1], sharpness / 4)
        if step >= PLAIN_STEPS:
            settled = np.abs(table @ weights - gaps).mean() < 1e-3 * (1 + np.abs(gaps).mean())
            if settled and step > PLAIN_STEPS:  # Not before the priors have met the evidence once.
                break
            covariance = inverse(root)[0]
            for index, block in enumerate(blocks):
                learned = len(weights[block]) - np.sum(covariance[block, block] * precision[block, block])
                size = weights[block] @ prior[block, block] @ weights[block]
                growth[index] = np.clip((size + 1e-3) / (max(learned, 0.0) + 1e-2), 1e-3, 1e3)
    return weights, root, growth


def _mills(scores: Floats) -> Floats:
    """The mean of a standard normal value that is over minus each score."""
    return np.asarray(np.exp(-(scores**2) / 2 - log_ndtr(scores)) / np.sqrt(2 * np.pi))
