"""What the simulated plants share: how orders, operators, physics and scatter make a history."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from setpoint.arrays import Columns, Floats
from setpoint.errors import SetpointError, did_you_mean

KELVIN = 273.15
VARIANTS = ("uneven", "heavy_tails", "hidden")
TAIL_FREEDOM = 4  # Student's t under `heavy_tails`
HIDDEN_SHARE = 0.5  # of the variance of their straying, in the aims with which operators answer the cause
ORDER_SPACING = 4  # rows of production between orders, so that no two come from one heat

# Like Columns, but a column may hold labels.
Table = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Scatter:
    """Why measurements differ from the equations. Sizes are standard deviations, in plant units."""

    # Independent causes, each with its effect on the outcomes. Outcomes that share a cause are correlated.
    causes: Mapping[str, Mapping[str, float]]
    # `uneven`: a column, its value where scatter is as stated, and the change that doubles the scatter.
    doubles_with: tuple[str, float, float]
    # `hidden`: one more cause, which is not logged. Its effect is stated at HIDDEN_SHARE.
    hidden_effect: Mapping[str, float]


class SimulatedPlant(ABC):
    """A process with known equations, run by operators who follow a rule of thumb, loosely."""

    scatter: ClassVar[Scatter]
    # How far operators stray from their rule, as a standard deviation for each aim.
    straying: ClassVar[Mapping[str, float]]
    # `hidden`: the aims that operators raise (1) or lower (-1) on noticing the cause.
    answering: ClassVar[Mapping[str, int]]
    # The step to which each numeric column is set or logged.
    resolution: ClassVar[Mapping[str, float]]

    def __init__(self, variant: str | None = None, hidden_share: float = HIDDEN_SHARE) -> None:
        if variant is not None and variant not in VARIANTS:
            raise SetpointError(f"There is no variant '{variant}'. {did_you_mean(variant, VARIANTS)}")
        self.variant = variant
        self.hidden_share = hidden_share if variant == "hidden" else 0.0

    @abstractmethod
    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        """What the plant is asked to make, and from what."""

    @abstractmethod
    def aims(self, context: Table) -> Table:
        """What the operators' rule of thumb tells them to aim for."""

    @abstractmethod
    def equations(self, inputs: Columns) -> dict[str, Floats]:
        """Each outcome without scatter, from numeric context and setpoints. Inputs broadcast."""

    def settings(self, context: Table, aims: Table) -> Table:
        """The setpoints that operators dial in for their aims."""
        return self.rounded(aims)

    def logged(self, inputs: Table, rng: np.random.Generator) -> Table:
        """What the plant's records keep of the context and setpoints."""
        return inputs

    def history(self, rows: int, seed: int) -> pd.DataFrame:
        """Past production, as logged."""
        rng = np.random.default_rng([seed, 0])
        context = self.rounded(self.draw_context(rows, rng))
        shocks = self.shocks(rows, rng)
        inputs = self.rounded(self.logged(context | self.operated(context, shocks, rng), rng))
        table = inputs | self.rounded(self.measured(inputs, shocks))
        return pd.DataFrame({"id": [f"R{row + 1:05d}" for row in range(rows)], **table})

    def operated(self, context: Table, shocks: Floats, rng: np.random.Generator) -> Table:
        """The setpoints that operators choose, straying included."""
        aims = self.aims(context)
        for name, size in self.straying.items():
            answer = self.answering.get(name, 0) * np.sqrt(self.hidden_share)
            whim = np.sqrt(1 - answer**2) * rng.standard_normal(len(shocks))
            aims[name] = aims[name] + size * (whim + answer * shocks[:, -1])
        return self.settings(context, aims)

    def orders(self, count: int, seed: int) -> pd.DataFrame:
        """New orders, drawn as history's were but from another stream of the seed."""
        production = self.draw_context(count * ORDER_SPACING, np.random.default_rng([seed, 1]))
        context = self.rounded({name: values[::ORDER_SPACING] for name, values in production.items()})
        return pd.DataFrame({"id": [f"order-{row + 1}" for row in range(count)], **context})

    def usual(self, orders: pd.DataFrame) -> pd.DataFrame:
        """The operators' rule for each order, without their straying."""
        context = _table(orders)
        return pd.DataFrame(self.settings(context, self.aims(context)), index=orders.index)

    def truth(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The outcomes without scatter, for rows of context and setpoints."""
        return pd.DataFrame(self.equations(_table(frame)), index=frame.index)

    def measure(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The outcomes as one run of each row would measure them."""
        return pd.DataFrame(self.measured(_table(frame), self.shocks(len(frame), rng)), index=frame.index)

    def produce(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The rows of history that these orders and settings would leave."""
        inputs = self.rounded(self.logged(_table(frame.drop(columns="id")), rng))
        results = self.rounded(self.measured(inputs, self.shocks(len(frame), rng)))
        return pd.DataFrame({"id": frame["id"].to_numpy(), **inputs, **results})

    def shocks(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of unit variance: a row a run, a column a cause of scatter, the hidden cause last."""
        draws = rng.standard_normal((count, len(self.scatter.causes) + 1))
        if self.variant == "heavy_tails":
            draws *= np.sqrt((TAIL_FREEDOM - 2) / rng.chisquare(TAIL_FREEDOM, (count, 1)))
        return draws

    def measured(self, inputs: Columns, shocks: Floats) -> dict[str, Floats]:
        """The outcomes under the given shocks, whose rows broadcast against the inputs' last axis."""
        strength = np.sqrt(self.hidden_share / HIDDEN_SHARE)
        hidden = {name: strength * size for name, size in self.scatter.hidden_effect.items()}
        causes = [*self.scatter.causes.values(), hidden]
        scale: Floats | float = 1.0
        if self.variant == "uneven":
            column, typical, doubling = self.scatter.doubles_with
            scale = 2 ** ((inputs[column] - typical) / doubling)
        return {
            name: np.maximum(value + scale * (shocks @ [cause.get(name, 0.0) for cause in causes]), 0)
            for name, value in self.equations(inputs).items()
        }

    def rounded(self, table: Table) -> Table:
        """The table at the plant's resolution."""
        return {
            name: np.round(np.round(values / step) * step, 8)
            if (step := self.resolution.get(name))
            else values
            for name, values in table.items()
        }


def logistic(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)


def bounded_normal(
    rng: np.random.Generator, count: int, mean: float, sd: float, low: float, high: float
) -> Floats:
    return np.clip(rng.normal(mean, sd, count), low, high)


def by_label(labels: NDArray[Any], values: Mapping[str, float]) -> Floats:
    """Each label's value."""
    return np.array([values[label] for label in labels], dtype=float)


def _table(frame: pd.DataFrame) -> Table:
    return {name: frame[name].to_numpy() for name in frame.columns}
