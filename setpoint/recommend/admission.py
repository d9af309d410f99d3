"""The refusals that come before any search: an order that can't be read, or that is unlike history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setpoint.data import Order
from setpoint.recommend.answers import Answer
from setpoint.region.feasible import FeasibleRegion, feasible_region
from setpoint.region.neighbours import Distance, Outside
from setpoint.region.practice import Practice
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.distribution import BlindSpot
from setpoint.wording import listed


def region_or_refusal(
    practice: Practice, order: Order, model: PlantModel, blind_spots: Sequence[BlindSpot] = ()
) -> FeasibleRegion | Answer:
    """`model` needs only the formulas, so `check` can ask this without training."""
    asked = practice.scenario.confidence
    confidence = None if isinstance(asked, str) else asked
    if reason := order.problem or _needed_blank(practice.scenario, order) or _bad_price(practice, model):
        return replace(refused(order, reason), confidence=confidence)
    found = feasible_region(practice, order, model)
    for spot in blind_spots if isinstance(found, FeasibleRegion) else ():
        if spot.low < (value := order.context.get(spot.column, np.nan)) < spot.high:
            nearest = spot.low if np.isfinite(spot.low) else spot.high
            found = Outside(
                f"{spot.reason} Add history like this order.", Distance(spot.column, value, nearest)
            )
    if isinstance(found, FeasibleRegion):
        return found
    refusal = refused(order, found.reason)
    return replace(refusal, status="outside_history", confidence=confidence, distance=found.distance)


def _needed_blank(scenario: Scenario, order: Order) -> str | None:
    """A model can do without a context value, but arithmetic can't."""
    for name, value in order.context.items():
        if np.isnan(value) and name not in order.unknown:
            spoiled = scenario.graph.computed_from([name])
            for wanted in (*scenario.objectives, *order.limits, *scenario.totals):
                if wanted in spoiled:
                    return f"{name} is blank, and {wanted} is computed from it. Fill it in."
    return None


def miss_price(scenario: Scenario, model: PlantModel) -> float:
    """What a miss costs this order. With no objective, the chance of a miss is all that there is to lower."""
    if scenario.off_spec_cost is None:
        return 0.0 if scenario.objectives else 1.0
    context = {name: np.array([value]) for name, value in model.fixed.items()}
    return float(scenario.off_spec_cost.on_rows(context, 1)[0])


def _bad_price(practice: Practice, model: PlantModel) -> str | None:
    """At a price of 0, as from an empty field, the limits would count for nothing."""
    formula = practice.scenario.off_spec_cost
    if formula is None or miss_price(practice.scenario, model) > 0:
        return None
    terms = listed(sorted(formula.names))
    return f"off_spec_cost, {formula.text}, is not above 0 for this order. Check {terms}."


def refused(order: Order, reason: str) -> Answer:
    return Answer(order.id, "invalid", reason, order.shown, explanation=[reason])
