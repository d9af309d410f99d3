"""The chance that correlated errors stay inside several limits at once.

Errors are integrated along fixed rays from zero: exactly in the radius, by a mean over the rays. So the
chance is smooth in the settings, which counting random draws would not be.
"""

import math
from functools import cache

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.compiled import compiled, inner

FARTHEST, TABLE_STEP = 16.0, 0.01
HARMLESS_SCORE = 5.5  # A limit this many standard deviations away fails less than once in 50 million.
_SCORES = np.linspace(-8.0, 8.0, 3201)
_LOG_ODDS = np.array([math.log(math.erfc(-z / 2**0.5) / math.erfc(z / 2**0.5)) for z in _SCORES])


def normal_score(chance: Floats | float) -> Floats:
    """The inverse of the normal distribution function."""
    held = np.minimum(np.maximum(chance, 1e-15), 1 - 1e-15)
    return np.asarray(np.interp(np.log(held / (1 - held)), _LOG_ODDS, _SCORES))


@cache
def rays(dimensions: int) -> Floats:
    """Unit vectors in opposite pairs, pushed apart until they cover the sphere evenly."""
    if dimensions == 1:
        return np.array([[1.0], [-1.0]])
    half = np.random.default_rng(0).normal(size=(min(16 * dimensions, 96), dimensions))
    for _ in range(60):
        half /= np.linalg.norm(half, axis=1, keepdims=True)
        cosines = half @ half.T
        squares = cosines * cosines
        push = (cosines * squares * squares) @ half
        half -= 0.5 * push / np.sum(push * half, axis=1, keepdims=True)
    half /= np.linalg.norm(half, axis=1, keepdims=True)
    return np.vstack([half, -half])


@cache
def _beyond(dimensions: int) -> Floats:
    """The chance that a standard normal vector is longer than each tabulated radius."""
    radii = np.arange(0.5 * TABLE_STEP, FARTHEST + 2 * TABLE_STEP, TABLE_STEP)
    tail = np.cumsum(np.exp((dimensions - 1) * np.log(radii) - radii**2 / 2)[::-1])[::-1]
    return np.ascontiguousarray(tail / tail[0])


def pass_chances(scores: Floats, rates: Floats, exact: Bools, dimensions: int) -> tuple[Floats, Floats]:
    """Each point's chance of meeting all limits, and of missing each.

    A limit is missed along a ray where radius x rate exceeds its score. `scores` is (points, limits) and
    `rates` is (points or 1, limits, rays). `exact` marks the limits whose score is a normal score.
    """
    joint, missed = np.empty(len(scores)), np.empty(scores.shape)
    _integrate(scores, rates, exact, _beyond(dimensions), np.empty((2, rates.shape[2])), joint, missed)
    return joint, missed


@inner
def _chance_beyond(radius: float, table: Floats) -> float:
    if not radius < FARTHEST:
        return 0.0
    position = radius / TABLE_STEP
    index = int(position)
    return float(table[index] + (position - index) * (table[index + 1] - table[index]))


@compiled
def _integrate(
    scores: Floats, rates: Floats, exact: Bools, table: Floats, span: Floats, joint: Floats, missed: Floats
) -> None:
    count = rates.shape[2]
    for point in range(scores.shape[0]):
        source = min(point, rates.shape[0] - 1)
        for ray in range(count):
            span[0, ray], span[1, ray] = 1.0, 0.0  # The chance beyond where the ray enters and leaves.
        by_rays, known, independent, weakest = 0.0, 0.0, 1.0, 1.0
        for limit in range(scores.shape[1]):
            score = scores[point, limit]
            miss = 0.5 * math.erfc(score / math.sqrt(2.0)) if score == score else 1.0
            if score < HARMLESS_SCORE or not exact[limit]:
                total = 0.0
                for ray in range(count):
                    rate = rates[source, limit, ray]
                    if score >= 0 and rate > 0:
                        chance = _chance_beyond(score / rate, table)
                        span[1, ray] = max(span[1, ray], chance)
                        total += chance
                    elif not (score >= 0 and rate <= 0):
                        chance = _chance_beyond(score / rate, table) if score < 0 and rate < 0 else 0.0
                        span[0, ray] = min(span[0, ray], chance)
                        total += 1.0 - chance
                if not exact[limit]:
                    miss = total / count
                by_rays += total / count
                known += miss
            missed[point, limit] = miss
            independent *= 1.0 - miss
            weakest = min(weakest, 1.0 - miss)
        inside = 0.0
        for ray in range(count):
            inside += max(span[0, ray] - span[1, ray], 0.0) / count
        # The rays' error on single limits, whose chances are known, corrects their error on the union.
        chance = 1.0 - (1.0 - inside) * (known / by_rays if by_rays > 0 else 1.0)
        # Rays miss a small passing set; there a value that still slopes towards it matters more.
        trust = min(independent / 0.05, 1.0)
        joint[point] = min(trust * max(chance, 0.0) + (1.0 - trust) * independent, weakest)
