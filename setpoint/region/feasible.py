"""Where one order's setpoints may lie: its bounds, steps and sums, within its part of history."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History, Order
from setpoint.optim import Region, Space
from setpoint.region.blends import kept_for
from setpoint.region.empty import why_empty
from setpoint.region.neighbours import Outside
from setpoint.region.practice import Practice
from setpoint.region.unmeasured import measured_rows
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel
from setpoint.wording import listed, undefined


@dataclass(frozen=True)
class FeasibleRegion:
    """`space` holds every rule on the setpoints. Holding some at usual practice narrows only that."""

    like: Ints  # The rows most like the order, nearest first.
    rows: Ints  # The rows of the hull.
    space: Space
    extent: tuple[Floats, Floats]  # Each setpoint's least and most, within both the hull and the bounds.
    bounds: tuple[Floats, Floats]  # As declared, or else the extent.


def feasible_region(practice: Practice, order: Order, model: PlantModel) -> FeasibleRegion | Outside:
    scenario, history, settings = practice.scenario, practice.history, practice.settings
    neighbours, choice = practice.neighbours, scenario.region
    if outside := neighbours.outside(order, practice.fit.usual_gap):
        return outside
    like = practice.like(order.context)
    if not len(like):
        return Outside("No row like this order has all its setpoints logged.", None)
    usable = settings.complete & _in_spec(history, order) if choice.in_spec else settings.complete
    pinned = [
        name for name in neighbours.numeric if choice.kind == "hull" and np.isfinite(order.context[name])
    ]
    limited = [name for name in scenario.outcomes if name in scenario.graph.behind(order.limits)]

    def choose(among: Bools) -> Ints:
        if choice.kind != "hull":
            return like if (among == settings.complete).all() else practice.like(order.context, among)
        rows = neighbours.nearest(order.context, among & (practice.operated | practice.tried), history.rows)
        return rows[np.isfinite(history.matrix(pinned, rows)).all(axis=1)]

    if not len(rows := measured_rows(practice, limited, usable, choose)):
        lack = "met its limits" if choice.in_spec else "has all its context logged"
        lack = f"has a result for {listed(limited)}" if len(choose(usable)) else lack
        return Outside(f"No row of history like this order {lack}.", None)
    if choice.kind == "similar":
        tried = measured_rows(practice, limited, usable, partial(practice.tried_like, order.context))
        rows = practice.vouching(order.context, rows, tried)
    spanned = [usable & np.isfinite(history.columns[name]) for name in limited] or [usable]
    hull = None
    if choice.kind != "box" and settings.columns:
        hull = Region(
            practice.drawn_back(order.context, rows, pinned),
            np.flatnonzero(settings.is_logged),
            partial(_derive, model.only(settings.derived), settings.derived) if settings.derived else None,
            np.array([order.context[name] for name in pinned]),
        )
    weights, totals = _equalities(scenario, order, model)
    if broken := [name for name, total in zip(_sums(order), totals, strict=True) if np.isnan(total)]:
        return Outside(undefined(broken), None)
    for blend in kept_for(order, practice.blends, scenario):
        weights = np.vstack([weights, np.isin(settings.names, blend.parts)])
        totals = np.append(totals, blend.total)
    plan = settings.point(order.plan)
    space = Space(
        *_bounds(practice, order, plan, spanned),
        settings.steps,
        settings.choices,
        hull,
        (weights, totals),
        np.array([setpoint.min_if_used or 0.0 for setpoint in scenario.setpoints.values()]),
        scenario.max_used,
        plan,
        scenario.max_changes,
    )
    if space.empty:
        return why_empty(practice, order, space, rows, pinned)
    lower, upper = np.where(np.isfinite(space.bounds), space.bounds, space.box)
    return FeasibleRegion(like, rows, space, space.box, (lower, upper))


def _derive(model: PlantModel, names: list[str], points: Floats) -> Floats:
    return model(points[:, : len(model.free)]).matrix(names)


def _in_spec(history: History, order: Order) -> Bools:
    met = np.ones(history.rows, dtype=bool)
    for name, limit in order.limits.items():
        if (measured := history.columns.get(name)) is not None:
            met &= True if limit.min is None else measured >= limit.min
            met &= True if limit.max is None else measured <= limit.max
    return met


def _bounds(practice: Practice, order: Order, plan: Floats, spanned: list[Bools]) -> tuple[Floats, Floats]:
    """Wherever no bound is given, a box has the range that each set of `spanned` rows covers."""
    lower, upper = np.full(len(plan), -np.inf), np.full(len(plan), np.inf)
    for index, (name, setpoint) in enumerate(practice.scenario.setpoints.items()):
        if practice.settings.choices[index]:
            continue
        low, high = order.bounds[name]
        if practice.scenario.region.kind == "box" and name in practice.settings.logged:
            logged = [practice.history.columns[name][rows] for rows in spanned]
            lower[index], upper[index] = (
                max(each.min() for each in logged),
                min(each.max() for each in logged),
            )
        lower[index] = lower[index] if low is None else low
        upper[index] = upper[index] if high is None else high
        if setpoint.max_move is not None:
            lower[index] = np.fmax(lower[index], plan[index] - setpoint.max_move)
            upper[index] = np.fmin(upper[index], plan[index] + setpoint.max_move)
    return lower, upper


def _sums(order: Order) -> dict[str, float]:
    return {name: limit.equals for name, limit in order.limits.items() if limit.equals is not None}


def _equalities(scenario: Scenario, order: Order, model: PlantModel) -> tuple[Floats, Floats]:
    """Each `equals` limit as weights on the setpoints and a total, found by probing its formula."""
    totals, size = _sums(order), len(scenario.setpoints)
    if not totals:
        return np.empty((0, size)), np.empty(0)
    trials = np.random.default_rng(0).uniform(-1000, 1000, (3, size))
    values = model.only(totals)(np.vstack([np.zeros(size), np.eye(size), trials])).matrix(list(totals))
    # A sum that this order's context leaves undefined is the order's fault, not the scenario's.
    defined = np.isfinite(values).any(axis=0)
    values = np.where(np.isfinite(values), values, np.nan)
    offset, weights = values[0], values[1 : size + 1] - values[0]
    linear = np.isclose(values[size + 1 :], trials @ weights + offset, rtol=1e-7, atol=1e-7).all(axis=0)
    for name in np.array(list(totals))[defined & ~linear]:
        raise scenario.error(
            ("limits", str(name), "equals"),
            f"`equals` needs a weighted sum of setpoints, which '{name}' is not. Give it a min and max.",
        )
    return weights.T, np.array(list(totals.values())) - offset
