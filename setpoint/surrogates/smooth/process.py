"""Fitting a Gaussian process: its settings on a sample of the rows, then its weights on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.encoding import Encoding, plain_encoding
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.forms import Form, Kernel
from setpoint.surrogates.recipe import Sample
from setpoint.surrogates.smooth.algebra import cholesky, inverse_root, solve_signed
from setpoint.surrogates.smooth.evidence import Evidence, Settings, closeness, spread_out
from setpoint.surrogates.smooth.scatter import Scatter

# The posterior variance is carried by this many draws from it, since the exact one costs centres² a point.
DRAWS = 24
_CHUNK = 8192
_NO_REACH = 1e-9  # Keeps a feature in the trend and, to rounding, out of the kernel.
_NO_BEND = 0.03


@dataclass(frozen=True)
class Shape:
    """What the marginal likelihood has learned of a sample."""

    encoding: Encoding  # To bent and standardised features.
    settings: Settings
    # The logarithms of each feature's settings by its label, and of the rest under None.
    logs: dict[tuple[int, str] | None, Floats]


@dataclass(frozen=True)
class Process:
    shape: Shape
    scatter: Scatter
    encoding: Encoding  # To the shape's features, each over its length scale.
    kernel: Kernel

    def form(self, doubt: float = 1.0) -> Form:
        """The process over the sample's columns, with `doubt` times its variance."""
        kernel = self.kernel
        rows = np.append(1.0, np.full(DRAWS if doubt else 0, np.sqrt(doubt)))
        weights, bias = kernel.weights[: len(rows)] * rows[:, None], kernel.bias[: len(rows)] * rows
        far_variance = kernel.far_variance * doubt
        return self.encoding.around(replace(kernel, weights=weights, bias=bias, far_variance=far_variance))


def learn_shape(sample: Sample, rng: np.random.Generator, like: Sequence[Shape] = ()) -> Shape:
    """The search starts from the median of the shapes `like` this one, if there are any."""
    encoding = plain_encoding(sample, fill=True)
    raw = encoding(sample.x)
    # An input may be bent about the end of its range that is away from its long tail, as a logarithm is.
    low, high = np.quantile(raw, [0.01, 0.99], axis=0)
    origins = np.where(((raw - raw.mean(axis=0)) ** 3).mean(axis=0) >= 0, low, high)
    scale = encoding.spreads(raw)
    rows = some_rows(sample.groups, int(np.clip(len(raw) // 8, 2500, 8000)), rng)
    y = (sample.y[rows] - sample.y.mean()) / sample.y.std()
    curved = encoding.directions(sample) == 0
    evidence = Evidence(
        (raw[rows] - origins) / scale, y, Scatter(sample.groups[rows]), encoding.numeric, curved
    )

    logs = evidence.start()
    parts = dict(zip([*encoding.labels, None], [*logs[:-2].reshape(3, -1).T, logs[-2:]], strict=True))
    for label, part in parts.items():
        if known := [shape.logs[label] for shape in like if label in shape.logs]:
            part[:] = np.median(known, axis=0)
    # A rough first fit tells where centres are needed, and which rows are wild.
    logs[:] = evidence.improve(logs, 128, 1, rng) if like else evidence.improve(logs, 64, 15, rng)
    evidence.scatter = evidence.scatter.robust(evidence.errors)
    logs[:] = evidence.improve(logs, 128, 30, rng)

    settings = evidence.settings(logs)
    bends = np.where(settings.bends > _NO_BEND, settings.bends, 0.0)
    return Shape(encoding.bent(origins, bends / scale).standardised(sample.x), settings, parts)


def fit_process(sample: Sample, shape: Shape, centres: int, rng: np.random.Generator) -> Process:
    values, settings = shape.encoding(sample.x), shape.settings
    level, size = float(sample.y.mean()), float(sample.y.std())
    candidates = values[rng.permutation(len(values))[:5000]] * settings.reach
    chosen = candidates[spread_out(candidates, centres, rng)]
    posterior = _Posterior(values, (sample.y - level) / size, settings, chosen)
    signs = np.concatenate([np.zeros(len(chosen), dtype=np.int64), shape.encoding.directions(sample), [0]])

    scatter = Scatter(sample.groups, shared=settings.shared)
    posterior.update(scatter, signs)
    for _ in range(2):
        reweighted = scatter.robust(posterior.errors)
        if not np.array_equal(reweighted.weights, scatter.weights):
            scatter = reweighted
            posterior.update(scatter, signs)

    draws = rng.standard_normal((DRAWS, len(signs))) @ inverse_root(posterior.root)
    outputs = size * np.vstack([posterior.weights, draws * np.sqrt(posterior.noise / DRAWS)])
    # Wild rows have no say in the slopes, but they do count in the mean.
    outputs[0, -1] += level + size * posterior.errors.mean()
    scale = np.maximum(settings.reach, _NO_REACH)
    outputs[:, len(chosen) : -1] /= scale
    far_variance = size**2 * posterior.noise * settings.amplitude
    kernel = Kernel.of(chosen, 1.0, outputs[:, :-1], outputs[:, -1], "cauchy", far_variance)
    return Process(shape, scatter, shape.encoding.rescaled(scale), kernel)


class _Posterior:
    """The weights on [closeness to each centre, features, 1], from all rows, a chunk of them at a time."""

    def __init__(self, values: Floats, y: Floats, settings: Settings, centres: Floats) -> None:
        self.values, self.y, self.reach, self.centres = values, y, settings.reach, centres
        self.prior = settings.prior_precision(closeness(centres, centres))

    def update(self, scatter: Scatter, signs: Ints) -> None:
        chunks = np.array_split(np.argsort(scatter.groups, kind="stable"), 1 + len(self.y) // _CHUNK)
        products = np.zeros((len(signs) + 1, len(signs) + 1))
        for rows in chunks:
            table = scatter.take(rows).whiten(self._table(rows))
            products += table.T @ table
        self.root = cholesky(products[:-1, :-1] + self.prior)
        self.weights = solve_signed(self.root, products[:-1, -1], signs)
        self.errors = np.empty(len(self.y))
        for rows in chunks:
            self.errors[rows] = self._table(rows) @ np.append(-self.weights, 1.0)
        residuals = scatter.whiten(self.errors[:, None].copy())
        self.noise = float((residuals**2).sum() + self.weights @ self.prior @ self.weights) / len(self.y)

    def _table(self, rows: Ints) -> Floats:
        values = self.values[rows]
        near = closeness(values * self.reach, self.centres)
        return np.column_stack([near, values, np.ones(len(rows)), self.y[rows]])
