"""How far a measurement may fall from a prediction: the plant's noise plus the model's own variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.compiled import vectorised
from setpoint.data.design import DesignMatrix
from setpoint.surrogates.plant_model import PlantModel, PlantState

COARSE = 0.5  # A result that stands for a range of over this many errors is treated as that range.
# Errors, in standard deviations, at which each outcome's distribution is tabulated.
ERROR_GRID = np.sinh(np.linspace(-4.8, 4.8, 241))


def outcome_shapes(columns: int) -> dict[str, tuple[int, ...]]:
    """The shape of one outcome's share of each array of a calibration."""
    numbers = (
        "distinct_rows rmse log_variance mean_centre mean_scale spread_weight leverage_weight noise_share "
        "wild_level wild_variance"
    )
    return {
        **dict.fromkeys(numbers.split(), ()),
        **dict.fromkeys(("linear", "quadratic", "wild_slopes"), (columns,)),
        "precision": (columns, columns),
        "mean_terms": (4,),
        "normal_scores": ERROR_GRID.shape,
    }


@dataclass(frozen=True)
class Calibration:
    """Fitted on latent out-of-fold errors. The first axis of each array runs over `outcomes`.

    The noise variance is log-quadratic in the design's columns and the prediction, all clipped to history's
    range. The model variance is a weighted sum of the surrogate's squared spread and the point's leverage.
    """

    outcomes: list[str]
    design: DesignMatrix
    distinct_rows: Floats
    rmse: Floats
    log_variance: Floats
    linear: Floats
    quadratic: Floats
    reach: Floats  # (2, columns): the clipping range
    wild_slopes: Floats  # This and the next two are those of `WildErrors`.
    wild_level: Floats
    wild_variance: Floats
    mean_centre: Floats
    mean_scale: Floats
    mean_terms: Floats  # (outcomes, 4): linear, quadratic, low clip, high clip
    precision: Floats  # (outcomes, columns, columns): leverage's quadratic form
    spread_weight: Floats
    leverage_weight: Floats
    noise_share: Floats  # Of the whole variance, at a typical row.
    normal_scores: Floats  # (outcomes, grid): the normal score of each error on ERROR_GRID
    correlation: Floats

    def __post_init__(self) -> None:
        count, columns = len(self.outcomes), len(self.design.owner)
        shapes = {name: (count, *shape) for name, shape in outcome_shapes(columns).items()}
        for name, shape in {**shapes, "reach": (2, columns), "correlation": (count, count)}.items():
            if getattr(self, name).shape != shape or not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"The calibration's {name} is not {shape} finite numbers.")

    @property
    def typical_errors(self) -> Floats:
        """The deviation of a normal error with the same middle four fifths. A few wild ones can't move it."""
        ends = np.array([np.interp([-1.28, 1.28], table, ERROR_GRID) for table in self.normal_scores])
        return np.asarray(self.rmse * np.diff(ends.reshape(-1, 2))[:, 0] / 2.56)

    def mixing(self, outcomes: Sequence[str]) -> Floats:
        """Turns independent normal scores into these outcomes' correlated ones."""
        chosen, rows = [self.outcomes.index(name) for name in outcomes], self.correlation.tolist()
        return _mixing(tuple(tuple(rows[row][column] for column in chosen) for row in chosen)).copy()


@lru_cache
def _mixing(correlation: tuple[tuple[float, ...], ...]) -> Floats:
    variances, axes = np.linalg.eigh(np.reshape(correlation, (len(correlation),) * 2))
    mixing: Floats = (axes * np.sqrt(variances.clip(1e-9))) @ axes.T
    mixing /= np.linalg.norm(mixing, axis=0)
    return mixing


class Variances(NamedTuple):
    """Each of shape (outcomes, points)."""

    noise_variance: Floats
    model_variance: Floats
    wild_log_odds: Floats


class ErrorModel:
    """A calibration for some outcomes of one plant model, with that model's constants folded in."""

    def __init__(self, calibration: Calibration, model: PlantModel, outcomes: Sequence[str]) -> None:
        self.outcomes = tuple(outcomes)
        self.calibration = calibration
        self._constants = {i: model.constants[n] for i, n in enumerate(outcomes) if n in model.constants}
        design = calibration.design
        chosen = np.array([calibration.outcomes.index(name) for name in outcomes], dtype=np.int64)
        used = calibration.precision.diagonal(axis1=1, axis2=2)[chosen].sum(axis=0) > 0
        free, fixed = (
            slots[used[slots]]
            for slots in (
                design.slots([*model.known - model.fixed.keys()]),
                design.slots([*model.fixed]),
            )
        )
        constants = design.part(fixed).matrix(model.fixed, 1)[0]
        clipped = constants.clip(*calibration.reach[:, fixed])
        linear, quadratic = calibration.linear[chosen], calibration.quadratic[chosen]
        precision = calibration.precision[chosen] * calibration.leverage_weight[chosen, None, None]
        pull = precision[:, :, fixed] @ constants

        self._design = design.part(free)
        self._reach = np.ascontiguousarray(calibration.reach[:, free])
        self._noise = np.array([linear[:, free], quadratic[:, free]], order="C")
        wild = calibration.wild_slopes[chosen]
        self._wild = wild[:, free], (calibration.wild_level[chosen] + wild[:, fixed] @ constants)[:, None]
        self._precision = np.ascontiguousarray(precision[:, free][:, :, free])
        self._pull = np.ascontiguousarray(pull[:, free])
        intercept = calibration.leverage_weight[chosen] / calibration.distinct_rows[chosen]
        self._leverage = intercept + pull[:, fixed] @ constants
        level = (
            calibration.log_variance[chosen] + linear[:, fixed] @ clipped + quadratic[:, fixed] @ clipped**2
        )
        own = calibration.mean_centre, calibration.mean_scale, calibration.spread_weight
        self._terms = np.array([level, *calibration.mean_terms[chosen].T, *(each[chosen] for each in own)])

    def __call__(self, state: PlantState) -> Variances:
        shape = (len(self.outcomes), state.size)
        inputs = self._design.matrix(state.values, state.size)
        # The kernel turns the predictions and their spreads into the variances, in place.
        noise = np.array([state.latent[name] for name in self.outcomes]).reshape(shape)
        model = np.array([state.spreads[name] for name in self.outcomes]).reshape(shape)
        _fill_variances(
            inputs, self._reach, self._noise, self._terms,
            self._leverage, self._pull, self._precision, noise, model,
        )  # fmt: skip
        for index, constants in self._constants.items():
            model[index] += constants.variance(state.values, state.size)
        return Variances(noise, model, self._wild[0] @ inputs.T + self._wild[1])

    def variance_of_change(self, state: PlantState) -> Floats:
        """The variance of the predicted change from the first point to each point.

        Points that history sees from the same side share most of their error, which then cancels.
        """
        inputs = self._design.matrix(state.values, state.size)
        pull, leverage = self._pull @ inputs.T, self._leverage[:, None]
        cross = leverage + pull + pull[:, :1] + (inputs @ self._precision) @ inputs[0]
        own = leverage + 2 * pull + np.einsum("opc,pc->op", inputs @ self._precision, inputs)
        shared = cross / np.sqrt(own * own[:, :1]).clip(1e-300)
        model_variance = self(state).model_variance
        change: Floats = (
            model_variance
            + model_variance[:, :1]
            - 2 * shared * np.sqrt(model_variance * model_variance[:, :1])
        )
        return change.clip(0.0)


@vectorised
def _fill_variances(
    inputs: Floats, reach: Floats, slopes: Floats, terms: Floats, leverages: Floats, pull: Floats,
    precision: Floats, noise: Floats, model: Floats,
) -> None:  # fmt: skip
    for outcome in range(len(noise)):
        level, slope, curve = terms[0, outcome], terms[1, outcome], terms[2, outcome]
        low, high, centre, scale = terms[3, outcome], terms[4, outcome], terms[5, outcome], terms[6, outcome]
        for point in range(len(inputs)):
            mean = (noise[outcome, point] - centre) / scale
            mean = low if mean < low else high if mean > high else mean
            log_variance, leverage = level + mean * (slope + curve * mean), leverages[outcome]
            for column in range(inputs.shape[1]):
                clipped = min(max(inputs[point, column], reach[0, column]), reach[1, column])
                log_variance += clipped * (slopes[0, outcome, column] + clipped * slopes[1, outcome, column])
                along = 2 * pull[outcome, column]
                for other in range(inputs.shape[1]):
                    along += precision[outcome, column, other] * inputs[point, other]
                leverage += along * inputs[point, column]
            noise[outcome, point] = math.exp(log_variance)
            model[outcome, point] = (
                terms[7, outcome] * model[outcome, point] * model[outcome, point] + leverage
            )
