"""Additive ridge fits: how the operators' settings, and the outcomes, follow the context."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.data import History
from setpoint.data.design import DesignMatrix
from setpoint.scenarios import Scenario

MOST_ROWS = 10_000
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)
PENALTIES = np.logspace(-6, 1, 15)


@dataclass(frozen=True)
class OperatorModel:
    """A ridge fit of each setpoint on piecewise-linear terms of the context."""

    context: DesignMatrix
    setpoints: DesignMatrix
    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, scenario: Scenario, history: History) -> "OperatorModel":
        context = DesignMatrix.of(history, scenario.context)
        setpoints = DesignMatrix.of(history, [name for name in scenario.setpoints if name in history.columns])
        fit = _additive_fit(history, np.arange(history.rows), context, setpoints)
        return cls(context, setpoints, fit.knots, fit.coefficients)

    def shift_to(self, context: Mapping[str, float], history: History, rows: Ints) -> dict[str, Floats]:
        """What the operators of these rows would have added to each numeric setpoint, given this context."""
        values = {name: np.append(history.columns[name][rows], context[name]) for name in self.context.names}
        expected = (
            _terms(self.context, self.context.matrix(values, len(rows) + 1), self.knots) @ self.coefficients
        )
        shifts = (expected[-1] - expected[:-1]) * self.setpoints.scale
        numeric = np.flatnonzero(np.isnan(self.setpoints.level))
        return {self.setpoints.names[self.setpoints.owner[slot]]: shifts[:, slot] for slot in numeric}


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
    terms = _terms(inputs, matrix, knots)
    terms -= terms.mean(axis=0)
    coefficients = _ridge(terms, targets.matrix(columns, len(rows)))
    owners = np.concatenate([inputs.owner, np.tile(inputs.owner[np.isnan(inputs.level)], len(KNOTS))])
    effects = (terms[:, owners == i] @ coefficients[owners == i] for i in range(len(inputs.names)))
    return _Fit(
        knots, coefficients, np.array([np.sum(e**2) / max(e.size, 1) for e in effects], dtype=np.float64)
    )


def _terms(design: DesignMatrix, inputs: Floats, knots: Floats) -> Floats:
    numeric = np.isnan(design.level)
    return np.hstack([inputs, *(np.maximum(inputs[:, numeric] - knot[numeric], 0) for knot in knots)])


def _ridge(terms: Floats, targets: Floats) -> Floats:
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
