"""Small tanh networks, trained by Levenberg-Marquardt, with each input's weight decay set by the evidence.

The decay follows MacKay, "A practical Bayesian framework for backpropagation networks" (1992), so no rows
are spent on early stopping.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from setpoint.arrays import Floats, Ints
from setpoint.compiled import vectorised
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse_root, plus_diagonal, solve
from setpoint.surrogates.estimators.smooth.noise import NoiseModel
from setpoint.surrogates.estimators.smooth.sparse_gp import SparseGP
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.predictors import Dense, Predictor

# Steps, and the share of the rows that they see. The rough shape needs few rows.
STAGES = ((10, 1 / 8), (4, 1 / 3), (4, 1.0))
LEAST_ROWS = 800
CHEAP_STEP = 3e7  # Rows times weights squared. Below this, leaving rows out would save next to nothing.
MOST_ROWS = 30_000
# The curvature only scales a step, and costs the most. So it is taken from this many rows for each weight.
CURVATURE_ROWS = 20
_WARM_UP = 6  # Steps before the decay is first adapted: the evidence of an unfitted network misleads.
_STRAIGHT = 1e-4  # tanh is a straight line at this scale, so one more unit carries the linear part.


def fit_networks(sample: Sample, gp: SparseGP, count: int, units: int, rng: np.random.Generator) -> Predictor:
    """A committee, whose model variance is its disagreement.

    The process lends its bent features, its scatter, and its opinion of which inputs matter.
    """
    encoding, settings = gp.learned.encoding, gp.learned.settings
    relevance = settings.reach * np.sqrt(settings.amplitude) + np.sqrt(settings.trend)
    curved = np.argsort(-relevance, kind="stable")[: units + 6]
    sizes = np.sqrt(relevance[curved])
    sizes *= 0.6 / np.linalg.norm(sizes)
    trainer = _Trainer(curved, sizes, encoding.directions(sample), units)

    def batch(share: float) -> _Batch:
        wanted = max(share * min(len(sample.y), MOST_ROWS), LEAST_ROWS, CHEAP_STEP / len(trainer.family) ** 2)
        rows = some_rows(sample.groups, round(wanted), rng)
        features = np.column_stack([encoding(sample.x[rows]), np.ones(len(rows))])
        straight: NDArray[Any] = features.astype(np.float32)
        y, noise_model = (sample.y[rows] - sample.y.mean()) / sample.y.std(), gp.noise_model.take(rows)
        few = some_rows(sample.groups[rows], CURVATURE_ROWS * len(trainer.family), rng)
        inputs = straight.take(trainer.columns, axis=1)
        return _Batch(inputs, straight, y, noise_model, few, noise_model.take(few))

    batches = [each for steps, share in STAGES for each in [batch(share)] * steps]
    hidden, outputs, levels = zip(*(trainer.train(batches, rng) for _ in range(count)), strict=True)

    # Side by side they are one wide network. Its outputs are the mean, then each one's distance from it.
    mixing = sample.y.std() * np.vstack(
        [np.full(count, 1 / count), (np.eye(count) - 1 / count) / np.sqrt(count)]
    )
    first, bias = np.vstack(hidden), mixing @ levels
    bias[0] += sample.y.mean()
    weights = np.ascontiguousarray(first[:, :-1]), mixing @ block_diag(*outputs)
    return encoding.around(Dense(weights, (first[:, -1].copy(), bias), "tanh"))


class _Batch(NamedTuple):
    inputs: Floats  # [curved features, 1]
    straight: Floats  # [all features, 1]
    y: Floats
    noise_model: NoiseModel
    few: Ints  # The rows that give the curvature.
    few_noise_model: NoiseModel


class _Trainer:
    """y = tanh([curved features, 1] @ W) @ v + [all features, 1] @ s, with the weights held as one vector."""

    def __init__(self, curved: Ints, sizes: Floats, directions: Ints, units: int) -> None:
        width = len(directions)
        self.columns, self.units = np.append(curved, width), units
        self.inner = len(self.columns) * units
        # The weights of a family share a prior: an input's row of W, all of v, and each of s alone.
        members = np.append(np.full(len(self.columns) + 1, units), np.ones(width + 1, dtype=np.int64))
        self.family = np.repeat(np.arange(len(members)), members)
        self.sizes = np.concatenate([sizes, [0.7, 2 / np.sqrt(units)], np.full(width, width**-0.5), [3.0]])
        self.biases = [len(curved), -1]
        # With v >= 0, which costs nothing as tanh is odd, an input's signs in W and s fix its direction.
        self.signs = np.concatenate([directions[curved], [0, directions.any()], directions, [0]])[self.family]

    def train(self, batches: Sequence[_Batch], rng: np.random.Generator) -> tuple[Floats, Floats, float]:
        """The hidden layer over [all features, 1], the output weights, and the output's bias."""
        weights = rng.normal(size=len(self.family)) * self.sizes[self.family]
        weights[self.inner :] *= 0.1
        weights = np.where(self.signs == 0, weights, self.signs * np.abs(weights))
        hidden, residuals = self._forward(weights, batches[0])
        variances, noise, damping = self.sizes**2, 0.3 * np.mean(residuals**2) + 1e-9, 1.0
        for step, batch in enumerate(batches):
            if step and batch is not batches[step - 1]:
                hidden, residuals = self._forward(weights, batch)
            descent, curvature = self._derivatives(weights, hidden, residuals, batch)
            rows, misfit = len(batch.y), float(residuals @ residuals)
            if step < _WARM_UP:
                noise = min(noise, misfit / rows + 1e-9)
            elif step % 3 == 0:
                variances, noise = self._adapt(
                    weights, curvature, noise / variances[self.family], misfit, rows
                )
            decay = noise / variances[self.family]
            descent = descent - decay * weights
            held = (weights == 0) & (self.signs * descent < 0)
            curvature[held], curvature[:, held], descent[held] = 0, 0, 0
            for _ in range(8):
                trial = weights + solve(cholesky(plus_diagonal(curvature, decay + damping)), descent)
                trial[self.signs * trial < 0] = 0
                trial_hidden, trial_residuals = self._forward(trial, batch)
                if trial_residuals @ trial_residuals + decay @ trial**2 < misfit + decay @ weights**2:
                    weights, hidden, residuals, damping = trial, trial_hidden, trial_residuals, damping / 3
                    break
                damping = 5 * damping + 0.01 * noise
        first, second, straight = self._parts(weights)
        layer = np.zeros((self.units + 1, len(straight)))
        layer[:-1, self.columns], layer[-1] = first.T, _STRAIGHT * straight
        level = float(np.mean(batch.y - hidden @ second - batch.straight @ straight))
        return layer, np.append(second, 1 / _STRAIGHT), level

    def _parts(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        inner, outer = self.inner, self.inner + self.units
        return weights[:inner].reshape(-1, self.units), weights[inner:outer], weights[outer:]

    def _forward(self, weights: Floats, batch: _Batch) -> tuple[Floats, Floats]:
        first, second, straight = self._parts(weights.astype(np.float32))
        hidden = np.tanh(batch.inputs @ first)
        errors = batch.y - hidden @ second - batch.straight @ straight
        return hidden, batch.noise_model.whiten(errors[:, None])[:, 0]

    def _derivatives(
        self, weights: Floats, hidden: Floats, residuals: Floats, batch: _Batch
    ) -> tuple[Floats, Floats]:
        """Minus the gradient of half the misfit, and its Gauss-Newton curvature."""
        slopes = (1 - hidden * hidden) * self._parts(weights)[1].astype(np.float32)
        pulls: NDArray[Any] = residuals[:, None].astype(np.float32)
        batch.noise_model.mix(pulls, transposed=True)
        descent = [batch.inputs.T @ (slopes * pulls), pulls.T @ hidden, pulls.T @ batch.straight]
        few = batch.few
        jacobian: NDArray[Any] = np.empty((len(few), len(weights)), np.float32)
        _fill_products(batch.inputs[few], slopes[few], jacobian)
        jacobian[:, self.inner : self.inner + self.units] = hidden[few]
        jacobian[:, self.inner + self.units :] = batch.straight[few]
        batch.few_noise_model.whiten(jacobian)
        return np.concatenate(descent, axis=None), jacobian.T @ jacobian * (len(hidden) / len(few))

    def _adapt(
        self, weights: Floats, curvature: Floats, decay: Floats, misfit: float, rows: int
    ) -> tuple[Floats, float]:
        """Each family's prior variance, and the scatter's, from how many weights the rows determine."""
        undone = inverse_root(cholesky(plus_diagonal(curvature, decay + 1e-6 * curvature.diagonal())))
        determined = np.bincount(self.family, np.maximum(1 - decay * (undone**2).sum(axis=0), 0))
        variances = (np.bincount(self.family, weights**2) + 0.03 * self.sizes**2) / (determined + 1)
        variances[self.biases] = np.maximum(variances, self.sizes**2)[self.biases]
        return variances, misfit / max(rows - determined.sum(), 0.1 * rows) + 1e-9


@vectorised
def _fill_products(inputs: Floats, slopes: Floats, out: Floats) -> None:
    units = slopes.shape[1]
    for row in range(len(out)):
        for column in range(inputs.shape[1]):
            cell, start = inputs[row, column], column * units
            for unit in range(units):
                out[row, np.uint64(start + unit)] = cell * slopes[row, unit]
