"""Why an order's bounds, steps, sums and hull leave no setting at all."""

import numpy as np

from setpoint.arrays import Ints
from setpoint.data import Order
from setpoint.optim import Space
from setpoint.region.neighbours import Distance, Outside
from setpoint.region.practice import Practice
from setpoint.wording import number


def why_empty(practice: Practice, order: Order, space: Space, rows: Ints, pinned: list[str]) -> Outside:
    if clash := _own_clash(practice, order):
        return Outside(clash, None)
    scenario, wanted = practice.scenario, {name: (order.context[name],) * 2 for name in pinned}
    for name, low, high in zip(scenario.setpoints, *space.bounds, strict=True):
        if name in practice.settings.logged:
            wanted[name] = low, high
    for name, (low, high) in wanted.items():
        seen, unit = practice.history.columns[name][rows], scenario.unit(name)
        if low > seen.max() or high < seen.min():
            value, nearest = (low, seen.max()) if low > seen.max() else (high, seen.min())
            how = "is" if name in pinned else "must be at least" if value > nearest else "may be at most"
            moved = (
                name in order.plan and scenario.setpoints[name].max_move and value not in order.bounds[name]
            )
            cause = " by its plan and max_move" if moved else ""
            return Outside(
                f"{name} {how} {number(value, unit)}{cause}, but rows like this order ran from "
                f"{number(seen.min())} to {number(seen.max(), unit)}.",
                Distance(name, float(value), float(nearest)),
            )
    if pinned:
        reason = "No blend of history's rows has this context within these bounds. Try `region: similar`."
        return Outside(reason, None)
    terms = ["bounds", "steps"]
    terms += ["sums"] if len(space.equalities[1]) else []
    terms += ["least additions"] if space.min_if_used.any() else []
    terms += [key for key in ("max_used", "max_changes") if getattr(space, key) is not None]
    return Outside(
        f"No setting that the plant has run for like orders meets all of: {', '.join(terms)}.", None
    )


def _own_clash(practice: Practice, order: Order) -> str | None:
    """A setpoint whose own bounds and step leave it no value, whatever history holds."""
    for name, (low, high) in order.bounds.items():
        if low is None or high is None:
            continue
        step, unit = practice.scenario.setpoints[name].step, practice.scenario.unit(name)
        if low > high:
            return f"{name} must be at least {number(low, unit)}, yet at most {number(high, unit)}."
        if step and np.ceil(low / step - 1e-9) > high / step + 1e-9:
            return f"{name} has no step of {number(step)} between {number(low)} and {number(high, unit)}."
    return None
