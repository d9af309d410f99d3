"""Which limits bind and what they cost, and how far each setpoint can drift."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from setpoint.advice.answers import Leeway, Relaxation, Side
from setpoint.advice.estimates import finite
from setpoint.advice.posing import Posed
from setpoint.advice.wording import round_amount
from setpoint.arrays import Bools, Floats, Ints
from setpoint.optim import solve

SHARE_OF_RISK = 0.1  # A limit that takes less of the allowed failures is not what holds the answer back.
MOST_PRICED = 5
TICKS = 6


def polish(posed: Posed, point: Floats) -> tuple[Floats, float]:
    """The best passing point near this one, and its cost (infinite if there is none)."""
    solution = solve(posed.starting_at(point).problem, "auto", {"local": True}, seed=posed.seed)
    return solution.point, float(solution.objectives[0] * posed.signs[0]) if solution.feasible else np.inf


def binding(posed: Posed, point: Floats, priced: bool) -> list[Relaxation]:
    """The limits and bounds that hold the answer back. Pricing takes a search for each."""
    trials = [*_pressing_limits(posed, point), *_pressing_bounds(posed, point)]
    if not priced or not trials:
        return [relaxation for relaxation, _ in trials]
    best, cost = polish(posed, point)
    found = []
    for relaxation, eased in trials[:MOST_PRICED]:
        saving = cost - polish(eased, best)[1]
        # On coarse steps, a small relaxation may buy nothing though the limit binds.
        if saving > 1e-9 * abs(cost) or relaxation.name not in posed.experience.setpoints:
            found.append(replace(relaxation, saving=max(saving, 0.0)))
    return sorted(found, key=lambda relaxation: -(relaxation.saving or 0)) + [
        r for r, _ in trials[MOST_PRICED:]
    ]


def _pressing_limits(posed: Posed, point: Floats) -> list[tuple[Relaxation, Posed]]:
    """Those that stop a step towards a better objective."""
    judge, space = posed.judge, posed.space
    least, most = space.box
    strides = np.diag(np.maximum(space.steps, 0.01 * (most - least)))[(most > least) & (space.choices == 0)]
    weights = posed.rules.equalities[0]
    strides = _with_trades(strides, weights)
    around = np.vstack([point + strides, point - strides]).clip(least, most)
    around = around[np.isclose(around @ weights.T, weights @ point).all(axis=1)]
    objectives, constraints = posed.evaluate(np.vstack([point, around]))
    better = ((objectives - objectives[0]) * posed.signs < 0).any(axis=1)
    stopped = (constraints[better] > 0).any(axis=0)
    pressing = stopped[: len(judge.edges)]
    risk = np.zeros(len(judge.edges))
    if posed.confidence is not None and judge.uncertain:
        count, odds = len(judge.uncertain), posed.odds(point[None])
        risk = odds.missed[0] / (1 - posed.confidence)
        if stopped[-1] or 1 - odds.joint[0] > 0.9 * (1 - posed.confidence):
            pressing[:count] |= risk[:count] >= SHARE_OF_RISK
    trials = []
    for index in sorted(np.flatnonzero(pressing), key=lambda index: -risk[index]):
        edge, leniency = judge.edges[index], np.zeros(len(judge.edges))
        leniency[index] = round_amount(edge.scale / 2)
        relaxed = float(f"{edge.value + edge.sign * leniency[index]:.12g}")
        trials.append(
            (Relaxation(edge.name, edge.side, edge.value, relaxed), replace(posed, leniency=leniency))
        )
    return trials


def _with_trades(strides: Floats, weights: Floats) -> Floats:
    """Adds trades between two terms of a sum, since neither can move alone."""
    trades = [
        first - second * (row @ first) / (row @ second)
        for row in weights
        for first, second in combinations(strides[strides @ row != 0], 2)
    ]
    return np.vstack([strides, *trades])


def _pressing_bounds(posed: Posed, point: Floats) -> list[tuple[Relaxation, Posed]]:
    """Bounds that the answer sits on, where like rows went further."""
    experience, rules, trials = posed.experience, posed.rules, []
    sides: tuple[tuple[Side, int, str], ...] = (("min", -1, "lower"), ("max", 1, "upper"))
    for index, name in enumerate(experience.setpoints):
        if experience.choices[index] or posed.evidence.held[index]:
            continue
        logged = experience.history.columns[name][posed.territory.rows] if name in experience.logged else None
        width = np.ptp(logged) if logged is not None else rules.upper[index] - rules.lower[index]
        for (side, sign, field), given in zip(sides, posed.order.bounds[name], strict=True):
            if given is None or abs(point[index] - given) > max(0.999 * rules.steps[index], 0.005 * width):
                continue
            if not width > 0 or (
                given == 0 == sign + 1 if logged is None else not (sign * (logged - given) > 0).any()
            ):
                continue
            step = rules.steps[index]
            amount = step * np.ceil(0.05 * width / step) if step else round_amount(0.05 * width)
            bounds = getattr(rules, field).copy()
            bounds[index] = relaxed = float(f"{given + sign * amount:.12g}")
            eased = replace(posed, space=replace(rules, **{field: bounds}).space())
            trials.append((Relaxation(name, side, given, relaxed), eased))
    return trials


def leeway(posed: Posed, point: Floats, searched: bool) -> dict[str, Leeway]:
    """Each setpoint's range that keeps the confidence, the others held, as far as like rows went."""
    ends = np.full((2, len(point)), np.nan)
    numeric = np.flatnonzero(posed.space.choices == 0)
    if searched and len(numeric):
        least, most = posed.territory.space.box
        # An addition drifts neither below its least amount nor up from none.
        smallest = posed.rules.min_if_used
        least = np.where(smallest > 0, np.maximum(least, np.minimum(smallest, point)), least)
        most = np.where((smallest > 0) & (point == 0), 0.0, most)
        ends[:, numeric] = _drift(posed, point, np.tile(numeric, 2), np.append(least[numeric], most[numeric]))
    held = (posed.evidence.held | in_held_sums(posed)) & (posed.confidence is not None)
    return {
        name: Leeway(finite(ends[0, index]), finite(ends[1, index]), verdict, bool(held[index]))
        for index, (name, verdict) in enumerate(
            zip(posed.experience.setpoints, posed.evidence.verdicts, strict=True)
        )
    }


def in_held_sums(posed: Posed) -> Bools:
    """The setpoints that carry real weight in a sum that is held."""
    weights = np.abs(posed.evidence.combinations * posed.evidence.freedom)
    main = weights > 0.3 * weights.max(axis=1, keepdims=True)
    return np.asarray(main.any(axis=0) & (posed.rules.region is not None))


def _drift(posed: Posed, point: Floats, variables: Ints, limits: Floats) -> Floats:
    """Walk each variable towards its limit, on ever finer ticks, until the next tick would fail."""
    walks = np.arange(len(variables))
    safe, beyond, steps = point[variables], limits, posed.space.steps[variables]
    for _ in range(3):
        if not len(live := walks[np.abs(beyond - safe) > steps * 0.5]):
            break
        trials = np.tile(point, (len(live), TICKS, 1))
        trials[np.arange(len(live)), :, variables[live]] = np.linspace(safe[live], beyond[live], TICKS + 1)[
            1:
        ].T
        trials = posed.space.grid.nearest(trials.reshape(-1, len(point)))
        passes = posed.costs(trials)[1].reshape(len(live), TICKS)
        ticks = trials.reshape(len(live), TICKS, -1)[np.arange(len(live)), :, variables[live]]
        ticks = np.column_stack([safe[live], ticks, ticks[:, -1]])
        passed = passes.cumprod(axis=1).sum(axis=1)
        safe[live], beyond[live] = (
            ticks[np.arange(len(live)), passed],
            ticks[np.arange(len(live)), passed + 1],
        )
        beyond = np.where(np.abs(beyond - safe) < steps * 1.5, safe, beyond)
    return np.reshape(safe, (2, -1))
