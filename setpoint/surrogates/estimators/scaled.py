"""Models that need standardised inputs: neighbours, support vectors and a multilayer perceptron."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import standard_encoding
from setpoint.surrogates.estimators.exporters import export_mlp, export_svr
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.predictors import Neighbours, Predictor, Sum

# Support vector regression takes time as the square of the rows, or worse.
MOST_SVR_ROWS = 10_000


class NearestNeighbours(Estimator):
    neighbours: int = Field(default=5, ge=1, le=1000)

    space: ClassVar[Mapping[str, SearchRange]] = {"neighbours": SearchRange(1, 50, log=True)}

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = standard_encoding(sample)
        count = min(self.neighbours, len(sample.y))
        return Fitted(encoding.around(Neighbours.of(encoding(sample.x), sample.y, count)))


class SupportVectors(Estimator):
    """`C` and `epsilon` apply to the standardised outcome."""

    C: float = Field(default=1.0, gt=0, le=1e6)
    gamma: float | None = Field(default=None, gt=0)  # Left out, 1 / the number of features.
    epsilon: float = Field(default=0.1, ge=0)
    kernel: Literal["rbf", "linear"] = "rbf"

    space: ClassVar[Mapping[str, SearchRange]] = {
        "C": SearchRange(0.1, 100.0, log=True),
        "gamma": SearchRange(1e-3, 1.0, log=True),
        "epsilon": SearchRange(0.01, 0.5, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.svm import SVR

        encoding = standard_encoding(sample)
        rows = np.sort(np.random.default_rng(seed).permutation(len(sample.y))[:MOST_SVR_ROWS])
        gamma = self.gamma or 1 / len(encoding.source)
        model = SVR(kernel=self.kernel, C=self.C, gamma=gamma, epsilon=self.epsilon)
        model.fit(encoding(sample.x[rows]), standard_outcome(sample)[rows])
        predictor = in_outcome_units(encoding.around(export_svr(model)), sample)
        notes = (
            (f"svr learned from {len(rows):,} rows drawn at random.",) if len(rows) < len(sample.y) else ()
        )
        return Fitted(with_standard_error(predictor, sample), notes=notes)


class Perceptron(Estimator):
    layers: tuple[Annotated[int, Field(ge=1, le=1024)], ...] = Field(
        default=(64, 32), min_length=1, max_length=8
    )
    activation: Literal["relu", "tanh"] = "relu"
    alpha: float = Field(default=1.0, ge=0)
    rate: float = Field(default=0.003, gt=0, le=1)
    epochs: int = Field(default=200, ge=1, le=100_000)

    space: ClassVar[Mapping[str, SearchRange | Sequence[Any]]] = {
        "alpha": SearchRange(1e-3, 10.0, log=True),
        "rate": SearchRange(3e-4, 1e-2, log=True),
        "activation": ("relu", "tanh"),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.neural_network import MLPRegressor

        encoding = standard_encoding(sample)
        model = MLPRegressor(
            hidden_layer_sizes=self.layers,
            activation=self.activation,
            alpha=self.alpha,
            learning_rate_init=self.rate,
            max_iter=self.epochs,
            random_state=seed,
        )
        model.fit(encoding(sample.x), standard_outcome(sample))
        return Fitted(
            with_standard_error(in_outcome_units(encoding.around(export_mlp(model)), sample), sample)
        )


def standard_outcome(sample: Sample) -> Floats:
    return np.asarray((sample.y - sample.y.mean()) / sample.y.std())


def in_outcome_units(predictor: Predictor, sample: Sample) -> Predictor:
    """A predictor fitted to `standard_outcome`, scaled back."""
    return Sum((predictor,), np.array([sample.y.std()]), float(sample.y.mean()))
