"""A user's own scikit-learn regressor or Python function. These live in memory only."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.predictors import Moments, Predictor

Labels = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Called(Predictor):
    outcome: str
    function: Callable[[pd.DataFrame], Any]
    frame: Callable[[Floats], pd.DataFrame]

    def predict(self, x: Floats) -> Moments:
        if not len(x):
            return np.zeros(0), np.zeros(0)
        answer = self.function(self.frame(x))
        try:
            return np.array(answer, dtype=np.float64).reshape(len(x)), np.zeros(len(x))
        except (TypeError, ValueError):
            raise SetpointError(
                f"models: the model of '{self.outcome}' must give one number a row."
            ) from None

    def check(self, width: int) -> None:
        """It is never read from a file."""


@dataclass(frozen=True)
class _Frames:
    """Rows by name. With `fills`, blanks are filled and each category is a 0/1 column."""

    names: tuple[str, ...]
    labels: Labels
    fills: Floats | None = None

    def __call__(self, x: Floats) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for index, (name, values) in enumerate(zip(self.names, x.T, strict=True)):
            labels = self.labels.get(name)
            if labels is None:
                columns[name] = values if self.fills is None else np.nan_to_num(values, nan=self.fills[index])
            elif self.fills is None:
                columns[name] = np.array([*labels, None], dtype=object)[
                    np.nan_to_num(values, nan=-1).astype(int)
                ]
            else:
                columns |= {f"{name}={label}": 1.0 * (values == code) for code, label in enumerate(labels)}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(x)))


class _Regressor(Estimator):
    outcome: str
    given: Any
    labels: Labels

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.base import clone

        frames = _Frames(sample.names, self.labels, np.nan_to_num(np.nanmedian(sample.x, axis=0)))
        regressor = clone(self.given, safe=False)
        regressor.fit(frames(sample.x), sample.y)
        return Fitted(with_standard_error(Called(self.outcome, regressor.predict, frames), sample))


class _Function(_Regressor):
    def fit(self, sample: Sample, seed: int) -> Fitted:
        note = "Its function is taken as given. If that was fitted to this history, the scores flatter it."
        return Fitted(Called(self.outcome, self.given, _Frames(sample.names, self.labels)), notes=(note,))

    def fit_subsets(
        self, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
    ) -> Iterator[Fitted]:
        return iter([self.fit(sample, seed)] * len(subsets))


def custom_estimator(scenario: Scenario, history: History, outcome: str, given: object) -> Estimator:
    declared = scenario.outcomes[outcome]
    if declared.rises_with or declared.falls_with:
        problem = (
            "your own model can't be made to obey rises_with or falls_with. Remove them, or name a model."
        )
        raise scenario.error(("outcomes", outcome), problem)
    is_regressor = hasattr(given, "fit") and hasattr(given, "predict")
    if isinstance(given, type) or not (is_regressor or callable(given)):
        raise SetpointError(
            f"models: '{outcome}' needs a regressor, such as Ridge(), or a function of a DataFrame; "
            f"found {given!r}."
        )
    return (_Regressor if is_regressor else _Function)(
        outcome=outcome, given=given, labels=history.categories
    )
