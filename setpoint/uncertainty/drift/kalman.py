"""A bank of Kalman filters on a model's errors, each with its own idea of how fast the plant drifts.

They are weighed by how well they have been predicting (fixed-share averaging). So a steady plant ends up on
the filter that never moves, and after a step a fast one takes over.
"""

import math
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import compiled, vectorised
from setpoint.surrogates.drift import BLOCK, FIXED, LEVEL, MEMORY, TREND, TREND_REACH, WANDER, ahead_terms

LONGEST_BLOCK = 30
RATES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)  # Variance gained in a row, over that of the noise.
SWITCH = 3e-3  # The chance in each row that the plant starts to drift otherwise.
FREEDOM = 6.0  # Filters are scored by Student's t, so that one wild result does not upset them.
WILD = 3.0
NOISE_MEMORY, RATE_MEMORY = 0.998, 0.997
SCALE_MEMORIES, SCALE_SWITCH = np.array([0.9, 0.97, 0.99, 0.999]), 3e-4


class Filtered(NamedTuple):
    """For each row, what was predicted before its block; then the state after the last row."""

    predicted: Floats
    variance: Floats
    level: Floats  # Once the row was known.
    mean: Floats
    covariance: Floats
    rates: Floats
    lasting_rates: Floats  # Their mean over the last few hundred rows.
    noise: float


def block_starts(times: Floats, groups: Ints) -> Bools:
    """Rows of one time or one group are not used to predict each other."""
    return _block_starts((np.diff(times, prepend=np.nan) == 0) | (np.diff(groups, prepend=-1) == 0))


@compiled
def _block_starts(joined: Bools) -> Bools:
    starts, length = np.zeros(len(joined), dtype=np.bool_), LONGEST_BLOCK
    for row in range(len(joined)):
        starts[row] = length >= (LONGEST_BLOCK if joined[row] else BLOCK)
        length = 1 if starts[row] else length + 1
    return starts


def run_filters(
    errors: Floats,
    sides: Floats,
    steps: Floats,
    starts: Bools,
    slopes: Floats,
    learn_noise: bool,
    grades: int = 0,
) -> Filtered:
    """Errors are in units of the noise, and NaN where they teach nothing. `sides` marks the censored ones.

    `steps` is the time since the row before. `slopes` are the setpoints, whose effects may drift, and
    then so many `grades`, which may each drift alone.
    """
    terms = np.column_stack([np.ones((len(errors), FIXED)), slopes])
    rates = _bank(slopes.shape[1] - grades, grades)
    covariances = np.zeros((len(rates), terms.shape[1], terms.shape[1]))
    diagonal = np.arange(terms.shape[1])
    covariances[:, diagonal, diagonal] = rates * np.where(diagonal == WANDER, 1, 300)
    covariances[:, LEVEL, LEVEL] += 10.0
    means, noises, weights = np.zeros(rates.shape), np.ones(len(rates)), np.full(len(rates), 1 / len(rates))
    rows, lasting = np.empty((3, len(errors))), 1e-9 * weights
    _filter(
        errors,
        sides,
        steps,
        starts,
        terms,
        rates,
        learn_noise,
        means,
        covariances,
        noises,
        weights,
        lasting,
        rows,
    )
    mean = weights @ means
    covariance = np.einsum("f,fij->ij", weights * noises, covariances) + (weights * (means - mean).T) @ (
        means - mean
    )
    return Filtered(
        rows[0],
        rows[1],
        rows[2],
        mean,
        covariance,
        weights * noises @ rates,
        lasting * noises @ rates / lasting.sum(),
        float(weights @ noises),
    )


def _bank(count: int, grades: int) -> Floats:
    """A row for each filter: the rate of each part of the state."""

    def rates(
        level: float, trend: float = 0, wander: float = 0, slopes: float = 0, own: float = 0
    ) -> list[float]:
        return [level, trend, wander, *[slopes / max(count, 1)] * count, *[own] * grades]

    bank = [rates(0), *(rates(rate) for rate in RATES), *(rates(rate, rate * 1e-4) for rate in RATES[:4])]
    bank += [rates(rate, wander=size, slopes=rate) for rate in (1e-5, 1e-3, 3e-2) for size in (1, 5)]
    if count:
        bank += [rates(rate, slopes=rate) for rate in RATES[1:5]]
    if grades:
        bank += [rates(0, own=rate) for rate in RATES[1:4]]
    return np.array(bank, dtype=np.float64)


@vectorised
def _project(mean: Floats, covariance: Floats, terms: Floats, pull: Floats) -> tuple[float, float]:
    """The mean and variance of the terms' weighted sum. `pull` gets its covariance with the state."""
    centre, variance = 0.0, 0.0
    for i in range(len(terms)):
        total = 0.0
        for j in range(len(terms)):
            total += covariance[i, j] * terms[j]
        pull[i] = total
        centre += mean[i] * terms[i]
        variance += total * terms[i]
    return centre, variance


@compiled
def _advance(
    mean: Floats, covariance: Floats, rates: Floats, step: float, carried: float, kept: float
) -> None:
    mean[LEVEL] += carried * mean[TREND]
    mean[WANDER] *= kept
    for i in range(len(mean)):
        covariance[LEVEL, i] += carried * covariance[TREND, i]
        covariance[WANDER, i] *= kept
    for i in range(len(mean)):
        covariance[i, LEVEL] += carried * covariance[i, TREND]
        covariance[i, WANDER] *= kept
    for i in range(len(mean)):
        covariance[i, i] += rates[i] * (1 - kept * kept if i == WANDER else step)


@compiled
def _update(
    mean: Floats, covariance: Floats, terms: Floats, pull: Floats, error: float, side: float, noise: float
) -> float:
    """Returns the squared surprise. A censored result moves the state by its truncated normal's moments."""
    centre, variance = _project(mean, covariance, terms, pull)
    deviation = math.sqrt((variance + 1) * noise)
    score, learned = (error - centre) / deviation, 1.0
    if side:
        inside = max(-side * score, -8.0)
        mills = math.exp(-inside * inside / 2) / math.sqrt(math.pi / 2) / math.erfc(-inside / math.sqrt(2))
        score, learned = side * mills, mills * (mills + inside)
    move = min(max(score, -WILD), WILD) * deviation / (variance + 1)
    for i in range(len(mean)):
        mean[i] += pull[i] * move
        for j in range(len(mean)):
            covariance[i, j] -= pull[i] * pull[j] * learned / (variance + 1)
    return min(score * score, 4 * WILD * WILD)


@compiled
def likelihood(error: float, side: float, variance: float) -> float:
    if side:
        return 1e-3 + math.erfc(side * error / math.sqrt(2 * variance)) / 2
    return float(
        (1 + error * error / (variance * (FREEDOM - 1))) ** (-(FREEDOM + 1) / 2) / math.sqrt(variance)
        + 1e-300
    )


@compiled
def _filter(
    errors: Floats,
    sides: Floats,
    steps: Floats,
    starts: Bools,
    terms: Floats,
    rates: Floats,
    learn_noise: bool,
    means: Floats,
    covariances: Floats,
    noises: Floats,
    weights: Floats,
    lasting: Floats,
    out: Floats,
) -> None:
    filters, size = rates.shape
    pull, now, later, growth = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    before, ahead, seen = (means.copy(), covariances.copy(), noises.copy(), weights.copy()), 0.0, 10.0
    for row in range(len(errors)):
        if starts[row]:
            before, ahead = (means.copy(), covariances.copy(), noises.copy(), weights.copy()), 0.0
        ahead += steps[row]
        now[:], later[:], growth[:] = terms[row], terms[row], ahead * terms[row] ** 2
        now[TREND] = 0.0
        later[TREND], later[WANDER], growth[TREND], growth[WANDER] = ahead_terms(ahead)
        carried, kept = min(steps[row], TREND_REACH), MEMORY ** steps[row]
        known = errors[row] == errors[row]
        seen = NOISE_MEMORY * seen + 1 if known else seen
        first, second = 0.0, 0.0
        for f in range(filters):
            centre, variance = _project(before[0][f], before[1][f], later, pull)
            for i in range(size):
                variance += rates[f, i] * growth[i]
            variance = (variance + 1) * before[2][f]
            first += before[3][f] * centre
            second += before[3][f] * (variance + centre * centre)
            _advance(means[f], covariances[f], rates[f], steps[row], carried, kept)
            if known:
                weights[f] *= likelihood(errors[row] - centre, sides[row], variance)
                surprise = _update(means[f], covariances[f], now, pull, errors[row], sides[row], noises[f])
                noises[f] = max(noises[f] * (1 + learn_noise * (surprise - 1) / seen), 1e-6)
        if known:
            weights[:] = (1 - SWITCH) * weights / weights.sum() + SWITCH / filters
            lasting[:] = RATE_MEMORY * lasting + weights
        out[0, row], out[1, row] = first, max(second - first * first, 1e-9)
        out[2, row] = (weights * means[:, LEVEL]).sum()


@compiled
def follow_scale(squares: Floats, starts: Bools) -> Floats:
    """The recent mean of these squared errors before each row's block, and after the last row."""
    count = len(SCALE_MEMORIES)
    scales, weights, out = np.ones(count), np.full(count, 1 / count), np.ones(len(squares) + 1)
    before = scales.copy()
    for row in range(len(squares)):
        if starts[row]:
            before = scales.copy()
        out[row] = (weights * scales).sum() if starts[row] else out[row - 1]
        if squares[row] == squares[row]:
            for index in range(count):
                weights[index] *= likelihood(math.sqrt(squares[row]), 0.0, before[index])
                gain = max(1 - SCALE_MEMORIES[index], 1 / (row + 50))
                scales[index] += gain * (
                    min(squares[row], 4 * WILD * WILD * scales[index]) - scales[index] + 1e-3
                )
            weights[:] = (1 - SCALE_SWITCH) * weights / weights.sum() + SCALE_SWITCH / count
    out[-1] = (weights * scales).sum()
    return out
