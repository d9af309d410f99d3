"""Damped quasi-Newton descent, for a loss that can estimate its own curvature."""

from collections.abc import Callable

import numpy as np

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.smooth.algebra import cholesky, plus_diagonal, solve

# Gives its value, its gradient, and a way to estimate its matrix of second derivatives.
Loss = Callable[[Floats], tuple[float, Floats, Callable[[], Floats]]]

LONGEST_STEP = 1.5
LEAST_GAIN = 0.4  # In nats, for a loss that is minus a log probability.
_LEAST_DAMPING = 0.05


def descend(loss: Loss, start: Floats, bounds: Floats, steps: int) -> Floats:
    """BFGS from the loss's own estimate, which saves the many steps that it would take to learn the scales.

    `bounds` holds the lowest values, then the highest.
    """
    here, damping = start, 1.0
    height, slope, estimate = loss(here)
    strengths, axes = np.linalg.eigh(estimate())
    curvature = (axes * np.maximum(strengths, 1e-6)) @ axes.T
    for _ in range(steps):
        free = np.where(slope > 0, here > bounds[0], here < bounds[1])
        felt, downhill = curvature * np.outer(free, free), -slope * free
        if not downhill @ _damped_step(felt, downhill, _LEAST_DAMPING) > 2 * LEAST_GAIN:
            break
        while np.abs(step := _damped_step(felt, downhill, damping)).max() > LONGEST_STEP:
            damping *= 2
        there = np.clip(here + step, *bounds)
        step, (new_height, new_slope, _estimate) = there - here, loss(there)
        expected, change = curvature @ step, new_slope - slope
        gain, foreseen = height - new_height, -(slope + expected / 2) @ step
        if change @ step > 0 and expected @ step > 0:
            curvature += np.outer(change, change) / (change @ step)
            curvature -= np.outer(expected, expected) / (expected @ step)
        if gain > 0:
            here, height, slope = there, new_height, new_slope
            damping = max(damping / 4, _LEAST_DAMPING) if gain > foreseen / 2 else damping
        else:
            damping = 4 * damping + 1
    return here


def _damped_step(curvature: Floats, downhill: Floats, damping: float) -> Floats:
    return solve(cholesky(plus_diagonal(curvature, damping)), downhill)
