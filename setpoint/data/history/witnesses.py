"""The rest of the table, asked whether a cluster's rows really are unlike the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.design import MOST_LEVELS, DesignMatrix
from setpoint.data.history.clusters import Cluster
from setpoint.data.history.table import History

_MOST_ROWS = 4000
# In standard errors.
_CLEAR = 4.0


class Witnesses:
    """The inputs' usual values, and a step for each cluster of an input."""

    def __init__(self, history: History, inputs: Sequence[str], clusters: Sequence[Cluster]) -> None:
        self.clusters = [each for each in clusters if each.name in inputs]
        columns = dict(history.columns)
        for each in self.clusters:
            columns[each.name] = np.where(each.rows, np.nan, columns[each.name])
        # A sensor whose readings come near zero may have died with the others, unseen.
        sound = ~np.any(
            [each.rows for each in self.clusters if each.kind == "zero" and not each.is_habit], axis=0
        )
        for name in (name for name in inputs if name not in history.categories):
            if not ((columns[name] == 0) & sound).any():
                columns[name] = np.where(columns[name] == 0, np.nan, columns[name])
        self.rows = np.arange(history.rows) % (1 + history.rows // _MOST_ROWS) == 0
        for each in clusters:
            self.rows[np.flatnonzero(each.rows)[:100]] = True
        self.design = DesignMatrix.of(replace(history, columns=columns), inputs, MOST_LEVELS)
        usual = self.design.matrix({name: columns[name][self.rows] for name in inputs}, self.rows.sum())
        self.matrix = np.column_stack([usual, *(each.rows[self.rows] for each in self.clusters)])
        # Sensors that failed together share one step.
        firsts: dict[bytes, int] = {}
        self.step_of = [firsts.setdefault(each.rows.tobytes(), at) for at, each in enumerate(self.clusters)]

    def has_cause(self, cluster: Cluster) -> bool:
        """Whether most of the rows differ alike in another input, as when one alloy replaces another."""
        # Sensors fail together, so an input's cluster is borne out only by another's sound readings.
        is_result = cluster not in self.clusters
        steps = [each is not cluster and (is_result or each.is_habit) for each in self.clusters]
        matrix = self.matrix[:, np.array([True] * len(self.design.owner) + steps)]
        these, others = matrix[cluster.rows[self.rows]], matrix[~cluster.rows[self.rows]]
        # A few wild rows move the mean, and the median of a 0-or-1 column flips by chance.
        shifts = np.min(
            [np.abs(each(these, axis=0) - each(others, axis=0)) for each in (np.mean, np.median)], axis=0
        )
        needed = max(2.0, 1.25 * _CLEAR / np.sqrt(len(these))) * others.std(axis=0)
        # The chance that so many rows would all lie that near to one end of some input.
        ends = np.minimum(
            (others <= these.max(axis=0)).mean(axis=0), (others >= these.min(axis=0)).mean(axis=0)
        )
        cornered = is_result & (2 * len(ends) * ends ** len(these) < 0.03)
        return len(these) > 1 and bool((cornered | (shifts > needed + 1e-9)).any())

    def hear(self, outcome: Floats) -> Bools:
        """For each cluster: whether the outcome moved with it; and whether it should have, but didn't."""
        known = ~np.isnan(outcome[self.rows])
        x, y, steps = self.matrix[known], outcome[self.rows][known], len(self.design.owner)
        if len(y) < x.shape[1] + 10 or not np.ptp(y):
            return np.zeros((2, len(self.clusters)), dtype=bool)
        x[:, steps:] *= np.arange(len(self.clusters)) == self.step_of
        own = steps + np.array(self.step_of)
        sizes, x, y = x[:, own].sum(axis=0), x - x.mean(axis=0), y - y.mean()
        # The small ridge leaves a term that another stands in for with a huge standard error.
        inverse = np.linalg.inv(x.T @ x + 1e-6 * np.eye(x.shape[1]))
        effects = inverse @ (x.T @ y)
        scatter = max(np.sqrt(((y - x @ effects) ** 2).sum() / (len(y) - x.shape[1])), 1e-4 * y.std())
        margins = _CLEAR * scatter * np.sqrt(np.diag(inverse))
        slots = np.searchsorted(self.design.owner, [self.design.names.index(c.name) for c in self.clusters])
        medians = np.array([np.median(each.values) for each in self.clusters])
        distance = np.abs(medians - self.design.centre[slots]) / self.design.scale[slots]
        step, slope = np.abs(effects[own]), np.abs(effects[slots])
        trend = slope > margins[slots]
        # Were the cells wrong, their rows would still have had usual values, each with its own effect.
        margin = np.hypot(margins[own], trend * slope * np.maximum(1, 2.5 / np.sqrt(sizes.clip(1))))
        moved = step > np.maximum(margin, 0.5 * scatter)
        return np.array([moved, trend & ~moved & (slope * distance > step + margins[own])])
