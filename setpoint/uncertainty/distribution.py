"""The predictive distribution of the outcomes. Intervals, limits, formulas and the search all read it."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.compiled import compiled
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.error_model import ERROR_GRID, Calibration, ErrorModel

# The caution's constants. docs/chance.md gives the reasons, and how they were chosen.
# The allowance for unlogged causes is bounded by the scatter, which the settings share.
ALLOWANCE, SHARED_BOUND, LEAST_BOUND = 3.0, 12.0, 2.0
SELECTION, FARTHEST = 0.15, 7.0  # A search is drawn to where a model errs in its favour.
CUSHION = 0.03  # Of the noise.
FARTHEST_ON_CLIFF = 4.0  # Like FARTHEST, a squared move beyond which caution grows no more.
OVER_THE_EDGE = 0.18  # Where this share of the errors would be wild, all are taken to be.
SAFE_SCORE = 6.0  # The normal score that a point at the end of a blind spot may still have.


class Moves(NamedTuple):
    """How far settings lie from usual practice. Each is of shape (outcomes, points)."""

    squared: Floats  # In the operators' own standard deviations.
    unexplained: (
        Floats  # The bias that an unlogged cause could give the prediction, in the outcome's scatter.
    )
    settings: Floats  # How many have their effect learned from history; fewer if they move together.


class Ceiling(Protocol):
    """A cap on an outcome's chance of passing: its normal score is at most minus the `depth`."""

    @property
    def outcome(self) -> str: ...

    def depth(self, state: PlantState) -> Floats: ...


class BlindSpot(NamedTuple):
    """A range of one column in which history says nothing of an outcome. No pass is claimed there."""

    outcome: str
    column: str
    low: float
    high: float
    margin: float  # A small distance in the column's units.
    reason: str

    def depth(self, state: PlantState) -> Floats:
        """In margins, and above 0 inside."""
        values = state.matrix([self.column])[:, 0]
        # The rows at its ends were measured, and so keep their chance.
        return np.nan_to_num(
            np.minimum(values - self.low, self.high - values) / self.margin - SAFE_SCORE, nan=-np.inf
        )


@dataclass(frozen=True)
class Caution:
    """What to allow for where settings are chosen, and are not the operators' own."""

    moves: Callable[[PlantState, Sequence[str]], Moves]
    unlogged: float  # The share of the operators' own variance that may answer an unlogged cause.
    blind_spots: Sequence[Ceiling] = ()
    model_variance: bool = True  # False takes the models as exact.


class Distributions:
    """For some outcomes of one plant model: call it on a batch of points."""

    def __init__(
        self, calibration: Calibration, model: PlantModel, outcomes: Sequence[str], caution: Caution | None
    ) -> None:
        self.calibration, self.outcomes, self._caution = calibration, list(outcomes), caution
        self.measurements = [model.measurements[name] for name in outcomes]
        chosen = [calibration.outcomes.index(name) for name in outcomes]
        self.tables, self.rmse = calibration.normal_scores[chosen], calibration.rmse[chosen]
        self._noise_share, self._wild = calibration.noise_share[chosen], calibration.wild_variance[chosen]
        # A chance that is right on average is too high for half the plants, so add the noise's own error.
        self._cushions = np.sqrt(2 / calibration.distinct_rows[chosen]) + CUSHION
        self._errors = ErrorModel(calibration, model, outcomes)

    def __call__(self, state: PlantState) -> "Predictive":
        noise, model, wild_log_odds = self._errors(state)
        ordinary = noise / self._noise_share[:, None]
        inflation = state._replace(values=state.inflation).matrix(self.outcomes).T.copy()
        for index, name in enumerate(self.outcomes):
            if name in state.steepness:
                inflation[index] *= state.steepness[name]()
        noise, model = noise * inflation, model * inflation
        wide = plain = noise + model
        if caution := self._caution:
            wide = _with_caution(
                noise, model, wild_log_odds, self._wild, self.rmse, self._cushions,
                *caution.moves(state, self.outcomes),
                caution.unlogged / (1 - caution.unlogged), caution.model_variance,
            )  # fmt: skip
        narrow = np.minimum(np.minimum(wide, plain), ordinary)
        return Predictive(self, state, np.sqrt(narrow), np.sqrt(plain), np.sqrt(wide))

    def with_moves(self, moves: Callable[[PlantState, Sequence[str]], Moves]) -> "Distributions":
        other = copy(self)
        other._caution = self._caution and replace(self._caution, moves=moves)
        return other


@compiled
def _with_caution(
    noises: Floats, models: Floats, wild_log_odds: Floats, wild_variance: Floats, rmse: Floats,
    cushions: Floats, squared: Floats, unexplained: Floats, settings: Floats, unlogged_odds: float,
    doubted: bool,
) -> Floats:  # fmt: skip
    wide = noises.copy()
    for outcome in range(len(wide)):
        bound = max(SHARED_BOUND / settings[outcome, 0], LEAST_BOUND)
        for point in range(wide.shape[1]):
            noise, model = noises[outcome, point], models[outcome, point]
            # A cause may move a cliff, so the scatter is at least that of the whole plant.
            scatter = max(noise, rmse[outcome] ** 2)
            allowance = min(ALLOWANCE * unexplained[outcome, point] ** 2, bound)
            variance, move = noise + scatter * unlogged_odds * allowance, squared[outcome, point]
            if doubted:
                variance += model + noise * (cushions[outcome] + CUSHION * min(move, 2.0))
                variance += SELECTION * min(move, FARTHEST) ** 2 * math.sqrt(noise * model)
            # Whatever widens the errors blurs the edge of a cliff as much, each over its own scatter.
            blur = math.sqrt((variance - (scatter - noise) * unlogged_odds * allowance) / noise)
            wild = 1 / (1 + math.exp(-wild_log_odds[outcome, point] / blur))
            # A search seeks out the stretch of a cliff that the model has put too far off.
            jump = wild_variance[outcome] * min(max(move, 1.0), FARTHEST_ON_CLIFF)
            wide[outcome, point] = variance + jump * min(wild / OVER_THE_EDGE, 1.0) ** 2
    return wide


class Predictive(NamedTuple):
    """The latent values' standard deviations, each of shape (outcomes, points).

    A wider distribution would lift a hopeless chance towards 50%. So a prediction that is inside a limit is
    judged with the `wide` one, which holds the caution, and one that is outside with the `narrow` one.
    """

    of: Distributions
    state: PlantState
    narrow: Floats
    plain: Floats
    wide: Floats

    def quantiles(self, outcome: int, normal_scores: Floats, deviations: Floats) -> Floats:
        """Latent values, with a row for each point and a column for each score."""
        errors = np.interp(normal_scores, self.of.tables[outcome], ERROR_GRID)
        latent = self.state.latent[self.of.outcomes[outcome]]
        return np.asarray(latent[:, None] + np.multiply.outer(deviations[outcome], errors))

    def results(self, normal_scores: Floats, deviations: Floats) -> dict[str, Floats]:
        """Each outcome's unrounded results at its own row of scores."""
        return {
            name: measurement.result(self.quantiles(index, normal_scores[index], deviations))
            for index, (name, measurement) in enumerate(
                zip(self.of.outcomes, self.of.measurements, strict=True)
            )
        }

    def scores(self, outcomes: Ints, thresholds: Floats, signs: Floats) -> Floats:
        """The normal scores of staying under (sign 1) or over (-1) unrounded results, a column for each.

        `thresholds` has one row, or one for each point.
        """
        latent = np.array([self.state.latent[name] for name in self.of.outcomes])
        scores, thresholds = np.empty((self.state.size, len(outcomes))), thresholds.copy()
        for column, outcome in enumerate(outcomes.tolist()):
            if (measurement := self.of.measurements[outcome]).log:
                thresholds[:, column] = measurement.latent(thresholds[:, column])
        _fill_scores(
            outcomes, thresholds, signs, latent, self.narrow, self.wide, self.of.rmse, self.of.tables, scores
        )
        return scores


@compiled
def _fill_scores(
    outcomes: Ints, thresholds: Floats, signs: Floats, latent: Floats, narrow: Floats, wide: Floats,
    rmse: Floats, tables: Floats, scores: Floats,
) -> None:  # fmt: skip
    for point in range(len(scores)):
        for side in range(len(outcomes)):
            outcome, sign = outcomes[side], signs[side]
            margin = sign * (thresholds[min(point, len(thresholds) - 1), side] - latent[outcome, point])
            if abs(margin) > 1e12 * rmse[outcome]:
                margin = math.copysign(1e12 * rmse[outcome], margin)
            deviation = wide[outcome, point] if margin > 0 else narrow[outcome, point]
            error = sign * margin / deviation
            if error != error:
                scores[point, side] = error
                continue
            held, below, above = min(max(error, ERROR_GRID[0]), ERROR_GRID[-1]), 0, len(ERROR_GRID) - 1
            while above - below > 1:
                middle = (below + above) // 2
                below, above = (middle, above) if ERROR_GRID[middle] <= held else (below, middle)
            share = (held - ERROR_GRID[below]) / (ERROR_GRID[above] - ERROR_GRID[below])
            score = tables[outcome, below] + share * (tables[outcome, above] - tables[outcome, below])
            # Past the table's ends the chance is settled, but a search still needs the slope.
            scores[point, side] = sign * (score + (error - held) * deviation / rmse[outcome])
