"""How well the experiments cover some settings."""

from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.surrogates import Surrogate

# Few experiments leave a model's shape in doubt too: their variance counts as so many squared moves.
SHAPE_DOUBT = 2.5
LEAST_BIAS = 0.25  # In the scatter. The correction of the log is linear, and the cause need not be.
MISFIT_SHARE = 1 / 3  # Of the experiments' excess error: the caution multiplies it by about the inverse.


def misfit(surrogate: Surrogate, experiments: Bools) -> float:
    """By what share the model errs more on these experiments than on all rows.

    Those that went over a cliff are left to the wild errors, which know where it lies.
    """
    held_out = surrogate.held_out
    squares = (held_out.latent.clip(*held_out.span) - held_out.latent) ** 2
    known = np.isfinite(squares)
    if not (squares[known & experiments] > 0).any():
        return 0.0
    return max(float(squares[known & experiments].mean() / squares[known].mean()) - 1, 0.0)


class Coverage(NamedTuple):
    """For one combination of categories: quadratic forms in the departures and in the context."""

    rows: int
    centre: Floats
    cloud: Floats
    bias: Floats
    context_centre: Floats
    context_cloud: Floats
    misfit: float

    @classmethod
    def of(
        cls, departures: Floats, context: Floats, habit: Floats, logged_rows: int, misfit: float
    ) -> "Coverage":
        """`habit` is the operators' covariance, and `logged_rows` of theirs still bias the model."""
        count, information = len(departures), departures.T @ departures + habit
        # The variance of the fitted effect, and of the share of the log's bias that stays in it.
        pull = logged_rows * habit @ np.linalg.inv(information + logged_rows * habit)
        bias = np.linalg.inv(information) + pull.T @ np.linalg.inv(habit) @ pull
        centre, middle = departures.mean(axis=0), context.mean(axis=0)
        cloud = (departures - centre).T @ (departures - centre) / count + habit
        # One imagined row keeps a context that no experiment had at a finite distance.
        contexts = ((context - middle).T @ (context - middle) + np.eye(len(middle))) / (count + 1)
        return cls(count, centre, _mean_form(cloud), bias, middle, _mean_form(contexts), misfit)

    def moves(self, departures: Floats, context: Floats) -> tuple[Floats, Floats]:
        """The squared move in the experiments' own deviations, and the bias that they leave room for."""
        # An ordinary context doubles it, which allows for a search that picks where it is least sure.
        elsewhere = 1 + _form(context - self.context_centre, self.context_cloud)
        variance = (1 / self.rows + _form(departures, self.bias)) * np.maximum(elsewhere, 2.0)
        squared = _form(departures - self.centre, self.cloud) + SHAPE_DOUBT * variance
        return squared, np.sqrt(LEAST_BIAS**2 + variance + MISFIT_SHARE * self.misfit)


def _mean_form(covariance: Floats) -> Floats:
    """Gives the mean squared deviation over the directions."""
    return np.asarray(np.linalg.inv(covariance) / max(len(covariance), 1))


def _form(rows: Floats, matrix: Floats) -> Floats:
    return np.asarray(np.sum(rows @ matrix * rows, axis=1))
