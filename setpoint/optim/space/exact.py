"""Settles by mixed-integer programming whether a piece holds any point, where rounding has found none."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from setpoint.arrays import Floats
from setpoint.optim.space.cardinality import Cardinality
from setpoint.optim.space.polytope import Polytope
from setpoint.optim.space.steps import StepGrid

MOST_NODES = 5_000


def find_point(
    polytope: Polytope,
    lower: Floats,
    upper: Floats,
    grid: StepGrid,
    sums: tuple[Floats, Floats],
    cardinality: Cardinality,
) -> Floats | None:
    """Any point that meets every rule, with the region's formulas taken as linear."""
    size, scale = len(lower), polytope.scale
    per_row, per_variable, totals = polytope.equations()
    unit = np.where(grid.stepped, grid.steps, scale)

    # The unknowns: each variable in steps, its offset from the hull, whether it is used, whether it has
    # changed, and then each row's weight.
    counts, offsets, used, changed = np.split(np.eye(4 * size, 4 * size + per_row.shape[1]), 4)
    values, blank = counts * unit[:, None], np.zeros(4 * size)
    blended = per_variable @ (values + offsets * grid.steps[:, None])
    blended[:, 4 * size :] = per_row
    rules = [
        LinearConstraint(blended, totals, totals),
        LinearConstraint(np.concatenate([blank, np.ones(per_row.shape[1])]), 1, 1),
        LinearConstraint(sums[0] @ values, sums[1], sums[1]),
    ]
    additions = cardinality.least > 0
    rules.append(LinearConstraint((values - used * cardinality.least[:, None])[additions], lb=0))
    rules.append(LinearConstraint((values - used * upper[:, None])[additions], ub=0))
    if cardinality.max_used is not None:
        rules.append(LinearConstraint(used.sum(axis=0), ub=cardinality.max_used))
    if cardinality.max_changes is not None:
        planned = ~np.isnan(cardinality.plan)
        reach = changed * np.fmax(upper - cardinality.plan, cardinality.plan - lower)[:, None]
        rules.append(LinearConstraint((values - reach)[planned], ub=cardinality.plan[planned]))
        rules.append(LinearConstraint((values + reach)[planned], lb=cardinality.plan[planned]))
        rules.append(LinearConstraint(changed.sum(axis=0), ub=cardinality.max_changes))

    rest = np.zeros(2 * size + per_row.shape[1])
    least = np.concatenate([np.round(lower / unit, 9), np.full(size, -0.5 + 1e-5), rest])
    most = np.concatenate([np.round(upper / unit, 9), np.full(size, 0.5 - 1e-5), rest + 1])
    whole = np.concatenate([grid.stepped, np.zeros(size), np.ones(2 * size), np.zeros(per_row.shape[1])])
    found = milp(
        np.zeros(len(whole)),
        constraints=rules,
        integrality=whole,
        bounds=Bounds(least, most),
        options={"node_limit": MOST_NODES},
    ).x
    if found is None:
        return None
    point = np.clip(grid.nearest(values @ found), lower, upper)
    point[additions] = np.where(used @ found > 0.5, np.maximum(point, cardinality.least), 0.0)[additions]
    if cardinality.max_changes is not None:
        point = np.where(planned & (changed @ found < 0.5), cardinality.plan, point)
    return point
