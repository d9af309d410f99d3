"""Finds rows whose settings lie alone. A logging error is often the cheapest corner of a hull."""

import numpy as np

from setpoint.arrays import Bools, Floats

FEWEST_ROWS = 15
COMPANY = (
    0.02  # A row needs this share of the others near it, so a few alike errors can't vouch for each other.
)
MOST_WITNESSES = 400


def isolated(settings: Floats) -> Bools:
    """Distances are whitened, so that a row that breaks a usual trade-off between setpoints stands out."""
    rows = len(settings)
    varying = settings[:, np.ptp(settings, axis=0) > 0] if rows else settings
    if rows < FEWEST_ROWS or not varying.shape[1]:
        return np.zeros(rows, dtype=bool)
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    variances, axes = np.linalg.eigh(scaled.T @ scaled / rows)
    # The floor keeps the rounding of a blend's sum from counting as distance.
    places = scaled @ (axes / np.sqrt(variances.clip(0) + 0.003))
    witnesses = places[:: -(-rows // MOST_WITNESSES)]
    neighbour = max(2, round(COMPANY * len(witnesses)))
    lengths = np.sum(witnesses**2, axis=1)
    gaps = np.concatenate(
        [
            np.partition(lengths - 2 * chunk @ witnesses.T, neighbour, axis=1)[:, neighbour]
            + (chunk**2).sum(1)
            for chunk in np.array_split(places, rows // 4096 + 1)
        ]
    )
    gaps = np.sqrt(gaps.clip(0))
    lower, upper = np.quantile(gaps, [0.25, 0.75])
    lonely: Bools = gaps > max(upper + 3 * (upper - lower), 1.2)
    return lonely
