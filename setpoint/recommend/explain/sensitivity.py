"""Which limits bind, and how far each setpoint can drift."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints, finite
from setpoint.optim.space.steps import StepGrid
from setpoint.recommend.answers import Leeway, Relaxation
from setpoint.recommend.explain.rating import SHARE_OF_RISK
from setpoint.recommend.problem import OrderProblem
from setpoint.scenarios.specs import Side
from setpoint.wording import round_amount

TICKS = 6


class Easing(NamedTuple):
    """A relaxation, and the problem under it. Pass or fail can't be eased by a little, and has none."""

    relaxation: Relaxation
    problem: OrderProblem | None


def pressing(problem: OrderProblem, point: Floats) -> list[Easing]:
    """The limits and bounds that hold the answer back."""
    return [*_pressing_limits(problem, point), *_pressing_bounds(problem, point)]


def _pressing_limits(problem: OrderProblem, point: Floats) -> list[Easing]:
    """Those that stop a step towards a better objective."""
    chance, space = problem.chance, problem.space
    least, most = space.box
    strides = np.diag(np.maximum(space.steps, 0.01 * (most - least)))[(most > least) & (space.choices == 0)]
    weights = space.equalities[0]
    strides = _with_trades(strides, weights)
    around = np.vstack([point + strides, point - strides]).clip(least, most)
    around = around[np.isclose(around @ weights.T, weights @ point).all(axis=1)]
    objectives, violations = problem.score(np.vstack([point, around]))
    better = ((objectives - objectives[0]) * problem.signs < 0).any(axis=1)
    pressing = (violations.sides[better] > 0).any(axis=0)
    risk = np.zeros(len(chance.sides))
    if problem.confidence is not None and chance.uncertain:
        count, probabilities = len(chance.uncertain), problem.probabilities(point[None])
        risk = probabilities.missed[0] / (1 - problem.confidence)
        if (violations.joint[better] > 0).any() or 1 - probabilities.joint[0] > 0.9 * (
            1 - problem.confidence
        ):
            pressing[:count] |= risk[:count] >= SHARE_OF_RISK
    trials = []
    for index in sorted(np.flatnonzero(pressing), key=lambda index: -risk[index]):
        side, slack = chance.sides[index], np.zeros(len(chance.sides))
        if chance.is_pass_fail(side):
            trials.append(Easing(Relaxation(side.name, side.end, side.value, side.value), None))
            continue
        slack[index] = chance.resolution(side, round_amount(side.scale / 2))
        relaxed = float(f"{side.value + side.sign * slack[index]:.12g}")
        trials.append(
            Easing(Relaxation(side.name, side.end, side.value, relaxed), replace(problem, slack=slack))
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


def _pressing_bounds(problem: OrderProblem, point: Floats) -> list[Easing]:
    """Bounds that the answer sits on, where like rows went further."""
    plant, space, trials = problem.plant, problem.space, []
    sides: tuple[tuple[Side, int], ...] = (("min", -1), ("max", 1))
    for index, name in enumerate(plant.settings.names):
        if plant.settings.choices[index] or problem.shown.held[index]:
            continue
        logged = plant.history.columns[name][problem.region.rows] if name in plant.settings.logged else None
        width = np.ptp(logged) if logged is not None else space.bounds[1][index] - space.bounds[0][index]
        for (side, sign), given in zip(sides, problem.order.bounds[name], strict=True):
            if given is None or abs(point[index] - given) > max(0.999 * space.steps[index], 0.005 * width):
                continue
            if not width > 0 or (
                given == 0 == sign + 1 if logged is None else not (sign * (logged - given) > 0).any()
            ):
                continue
            step = space.steps[index]
            amount = step * np.ceil(0.05 * width / step) if step else round_amount(0.05 * width)
            lower, upper = np.array(space.bounds)
            (upper if sign > 0 else lower)[index] = relaxed = float(f"{given + sign * amount:.12g}")
            eased = problem.within(space.replace(lower=lower, upper=upper))
            trials.append(Easing(Relaxation(name, side, given, relaxed), eased))
    return trials


def leeway(problem: OrderProblem, point: Floats, searched: bool) -> dict[str, Leeway]:
    """Each setpoint's range that keeps the confidence, the others held, as far as like rows went."""
    ends = np.full((2, len(point)), np.nan)
    numeric = np.flatnonzero(problem.space.choices == 0)
    # With no confidence to keep, every setting would seem to have room.
    if searched and len(numeric) and not problem.plant.scenario.is_soft:
        least, most = problem.region.extent
        # An addition drifts neither below its least amount nor up from none.
        smallest = problem.space.min_if_used
        least = np.where(smallest > 0, np.maximum(least, np.minimum(smallest, point)), least)
        most = np.where((smallest > 0) & (point == 0), 0.0, most)
        ends[:, numeric] = _drift(
            problem, point, np.tile(numeric, 2), np.append(least[numeric], most[numeric])
        )
    held = (problem.shown.held | in_held_sums(problem)) & problem.is_cautious
    return {
        name: Leeway(finite(ends[0, index]), finite(ends[1, index]), verdict, bool(held[index]))
        for index, (name, verdict) in enumerate(
            zip(problem.plant.settings.names, problem.shown.verdicts, strict=True)
        )
    }


def in_held_sums(problem: OrderProblem) -> Bools:
    """The setpoints that carry real weight in a sum that is held."""
    weights = np.abs(problem.shown.combinations * problem.usual.free_spread)
    main = weights > 0.3 * weights.max(axis=1, keepdims=True)
    return np.asarray(main.any(axis=0) & (problem.space.region is not None))


def _drift(problem: OrderProblem, point: Floats, variables: Ints, limits: Floats) -> Floats:
    """Walk each variable towards its limit, on ever finer ticks, until the next tick would fail."""
    walks = np.arange(len(variables))
    grid = StepGrid(problem.plant.settings.shown_steps, problem.space.equalities)
    safe, beyond, steps = point[variables], limits, grid.steps[variables]
    for _ in range(3):
        if not len(live := walks[np.abs(beyond - safe) > steps * 0.5]):
            break
        trials = np.tile(point, (len(live), TICKS, 1))
        trials[np.arange(len(live)), :, variables[live]] = np.linspace(safe[live], beyond[live], TICKS + 1)[
            1:
        ].T
        trials = trials.reshape(-1, len(point))
        trials = np.where(
            trials == point, point, np.where(trials > point, grid.below(trials), grid.above(trials))
        )
        passes = problem.meets(trials).reshape(len(live), TICKS)
        ticks = trials.reshape(len(live), TICKS, -1)[np.arange(len(live)), :, variables[live]]
        ticks = np.column_stack([safe[live], ticks, ticks[:, -1]])
        passed = passes.cumprod(axis=1).sum(axis=1)
        safe[live], beyond[live] = (
            ticks[np.arange(len(live)), passed],
            ticks[np.arange(len(live)), passed + 1],
        )
        beyond = np.where(np.abs(beyond - safe) < steps * 1.5, safe, beyond)
    return np.reshape(safe, (2, -1))
