"""Keeping at usual practice whatever history can't show the effect of."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Space
from setpoint.region.identifiability import Identifiability
from setpoint.region.practice import UsualPractice

PLAN_LEEWAY = 1.5  # Standard deviations by which a plan may differ from usual practice and be held as it is.


def departure(shown: Identifiability, usual: UsualPractice, point: Floats, steps: Floats) -> float:
    """How far a point strays along what is held, in standard deviations of practice, past its rounding."""
    readings = np.vstack([np.diag(1 / usual.free_spread.clip(1e-12))[shown.held], shown.combinations])
    strayed = np.abs(readings @ np.nan_to_num(point - usual.point)) - np.abs(readings) @ steps / 2
    return float(strayed.max(initial=0))


def hold(shown: Identifiability, usual: UsualPractice, space: Space) -> Space:
    """A plan that is close to usual is held instead: its author may know what history does not."""
    combinations = shown.combinations if space.region else shown.combinations[:0]
    if not shown.held.any() and not len(combinations):
        return space
    wanted = np.where(np.isnan(space.plan), usual.point, space.plan)
    if departure(shown, usual, wanted, space.steps) > PLAN_LEEWAY:
        wanted = usual.point
    allowed = space.repair(wanted[None])[0][0]
    on_steps = space.grid.nearest(np.where(np.isnan(wanted), allowed, wanted)[None])[0]
    for anchor in (on_steps.clip(space.lower, space.upper), allowed):
        if not (narrowed := _with_sums(space, anchor, combinations).pinned(anchor, shown.held)).empty:
            return narrowed
    return space.pinned(allowed, shown.held | combinations.any(axis=0))


def _with_sums(space: Space, anchor: Floats, combinations: Floats) -> Space:
    """Each sum becomes a column of the hull, pinned to its value at `anchor`."""
    if not (hull := space.region) or not len(combinations):
        return space
    sums = hull.rows[:, : len(hull.variables)] @ combinations[:, hull.variables].T
    context = np.concatenate([hull.context, combinations @ anchor])
    return space.replace(region=replace(hull, rows=np.hstack([hull.rows, sums]), context=context))
