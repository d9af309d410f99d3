"""What given settings would do for an order: the answer to "what if?"."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.data import Order
from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer, Estimate, LimitCheck, Status
from setpoint.recommend.explain.rating import rate
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.recommend.tidying.rounding import shown_space
from setpoint.region.blends import kept_for
from setpoint.region.holding import departure
from setpoint.region.practice import filled_in
from setpoint.wording import figure, listed, number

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
    possible: bool = True  # False if the plant could not run them at all, as with shares that don't add up.
    within_bounds: bool = True  # False if a setpoint is beyond its min or max for this order.


def assess(plant: FittedPlant, order: Order) -> Assessment:
    # Without its plan, so that nothing measured from the plan narrows the region.
    problem = formulate(plant, replace(order, plan={}), plant.scenario.seed, holding=False)
    if isinstance(problem, Answer):
        return Assessment(order.id, problem.status, problem.reason)
    settings, usual = plant.settings, problem.allowed_usual
    usual = shown_space(problem, usual).grid.balanced(usual[None], *problem.region.bounds)[0]
    plan = settings.point(order.plan)
    point = filled_in(plan, usual, problem.space) if order.plan else usual
    space = problem.space.replace(min_if_used=None, max_used=None)
    shown = shown_space(problem.within(space), point)
    given, (predicted, limits, chance) = settings.named(point), rate(problem, point)
    impossible = [*_broken_blends(plant, order, given), *_impossible(problem, point, predicted, limits)]
    reason, beyond = "", list(_out_of_bounds(order, given))
    if broken := impossible or beyond:
        reason = " ".join(broken)
    elif not any(each.contains(each.grid.nearest(point[None]))[0] for each in (space, shown)):
        reason = "These settings lie outside what the plant has run for like orders."
    elif departure(problem.shown, problem.usual, point, space.steps) > FAR_FROM_USUAL:
        reason = "These settings leave usual practice in a direction whose effect history can't show."
    ends = zip(settings.names, settings.choices, *problem.region.extent, strict=True)
    ranges = {name: (float(low), float(high)) for name, choices, low, high in ends if not choices}
    # As on the order's sheet. `usual` may have been moved onto the steps, or into the order's bounds.
    usually = settings.named(filled_in(np.full(len(point), np.nan), problem.usual.point, problem.space))
    rating = (predicted, limits, chance, problem.confidence, not impossible, not beyond)
    return Assessment(order.id, "ok", reason, not reason, given, usually, ranges, *rating)


def _broken_blends(plant: FittedPlant, order: Order, given: dict[str, Value]) -> Iterator[str]:
    for blend in kept_for(order, plant.practice.blends, plant.scenario):
        total = sum(float(given[name] or 0.0) for name in blend.parts)
        if not np.isclose(total, blend.total):
            yield f"{listed(blend.parts)} add up to {total:.9g}, not {figure(blend.total)}."


def _impossible(
    problem: OrderProblem, point: Floats, predicted: dict[str, Estimate], limits: list[LimitCheck]
) -> Iterator[str]:
    scenario = problem.plant.scenario
    for check in limits:
        if check.equals is not None and not check.pass_probability and check.name in predicted:
            total = number(predicted[check.name].value)
            total = figure(predicted[check.name].value or 0.0) if total == number(check.equals) else total
            yield f"{check.name} adds up to {total}, not {figure(check.equals)}."
    used = []
    for (name, setpoint), value in zip(scenario.setpoints.items(), point.tolist(), strict=True):
        if setpoint.min_if_used and value:
            used.append(name)
            if value < setpoint.min_if_used:
                yield f"{name} is {figure(value)}, but must be 0 or at least {figure(setpoint.min_if_used)}."
    if scenario.max_used is not None and len(used) > scenario.max_used:
        yield f"At most {scenario.max_used} of {listed(used)} may be used."


def _out_of_bounds(order: Order, given: dict[str, Value]) -> Iterator[str]:
    for name, (low, high) in order.bounds.items():
        if isinstance(value := given.get(name), float):
            if low is not None and value < low and not math.isclose(value, low):
                yield f"{name} is {figure(value)}, below its min of {figure(low)}."
            if high is not None and value > high and not math.isclose(value, high):
                yield f"{name} is {figure(value)}, above its max of {figure(high)}."
