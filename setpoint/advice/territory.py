"""Where one order's setpoints may lie: its bounds, sums and recipes, and its region of history."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from setpoint.advice.answers import Distance
from setpoint.advice.experience import Experience
from setpoint.advice.isolation import isolated
from setpoint.advice.likeness import Outside
from setpoint.advice.process import Process, stack
from setpoint.advice.sentences import undefined
from setpoint.advice.wording import number
from setpoint.arrays import Bools, Floats, Ints
from setpoint.optim import Region, Space
from setpoint.scenarios import Order


@dataclass(frozen=True)
class Rules:
    """A space's terms, kept apart from it so that they can be varied."""

    lower: Floats
    upper: Floats
    steps: Floats
    choices: Ints
    region: Region | None
    equalities: tuple[Floats, Floats]
    min_if_used: Floats
    max_used: int | None
    plan: Floats
    max_changes: int | None

    def space(self) -> Space:
        return Space(**vars(self))


@dataclass(frozen=True)
class Territory:
    """`like` are the rows most like the order, nearest first; `rows` are those of its region."""

    like: Ints
    rows: Ints
    rules: Rules
    space: Space


def territory_of(experience: Experience, order: Order, process: Process) -> Territory | Outside:
    scenario, likeness = experience.scenario, experience.likeness
    if outside := likeness.outside(order, experience.knowledge.usual_gap):
        return outside
    choice = scenario.region
    like = rows = _in_company(experience, likeness.nearest(order.context, experience.complete, choice.rows))
    if not len(like):
        return Outside("No row like this order has all its setpoints logged.", None)
    usable = experience.complete & _in_spec(experience, order) if choice.in_spec else experience.complete
    pinned = [name for name in likeness.numeric if choice.kind == "hull" and np.isfinite(order.context[name])]
    if choice.kind == "hull":
        rows = likeness.nearest(order.context, usable, experience.history.rows)
        rows = rows[np.isfinite(stack(experience.history.columns, pinned, rows)).all(axis=1)]
    elif choice.in_spec:
        rows = _in_company(experience, likeness.nearest(order.context, usable, choice.rows))
    if not len(rows):
        lack = "met its limits" if choice.in_spec else "has all its context logged"
        return Outside(f"No row of history like this order {lack}.", None)

    region = None
    if choice.kind != "box" and experience.settings.shape[1]:
        derived = experience.derived
        region = Region(
            np.hstack([experience.settings[rows], stack(experience.history.columns, pinned, rows)]),
            experience.logged_at,
            partial(_derive, process.only(derived), derived) if derived else None,
            np.array([order.context[name] for name in pinned]),
        )
    plan = np.array([order.plan.get(name, np.nan) for name in experience.setpoints])
    lower, upper = _bounds(experience, order, plan, usable if choice.in_spec else slice(None))
    rules = Rules(
        lower,
        upper,
        experience.steps,
        experience.choices,
        region,
        _equalities(experience, order, process),
        np.array([setpoint.min_if_used or 0.0 for setpoint in scenario.setpoints.values()]),
        scenario.max_used,
        plan,
        scenario.max_changes,
    )
    if broken := [
        name for name, total in zip(_sums(order), rules.equalities[1], strict=True) if np.isnan(total)
    ]:
        return Outside(undefined(broken), None)
    space = rules.space()
    return (
        _why_empty(experience, order, rules, rows, pinned)
        if space.empty
        else Territory(like, rows, rules, space)
    )


def _derive(process: Process, names: list[str], points: Floats) -> Floats:
    return process(points[:, : len(process.free)]).matrix(names)


def _in_company(experience: Experience, rows: Ints) -> Ints:
    """Without the isolated rows. Each combination of choices is judged by itself."""
    settings = experience.settings[rows]
    chosen = np.flatnonzero(experience.choices[experience.logged_at])
    kinds = (
        np.unique(settings[:, chosen], axis=0, return_inverse=True)[1] if len(chosen) else np.zeros(len(rows))
    )
    alone = np.zeros(len(rows), dtype=bool)
    for kind in np.unique(kinds):
        alone[kinds == kind] = isolated(settings[kinds == kind])
    return rows[~alone]


def _in_spec(experience: Experience, order: Order) -> Bools:
    met = np.ones(experience.history.rows, dtype=bool)
    for name, limit in order.limits.items():
        if (measured := experience.history.columns.get(name)) is not None:
            met &= True if limit.min is None else measured >= limit.min
            met &= True if limit.max is None else measured <= limit.max
    return met


def _bounds(experience: Experience, order: Order, plan: Floats, rows: Bools | slice) -> tuple[Floats, Floats]:
    """A box spans `rows` wherever no bound is given."""
    lower, upper = np.full(len(plan), -np.inf), np.full(len(plan), np.inf)
    for index, (name, setpoint) in enumerate(experience.scenario.setpoints.items()):
        if experience.choices[index]:
            continue
        low, high = order.bounds[name]
        if experience.scenario.region.kind == "box" and name in experience.logged:
            logged = experience.history.columns[name][rows]
            lower[index], upper[index] = np.nanmin(logged), np.nanmax(logged)
        lower[index] = lower[index] if low is None else low
        upper[index] = upper[index] if high is None else high
        if setpoint.max_move is not None:
            lower[index] = np.fmax(lower[index], plan[index] - setpoint.max_move)
            upper[index] = np.fmin(upper[index], plan[index] + setpoint.max_move)
    return lower, upper


def _sums(order: Order) -> dict[str, float]:
    return {name: limit.equals for name, limit in order.limits.items() if limit.equals is not None}


def _equalities(experience: Experience, order: Order, process: Process) -> tuple[Floats, Floats]:
    """Each `equals` limit as weights on the setpoints and a total, found by probing its formula."""
    totals, size = _sums(order), len(experience.setpoints)
    if not totals:
        return np.empty((0, size)), np.empty(0)
    trials = np.random.default_rng(0).uniform(-1000, 1000, (3, size))
    values = process.only(totals)(np.vstack([np.zeros(size), np.eye(size), trials])).matrix(list(totals))
    # A sum that this order's context leaves undefined is the order's fault, not the scenario's.
    defined = np.isfinite(values).any(axis=0)
    values = np.where(np.isfinite(values), values, np.nan)
    offset, weights = values[0], values[1 : size + 1] - values[0]
    linear = np.isclose(values[size + 1 :], trials @ weights + offset, rtol=1e-7, atol=1e-7).all(axis=0)
    for name in np.array(list(totals))[defined & ~linear]:
        raise experience.scenario.error(
            ("limits", str(name), "equals"),
            f"`equals` needs a weighted sum of setpoints, which '{name}' is not. Give it a min and max.",
        )
    return weights.T, np.array(list(totals.values())) - offset


def _own_clash(experience: Experience, order: Order, rules: Rules) -> str | None:
    """A setpoint whose own bounds and step leave it no value, whatever history holds."""
    for name, (low, high) in order.bounds.items():
        if low is None or high is None:
            continue
        step, unit = rules.steps[experience.setpoints.index(name)], experience.scenario.unit(name)
        if low > high:
            return f"{name} must be at least {number(low, unit)}, yet at most {number(high, unit)}."
        if step and np.ceil(low / step - 1e-9) > high / step + 1e-9:
            return f"{name} has no step of {number(step)} between {number(low)} and {number(high, unit)}."
    return None


def _why_empty(experience: Experience, order: Order, rules: Rules, rows: Ints, pinned: list[str]) -> Outside:
    if clash := _own_clash(experience, order, rules):
        return Outside(clash, None)
    scenario, wanted = experience.scenario, {name: (order.context[name],) * 2 for name in pinned}
    for name, index in zip(experience.logged, experience.logged_at, strict=True):
        wanted[name] = rules.lower[index], rules.upper[index]
    for name, (low, high) in wanted.items():
        seen, unit = experience.history.columns[name][rows], scenario.unit(name)
        if low > seen.max() or high < seen.min():
            value, nearest = (low, seen.max()) if low > seen.max() else (high, seen.min())
            how = "is" if name in pinned else "must be at least" if value > nearest else "may be at most"
            plan = rules.plan[experience.setpoints.index(name)] if name not in pinned else np.nan
            moved = (
                np.isfinite(plan) and scenario.setpoints[name].max_move and value not in order.bounds[name]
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
    terms += ["sums"] if len(rules.equalities[1]) else []
    terms += ["least additions"] if rules.min_if_used.any() else []
    terms += [key for key in ("max_used", "max_changes") if getattr(rules, key) is not None]
    return Outside(
        f"No setting that the plant has run for like orders meets all of: {', '.join(terms)}.", None
    )
