"""The best that anyone who knew the true equations could do inside the hull of some rows.

It shares no code with Setpoint's search. SciPy's SLSQP moves the settings and the weights of a few rows,
and its multipliers name the rows to bring in next. Steps are ignored, which flatters the oracle a little.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.truth.process import RUNS, TrueProcess
from setpoint.arrays import Floats

NEAREST = 150
FAILURES_IN_SEARCH = 200  # the search simulates enough runs to see this many fail
WINDOW = 50  # runs on each side of a quantile, averaged to make it smooth
PROBE = 1e-3  # for slopes, in standard deviations of each setpoint
PENALTY = 200.0  # for a unit of violation, against a loss whose slope has length 1
TOLERANCE = 2e-3


def nearest_rows(history: pd.DataFrame, order: pd.Series, context: tuple[str, ...]) -> pd.DataFrame:
    """The rows of the order's grade that lie nearest in standardised context."""
    alike = history[history["grade"] == order["grade"]] if "grade" in context else history
    numbers = alike[[name for name in context if name != "grade"]]
    distances = (((numbers - order[numbers.columns].astype(float)) / numbers.std()) ** 2).sum(axis=1)
    return alike.loc[distances.nsmallest(NEAREST).index]


class Oracle:
    """Works on settings centred on usual practice and scaled by their spread."""

    def __init__(self, process: TrueProcess, rows: pd.DataFrame, usual: Floats, confidence: float) -> None:
        self.process, self.usual, self.confidence = process, usual, confidence
        setpoints = process.scenario.setpoints
        self.columns = [name for name in (*setpoints, *process.scenario.formulas) if name in rows]
        hull = rows[self.columns].to_numpy(float)
        self.centre, self.spread = hull.mean(axis=0), hull.std(axis=0)
        self.hull = (hull - self.centre) / self.spread
        self.scale = np.array(
            [rows[n].std() if n in rows else (s.max - s.min) / 6 for n, s in setpoints.items()]
        )
        self.lower = np.array([-np.inf if each.min is None else each.min for each in setpoints.values()])
        self.upper = np.array([np.inf if each.max is None else each.max for each in setpoints.values()])
        self.smallest = np.array([each.min_if_used or 0.0 for each in setpoints.values()])

        self.shocks = process.shocks(round(FAILURES_IN_SEARCH / (1 - confidence)), seed=1)
        self.scatter = [slack.std() for slack in process.slacks(process.values(usual[None], self.shocks))]
        self.bias = 0.0
        self.loss_scale = 1.0
        self.loss_scale = float(np.linalg.norm(self._linearised(np.zeros_like(usual))[1][0]))

    def best(self) -> Floats | None:
        """The true optimum at the confidence, or None if the hull holds no such settings."""
        extremes = np.union1d(self.hull.argmin(axis=0), self.hull.argmax(axis=0))
        scaled, weights = np.zeros_like(self.usual), dict.fromkeys(extremes, 1 / len(extremes))
        many = self.process.shocks(RUNS, seed=2)
        for _ in range(2):
            scaled, weights, _ = self._descend(scaled, weights, self.lower, self.upper)
            # The search's few runs misplace the margin a little; many runs at its answer show by how much.
            point = (self.usual + self.scale * scaled)[None]
            self.bias = self._margins(point, many)[0, 0] - self._margins(point, self.shocks)[0, 0]
        return self._branch(scaled, weights, self.lower, self.upper)

    def _branch(
        self, scaled: Floats, weights: dict[int, float], lower: Floats, upper: Floats
    ) -> Floats | None:
        """Where an addition falls between zero and its least amount, try it left out and at that amount."""
        scaled, weights, violation = self._descend(scaled, weights, lower, upper)
        if violation > TOLERANCE:
            return None
        point, slop = self.usual + self.scale * scaled, 2 * TOLERANCE * self.scale
        between = (point > slop) & (point < self.smallest - slop)
        if not between.any():
            return point
        chosen = np.arange(len(point)) == between.argmax()
        without = self._branch(scaled, weights, lower, np.where(chosen, 0, upper))
        using = self._branch(scaled, weights, np.where(chosen, self.smallest, lower), upper)
        found = [each for each in (without, using) if each is not None]
        return max(found, key=lambda each: self.process.saving(each, self.usual), default=None)

    def _descend(
        self, scaled: Floats, weights: dict[int, float], lower: Floats, upper: Floats
    ) -> tuple[Floats, dict[int, float], float]:
        """Solve on a few rows, and add those that would help, until none would."""
        for _ in range(20):
            scaled, weights, violation, prices = self._solve(scaled, weights, lower, upper)
            costs = self.hull @ prices
            ceiling = costs[list(weights)].min() - TOLERANCE
            helpful = [row for row in np.argsort(costs)[:6] if costs[row] < ceiling]
            if not helpful:
                break
            weights |= dict.fromkeys(helpful, 0.0)
        return scaled, weights, violation

    def _solve(
        self, scaled: Floats, weights: dict[int, float], lower: Floats, upper: Floats
    ) -> tuple[Floats, dict[int, float], float, Floats]:
        """SLSQP's variables are the settings, the rows' weights, and a violation that loosens the limits."""
        size, rows = len(scaled), self.hull[list(weights)]
        ends = (np.concatenate([lower, upper]) - np.tile(self.usual, 2)) / np.tile(self.scale, 2)
        bounded = np.isfinite(ends)
        signs = np.repeat([1.0, -1.0], size)
        bound_slopes = (signs[:, None] * np.tile(np.eye(size), (2, 1)))[bounded]
        bound_ends = (signs * ends)[bounded]
        exact = len(self.columns) + sum(limit.equals is not None for limit in self.process.limits.values())
        known = {}

        def system(variables: Floats) -> tuple[Floats, Floats]:
            """Values and slopes, a row each: the loss, the weights' sum, equalities, then inequalities."""
            if (key := variables.tobytes()) not in known:
                values, slopes = self._linearised(variables[:size])
                values = np.concatenate([values, bound_slopes @ variables[:size] - bound_ends])
                values = np.insert(values, 1, -1.0)
                slopes = np.insert(np.vstack([slopes, bound_slopes]), 1, 0.0, axis=0)
                others = np.zeros((len(values), len(rows) + 1))
                others[0, -1], others[2 + exact :, -1] = PENALTY, 1
                others[1, :-1], others[2 : 2 + len(self.columns), :-1] = 1, -rows.T
                known[key] = values + others @ variables[size:], np.hstack([slopes, others])
            return known[key]

        def constraint(kind: str, part: slice) -> dict:
            return {"type": kind, "fun": lambda v: system(v)[0][part], "jac": lambda v: system(v)[1][part]}

        result = minimize(
            lambda variables: (system(variables)[0][0], system(variables)[1][0]),
            np.concatenate([scaled, list(weights.values()), [0.0]]),
            jac=True,
            method="SLSQP",
            bounds=[(None, None)] * size + [(0, None)] * (len(rows) + 1),
            constraints=[constraint("eq", slice(1, 2 + exact)), constraint("ineq", slice(2 + exact, None))],
            options={"ftol": 1e-4, "maxiter": 40},
        )
        values = system(result.x)[0]
        violation = max(abs(values[1 : 2 + exact]).max(), result.x[-1] - values[2 + exact :].min())
        weights = dict(zip(weights, result.x[size:-1], strict=True))
        return result.x[:size], weights, violation, result.multipliers[1 : 1 + len(self.columns)]

    def _linearised(self, scaled: Floats) -> tuple[Floats, Floats]:
        """Values and slopes of the loss, the hull's columns, the `equals` limits and the margins."""
        points = self.usual + self.scale * (scaled + PROBE * np.eye(len(scaled) + 1, len(scaled), -1))
        values = self.process.values(points)
        table = np.column_stack(
            [
                self.process.loss(values) / self.loss_scale,
                (np.hstack([values[name] for name in self.columns]) - self.centre) / self.spread,
                *self.process.misses(values),
                self._margins(points, self.shocks),
            ]
        )
        return table[0], (table[1:] - table[0]).T / PROBE

    def _margins(self, points: Floats, shocks: Floats) -> Floats:
        """The joint margin at the confidence, in standard deviations, then the limits without scatter."""
        slacks = list(
            zip(self.process.slacks(self.process.values(points, shocks)), self.scatter, strict=True)
        )
        tightest = np.minimum.reduce([slack / scatter for slack, scatter in slacks if scatter > 0])
        rank = round((1 - self.confidence) * len(shocks))
        around = np.sort(tightest)[:, rank - WINDOW : rank + WINDOW]
        return np.column_stack(
            [around.mean(axis=1) + self.bias, *(s for s, scatter in slacks if scatter == 0)]
        )
