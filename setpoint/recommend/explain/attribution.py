"""Reverse tracing: which setpoints put a row's prediction outside its limits.

The way from a reference row's setpoints to the row's own is shared out as Shapley values, which need
nothing of a model but its predictions, and add up to the whole difference however the setpoints interact.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np

from setpoint.arrays import Bools, Columns, Floats

_EXACT_UP_TO = 8  # changed setpoints; beyond that, orders of change are sampled
_SAMPLED_ORDERS = 16


@dataclass(frozen=True)
class Cause:
    """One setpoint's share of a prediction's distance from the reference's."""

    setpoint: str
    value: float
    reference: float
    effect: float


@dataclass(frozen=True)
class Attribution:
    """One broken limit of one row. `at_reference` plus the causes' effects is `predicted`."""

    row: int
    name: str
    predicted: float
    limit: float
    at_reference: float
    causes: tuple[Cause, ...]  # the strongest push beyond the limit first


def attribute_breaches(
    predict: Callable[[Columns], Columns],
    rows: Columns,
    limits: Mapping[str, tuple[Floats, Floats]],
    reference: Mapping[str, Floats | float],
) -> list[Attribution]:
    """A trace for each limit that a row is predicted to break, in the order of the rows.

    `predict` gives every limited name from a table like `rows`, and `limits` each row's low and high.
    `reference` holds the setpoints to compare with: one value for all rows, or one for each.
    """
    predicted = predict(rows)
    broken = {
        name: (predicted[name] < low) | (predicted[name] > high) for name, (low, high) in limits.items()
    }
    traces = []
    for row in np.flatnonzero(np.any(list(broken.values()), axis=0)).tolist():
        own = {name: float(column[row]) for name, column in rows.items()}
        usual = {name: float(v[row] if isinstance(v, np.ndarray) else v) for name, v in reference.items()}
        changed = [name for name in usual if not np.array_equal(own[name], usual[name], equal_nan=True)]
        mixes, weights = _shapley_design(len(changed))
        table = {name: np.full(len(mixes), value) for name, value in own.items()}
        for name, takes_own in zip(changed, mixes.T, strict=True):
            table[name] = np.where(takes_own, own[name], usual[name])
        mixed = predict(table)
        for name, (low, high) in limits.items():
            if not broken[name][row]:
                continue
            value = float(predicted[name][row])
            too_high = bool(value > high[row])
            effects = (weights @ (mixed[name] - mixed[name][0])).tolist()
            causes = [Cause(s, own[s], usual[s], effect) for s, effect in zip(changed, effects, strict=True)]
            causes.sort(key=lambda cause: cause.effect, reverse=too_high)
            limit = float(high[row] if too_high else low[row])
            traces.append(Attribution(row, name, value, limit, float(mixed[name][0]), tuple(causes)))
    return traces


@cache
def _shapley_design(count: int) -> tuple[Bools, Floats]:
    """Mixes of own (True) and reference values, the reference first, and each effect's weights on them."""
    if count <= _EXACT_UP_TO:
        mixes = (np.arange(2**count)[:, None] >> np.arange(count)) & 1 == 1
        others = mixes.sum(axis=1) - mixes.T
        share = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
        return mixes, np.where(mixes.T, 1.0, -1.0) * share[others]
    # Each order comes with its reverse, which makes interactions of two setpoints exact.
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_SAMPLED_ORDERS, 1)), axis=1)
    turns = np.vstack([turns, count - 1 - turns])
    stage = np.arange(count + 1)[None, :, None]
    turn = turns[:, None, :]
    weights = ((stage == turn + 1).astype(np.float64) - (stage == turn)) / len(turns)
    return (turn < stage).reshape(-1, count), weights.reshape(-1, count).T
