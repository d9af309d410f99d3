"""What given settings would do for an order: the answer to "what if?"."""

from dataclasses import dataclass, field, replace

import numpy as np

from setpoint.data import Order
from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer, Estimate, LimitCheck, Status
from setpoint.recommend.explain.rating import rate
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import formulate
from setpoint.recommend.rounding import shown_space
from setpoint.region.holding import departure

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


def assess(plant: FittedPlant, order: Order) -> Assessment:
    # Without its plan, so that nothing measured from the plan narrows the region.
    problem = formulate(plant, replace(order, plan={}), plant.scenario.seed, holding=False)
    if isinstance(problem, Answer):
        return Assessment(order.id, problem.status, problem.reason)
    settings, usual = plant.settings, problem.allowed_usual
    usual = shown_space(problem, usual).grid.balanced(usual[None], *problem.region.bounds)[0]
    point = np.where(np.isnan(plan := settings.point(order.plan)), usual, plan)
    space = problem.space.replace(min_if_used=None, max_used=None)
    shown = shown_space(problem.within(space), point)
    reason = ""
    if not any(each.contains(each.grid.nearest(point[None]))[0] for each in (space, shown)):
        reason = (
            "These settings break a bound or a sum, or lie outside what the plant has run for like orders."
        )
    elif departure(problem.shown, problem.usual, point, space.steps) > FAR_FROM_USUAL:
        reason = "These settings leave usual practice in a direction whose effect history can't show."
    ends = zip(settings.names, settings.choices, *problem.region.extent, strict=True)
    ranges = {name: (float(low), float(high)) for name, choices, low, high in ends if not choices}
    given, usually, rating = settings.named(point), settings.named(usual), rate(problem, point)
    return Assessment(order.id, "ok", reason, not reason, given, usually, ranges, *rating, problem.confidence)
