"""Inputs that all but give an outcome, and so were probably measured after it or computed from it."""

from collections.abc import Container, Iterator

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.data.audit.statistics import DUPLICATE, LinearFit, pearson
from setpoint.data.history.headers import label
from setpoint.data.history.table import History
from setpoint.scenarios.scenario import Scenario

_LEAK = 0.98
_FEWEST_ROWS = 20
_MOST_ROWS = 500


def find_leaks(scenario: Scenario, history: History, among: Container[str]) -> Iterator[tuple[str, str]]:
    """Each leaking input that is `among` these names, with what to say of it."""
    for outcome, declared in scenario.outcomes.items():
        rows = np.flatnonzero(~np.isnan(history.columns[outcome]))
        rows = rows[:: 1 + len(rows) // _MOST_ROWS]
        # A baseline states that the outcome follows its terms.
        exempt = {*scenario.outcomes, *(declared.baseline.names if declared.baseline else ())}
        names = [
            name
            for name in scenario.graph.inputs[outcome]
            if name in history.columns
            and name not in exempt
            and (name not in history.categories or outcome in history.pass_fail)
        ]
        if len(rows) < _FEWEST_ROWS or not any(name in among for name in names):
            continue
        y, x = history.columns[outcome][rows], history.matrix(names, rows)
        for at, name in enumerate(names):
            if name in history.categories:
                x[:, at] = _pass_rates(x[:, at], y)
        strength = np.fmax(_tracking(x, y), _tracking(*(pd.DataFrame(v).rank().to_numpy() for v in (x, y))))
        result = label(scenario, outcome)
        # A setpoint may well drive an outcome alone, but never without scatter.
        found = {
            name: f"it alone tracks {result} (r = {r:.3f})"
            for name, r in zip(names, strength, strict=True)
            if r > (DUPLICATE if name in scenario.setpoints else _LEAK)
        }
        weak = np.flatnonzero(strength <= _LEAK)
        if pair := _exact_pair(x[:, weak], y):
            other, name = sorted((names[weak[at]] for at in pair), key=lambda name: name in scenario.context)
            found[name] = f"together with {label(scenario, other)} it gives {result} almost exactly"
        for name, how in found.items():
            if name in among:
                advice = "If it is known only afterwards, remove it."
                yield name, f"{label(scenario, name)} may leak an outcome: {how}. {advice}"


def _pass_rates(codes: Floats, passed: Floats) -> Floats:
    """Each row's category as its pass rate. One with few rows would only echo their own results."""
    categories = pd.Series(passed).groupby(codes)
    return categories.transform("mean").where(categories.transform("size") >= 5).to_numpy()


def _tracking(x: Floats, y: Floats) -> Floats:
    return np.abs(pearson(x, y.reshape(-1, 1), _FEWEST_ROWS)[:, 0])


def _exact_pair(x: Floats, y: Floats) -> tuple[int, int] | None:
    """Two columns whose sum, difference, product or ratio gives `y`. Correlations pick the pair to fit."""
    if x.shape[1] < 2:
        return None
    table = np.column_stack([x, y])
    for scaled in (table, np.log(np.where(table > 0, table, np.nan))):
        r = np.nan_to_num(pearson(scaled, scaled, _FEWEST_ROWS))
        own, between = r[-1, :-1], r[:-1, :-1]
        gain = (own - between * own[:, None]) ** 2 / (1 - between**2).clip(1e-4)
        unexplained = np.abs(1 - own[:, None] ** 2 - gain)
        first, second = sorted(divmod(int(unexplained.argmin()), len(own)))
        block = scaled[:, [first, second, -1]]
        block = block[~np.isnan(block).any(axis=1)]
        if len(block) >= _FEWEST_ROWS and np.ptp(block, axis=0).all():
            terms = (block[:, :2] - block[:, :2].mean(axis=0)) / block[:, :2].std(axis=0)
            fit = LinearFit(np.column_stack([np.ones(len(block)), terms]))
            if fit.explained(block[:, 2]) > DUPLICATE**2:
                return first, second
    return None
