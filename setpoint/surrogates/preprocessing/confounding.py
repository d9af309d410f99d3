"""Letting experiments outweigh a confounded log.

Where operators answer a cause that is not logged, their departures from usual practice stand in for it, and
the log's slopes are wrong by some amount. Experiments were set whatever the cause, so they show that amount.
It is taken out of the operators' results before any model learns from them. Scores and the calibration still
use the results as measured, so the cause counts in full as scatter.
"""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data import History
from setpoint.data.additive_fit import OperatorModel, operated_rows
from setpoint.scenarios import Scenario
from setpoint.surrogates.estimators.base import Sample, nothing_to_learn

MOST_ROWS = 1500  # Of the operators', and again of the experiments.
CENTRES = 150


@dataclass(frozen=True)
class Departures:
    """From usual practice, a row for each of a sample's. One unit may bias a result by its scatter."""

    values: Floats
    experiments: Bools


def can_compare(scenario: Scenario, history: History, usable: Bools) -> bool:
    """Whether these rows hold both experiments and a log that may be confounded."""
    operated = operated_rows(history)[usable]
    return bool(scenario.unlogged and operated.any() and not operated.all())


def departures_of(scenario: Scenario, history: History, outcome: str, usable: Bools) -> Departures:
    operators, behind = OperatorModel.fit(scenario, history), scenario.graph.behind([outcome])
    slots = {name: slot for name, slot in operators.numeric.items() if name in behind}
    operated = operated_rows(history)[usable]
    expected = operators.expected(history.columns, history.rows)[usable][:, list(slots.values())]
    gaps = history.matrix(list(slots), np.flatnonzero(usable)) - expected
    gaps /= operators.setpoints.scale[list(slots.values())]
    gaps = np.nan_to_num(gaps - np.ma.masked_invalid(gaps[operated]).mean(axis=0).filled(0.0))
    variances, axes = np.linalg.eigh(gaps[operated].T @ gaps[operated] / operated.sum())
    # Where operators never strayed, they answered no cause.
    strayed = variances > 1e-6
    # The errors-in-variables bound, shared among the directions.
    bound = scenario.unlogged / (1 - scenario.unlogged) / max(strayed.sum(), 1)
    return Departures(gaps @ axes[:, strayed] * np.sqrt(bound / variances[strayed]), ~operated)


def deconfounded(sample: Sample, departures: Departures, seed: int) -> Sample:
    """A Gaussian process fits all the rows, and a ridge fit beside it says how the experiments differ."""
    from setpoint.surrogates.estimators.smooth.likelihood import closeness
    from setpoint.surrogates.estimators.smooth.sparse_gp import choose_centres, learn_kernel

    rng, tried = np.random.default_rng(seed), departures.experiments
    rows = np.concatenate([rng.permutation(np.flatnonzero(part))[:MOST_ROWS] for part in (tried, ~tried)])
    some, count = sample.take(np.sort(rows)), departures.values.shape[1]
    if not count or nothing_to_learn(some):
        return sample
    learned = learn_kernel(some, rng)
    values, settings = learned.encoding(some.x), learned.settings
    centres = choose_centres(values, settings, CENTRES, rng)
    differences = (departures.values * tried[:, None])[np.sort(rows)]
    terms = np.column_stack(
        [closeness(values * settings.reach, centres), values, np.ones(len(rows)), differences]
    )
    prior = np.eye(terms.shape[1])
    prior[:-count, :-count] = settings.prior_precision(closeness(centres, centres))
    slopes = np.linalg.solve(terms.T @ terms + prior, terms.T @ (some.y - some.y.mean()))[-count:]
    return replace(sample, y=sample.y + ~tried * (departures.values @ slopes))
