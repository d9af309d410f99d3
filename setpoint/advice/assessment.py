"""What given settings would do for an order: the answer to "what if?"."""

from dataclasses import dataclass, field, replace

import numpy as np

from setpoint.advice.answers import Estimate, LimitCheck, Status, Value
from setpoint.advice.estimates import estimates_at
from setpoint.advice.evidence import departure
from setpoint.advice.posing import Posed
from setpoint.arrays import Floats

FAR_FROM_USUAL = 3.0  # Standard deviations of practice, along a direction whose effect history can't show.


@dataclass(frozen=True)
class Assessment:
    """`setpoints` is the plan, filled in with usual practice. `inside` says if history vouches for it."""

    id: str
    status: Status
    reason: str = ""
    inside: bool = False
    setpoints: dict[str, Value] = field(default_factory=dict)
    usual: dict[str, Value] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    predicted: dict[str, Estimate] = field(default_factory=dict)
    limits: list[LimitCheck] = field(default_factory=list)
    pass_probability: float | None = None
    confidence: float | None = None


def rate(posed: Posed, point: Floats) -> tuple[dict[str, Estimate], list[LimitCheck], float]:
    """A point's predictions, its standing against each limit, and its chance of meeting them all."""
    experience, judge = posed.experience, posed.judge
    state = posed.process(point[None])
    odds = judge.odds(state, judge.margins(state))
    checks, joint = [], float(odds.joint[0])
    for name, limit in posed.order.limits.items():
        missed = sum(
            float(miss) for edge, miss in zip(judge.edges, odds.missed[0], strict=True) if edge.name == name
        )
        if limit.equals is not None and not np.isclose(state.column(name)[0], limit.equals, rtol=1e-6):
            missed, joint = 1.0, 0.0
        checks.append(LimitCheck(name, limit.min, limit.max, limit.equals, max(1 - missed, 0.0)))
    return estimates_at(experience.calibration, posed.process, state, experience.reported), checks, joint


def assess(posed: Posed, plan: Floats) -> Assessment:
    """`posed` is the order without its plan, so that nothing measured from the plan narrows the region."""
    experience, rules, usual = posed.experience, posed.territory.rules, posed.usual
    point = np.where(np.isnan(plan), usual, plan)
    space = replace(rules, min_if_used=np.zeros(len(point)), max_used=None).space()
    reason = ""
    if not space.contains(space.grid.nearest(point[None]))[0]:
        reason = (
            "These settings break a bound or a sum, or lie outside what the plant has run for like orders."
        )
    elif departure(posed.evidence, point, rules.steps) > FAR_FROM_USUAL:
        reason = "These settings leave usual practice in a direction whose effect history can't show."
    ends = zip(experience.setpoints, experience.choices, *posed.territory.space.box, strict=True)
    ranges = {name: (float(low), float(high)) for name, choices, low, high in ends if not choices}
    given, usually, rating = experience.named(point), experience.named(usual), rate(posed, point)
    return Assessment(
        posed.order.id, "ok", reason, not reason, given, usually, ranges, *rating, posed.confidence
    )
