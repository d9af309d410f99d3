"""The marginal likelihood of a sparse Gaussian process with a linear trend, and its gradient."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import vectorised
from setpoint.surrogates.estimators.smooth.algebra import cholesky, inverse, plus_diagonal, solve
from setpoint.surrogates.estimators.smooth.descent import descend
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
    near: Floats = left @ right.T
    return np.reciprocal(near, out=near)


def third_moments(centred: Floats) -> Floats:
    """Of each column. A power of 3 would take a hundred times as long."""
    return np.asarray(np.einsum("rf,rf,rf->f", centred, centred, centred) / len(centred))


def spread_out(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` distinct rows, each drawn by its distance from those before, so the edges get some."""
    chosen = np.full(count, rng.integers(len(points)))
    scratch = np.full((2, len(points)), np.inf)
    return chosen[: _draw_apart(np.ascontiguousarray(points), rng.random(count - 1), chosen, *scratch)]


@vectorised
def _draw_apart(points: Floats, draws: Floats, chosen: Ints, gaps: Floats, cumulative: Floats) -> int:
    for step in range(len(draws)):
        total = 0.0
        for row in range(len(points)):
            gap = 0.0
            for column in range(points.shape[1]):
                apart = points[row, column] - points[chosen[step], column]
                gap += apart * apart
            if gap < gaps[row] * gaps[row]:
                gaps[row] = math.sqrt(gap) if gap > 1e-10 else 0.0
            cumulative[row] = total = total + gaps[row]
        if not total:
            return step + 1
        row = 0
        while cumulative[row] < draws[step] * total:
            row += 1
        chosen[step + 1] = row
    return len(chosen)


class MarginalLikelihood:
    """Minus the log posterior of the settings, with the scatter's size profiled out.

    The argument is the logarithms of every reach, every trend, every bend, the amplitude and the shared
    scatter. `features` are at unit variance, and measured from the point about which they may be bent.
    Only the `curved` ones enter the kernel; all enter the trend.
    """

    def __init__(
        self, features: Floats, y: Floats, noise_model: NoiseModel, bendable: Bools, curved: Bools
    ) -> None:
        self.features, self.y, self.noise_model = np.asfortranarray(features), y, noise_model
        self.bendable, self.curved = bendable, curved
        self.centres = np.zeros(1, dtype=np.int64)
        self.errors, self._least = y, np.inf  # Of the best evaluation with these centres, and its loss.
        self._centred = self.features - features.mean(axis=0)
        self._bend_cost = BEND_COST / (1 + 2 * np.abs(third_moments(self._centred)))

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
        width, self._least = self.features.shape[1], np.inf
        bounds = [(-8.0, 2.5)] * width + [(-10, 20)] * width + [(-6, 8)] * width + [(-8, 17), (-8, 6)]
        if not steps:
            self(logs)
            return logs
        return descend(self, logs, np.array(bounds).T, steps)

    def __call__(self, logs: Floats) -> tuple[float, Floats, Callable[[], Floats]]:
        """The loss, its gradient, and a way to estimate its curvature."""
        settings, noise_model = self.settings(logs), self.noise_model
        noise_model.shared = settings.shared
        values, values_by_bends = self._bent(settings.bends)
        points, rows, count = values * settings.reach, len(values), len(self.centres)
        centres = points[self.centres]
        near = closeness(points, centres)
        among = near[self.centres]
        among_inverse, among_determinant = inverse(cholesky(plus_diagonal(among, JITTER)))

        # The model is linear in [near, values, 1], with a Gaussian prior on the weights.
        table = np.column_stack([near, values, np.ones(rows), self.y])
        sums = noise_model.mix(table)
        products, prior = table.T @ table, settings.prior_precision(among)
        root = cholesky(products[:-1, :-1] + prior)
        covariance, determinant = inverse(root)
        # Multiplying by the covariance instead would leave the loss too noisy to descend on precise rows.
        weights = solve(root, products[:-1, -1])
        residuals = table @ np.append(-weights, 1.0)
        misfit = residuals @ residuals + weights @ prior @ weights + 1e-10 * rows
        determinant += count * np.log(settings.amplitude) + np.log(settings.trend).sum() - among_determinant
        inflation = 1 + settings.shared * noise_model.totals
        loss = 0.5 * (rows * np.log(misfit) + determinant + np.log(inflation).sum())
        curve = near @ weights[:count]
        penalty, by_prior, prior_curvature = self._prior(logs)
        if loss + penalty < self._least:
            self.errors, self._least = (
                self.y - curve - values @ weights[count:-1] - weights[-1],
                loss + penalty,
            )

        # Each `by_x` is the loss's derivative by x, or by its logarithm for a setting.
        sharpness = rows / misfit
        moments = covariance + sharpness * np.outer(weights, weights)
        by_among = 0.5 * (moments[:count, :count] / settings.amplitude - among_inverse)
        by_amplitude = -(by_among * among).sum() - JITTER * by_among.trace()
        by_trend = 0.5 * (1 - moments.diagonal()[count:-1] / settings.trend)
        by_table = table @ np.vstack([moments, -sharpness * weights])
        by_sums = noise_model.mix(by_table, transposed=True)
        # Whitening scales each group's common part by 1 / sqrt(inflation), and nothing else.
        offsets = sums @ np.append(-weights, 1.0) / inflation
        common = np.einsum("gc,gc->g", by_sums, sums[:, :-1]) / np.sqrt(inflation)
        common += sharpness * offsets * sums[:, -1]
        by_shared = 0.5 * (settings.shared / inflation) @ (noise_model.totals - common)
        by_nearness = by_table[:, :count]
        by_nearness[self.centres] += by_among
        steepness = np.square(near, out=near)  # By minus the squared distance.
        by_nearness *= steepness
        from_centres = by_nearness @ np.column_stack([centres, np.ones(count)])
        from_points = by_nearness.T @ np.column_stack([points, np.ones(rows)])
        by_points = 2 * (from_centres[:, :-1] - from_centres[:, -1:] * points)
        by_points[self.centres] += 2 * (from_points[:, :-1] - from_points[:, -1:] * centres)
        by_reach = np.einsum("rf,rf->f", by_points, points)
        by_bends = np.einsum("rf,rf->f", by_points * settings.reach + by_table[:, count:-1], values_by_bends)
        gradient = np.concatenate([by_reach, by_trend, by_bends, [by_amplitude, by_shared]]) + by_prior

        def curvature() -> Floats:
            """The average information (Gilmour, Thompson and Cullis, 1995), and the prior's own."""
            pulls = residuals[:, None].copy()
            noise_model.mix(pulls, transposed=True)
            pull, own, slopes = pulls[:, 0], weights[:count], weights[count:-1]
            moves = points, values_by_bends * settings.reach
            at_centres = centres, moves[1][self.centres]
            direct = _kernel_change(steepness, moves, at_centres, own)
            back = _kernel_change(steepness.T, at_centres, moves, pull)
            through_centres = among_inverse @ (settings.amplitude * back - direct[self.centres])
            # How each setting changes the rows' covariance, times their pulls.
            reach, bends = np.hsplit(direct + np.sqrt(steepness) @ through_centres, 2)
            bends += values_by_bends * slopes + values * (settings.trend * (pull @ values_by_bends))
            shared = settings.shared * offsets[noise_model.groups]
            changes = noise_model.whiten(np.column_stack([reach, values * slopes, bends, curve, shared]))
            explained = (table.T @ changes)[:-1]
            along = residuals @ changes
            information = changes.T @ changes - explained.T @ solve(root, explained)
            information -= np.outer(along, along) / misfit
            return np.asarray(0.5 * sharpness * information + np.diag(prior_curvature))

        return loss + penalty, gradient, curvature

    def _bent(self, bends: Floats) -> tuple[Floats, Floats]:
        """The features bent and standardised, and their derivatives by the bends' logarithms."""
        chosen, rows = bends > 0, len(self.y)
        values, slopes = self._centred.T.copy(), np.zeros(self.features.shape[::-1])
        stretched = self.features.T[chosen] * bends[chosen, None]
        curve, slope = np.arcsinh(stretched), stretched / np.sqrt(1 + stretched**2)
        curve -= curve.mean(axis=1, keepdims=True)
        slope -= slope.mean(axis=1, keepdims=True)
        scale = np.sqrt(np.einsum("fr,fr->f", curve, curve) / rows)[:, None] + 1e-12
        curve /= scale
        slope -= curve * (np.einsum("fr,fr->f", curve, slope) / rows)[:, None]
        values[chosen], slopes[chosen] = curve, slope / scale
        return values.T, slopes.T

    def _prior(self, logs: Floats) -> tuple[float, Floats, Floats]:
        """Length scales are drawn towards each other and towards long, bends towards none."""
        reach, trend, bends = logs[:-2].reshape(3, -1)
        unlike = self.curved * (reach - reach[self.curved].sum() / max(self.curved.sum(), 1))
        offsets = np.concatenate([unlike, trend - trend.mean(), np.zeros_like(bends), logs[-2:]])
        widths = [*np.repeat([REACH_WIDTH, TREND_WIDTH, 1.0], len(reach)), AMPLITUDE_WIDTH, SHARED_WIDTH]
        roughness, bends = REACH_COST * self.curved * np.exp(reach), np.exp(bends) / SLIGHT_BEND
        penalty = 0.5 * ((offsets / widths) ** 2).sum() + roughness.sum() + self._bend_cost @ np.log1p(bends)
        by_costs = [roughness, np.zeros_like(trend), self._bend_cost * bends / (1 + bends), np.zeros(2)]
        precisions, costs = 1 / np.square(widths), np.concatenate(by_costs)
        curvature = precisions + costs
        curvature[2 * len(reach) : -2] = by_costs[2] / (1 + bends)
        return float(penalty), offsets * precisions + costs, curvature


def _kernel_change(
    steepness: Floats, rows: tuple[Floats, Floats], columns: tuple[Floats, Floats], weights: Floats
) -> Floats:
    """The derivatives of kernel @ weights by each reach, then by each bend.

    `rows` and `columns` each hold the points on that side of the kernel, and how the bends move them.
    """
    (here, here_moved), (there, there_moved) = rows, columns
    terms = np.column_stack([there, there_moved, there**2, there * there_moved, np.ones(len(there))])
    sums = ((terms * weights[:, None]).T @ steepness.T).T
    (plain, moved, squared, mixed), total = np.hsplit(sums[:, :-1], 4), sums[:, -1:]
    gap = here * total - plain
    return np.asarray(
        -2 * np.hstack([here * (gap - plain) + squared, here_moved * gap - here * moved + mixed])
    )
