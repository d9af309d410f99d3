"""Additive ridge fits: how the operators' settings, and the outcomes, follow the context."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data.design import DesignMatrix
from setpoint.data.history.table import History
from setpoint.scenarios import Scenario

MOST_ROWS = 10_000
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_BENT, NO_KNOT = 50, 1e300
PENALTIES = np.logspace(-6, 1, 15)
FEWEST_OPERATED = 20


def operated_rows(history: History) -> Bools:
    """The rows that show what operators do: all but the experiments, unless that leaves too few to tell."""
    operated = ~history.experiments
    return operated if operated.sum() >= FEWEST_OPERATED else np.ones(history.rows, dtype=bool)


@dataclass(frozen=True)
class OperatorModel:
    """A ridge fit of each setpoint on piecewise-linear terms of the context."""

    context: DesignMatrix
    setpoints: DesignMatrix
    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, scenario: Scenario, history: History) -> "OperatorModel":
        if not (operated := operated_rows(history)).all():
            history = history.take(np.flatnonzero(operated))
        context = DesignMatrix.of(history, scenario.context)
        setpoints = DesignMatrix.of(history, scenario.graph.roots(history.columns)[len(scenario.context) :])
        fit = _additive_fit(history, np.arange(history.rows), context, setpoints)
        return cls(context, setpoints, fit.knots, fit.coefficients)

    def expected(self, context: Mapping[str, Floats | float], size: int) -> Floats:
        """The settings for these contexts, a column for each of `setpoints`, up to a constant."""
        terms = _terms(self.context, self.context.matrix(context, size), self.knots)
        return np.asarray(terms @ self.coefficients * self.setpoints.scale)

    @property
    def numeric(self) -> dict[str, int]:
        """The column of each numeric setting."""
        slots = np.flatnonzero(np.isnan(self.setpoints.level)).tolist()
        return {self.setpoints.names[self.setpoints.owner[slot]]: slot for slot in slots}

    def shift_to(self, context: Mapping[str, float], history: History, rows: Ints) -> dict[str, Floats]:
        """What the operators of these rows would have added to each numeric setting, given this context."""
        values = {name: np.append(history.columns[name][rows], context[name]) for name in self.context.names}
        expected = self.expected(values, len(rows) + 1)
        return {name: expected[-1, slot] - expected[:-1, slot] for name, slot in self.numeric.items()}


def context_influence(scenario: Scenario, history: History) -> Floats:
    """How much each context column matters, to practice and to the outcomes alike.

    It rests on history alone, so that an order has the same region whichever models are named.
    """
    roots = scenario.graph.roots(history.columns)
    context, everything = DesignMatrix.of(history, scenario.context), DesignMatrix.of(history, roots)
    settings = DesignMatrix.of(history, roots[len(scenario.context) :])
    influence = _additive_fit(history, np.arange(history.rows), context, settings).variances
    for name in scenario.outcomes:
        rows = np.flatnonzero(np.isfinite(history.columns[name]))
        variances = _additive_fit(history, rows, everything, DesignMatrix.of(history, [name])).variances
        influence += variances[: len(scenario.context)] / len(scenario.outcomes)
    return np.sqrt(influence)


class _Fit(NamedTuple):
    knots: Floats
    coefficients: Floats
    variances: Floats  # The share of the targets' variance that each input moves.


def _additive_fit(history: History, rows: Ints, inputs: DesignMatrix, targets: DesignMatrix) -> _Fit:
    rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    columns = {name: history.columns[name][rows] for name in (*inputs.names, *targets.names)}
    matrix = inputs.matrix(columns, len(rows))
    knots = np.quantile(matrix, KNOTS, axis=0)
    aims = targets.matrix(columns, len(rows))
    # A fit grows with the cube of its terms, so only the strongest inputs may bend.
    knots[:, np.argsort(-np.abs(matrix.T @ aims).max(axis=1, initial=0), kind="stable")[MOST_BENT:]] = NO_KNOT
    terms = _terms(inputs, matrix, knots)
    terms -= terms.mean(axis=0)
    live, coefficients = terms.any(axis=0), np.zeros((terms.shape[1], aims.shape[1]))
    coefficients[live] = ridge(terms[:, live], aims)
    owners = np.concatenate([inputs.owner, np.tile(inputs.owner[np.isnan(inputs.level)], len(KNOTS))])
    effects = (terms[:, owners == i] @ coefficients[owners == i] for i in range(len(inputs.names)))
    return _Fit(
        knots, coefficients, np.array([np.sum(e**2) / max(e.size, 1) for e in effects], dtype=np.float64)
    )


def _terms(design: DesignMatrix, inputs: Floats, knots: Floats) -> Floats:
    numeric = np.isnan(design.level)
    return np.hstack([inputs, *(np.maximum(inputs[:, numeric] - knot[numeric], 0) for knot in knots)])


def ridge(terms: Floats, targets: Floats) -> Floats:
    """Each target's penalty is chosen by generalised cross-validation."""
    rows = len(terms)
    variances, axes = np.linalg.eigh(terms.T @ terms / rows)
    aligned = axes.T @ (terms.T @ targets / rows)
    gains = 1 / (variances.clip(0) + PENALTIES[:, None])
    misfit = np.mean(targets**2, axis=0) - (2 * gains - gains**2 * variances) @ aligned**2
    freedom = (1 - 1.2 * (gains @ variances + 1) / rows).clip(1e-6)
    best = np.argmin(misfit.clip(1e-12) / freedom[:, None] ** 2, axis=0)
    coefficients: Floats = axes @ (gains[best].T * aligned)
    return coefficients
