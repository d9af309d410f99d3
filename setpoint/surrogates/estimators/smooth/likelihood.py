"""The marginal likelihood of a sparse Gaussian process with a linear trend, and its gradient."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from setpoint.arrays import Bools, Floats, Ints
from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse, solve
from setpoint.surrogates.estimators.smooth.noise import NoiseModel

JITTER = 1e-5
INTERCEPT_PRECISION = 1e-6

# The priors: how far the logarithms of the length scales, of the slopes' variances, of the amplitude and
# of the shared scatter may stray, and what roughness and bends cost. A skewed input bends more cheaply.
REACH_WIDTH, TREND_WIDTH, AMPLITUDE_WIDTH, SHARED_WIDTH = 2.5, 1.5, 4.0, 3.0
REACH_COST, BEND_COST, SLIGHT_BEND = 4.0, 3.0, 0.3


@dataclass(frozen=True)
class Hyperparameters:
    """A Gaussian process's hyperparameters. Variances are relative to that of the scatter."""

    reach: Floats  # One over each feature's length scale.
    trend: Floats  # The prior variance of each feature's slope.
    bends: Floats  # Each feature becomes asinh(bend * feature), or stays straight for 0.
    amplitude: float
    shared: float

    def prior_precision(self, among: Floats) -> Floats:
        """Of the weights on [closeness to each centre, features, 1], given the centres' own closeness."""
        count = len(among)
        diagonal = [np.full(count, JITTER / self.amplitude), 1 / self.trend, np.array([INTERCEPT_PRECISION])]
        precision = np.diag(np.concatenate(diagonal))
        precision[:count, :count] += among / self.amplitude
        return precision


def closeness(points: Floats, centres: Floats) -> Floats:
    """The kernel 1 / (1 + d²), a mixture of Gaussian kernels of all widths."""
    left = np.column_stack([points, (points**2).sum(axis=1), np.ones(len(points))])
    right = np.column_stack([-2 * centres, np.ones(len(centres)), 1 + (centres**2).sum(axis=1)])
    return np.asarray(1 / (left @ right.T))


def spread_out(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` distinct rows, each drawn by its distance from those before, so the edges get some."""
    chosen = [int(rng.integers(len(points)))]
    lengths = (points**2).sum(axis=1)
    gaps = np.full(len(points), np.inf)
    for draw in rng.random(count - 1):
        np.minimum(gaps, lengths + lengths[chosen[-1]] - 2 * (points @ points[chosen[-1]]), out=gaps)
        gaps[gaps < 1e-10] = 0
        cumulative = np.sqrt(gaps).cumsum()
        if not cumulative[-1]:
            break
        chosen.append(int(np.searchsorted(cumulative, draw * cumulative[-1])))
    return np.array(chosen)


class MarginalLikelihood:
    """Minus the log posterior of the settings, with the scatter's size profiled out.

    The argument is the logarithms of every reach, every trend, every bend, the amplitude and the shared
    scatter. `features` are at unit variance, and measured from the point about which they may be bent.
    Only the `curved` ones enter the kernel; all enter the trend.
    """

    def __init__(
        self, features: Floats, y: Floats, noise_model: NoiseModel, bendable: Bools, curved: Bools
    ) -> None:
        self.features, self.y, self.noise_model = features, y, noise_model
        self.bendable, self.curved = bendable, curved
        self.centres = np.zeros(1, dtype=np.int64)
        self.errors = y  # Of the latest evaluation.
        self._centred = features - features.mean(axis=0)
        self._bend_cost = BEND_COST / (1 + 2 * np.abs((self._centred**3).mean(axis=0)))

    def start(self) -> Floats:
        width = self.features.shape[1]
        return np.append(
            np.repeat([-0.5 * np.log(4.0 * width), -np.log(width / 2), -2.0], width), [1.0, -1.0]
        )

    def settings(self, logs: Floats) -> Hyperparameters:
        reach, trend, bends = np.exp(logs[:-2]).reshape(3, -1)
        amplitude, shared = np.exp(logs[-2:])
        return Hyperparameters(
            reach * self.curved, trend, bends * self.bendable, amplitude, shared * self.noise_model.grouped
        )

    def improve(self, logs: Floats, centres: int, steps: int, rng: np.random.Generator) -> Floats:
        """Choose centres to suit these settings, then descend from them."""
        settings = self.settings(logs)
        self.centres = spread_out(self._bent(settings.bends)[0] * settings.reach, centres, rng)
        width = self.features.shape[1]
        bounds = [(-8.0, 2.5)] * width + [(-10, 20)] * width + [(-6, 8)] * width + [(-8, 17), (-8, 6)]
        options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-7, "maxcor": 20}
        return np.asarray(minimize(self, logs, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        settings, noise_model = self.settings(logs), self.noise_model
        noise_model.shared = settings.shared
        values, values_by_bends = self._bent(settings.bends)
        points, rows, count = values * settings.reach, len(values), len(self.centres)
        centres = points[self.centres]
        near = closeness(points, centres)
        among = near[self.centres]
        among_inverse, among_determinant = inverse(cholesky(among + JITTER * np.eye(count)))

        # The model is linear in [near, values, 1], with a Gaussian prior on the weights.
        table = noise_model.whiten(np.column_stack([near, values, np.ones(rows), self.y]))
        products, prior = table.T @ table, settings.prior_precision(among)
        root = cholesky(products[:-1, :-1] + prior)
        covariance, determinant = inverse(root)
        # Multiplying by the covariance instead would leave the loss too noisy to descend on precise rows.
        weights = solve(root, products[:-1, -1])
        self.errors = self.y - near @ weights[:count] - values @ weights[count:-1] - weights[-1]
        residuals = table @ np.append(-weights, 1.0)
        misfit = residuals @ residuals + weights @ prior @ weights + 1e-10 * rows
        determinant += count * np.log(settings.amplitude) + np.log(settings.trend).sum() - among_determinant
        loss = 0.5 * (
            rows * np.log(misfit) + determinant + np.log1p(settings.shared * noise_model.totals).sum()
        )

        # Each `by_x` is the loss's derivative by x, or by its logarithm for a setting.
        sharpness = rows / misfit
        moments = covariance + sharpness * np.outer(weights, weights)
        by_among = 0.5 * (moments[:count, :count] / settings.amplitude - among_inverse)
        by_amplitude = -(by_among * among).sum() - JITTER * by_among.trace()
        by_trend = 0.5 * (1 - moments.diagonal()[count:-1] / settings.trend)
        by_whitened = table @ np.vstack([moments, -sharpness * weights])
        by_shared = self._by_shared(table, by_whitened, sharpness * residuals) if settings.shared else 0.0
        by_table = noise_model.whiten(by_whitened, transposed=True)
        by_nearness = by_table[:, :count] * near
        by_nearness[self.centres] += by_among * among
        by_nearness *= near  # Now by minus the squared distance.
        by_points = 2 * (by_nearness @ centres - by_nearness.sum(axis=1)[:, None] * points)
        by_points[self.centres] += 2 * (by_nearness.T @ points - by_nearness.sum(axis=0)[:, None] * centres)
        by_reach = (by_points * points).sum(axis=0)
        by_bends = ((by_points * settings.reach + by_table[:, count:-1]) * values_by_bends).sum(axis=0)
        penalty, by_prior = self._prior(logs)
        return loss + penalty, np.concatenate(
            [by_reach, by_trend, by_bends, [by_amplitude, by_shared]]
        ) + by_prior

    def _bent(self, bends: Floats) -> tuple[Floats, Floats]:
        """The features bent and standardised, and their derivatives by the bends' logarithms."""
        chosen = bends > 0
        values, slopes = self._centred.copy(), np.zeros_like(self.features)
        stretched = self.features[:, chosen] * bends[chosen]
        curve, slope = np.arcsinh(stretched), stretched / np.sqrt(1 + stretched**2)
        scale = curve.std(axis=0) + 1e-12
        curve, slope = (curve - curve.mean(axis=0)) / scale, (slope - slope.mean(axis=0)) / scale
        values[:, chosen], slopes[:, chosen] = curve, slope - curve * (curve * slope).mean(axis=0)
        return values, slopes

    def _by_shared(self, table: Floats, by_design: Floats, by_outcome: Floats) -> float:
        """Whitening scales each group's common part by 1 / sqrt(1 + shared * total), and nothing else."""
        members, shared, totals = self.noise_model.members, self.noise_model.shared, self.noise_model.totals
        sums = members @ table
        common = ((members @ by_design) * sums[:, :-1]).sum(axis=1) + (members @ by_outcome) * sums[:, -1]
        return float(0.5 * (shared / (1 + shared * totals)) @ (totals - common))

    def _prior(self, logs: Floats) -> tuple[float, Floats]:
        """Length scales are drawn towards each other and towards long, bends towards none."""
        reach, trend, bends = logs[:-2].reshape(3, -1)
        unlike = self.curved * (reach - reach[self.curved].sum() / max(self.curved.sum(), 1))
        offsets = np.concatenate([unlike, trend - trend.mean(), np.zeros_like(bends), logs[-2:]])
        widths = [*np.repeat([REACH_WIDTH, TREND_WIDTH, 1.0], len(reach)), AMPLITUDE_WIDTH, SHARED_WIDTH]
        roughness, bends = REACH_COST * self.curved * np.exp(reach), np.exp(bends) / SLIGHT_BEND
        penalty = 0.5 * ((offsets / widths) ** 2).sum() + roughness.sum() + self._bend_cost @ np.log1p(bends)
        by_costs = [roughness, np.zeros_like(trend), self._bend_cost * bends / (1 + bends), np.zeros(2)]
        return float(penalty), offsets / np.square(widths) + np.concatenate(by_costs)
