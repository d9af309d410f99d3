"""What history can show of the setpoints' effects, near one order.

History is not an experiment. Along a direction in which the operators barely moved, or only followed the
context, a flat model is no licence to save: they may have been correcting for something that is not logged.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data import Order
from setpoint.region.feasible import FeasibleRegion
from setpoint.region.practice import FOLLOWS, TELLING, Practice, UsualPractice, completed
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.error_model import Calibration

Verdict = Literal["shown", "flat", "unshown", "baseline", "formula"]


# Movement that the context does not explain, as a share of the setpoint's natural range of movement.
THIN = 0.33
# A thin direction is trusted only where such movement shifts an outcome by this share of its error.
CLEAR_EFFECT = 0.25
VISIBLE = 3.0  # Standard errors by which an effect must differ from none.
# The natural range is at least this much of an addition, or of the bounds.
AMOUNT_SCALE, BOUNDS_SCALE = 0.3, 0.1
FURTHER = 2.0  # Experiments that went so many times as far as operators show an effect over the whole region.


@dataclass(frozen=True)
class Identifiability:
    """`held` setpoints stay at usual practice. Each row of `combinations` weighs the setpoints into a
    sum that stays there too, scaled so that operators varied it with a standard deviation of 1.
    """

    verdicts: list[Verdict]
    held: Bools
    combinations: Floats


def identifiability_of(
    practice: Practice,
    calibration: Calibration,
    order: Order,
    region: FeasibleRegion,
    usual: UsualPractice,
    model: PlantModel,
    unskilled: Sequence[str],
) -> Identifiability:
    scenario, settings, graph = practice.scenario, practice.settings, practice.scenario.graph
    size, numeric, logged = len(settings.names), settings.choices == 0, settings.is_logged
    centre = completed(np.where(logged, usual.point, np.nan), region.space)
    scale = _natural_scale(scenario, usual)
    tried = _tried_departures(practice, order, usual)
    departures, tried_spread = usual.departures, np.linalg.norm(tried, axis=0)
    freedom, untried = (
        np.hypot(usual.free_spread, tried_spread),
        tried_spread <= FURTHER * usual.free_spread + 1e-9 * scale,
    )

    outcomes = calibration.outcomes
    limited = _among(outcomes, graph.behind(order.limits))
    judged = limited if limited.any() else _among(outcomes, graph.behind(scenario.objectives))
    feeds = _setpoints_behind(scenario, [[name] for name in outcomes])
    baselines = [None if scenario.fitted_terms(name) else graph.formulas[name] for name in outcomes]
    known = _setpoints_behind(scenario, [baseline.names if baseline else () for baseline in baselines])
    # A baseline states what a setpoint does to its outcome, but not what that outcome does to the next.
    links = {name for each in np.array(outcomes)[judged] for name in graph.terms_of(graph.inputs[each])}
    known &= ~_among(outcomes, links)

    def effects(moves: Floats) -> Floats:
        """Half the change in each outcome from -move to +move, in the outcome's errors."""
        state = model(np.vstack([centre + moves, centre - moves]))
        values = state._replace(values=dict(state.latent)).matrix(outcomes)
        return np.nan_to_num((values[: len(moves)] - values[len(moves) :]) / 2 / calibration.rmse)

    alone = np.abs(effects(np.diag(freedom * numeric)))
    learned = numeric & logged & (feeds & judged).any(axis=1) & ~(known & judged).any(axis=1)
    unclear = (alone * judged).max(axis=1, initial=0) < CLEAR_EFFECT
    held = learned & ((freedom <= FOLLOWS * usual.spread) | ((freedom < THIN * scale) & unclear & untried))
    # A limit whose model has no skill is known to hold only as the plant has been run.
    held |= logged & feeds[:, _among(outcomes, unskilled)].any(axis=1) & untried

    free = np.flatnonzero(learned & ~held)
    combinations = np.zeros((0, size))
    if len(free) > 1 and len(departures) > 3 * len(free):
        bold = tried[:, free] / scale[free]
        variances, axes = np.linalg.eigh(np.cov((departures[:, free] / scale[free]).T) + bold.T @ bold)
        points = settings.points(region.like)[:, free]
        # Where the hull itself is flat, as for shares that sum to 100, there is nothing left to hold.
        thin = (variances < THIN**2) & ((points / scale[free] @ axes).std(axis=0) > 0.02)
        thin &= np.sum((bold @ axes) ** 2, axis=0) <= FURTHER**2 * (
            departures[:, free] / scale[free] @ axes
        ).var(axis=0)
        if thin.any():
            spreads = np.sqrt(variances[thin].clip(1e-12))
            moves, readings = np.zeros((2, thin.sum(), size))
            moves[:, free] = (axes[:, thin] * spreads).T * scale[free]
            readings[:, free] = (axes[:, thin] / spreads).T / scale[free]
            mixes, strengths, _ = np.linalg.svd(effects(moves)[:, judged])
            combinations = mixes.T[np.sum(strengths >= CLEAR_EFFECT) :] @ readings

    visible = (alone > VISIBLE / np.sqrt(calibration.distinct_rows)).any(axis=1) | ~numeric
    verdicts: list[Verdict] = [
        "formula" if not feeds[i].any() or not logged[i]
        else "unshown" if held[i]
        else "baseline" if known[i].any()
        else "shown" if visible[i]
        else "flat" if freedom[i] > 0
        else "unshown"
        for i in range(size)
    ]  # fmt: skip
    return Identifiability(verdicts, held, combinations)


def _tried_departures(practice: Practice, order: Order, usual: UsualPractice) -> Floats:
    """Their squares add up, since advice that only kept to usual practice must not water down the trials."""
    if not len(rows := practice.tried_like(order.context, practice.settings.complete)):
        return np.zeros((0, len(usual.point)))
    departures = np.nan_to_num(practice.carried(order.context, rows) - usual.point)
    return np.asarray(departures * (practice.settings.choices == 0) / np.sqrt(TELLING))


def _among(names: Sequence[str], others: Container[str]) -> Bools:
    return np.array([name in others for name in names], dtype=bool)


def _setpoints_behind(scenario: Scenario, groups: Sequence[Iterable[str]]) -> Bools:
    """A row for each setpoint, and a column for each group of names."""
    behind = [scenario.graph.behind(names) for names in groups]
    return np.array([[name in each for each in behind] for name in scenario.setpoints], dtype=bool)


def _natural_scale(scenario: Scenario, usual: UsualPractice) -> Floats:
    scale = np.maximum(usual.spread, 1e-300)
    for index, setpoint in enumerate(scenario.setpoints.values()):
        if setpoint.price is not None:
            scale[index] = np.fmax(scale[index], AMOUNT_SCALE * abs(usual.point[index]))
        if setpoint.min is not None and setpoint.max is not None:
            scale[index] = max(scale[index], BOUNDS_SCALE * (setpoint.max - setpoint.min))
    return scale
