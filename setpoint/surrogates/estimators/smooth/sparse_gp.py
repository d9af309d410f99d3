"""Fitting a Gaussian process: its settings on a sample of the rows, then its weights on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.encoding import Encoding, plain_encoding
from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse_root, solve_signed
from setpoint.surrogates.estimators.smooth.likelihood import (
    Hyperparameters,
    MarginalLikelihood,
    closeness,
    spread_out,
    third_moments,
)
from setpoint.surrogates.estimators.smooth.noise import NoiseModel
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.predictors import Kernel, Predictor

# The posterior variance is carried by this many draws from it, since the exact one costs centres² a point.
DRAWS = 24
_CHUNK = 2048
_NO_REACH = 1e-9  # Keeps a feature in the trend and, to rounding, out of the kernel.
_NO_BEND = 0.03


@dataclass(frozen=True)
class LearnedKernel:
    """What the marginal likelihood has learned of a sample."""

    encoding: Encoding  # To bent and standardised features.
    settings: Hyperparameters
    # The logarithms of each feature's settings by its label, and of the rest under None.
    logs: dict[tuple[int, str] | None, Floats]


@dataclass(frozen=True)
class SparseGP:
    learned: LearnedKernel
    noise_model: NoiseModel
    encoding: Encoding  # To the shape's features, each over its length scale.
    kernel: Kernel

    def predictor(self, variance_share: float = 1.0) -> Predictor:
        """The process over the sample's columns, with `variance_share` times its variance."""
        kernel = self.kernel
        rows = np.append(1.0, np.full(DRAWS if variance_share else 0, np.sqrt(variance_share)))
        weights, bias = kernel.weights[: len(rows)] * rows[:, None], kernel.bias[: len(rows)] * rows
        far_variance = kernel.far_variance * variance_share
        return self.encoding.around(replace(kernel, weights=weights, bias=bias, far_variance=far_variance))


def learn_kernel(
    sample: Sample, rng: np.random.Generator, like: Sequence[LearnedKernel] = ()
) -> LearnedKernel:
    """The search starts from the median of the shapes `like` this one, if there are any."""
    _keep_freed_memory()
    encoding = plain_encoding(sample, fill=True)
    raw = encoding(sample.x)
    # An input may be bent about the end of its range that is away from its long tail, as a logarithm is.
    low, high = np.quantile(raw, [0.01, 0.99], axis=0)
    origins = np.where(third_moments(raw - raw.mean(axis=0)) >= 0, low, high)
    scale = encoding.spreads(raw)
    rows = some_rows(sample.groups, int(np.clip(len(raw) // 8, 2500, 8000)), rng)
    y = (sample.y[rows] - sample.y.mean()) / sample.y.std()
    curved = encoding.directions(sample) == 0
    likelihood = MarginalLikelihood(
        (raw[rows] - origins) / scale, y, NoiseModel(sample.groups[rows]), encoding.numeric, curved
    )

    logs = likelihood.start()
    parts = dict(zip([*encoding.labels, None], [*logs[:-2].reshape(3, -1).T, logs[-2:]], strict=True))
    for label, part in parts.items():
        if known := [learned.logs[label] for learned in like if label in learned.logs]:
            part[:] = np.median(known, axis=0)
    # A rough first fit tells where centres are needed, and which rows are wild.
    logs[:] = likelihood.improve(logs, 128, 0, rng) if like else likelihood.improve(logs, 64, 6, rng)
    likelihood.noise_model = likelihood.noise_model.robust(likelihood.errors)
    logs[:] = likelihood.improve(logs, 128, 20, rng)

    settings = likelihood.settings(logs)
    bends = np.where(settings.bends > _NO_BEND, settings.bends, 0.0)
    return LearnedKernel(encoding.bent(origins, bends / scale).standardised(sample.x), settings, parts)


def _keep_freed_memory() -> None:
    """Or a third of the search goes on page faults, as each step's tables are handed back to the system.

    glibc keeps up to twice the largest block that has been freed, if that was under 32 MB.
    """
    np.empty(30_000_000, np.uint8)


def fit_sparse_gp(sample: Sample, learned: LearnedKernel, centres: int, rng: np.random.Generator) -> SparseGP:
    values, settings = learned.encoding(sample.x), learned.settings
    level, size = float(sample.y.mean()), float(sample.y.std())
    chosen = choose_centres(values, settings, centres, rng)
    posterior = _Posterior(values, (sample.y - level) / size, settings, chosen)
    signs = np.concatenate([np.zeros(len(chosen), dtype=np.int64), learned.encoding.directions(sample), [0]])

    noise_model = NoiseModel(sample.groups, shared=settings.shared)
    posterior.update(noise_model, signs)
    for _ in range(2):
        reweighted = noise_model.robust(posterior.errors)
        if not np.array_equal(reweighted.weights, noise_model.weights):
            noise_model = reweighted
            posterior.update(noise_model, signs)

    draws = rng.standard_normal((DRAWS, len(signs))) @ inverse_root(posterior.root)
    outputs = size * np.vstack([posterior.weights, draws * np.sqrt(posterior.noise / DRAWS)])
    # Wild rows have no say in the slopes, but they do count in the mean.
    outputs[0, -1] += level + size * posterior.errors.mean()
    far_variance = size**2 * posterior.noise * settings.amplitude
    return SparseGP(learned, noise_model, *as_kernel(learned, chosen, outputs, far_variance))


def choose_centres(values: Floats, settings: Hyperparameters, count: int, rng: np.random.Generator) -> Floats:
    candidates = values[rng.permutation(len(values))[:5000]] * settings.reach
    return np.asarray(candidates[spread_out(candidates, count, rng)])


def as_kernel(
    learned: LearnedKernel, centres: Floats, outputs: Floats, far_variance: float
) -> tuple[Encoding, Kernel]:
    """`outputs` weigh [closeness to each centre, features, 1]: a row for the mean, then one for each draw."""
    scale = np.maximum(learned.settings.reach, _NO_REACH)
    weights = outputs[:, :-1] / np.append(np.ones(len(centres)), scale)
    return learned.encoding.rescaled(scale), Kernel.of(
        centres, 1.0, weights, outputs[:, -1], "cauchy", far_variance
    )


class _Posterior:
    """The weights on [closeness to each centre, features, 1], from all rows, a chunk of them at a time."""

    def __init__(self, values: Floats, y: Floats, settings: Hyperparameters, centres: Floats) -> None:
        self.values, self.y, self.reach, self.centres = values, y, settings.reach, centres
        self.prior = settings.prior_precision(closeness(centres, centres))

    def update(self, noise_model: NoiseModel, signs: Ints) -> None:
        chunks = np.array_split(np.argsort(noise_model.groups, kind="stable"), 1 + len(self.y) // _CHUNK)
        products = np.zeros((len(signs) + 1, len(signs) + 1))
        for rows in chunks:
            table = np.column_stack([self._near(rows), self.values[rows], np.ones(len(rows)), self.y[rows]])
            noise_model.take(rows).mix(table)
            products += table.T @ table
        self.root = cholesky(products[:-1, :-1] + self.prior)
        self.weights = solve_signed(self.root, products[:-1, -1], signs)
        count, self.errors = len(self.centres), np.empty(len(self.y))
        for rows in chunks:
            self.errors[rows] = self.y[rows] - self._near(rows) @ self.weights[:count]
        self.errors -= self.values @ self.weights[count:-1] + self.weights[-1]
        residuals = noise_model.whiten(self.errors[:, None].copy())
        self.noise = float((residuals**2).sum() + self.weights @ self.prior @ self.weights) / len(self.y)

    def _near(self, rows: Ints) -> Floats:
        return closeness(self.values[rows] * self.reach, self.centres)
