"""A fitted model of one outcome, by column name, with the record of how it did on unseen rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from setpoint.arrays import Columns, Floats, Ints
from setpoint.surrogates.drift import Drift, Shifted
from setpoint.surrogates.outcomes.constants import FittedConstants
from setpoint.surrogates.outcomes.measurement import Measurement
from setpoint.surrogates.predictors import Explained, Predictor
from setpoint.surrogates.steepness import Steepness


@dataclass(frozen=True)
class HeldOut:
    """Out-of-fold predictions, baseline included, aligned with history's rows: NaN and -1 where unusable."""

    measured: Floats
    mean: Floats
    spread: Floats
    fold: Ints
    latent: Floats  # The prediction on the scale of `spread` and `span`.
    span: tuple[Floats, Floats]  # The latent values that each measurement stands for.
    correction: Floats  # The part of `latent` that follows drift, from earlier rows only.
    inflation: Floats  # The factor on each error's variance that those rows gave reason for.

    def take(self, rows: Ints) -> "HeldOut":
        parts = {key: value[rows] for key, value in vars(self).items() if key != "span"}
        return HeldOut(**parts, span=(self.span[0][rows], self.span[1][rows]))


@dataclass(frozen=True)
class BoundSurrogate:
    """A surrogate with some inputs held, called on a C-ordered array of the rest."""

    inputs: tuple[str, ...]
    predictor: Predictor

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        # The kernels trust the width that they are given.
        if x.shape[1] != len(self.inputs):
            raise ValueError(f"Expected {len(self.inputs)} columns, not {x.shape[1]}.")
        mean, variance = self.predictor.predict(x)
        return mean, np.sqrt(variance)

    def shifted(self, x: Floats, names: Sequence[str]) -> Shifted:
        """The model at these rows, as a function of what is added to the named inputs."""
        places = np.array([[name == each for each in self.inputs] for name in names]).reshape(
            len(names), x.shape[1]
        )
        return lambda shift: self(x + shift @ places)


@dataclass(frozen=True)
class Surrogate:
    """Predictions are latent, and leave out the baseline. The spread is the standard error, without noise."""

    outcome: str
    model: str
    inputs: tuple[str, ...]
    key: str
    predictor: Predictor
    held_out: HeldOut
    metrics: dict[str, float]
    details: dict[str, Any]
    notes: tuple[str, ...]
    in_memory: bool  # It is, or learns from, a user's own model: its key never comes again.
    measurement: Measurement
    skilled: bool  # Whether it beat the mean. If not, the mean stands in for it.
    drift: Drift | None = None
    steepness: Steepness | None = None
    streaks: float = 1.0  # The factor on the errors' variance for drift that can't be followed.
    constants: FittedConstants | None = None  # Those of its baseline.
    deconfounded: bool = False  # Whether experiments corrected the log that it learned from.

    @cached_property
    def smooth(self) -> bool:
        return self.predictor.smooth

    def predict(self, columns: Columns) -> tuple[Floats, Floats]:
        return BoundSurrogate(self.inputs, self.predictor)(stack(columns, self.inputs))

    def terms(self, columns: Columns) -> dict[str, Floats]:
        """What a model shows of its working for these rows: group contributions, a band, a slag balance."""
        return (
            self.predictor.explain(stack(columns, self.inputs))
            if isinstance(self.predictor, Explained)
            else {}
        )

    def bind(self, fixed: Mapping[str, float]) -> BoundSurrogate:
        free = np.array([name not in fixed for name in self.inputs], dtype=bool)
        values = np.array([fixed.get(name, 0.0) for name in self.inputs], dtype=np.float64)
        return BoundSurrogate(
            tuple(name for name in self.inputs if name not in fixed), self.predictor.bind(values, free)
        )


def stack(columns: Columns, names: tuple[str, ...]) -> Floats:
    """The named columns side by side. Where a formula overflows, it counts as a blank."""
    x = np.empty((max(map(np.size, columns.values()), default=0), len(names)))
    for index, name in enumerate(names):
        x[:, index] = columns[name]
    x[np.abs(x) > 1e30] = np.nan
    return x
