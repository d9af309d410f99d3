"""Finds rows whose settings lie alone. A logging error is often the cheapest corner of a hull."""

import numpy as np

from setpoint.arrays import Bools, Floats

FEWEST_ROWS = 15
COMPANY = 0.02  # This share of the rows must go as far, so a few alike errors can't vouch for each other.
LEAST_GAP = 2.5  # In the other rows' standard deviations.
MOST_WITNESSES = 400


def isolated(settings: Floats) -> Bools:
    """Each row is judged along the direction in which it stands out most, such as a broken trade-off."""
    rows = len(settings)
    varying = settings[:, np.ptp(settings, axis=0) > 0] if rows else settings
    if rows < FEWEST_ROWS or not varying.shape[1]:
        return np.zeros(rows, dtype=bool)
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    variances, axes = np.linalg.eigh(scaled.T @ scaled / rows)
    # The floor keeps the rounding of a blend's sum from counting as distance.
    places = scaled @ (axes / np.sqrt(variances.clip(0) + 0.003))
    witnesses = places[:: -(-rows // MOST_WITNESSES)]
    gaps = np.concatenate([_gaps(chunk, witnesses) for chunk in np.array_split(places, rows // 4096 + 1)])
    lower, upper = np.interp([0.25 * (rows - 1), 0.75 * (rows - 1)], np.arange(rows), np.sort(gaps))
    lonely: Bools = gaps > max(upper + 3 * (upper - lower), LEAST_GAP)
    return lonely


def _gaps(places: Floats, witnesses: Floats) -> Floats:
    """How far each place lies beyond the witnesses, in its own direction from their centre."""
    lengths = np.linalg.norm(places, axis=1).clip(1e-12)
    along = np.sort(places @ witnesses.T, axis=1)
    company = max(2, round(COMPANY * len(witnesses)))
    low, high = along[:, company] / lengths, along[:, -1 - company] / lengths
    gaps: Floats = (lengths - high) / ((high - low) / 4).clip(0.05)
    return gaps
