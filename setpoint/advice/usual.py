"""Usual practice for one order."""

from collections.abc import Mapping

import numpy as np

from setpoint.advice.experience import Experience
from setpoint.advice.territory import Territory
from setpoint.arrays import Floats, Ints


def usual_practice(experience: Experience, context: Mapping[str, float], like: Ints) -> tuple[Floats, Floats]:
    """The usual setpoints for this order, and each like row's departure from what was usual for it."""
    usual = np.full(len(experience.setpoints), np.nan)
    chosen = np.flatnonzero(experience.choices[experience.logged_at])
    if len(chosen):
        picks = experience.settings[like][:, chosen]
        kinds, counts = np.unique(picks, axis=0, return_counts=True)
        usual[experience.logged_at[chosen]] = commonest = kinds[np.argmax(counts)]
        like = like[(picks == commonest).all(axis=1)]
    departures = np.zeros((len(like), len(usual)))
    for name, shift in experience.knowledge.practice.shift_to(context, experience.history, like).items():
        index, logged = experience.setpoints.index(name), experience.history.columns[name][like]
        moved = logged + shift if np.ptp(logged) > 0 else logged
        usual[index] = moved.mean().clip(logged.min(), logged.max())
        departures[:, index] = moved - moved.mean()
    return usual, departures


def with_implied(experience: Experience, territory: Territory, usual: Floats, near: Floats) -> Floats:
    """Fills in the setpoints that history lacks, if the formulas that it holds leave only one way to.

    A blend's logged properties and its sum may tell what shares of each coal were usual.
    """
    region, unknown = territory.rules.region, np.flatnonzero(np.isnan(usual))
    if region is None or region.derive is None or experience.choices[unknown].any():
        return usual
    least, most = territory.space.box
    logged = experience.settings[territory.like, len(experience.logged) :]
    scale = logged.std(axis=0).clip(1e-12)
    probes = np.diag(0.01 * np.maximum(most - least, 1e-6))[unknown]
    values = region.derive(np.vstack([near, near + probes]))
    weights, totals = territory.rules.equalities
    exact = 1e3 / np.abs(weights @ probes.T).max(axis=1).clip(1e-12)
    slopes = np.vstack([((values[1:] - values[0]) / scale).T, weights @ probes.T * exact[:, None]])
    wanted = np.append((logged.mean(axis=0) - values[0]) / scale, (totals - weights @ near) * exact)
    if not np.isfinite(slopes).all() or np.linalg.matrix_rank(slopes, tol=1e-4) < len(unknown):
        return usual
    implied: Floats = near + np.linalg.lstsq(slopes, wanted)[0] @ probes
    return implied if (implied >= 0).all() or (least < 0).any() else usual
