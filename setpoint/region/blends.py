"""Setpoints that have always added up to one total, as a blend's shares do. Advice and trials keep it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from setpoint.arrays import Floats
from setpoint.data import History, Order
from setpoint.scenarios import Scenario

FEWEST_ROWS, MOST_ROWS, MOST_STRETCHES = 20, 5000, 20
# Shares of a whole are logged rounded, so their sum may stray by this much. Any other total must be exact.
WHOLES, ROUNDING, EXACT = (1.0, 100.0), 0.011, 1e-6
# Of the rows, the rest being slips of the pen.
MOSTLY = 0.9
# A sum that strays further than this, against its parts, is only steady because they are.
STEADIER = 0.2


@dataclass(frozen=True)
class Blend:
    parts: tuple[str, ...]
    total: float
    formulas: frozenset[str]  # Those that state this sum. A limit on one is the engineer's own word on it.


def find_blends(scenario: Scenario, history: History) -> list[Blend]:
    names = [n for n in scenario.setpoints if n in history.columns and n not in history.categories]
    rows = np.arange(0, history.rows, 1 + history.rows // MOST_ROWS)
    rows = rows[np.isfinite(history.matrix(names, rows)).all(axis=1)]
    if len(rows) < FEWEST_ROWS:
        return []
    names = [name for name in names if np.ptp(history.columns[name][rows])]
    found = []
    for parts in _candidates(names, history.matrix(names, rows)) if len(names) > 1 else ():
        values = history.matrix(parts, rows)
        if len(set(map(scenario.unit, parts)) - {""}) <= 1 and (total := _total(values)):
            found.append((np.abs(values.sum(axis=1) - total).mean(), parts, total))
    blends: list[Blend] = []
    for _, parts, total in sorted(found):
        if all(set(parts).isdisjoint(blend.parts) for blend in blends):
            reading = (name for name in scenario.formulas if scenario.graph.behind([name]).issuperset(parts))
            stating = (n for n in reading if n in history.columns and _is_steady(history.columns[n][rows]))
            blends.append(Blend(parts, total, frozenset(stating)))
    return blends


def kept_for(order: Order, blends: list[Blend], scenario: Scenario) -> list[Blend]:
    """Those on which neither the scenario nor the order has a limit, or a `none`."""
    return [
        blend
        for blend in blends
        if not any(name in order.limits or scenario.limits_on(name) for name in blend.formulas)
    ]


def _candidates(names: list[str], values: Floats) -> set[tuple[str, ...]]:
    """Regressed on the other setpoints, a share falls by one for each that its fellows rise.

    One wild reading flattens the slopes, so stretches of the rows are tried too.
    """
    stretches = np.clip(len(values) // max(FEWEST_ROWS, 3 * len(names)), 1, MOST_STRETCHES)
    found = set()
    for rows in (values, *np.array_split(values, stretches)):
        precision = np.linalg.inv(np.cov(rows.T) + np.diag(1e-9 * values.var(axis=0)))
        for slopes in precision / precision.diagonal()[:, None]:
            found.add(tuple(compress(names, np.abs(slopes - 1) < 0.5)))
    return {parts for parts in found if len(parts) > 1}


def _total(parts: Floats) -> float | None:
    sums = parts.sum(axis=1)
    usual = float(f"{np.median(sums):.9g}")
    total = next((whole for whole in WHOLES if abs(usual - whole) <= ROUNDING * whole), usual)
    stray = np.quantile(np.abs(sums - total), MOSTLY)
    is_near = stray <= (ROUNDING if total in WHOLES else EXACT) * total
    movement = np.quantile(np.abs(parts - np.median(parts, axis=0)), MOSTLY, axis=0).max()
    return total if is_near and stray < STEADIER * movement else None


def _is_steady(values: Floats) -> bool:
    usual = np.median(values)
    return bool(np.quantile(np.abs(values - usual), MOSTLY) <= 2 * ROUNDING * abs(usual) + EXACT)
