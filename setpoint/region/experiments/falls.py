"""Experiments that missed, and those among them that fell over a cliff.

A smooth model spreads a few falls into a long ramp, and grows unsure of the safe ground before it. So a
boundary between the falls and the other rows stands for the cliff, and the model learns only this side of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, chance_of
from setpoint.data import History
from setpoint.data.additive_fit import operated_rows, ridge
from setpoint.data.design import MOST_LEVELS, DesignMatrix
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantState
from setpoint.uncertainty.verdicts import Verdicts
from setpoint.wording import counted

FAR = 3.0  # In standard deviations. It takes a result so far beyond all the passes to show a cliff.
# The priors on the log odds of a fall: for the experiments' usual departure, for its square, and for a
# standard deviation of the context.
SHARPNESS, BENDING, LEANING = 10.0, 1.0, 4.0
FALLING = 0.25  # A wild result where falls are any rarer is scatter, and the models must know of it.
RESERVE = 4.0  # On the odds of a fall, since the scatter on this side takes its own share of the risk.
STEEP = 60.0  # How fast the log odds rise past the furthest sound result, for a usual departure.
LOG_ODDS_PER_SCORE = 1.8
DRAWS, MOVES = 32, 60
MOST_ROWS = 1000  # Of the operators', and again of the experiments.


def missed_experiments(scenario: Scenario, history: History) -> Bools:
    verdicts, answers = Verdicts(scenario, history), {each.row: each for each in history.advice}
    rows, missed = np.flatnonzero(history.experiments), history.experiments.copy()
    missed[rows] = [verdicts.missed(row, answers.get(row)) for row in rows.tolist()]
    return missed


class _Terms(NamedTuple):
    """The context, the departures from usual practice and their squares, each scaled by its prior."""

    context: Bools  # Which of the inputs are.
    centre: Floats  # Of the operators' rows.
    habits: Floats  # How their settings follow the context.
    scale: Floats  # The experiments' usual departure.

    @classmethod
    def of(cls, inputs: Floats, context: Bools, operated: Bools) -> "_Terms":
        departures, habits = _left_over(inputs[:, context], inputs[:, ~context], operated)
        scale = np.sqrt(np.mean(departures[~operated] ** 2, axis=0)).clip(0.01)
        return cls(context, inputs[operated].mean(axis=0), habits, scale)

    def __call__(self, inputs: Floats) -> Floats:
        context, settings = ((inputs - self.centre)[:, each] for each in (self.context, ~self.context))
        departures = (settings - context @ self.habits) / self.scale
        return np.hstack([LEANING * context, SHARPNESS * departures, BENDING * departures**2])

    def departures(self, terms: Floats) -> Floats:
        start = int(self.context.sum())
        return np.asarray(terms[:, start : start + len(self.scale)] / SHARPNESS)


@dataclass(frozen=True)
class Cliff:
    """A Bayesian logistic regression of which results fall. It caps the chance of passing."""

    outcome: str
    design: DesignMatrix
    terms: _Terms
    weights: Floats  # Drawn from the posterior, a column each: for the terms, and last the level.
    falls: Bools  # The rows of history that lie beyond it.
    ends: Floats  # Two rows: the least and most of each departure that held, where a fall lies beyond it.
    reserve: float = RESERVE

    @property
    def reason(self) -> str:
        return (
            f"{self.outcome} went over a cliff in {counted(int(self.falls.sum()), 'order')}. "
            "Its predictions hold only on this side of the cliff, and no pass is claimed beyond it."
        )

    def for_probes(self) -> "Cliff":
        """They are meant to find its edge, and their misses are paid for."""
        return replace(self, reserve=1.0, ends=np.full_like(self.ends, np.inf) * [[-1], [1]])

    def chance(self, values: Mapping[str, Floats | float], size: int) -> Floats:
        """Of a fall."""
        given = {name: values.get(name, np.nan) for name in self.design.names}
        terms = self.terms(self.design.matrix(given, size))
        # One boundary cuts the corner where two cliffs meet, so it is not trusted beyond the sound results.
        departures = self.terms.departures(terms)
        beyond = np.maximum(self.ends[0] - departures, departures - self.ends[1]).max(axis=1, initial=-np.inf)
        return np.asarray(np.maximum(_chance(terms, self.weights), chance_of(STEEP * beyond)))

    def depth(self, state: PlantState) -> Floats:
        """As a normal score, and above 0 beyond the cliff."""
        chance = self.chance(state.values, state.size)
        return np.asarray(np.log(self.reserve * chance / (1 - chance)) / LOG_ODDS_PER_SCORE)


def find_cliffs(scenario: Scenario, history: History) -> list[Cliff]:
    missed = missed_experiments(scenario, history)
    found = (_cliff(scenario, history, name, missed) for name in scenario.outcomes if missed.any())
    return [cliff for cliff in found if cliff]


def without_falls(history: History, cliffs: list[Cliff]) -> History:
    blanked = {each.outcome: np.where(each.falls, np.nan, history.columns[each.outcome]) for each in cliffs}
    return replace(history, columns=history.columns | blanked) if cliffs else history


def _cliff(scenario: Scenario, history: History, outcome: str, missed: Bools) -> Cliff | None:
    results, behind = history.columns[outcome], scenario.graph.behind([outcome])
    design = DesignMatrix.of(
        history, [n for n in scenario.graph.roots(history.columns) if n in behind], MOST_LEVELS
    )
    measured, operated = np.isfinite(results), operated_rows(history) & ~history.experiments
    rows = np.concatenate([np.flatnonzero(measured & each)[-MOST_ROWS:] for each in (operated, ~operated)])
    results, missed, operated = results[rows], missed[rows], operated[rows]
    # Pass or fail has no ground to fall from.
    if len(np.unique(results[~missed])) < 3 or not operated.any():
        return None
    inputs = design.matrix({name: history.columns[name][rows] for name in design.names}, len(rows))
    errors = _left_over(inputs, results[:, None], ~missed)[0][:, 0]
    spread = max(errors[each].std() for each in (~missed, ~missed & ~operated) if each.any())
    low, high = errors[~missed].min() - FAR * spread, errors[~missed].max() + FAR * spread
    if ((low <= errors) & (errors <= high)).all():
        return None
    wild = missed & (np.abs(errors) > FAR * spread)  # Now those on the cliff's face count too.
    terms = _Terms.of(inputs, np.isin(np.arange(inputs.shape[1]), design.slots(scenario.context)), operated)
    weights = _posterior(terms(inputs), wild)
    falls = np.isin(np.arange(history.rows), rows[wild & (_chance(terms(inputs), weights) > FALLING)])
    signed = np.multiply.outer([-1, 1], terms.departures(terms(inputs)))
    sound = signed[:, ~wild].max(axis=1)
    ends = np.where(signed[:, wild].max(axis=1, initial=-np.inf) > sound, sound, np.inf) * [[-1], [1]]
    return Cliff(outcome, design, terms, weights, falls, ends) if falls.any() else None


def _left_over(inputs: Floats, targets: Floats, among: Bools) -> tuple[Floats, Floats]:
    """What a plane through some of the rows leaves of all of them, and its slopes."""
    inputs, targets = inputs - inputs[among].mean(axis=0), targets - targets[among].mean(axis=0)
    slopes = ridge(inputs[among], targets[among])
    return targets - inputs @ slopes, slopes


def _chance(terms: Floats, weights: Floats) -> Floats:
    return np.asarray(chance_of(terms @ weights[:-1] + weights[-1]).mean(axis=1))


def _posterior(terms: Floats, wild: Bools) -> Floats:
    """By Metropolis moves. A few falls leave a cliff's tilt open, and its posterior far from normal."""
    from sklearn.linear_model import LogisticRegression  # Slow to import.

    fit = LogisticRegression(solver="newton-cholesky").fit(terms, wild)
    table, likeliest = np.column_stack([terms, np.ones(len(terms))]), np.append(fit.coef_, fit.intercept_)
    rng, size = np.random.default_rng(0), len(likeliest)
    prior, signed = np.append(np.ones(size - 1), 1e-4), table * np.where(wild, -1, 1)[:, None]
    curvature = table.T / (2 + 2 * np.cosh((table @ likeliest).clip(-30, 30))) @ table + np.diag(prior)
    stride = np.linalg.cholesky(np.linalg.inv(curvature)) * 2 / np.sqrt(size)

    def misfit(draws: Floats) -> Floats:
        return np.asarray(np.logaddexp(0, signed @ draws).sum(axis=0) + prior @ draws**2 / 2)

    draws = np.tile(likeliest[:, None], DRAWS)
    misfits = misfit(draws)
    for _ in range(MOVES):
        offered = misfit(moved := draws + stride @ rng.standard_normal(draws.shape))
        taken = offered - misfits < rng.exponential(size=DRAWS)
        draws[:, taken], misfits[taken] = moved[:, taken], offered[taken]
    return draws
