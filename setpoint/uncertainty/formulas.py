"""Where a limit on a formula is crossed, as the outcomes behind it vary."""

import numpy as np

from setpoint.arrays import Floats

# The normal scores at which a formula of one outcome is tried.
SCAN = np.concatenate([[-7.0, -5.5, -4.5], np.linspace(-3.5, 3.5, 21), [4.5, 5.5, 7.0]])
# The radii at which a formula of several is tried, where they are skewed or bounded.
RADII = np.array([0.3, 0.6, 1.0, 1.4, 1.8, 2.3, 3.0, 4.0])


def passing_range(results: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """The least and most result of the passing stretch that is nearest the middle of each row's scan.

    An end that the scan does not reach is infinite. Where nothing passes, both are NaN.
    """
    rows, places, passes = np.arange(len(results)), np.arange(len(SCAN)), margins >= 0
    start = np.where(passes, np.abs(SCAN), np.inf).argmin(axis=1)[:, None]
    below = np.where(~passes & (places < start), places, -1).max(axis=1)
    above = np.where(~passes & (places > start), places, len(SCAN)).min(axis=1)
    ends = []
    for failing, sign in ((below, -1), (above, 1)):
        outer = failing.clip(0, len(SCAN) - 1)
        inner = (failing - sign).clip(0, len(SCAN) - 1)
        with np.errstate(all="ignore"):
            share = np.nan_to_num(margins[rows, inner] / (margins[rows, inner] - margins[rows, outer]))
            crossing = results[rows, inner] + share * (results[rows, outer] - results[rows, inner])
        ends.append(np.where(passes.any(axis=1), np.where(outer == failing, crossing, sign * np.inf), np.nan))
    return ends[0], ends[1]


def rates_along_rays(changes: Floats, radii: Floats, margins: Floats) -> Floats:
    """The steady loss of margin along each ray that would cross the limit where the formula does.

    `changes` is the loss at each of (points, radii, rays).
    """
    rates, margins = changes[:, -1] / radii[-1], margins[:, None]
    for index in reversed(range(len(radii))) if len(radii) > 1 else ():
        before, start = (changes[:, index - 1], radii[index - 1]) if index else (0.0, 0.0)
        here = changes[:, index]
        with np.errstate(all="ignore"):
            crossing = start + (radii[index] - start) * (margins - before) / (here - before)
            rates = np.where((here > margins) == (margins >= 0), np.nan_to_num(margins / crossing), rates)
    return np.asarray(rates)
