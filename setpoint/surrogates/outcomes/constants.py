"""A baseline's constants: fitted by least squares within their bounds, with their covariance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.data.design import DesignMatrix
from setpoint.scenarios import Formula, Scenario
from setpoint.wording import number

SURVEY, STARTS = 200, 4
MOST_ROWS = 5000
MOST_REWEIGHTINGS = 40
HALF_WIDTH = NormalDist().inv_cdf(0.95)
STEP = 1e-6  # Of a constant, for its gradient.


@dataclass(frozen=True)
class FittedConstants:
    """`mean_gradient` is the part of an error in them that the rest of the model takes up."""

    baseline: Formula
    values: dict[str, float]
    bounds: tuple[Floats, Floats]
    covariance: Floats
    mean_gradient: Floats

    def variance(self, columns: Mapping[str, Floats | float], size: int) -> Floats:
        """What the constants' uncertainty adds to each prediction's, by the delta method."""
        gradient = _gradient(self.baseline, self.values, columns, size) - self.mean_gradient
        return np.asarray(np.sum(gradient[:, :, None] * self.covariance * gradient[:, None], axis=(1, 2)))

    @property
    def estimates(self) -> dict[str, dict[str, float | bool]]:
        """Each value with its 90% interval. It is not determined if that spans half its bounds, or else 0."""
        estimates: dict[str, dict[str, float | bool]] = {}
        halves = HALF_WIDTH * np.sqrt(self.covariance.diagonal())
        for (name, value), half, low, high in zip(self.values.items(), halves, *self.bounds, strict=True):
            estimates[name] = {
                "value": value,
                "low": float(max(value - half, low)),
                "high": float(min(value + half, high)),
                "determined": bool(half < ((high - low) / 4 if np.isfinite(high - low) else abs(value))),
            }
        return estimates

    @property
    def notes(self) -> list[str]:
        return [
            f"The constant {name} is {number(each['value'])} "
            f"(90% interval {number(each['low'])} to {number(each['high'])})."
            + " That is its bound, and history would put it beyond. Check the bound and the equation."
            * bool(
                each["determined"]
                and np.isclose(each["value"], ends, 0, 1e-3 * (each["high"] - each["low"])).any()
            )
            for (name, each), *ends in zip(self.estimates.items(), *self.bounds, strict=True)
        ]

    @property
    def warnings(self) -> list[str]:
        return [
            f"History can't determine the constant {name}. Write its value into the baseline, or run a trial."
            for name, each in self.estimates.items()
            if not each["determined"]
        ]


@dataclass(frozen=True)
class CrossFitted:
    """The constants from all rows; for each row, from the other folds; and from the earlier rows alone."""

    final: FittedConstants
    by_fold: dict[str, Floats]
    by_time: dict[str, Floats]


def placeholders(scenario: Scenario, outcome: str, rows: int) -> dict[str, Floats]:
    """A value of each constant within its bounds, to see which rows have all that the baseline needs."""
    names, (low, high) = _constants_of(scenario, outcome)
    room = np.minimum((high - low) / 2, 1e-3)
    return {
        name: np.full(rows, value)
        for name, value in zip(names, np.clip(1.0, low + room, high - room), strict=True)
    }


def fit_constants(
    scenario: Scenario,
    history: History,
    outcome: str,
    usable: Bools,
    sides: Floats,
    folds: Ints,
    earlier: Bools,
) -> CrossFitted | None:
    """Fitted beside a linear remainder in the model's inputs, so that they don't take up those effects.

    `sides` is 1 where the true result is over the one logged, and -1 where under.
    """
    baseline, (names, bounds) = scenario.outcomes[outcome].baseline, _constants_of(scenario, outcome)
    if baseline is None or not names:
        return None
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(usable))[:MOST_ROWS])
    inputs = [name for name in scenario.graph.inputs[outcome] if name in history.columns]
    design = DesignMatrix.of(history, inputs).matrix({n: history.columns[n][rows] for n in inputs}, len(rows))
    terms = {name: history.columns[name][rows] for name in baseline.names - set(names)}
    remainder = np.column_stack([np.ones(len(rows)), design - design.mean(axis=0)])
    fit = _LeastSquares(
        baseline, names, bounds, terms, history.columns[outcome][rows], remainder, sides[rows]
    )
    values = fit.searched()
    # Where a constant does just what a term of the remainder would, as an intercept does, it gets the credit.
    left = _without(fit.gradient(values))(remainder)
    remainder = remainder[:, np.linalg.norm(left, axis=0) > 1e-5 * np.linalg.norm(remainder, axis=0)]
    fit = replace(fit, remainder=remainder)
    values, completed = fit.fitted(values)

    by_fold = np.tile(values, (history.rows, 1))
    for fold in np.unique(folds[rows]):
        by_fold[folds == fold] = fit.on(folds[rows] != fold).fitted(values)[0]
    by_time = np.tile(
        fit.on(earlier[rows]).fitted(values)[0] if earlier[rows].any() else values, (history.rows, 1)
    )
    final = FittedConstants(
        baseline,
        dict(zip(names, values.tolist(), strict=True)),
        bounds,
        completed.covariance(values, history.groups[rows]),
        fit.gradient(values).mean(axis=0),
    )
    return CrossFitted(final, *(dict(zip(names, each.T, strict=True)) for each in (by_fold, by_time)))


@dataclass(frozen=True)
class _LeastSquares:
    baseline: Formula
    names: list[str]
    bounds: tuple[Floats, Floats]
    terms: dict[str, Floats]
    measured: Floats
    remainder: Floats
    sides: Floats
    weights: Floats | float = 1.0  # The root of what each row tells, as a share of an exact result.

    def on(self, rows: Bools) -> "_LeastSquares":
        terms = {name: column[rows] for name, column in self.terms.items()}
        return replace(
            self,
            terms=terms,
            measured=self.measured[rows],
            remainder=self.remainder[rows],
            sides=self.sides[rows],
        )

    def fitted(self, start: Floats) -> tuple[Floats, "_LeastSquares"]:
        """Tobit's likelihood, by reweighting. Also gives the least squares that have the same solution."""
        values, working = self.solved(start), self
        if not self.sides.any() or self.sides.all():
            return values, working
        from scipy.special import erfcx

        censored, scatter = self.sides != 0, 0.0
        for turn in range(MOST_REWEIGHTINGS):
            left = working.residuals()(values) * (float(working.measured.std()) or 1.0) / working.weights
            expected = working.measured - left
            errors = self.measured - expected
            before = scatter or max(float(errors.std()), 1e-12)
            beyond = (self.sides * errors / before).clip(-6, 1e3)
            hazard = np.sqrt(2 / np.pi) / erfcx(beyond / np.sqrt(2))
            squares = np.where(censored, before**2 * (1 + beyond * hazard), errors**2)
            scatter = max(float(np.sqrt(squares.mean())), 1e-12)
            told = np.where(censored, hazard * (hazard - beyond), 1.0)
            stand_in = np.where(censored, expected + self.sides * before * hazard / told, self.measured)
            working = replace(self, measured=stand_in, weights=np.sqrt(told))
            values = working.solved(values)
            if abs(scatter / before - 1) < 1e-3 and turn > 1:
                break
        return values, working

    def _projection(self) -> Callable[[Floats], Floats]:
        return _without((self.remainder.T * self.weights).T)

    def gradient(self, values: Floats) -> Floats:
        given = dict(zip(self.names, values.tolist(), strict=True))
        return _gradient(self.baseline, given, self.terms, len(self.measured))

    def residuals(self) -> Callable[[Floats], Floats]:
        """In units of the outcome's spread. Where the baseline has no value, they are very large."""
        project, spread = self._projection(), float(self.measured.std()) or 1.0

        def at(values: Floats) -> Floats:
            columns = self.terms | dict(zip(self.names, values, strict=True))
            errors = (self.measured - self.baseline.on_rows(columns, len(self.measured))) / spread
            return (
                project(errors * self.weights)
                if (np.abs(errors) < 1e12).all()
                else np.full(len(errors), 1e12)
            )

        return at

    def solved(self, start: Floats) -> Floats:
        from scipy.optimize import least_squares  # SciPy is slow to import.

        sizes, (low, high) = np.where(start == 0, 1.0, np.abs(start)), self.bounds
        at = self.residuals()
        best = least_squares(
            lambda x: at(x * sizes), start / sizes, bounds=(low / sizes, high / sizes), x_scale="jac"
        )
        return np.asarray((best.x * sizes).clip(low, high))

    def searched(self) -> Floats:
        """From the best of many starts, since a constant's size may be anything."""
        rng, (low, high), at = np.random.default_rng(0), self.bounds, self.residuals()
        sizes = 10 ** rng.uniform(-5, 5, (SURVEY, len(low)))
        with np.errstate(invalid="ignore"):
            starts = np.select(
                [np.isfinite(high - low), np.isfinite(low), np.isfinite(high)],
                [low + (high - low) * sizes / (1 + sizes), low + sizes, high - sizes],
                sizes * rng.choice([-1, 1], sizes.shape),
            )
        ranked = sorted(starts, key=lambda start: float(np.linalg.norm(at(start))))
        return min(map(self.solved, ranked[:STARTS]), key=lambda values: float(np.linalg.norm(at(values))))

    def covariance(self, values: Floats, groups: Ints) -> Floats:
        """The sandwich estimate, with a group as one piece of evidence. A wide prior keeps it finite."""
        errors = self.residuals()(values) * (float(self.measured.std()) or 1.0)
        width = self.bounds[1] - self.bounds[0]
        prior = np.where(np.isfinite(width), width, 10 * np.maximum(np.abs(values), 1))
        freedom = max(len(errors) - self.remainder.shape[1] - len(values), 1)
        noise = max(np.sqrt(errors @ errors / freedom), 1e-4 * self.measured.std(), 1e-12)
        gradient = self._projection()((self.gradient(values).T * self.weights).T) * prior / noise
        _, group = np.unique(groups, return_inverse=True)
        scores = np.array([np.bincount(group, column * errors / noise) for column in gradient.T])
        _, strengths, axes = np.linalg.svd(np.vstack([gradient, np.eye(len(values))]), full_matrices=False)
        inverse = axes.T / strengths**2 @ axes
        root = inverse @ np.hstack([scores * np.sqrt(len(errors) / freedom), np.eye(len(values))])
        return np.asarray(root @ root.T * np.outer(prior, prior))


def _constants_of(scenario: Scenario, outcome: str) -> tuple[list[str], tuple[Floats, Floats]]:
    baseline = scenario.outcomes[outcome].baseline
    used = {name: each for name, each in scenario.constants.items() if baseline and name in baseline.names}
    low = np.array([-np.inf if each.min is None else each.min for each in used.values()])
    return list(used), (low, np.array([np.inf if each.max is None else each.max for each in used.values()]))


def _gradient(
    baseline: Formula, values: dict[str, float], columns: Mapping[str, Floats | float], size: int
) -> Floats:
    given = {name: np.asarray(columns.get(name, np.nan)) for name in baseline.names}
    given |= {name: np.asarray(value) for name, value in values.items()}
    slopes = []
    for name, value in values.items():
        step = STEP * max(abs(value), STEP)
        up, down = (baseline.on_rows(given | {name: np.asarray(value + by)}, size) for by in (step, -step))
        slopes.append((up - down) / (2 * step))
    return np.nan_to_num(np.column_stack(slopes))


def _without(columns: Floats) -> Callable[[Floats], Floats]:
    """Takes away whatever these columns can explain."""
    basis, strengths, _ = np.linalg.svd(
        columns / np.linalg.norm(columns, axis=0).clip(1e-300), full_matrices=False
    )
    basis = basis[:, strengths > 1e-7]
    return lambda values: np.asarray(values - basis @ (basis.T @ values))
