"""What a recommendation gains over the plan or over usual practice, and how sure that is."""

from typing import Literal

import numpy as np

from setpoint.advice.answers import Saving
from setpoint.advice.calibration import Uncertainty
from setpoint.advice.estimates import ENDS
from setpoint.advice.joint import normal_score
from setpoint.advice.judge import CAUTION
from setpoint.advice.posing import Posed
from setpoint.arrays import Floats

SUM_SLACK = 0.02  # Usual practice this near to a total is taken to keep it.


def reference_point(posed: Posed) -> Floats:
    """The plan, with usual practice where it is silent; NaN where history is silent too."""
    return filled_in(posed, posed.rules.plan)


def filled_in(posed: Posed, plan: Floats) -> Floats:
    """Fills the blanks with usual practice: on its steps, unless a sum that it keeps would then be broken."""
    usual, blank = posed.evidence.usual, np.isnan(plan)
    stepped = np.where(blank, posed.space.grid.nearest(usual[None])[0], plan)
    weights, totals = posed.rules.equalities
    kept = np.isclose(weights @ np.nan_to_num(usual), totals, rtol=SUM_SLACK)
    weights, totals = weights[kept], totals[kept]
    if np.allclose(weights @ np.nan_to_num(stepped), totals):
        return stepped
    # The blank shares make up the rest, each in proportion to its usual size.
    point = np.where(blank & weights.any(axis=0), usual, stepped)
    give = weights * np.nan_to_num(np.abs(usual)) * blank
    shares = np.linalg.lstsq(give @ weights.T, totals - weights @ np.nan_to_num(point))[0]
    return np.asarray(point + shares @ give)


def savings_at(posed: Posed, point: Floats, reference: Floats) -> list[Saving]:
    """The gain in each objective. Only the models' doubt widens it: scatter averages out over a campaign."""
    experience, objectives = posed.experience, posed.experience.scenario.objectives
    unknown = {name for name, value in zip(experience.setpoints, reference, strict=True) if np.isnan(value)}
    process = posed.process.only(objectives)
    state = process(np.array([np.where(np.isnan(reference), point, reference), point]))
    outcomes = [name for name in experience.calibration.outcomes if name in state.spreads]
    doubts = np.sqrt(
        CAUTION * Uncertainty(experience.calibration, process, outcomes).doubt_of_change(state)[:, 1]
    )
    mixing = experience.calibration.mixing(outcomes) * doubts
    moved = process.disturbed(state, dict(zip(outcomes, mixing.T[:, None], strict=True)))
    against: Literal["plan", "usual"] = "plan" if posed.order.plan else "usual"
    savings = []
    for name, sign in zip(objectives, posed.signs, strict=True):
        before, after = state.column(name)
        if unknown & experience.wiring.behind([name]):
            before = _as_logged(posed, name)
        width = 0.0
        if name in process.sources:
            width = float(normal_score(ENDS[1]) * np.linalg.norm(np.asarray(moved[name])[1] - after))
        gain = float(sign * (before - after)) + 0.0
        if not np.isfinite(gain + width):
            break
        savings.append(Saving(name, against, float(before), gain, gain - width, gain + width))
    return savings


def _as_logged(posed: Posed, objective: str) -> float:
    """Where history lacks the setpoints, it may still hold what like orders cost."""
    logged = posed.experience.history.columns.get(objective, np.full(posed.experience.history.rows, np.nan))
    like = logged[posed.territory.like]
    return float(np.nanmean(like)) if np.isfinite(like).any() else np.nan
