"""A bank of Kalman filters on a model's errors, each with its own idea of how fast the plant drifts.

They are weighed by how well they have been predicting (fixed-share averaging). So a steady plant ends up on
the filter that never moves, and after a step a fast one takes over.
"""

import math
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import compiled
from setpoint.surrogates.drift import BLOCK, FIXED, LEVEL, MEMORY, TREND, TREND_REACH, WANDER, ahead_terms

LONGEST_BLOCK = 30
RATES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)  # Variance gained in a row, over that of the noise.
SWITCH = 3e-3  # The chance in each row that the plant starts to drift otherwise.
FREEDOM = 6  # Filters are scored by Student's t, so that one wild result does not upset them.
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
    starts = starts | (np.arange(len(errors)) == 0)
    now = np.column_stack([np.ones((len(errors), FIXED)), slopes])
    elapsed = np.cumsum(steps)
    ahead = (elapsed - (elapsed - steps)[starts][np.cumsum(starts) - 1]).clip(0)
    later, growth = now.copy(), ahead[:, None] * now**2
    later[:, TREND], later[:, WANDER], growth[:, TREND], growth[:, WANDER] = ahead_terms(ahead)
    now[:, TREND] = 0.0
    # The noise is a fading mean, which starts as if from ten results.
    faded = NOISE_MEMORY ** np.cumsum(np.isfinite(errors))
    gains = learn_noise / (10 * faded + (1 - faded) / (1 - NOISE_MEMORY))
    rows_given = errors, sides, starts, steps, np.minimum(steps, TREND_REACH), MEMORY**steps

    rates = _bank(slopes.shape[1] - grades, grades)
    means, covariances = np.zeros(rates.shape), np.zeros((*rates.shape, rates.shape[1]))
    noises, each = np.ones(len(rates)), np.empty((len(rates), 3, len(errors)))
    terms: dict[bytes, tuple[Floats, Floats, Floats]] = {}
    for f, own in enumerate(rates):
        # A part with no rate stays at 0, so most filters have only one or two.
        parts = np.union1d([LEVEL], np.flatnonzero(own))
        if (kind := parts.tobytes()) not in terms:
            terms[kind] = now.take(parts, 1), later.take(parts, 1), growth.take(parts, 1)
        first = own[parts] * np.where(parts == WANDER, 1, 300) + 10.0 * (parts == LEVEL)
        state = np.vstack([np.diag(first), np.zeros(len(parts))])
        places = int(np.argmax(parts == TREND)), int(np.argmax(parts == WANDER))
        scratch = np.empty_like(state), np.empty(len(parts))
        noises[f] = _filter(*rows_given, *terms[kind], gains, own[parts], *places, state, *scratch, each[f])
        covariances[f][np.ix_(parts, parts)], means[f, parts] = state[:-1], state[-1]
    weights, rows = np.full(len(rates), 1 / len(rates)), np.empty((3, len(errors)))
    _average(errors, sides, starts, each, weights, lasting := 1e-9 * weights, rows)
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


@compiled
def likelihood(error: float, side: float, variance: float) -> float:
    if side:
        return 1e-3 + math.erfc(side * error / math.sqrt(2 * variance)) / 2
    misfit = 1 + error * error / (variance * (FREEDOM - 1))
    return float(1 / math.sqrt(misfit ** (FREEDOM + 1) * variance) + 1e-300)


@compiled
def _news(score: float, side: float) -> tuple[float, float]:
    """A result's standard score, and how much it teaches. A censored one has its truncated normal's."""
    if not side:
        return score, 1.0
    inside = max(-side * score, -8.0)
    mills = math.exp(-inside * inside / 2) / math.sqrt(math.pi / 2) / math.erfc(-inside / math.sqrt(2))
    return side * mills, mills * (mills + inside)


@compiled
def _filter(
    errors: Floats, sides: Floats, starts: Bools, steps: Floats, carried: Floats, kept: Floats,
    now: Floats, later: Floats, growth: Floats, gains: Floats, rates: Floats, trend: int, wander: int,
    state: Floats, before: Floats, pull: Floats, out: Floats,
) -> float:  # fmt: skip
    """One filter, over the parts of the state that it lets move. Returns its last noise.

    `state` is the covariance, over a row for the mean. `trend` and `wander` are those parts' places, or 0.
    `out` gets each row's forecast from before its block, that one's variance, and then its level.
    """
    size, noise, noise_before = len(rates), 1.0, 1.0
    for row in range(len(errors)):
        if starts[row]:
            noise_before = noise
            for i in range(size + 1):
                for j in range(size):
                    before[i, j] = state[i, j]
        centre, variance = 0.0, 1.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += before[i, j] * later[row, j]
            centre += before[size, i] * later[row, i]
            variance += total * later[row, i] + rates[i] * growth[row, i]
        out[0, row], out[1, row] = centre, variance * noise_before

        for i in range(size + 1):
            state[i, LEVEL] += carried[row] * state[i, trend] if trend else 0.0
            state[i, wander] *= kept[row] if wander else 1.0
        for i in range(size):
            state[LEVEL, i] += carried[row] * state[trend, i] if trend else 0.0
            state[wander, i] *= kept[row] if wander else 1.0
        for i in range(size):
            state[i, i] += rates[i] * (1 - kept[row] * kept[row] if wander and i == wander else steps[row])

        if errors[row] == errors[row]:
            centre, variance = 0.0, 1.0
            for i in range(size):
                total = 0.0
                for j in range(size):
                    total += state[i, j] * now[row, j]
                pull[i] = total
                centre += state[size, i] * now[row, i]
                variance += total * now[row, i]
            deviation = math.sqrt(variance * noise)
            score, learned = _news((errors[row] - centre) / deviation, sides[row])
            move, shrink = min(max(score, -WILD), WILD) * deviation / variance, learned / variance
            for i in range(size):
                state[size, i] += pull[i] * move
                for j in range(size):
                    state[i, j] -= pull[i] * pull[j] * shrink
            noise = max(noise * (1 + gains[row] * (min(score * score, 4 * WILD * WILD) - 1)), 1e-6)
        out[2, row] = state[size, LEVEL]
    return noise


@compiled
def _average(
    errors: Floats, sides: Floats, starts: Bools, each: Floats, weights: Floats, lasting: Floats, out: Floats
) -> None:
    """`each` holds every filter's `out`."""
    filters, before = len(weights), np.empty(len(weights))
    for row in range(len(errors)):
        first, second, total, level = 0.0, 0.0, 0.0, 0.0
        known = errors[row] == errors[row]
        for f in range(filters):
            if starts[row]:
                before[f] = weights[f]
            centre, variance = each[f, 0, row], each[f, 1, row]
            first += before[f] * centre
            second += before[f] * (variance + centre * centre)
            if known:
                weights[f] *= likelihood(errors[row] - centre, sides[row], variance)
            total += weights[f]
        for f in range(filters):
            if known:
                weights[f] = (1 - SWITCH) * weights[f] / total + SWITCH / filters
                lasting[f] = RATE_MEMORY * lasting[f] + weights[f]
            level += weights[f] * each[f, 2, row]
        out[0, row], out[1, row], out[2, row] = first, max(second - first * first, 1e-9), level


@compiled
def follow_scale(squares: Floats, starts: Bools) -> Floats:
    """The recent mean of these squared errors before each row's block, and after the last row."""
    count = len(SCALE_MEMORIES)
    scales, weights, before = np.empty(count), np.empty(count), np.empty(count)
    for index in range(count):
        scales[index], weights[index], before[index] = 1.0, 1 / count, 1.0
    out, latest = np.empty(len(squares) + 1), 1.0
    for row in range(len(out)):
        if row == len(squares) or starts[row]:
            latest = 0.0
            for index in range(count):
                before[index] = scales[index]
                latest += weights[index] * scales[index]
        out[row] = latest
        if row < len(squares) and squares[row] == squares[row]:
            total = 0.0
            for index in range(count):
                weights[index] *= likelihood(math.sqrt(squares[row]), 0.0, before[index])
                total += weights[index]
                gain = max(1 - SCALE_MEMORIES[index], 1 / (row + 50))
                scales[index] += gain * (
                    min(squares[row], 4 * WILD * WILD * scales[index]) - scales[index] + 1e-3
                )
            for index in range(count):
                weights[index] = (1 - SCALE_SWITCH) * weights[index] / total + SCALE_SWITCH / count
    return out
