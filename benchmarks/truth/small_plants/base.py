"""What the small plants share. Scatter acts inside their equations, so an outcome can take any shape."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from setpoint.arrays import Columns, Floats
from setpoint.examples import SimulatedPlant

NOISES = 2


class SmallPlant(SimulatedPlant):
    scenario: ClassVar[str]  # YAML, without its files

    @abstractmethod
    def respond(self, x: Columns, noise: Floats, cause: Floats) -> dict[str, Floats]:
        """The outcomes of some runs. Each row of `noise` is standard normal.

        The variance of `cause` is the hidden share. Operators answer a unit of it with one standard
        deviation of their straying, so an effect that large is wholly made up for, and a larger one in part.
        """

    @staticmethod
    def as_written(history: pd.DataFrame) -> pd.DataFrame:
        """History with the words and signs that the lab writes in place of numbers."""
        return history

    def shocks(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.standard_normal((count, NOISES + 1))

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        return self.respond(inputs, np.zeros((NOISES, 1)), np.zeros(1))

    def measured(self, inputs: Columns, shocks: Floats) -> dict[str, Floats]:
        # Limits apply to results as the lab rounds them.
        return self.rounded(self.respond(inputs, shocks.T[:-1], np.sqrt(self.hidden_share) * shocks[:, -1]))


def family(*plants: type[SmallPlant]) -> dict[str, type[SmallPlant]]:
    """Plants by name, in the order given."""
    return {plant.__name__.lower(): plant for plant in plants}


def logistic_noise(normal: Floats) -> Floats:
    """Standard normal draws as standard logistic ones, which have longer tails."""
    return log_ndtr(normal) - log_ndtr(-normal)
