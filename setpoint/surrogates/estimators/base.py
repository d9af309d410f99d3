"""What an estimator is: validated options, and a way to fit a predictor to rows."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from setpoint.arrays import Bools, Floats, Ints
from setpoint.scenarios.values import Keys
from setpoint.surrogates.predictors import Predictor, constant

if TYPE_CHECKING:
    from setpoint.scenarios import Scenario


@dataclass(frozen=True)
class Sample:
    """Rows to learn from. `x` is in C order and may hold blanks; `y` has none."""

    x: Floats
    y: Floats
    groups: Ints
    names: tuple[str, ...]
    levels: Ints  # For each column, its number of categories, or 0 for a number.
    directions: Ints  # For each column, 1 if the outcome rises with it, -1 if it falls, else 0.

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "Sample":
        """Independent rows of plain numbers."""
        width = x.shape[1]
        names = tuple(f"x{column}" for column in range(width))
        none = np.zeros(width, dtype=np.int64)
        return cls(np.ascontiguousarray(x), y, np.arange(len(y)), names, none, none)

    def take(self, rows: Ints | Bools) -> "Sample":
        return replace(self, x=self.x[rows], y=self.y[rows], groups=self.groups[rows])

    def column(self, name: str) -> Floats:
        return self.x[:, self.names.index(name)]


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor  # Over the sample's columns as they are.
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON values.
    notes: tuple[str, ...] = ()
    # Fits simpler models to the same rows, which are scored beside this one as details["comparison"].
    rivals: Callable[[], Mapping[str, Predictor]] = dict


@dataclass(frozen=True)
class SearchRange:
    """The values that tuning may give an option: whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


class Estimator(BaseModel):
    """A model's options are the fields. Libraries are imported in `fit`, since stored models need none."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    space: ClassVar[Mapping[str, SearchRange | Sequence[Any]]] = {}  # For tuning: a range, or the choices.
    monotone: ClassVar[bool] = False  # Whether `fit` obeys `Sample.directions`.
    general: ClassVar[bool] = True  # Whether it suits any outcome with no options given.
    # Whether it is a Gaussian process at heart, with no form that taking logarithms would change.
    nonparametric: ClassVar[bool] = False
    only_named_columns: ClassVar[bool] = False  # Whether it learns from `columns` and nothing else.
    # Whether an input that is another outcome is learned from as predicted out of fold, not as measured.
    learns_from_predictions: ClassVar[bool] = False

    @abstractmethod
    def fit(self, sample: Sample, seed: int) -> Fitted:
        """Learn everything, scaling and filling included, from this sample alone.

        It has at least two rows, and neither its outcome nor all of its columns are constant.
        """

    def fit_subsets(
        self, sample: Sample, subsets: Sequence[Bools], folds: Ints, seed: int
    ) -> Iterator[Fitted]:
        """A model of each subset of the rows. The first leave out each of the `folds` in rising order.

        An estimator that needs out-of-fold predictions itself can share this work instead of nesting it.
        """
        for rows in subsets:
            yield fit_safely(self, sample.take(rows), seed)

    def seconds(self, rows: int) -> float:
        """Roughly how long validating it takes, which decides whether other cores are started at once."""
        return rows / 10_000

    def columns(self) -> dict[Keys, str]:
        """The columns that the options name, each under its option's keys. They become inputs."""
        return {}

    def check(self, scenario: "Scenario", outcome: str) -> None:
        """Raise `scenario.error` if the options do not suit this scenario."""

    def describe(self, comparison: Mapping[str, Mapping[str, float]]) -> str:
        """A note on the held-out scores of the "model" and of each of its rivals."""
        listed = ", ".join(f"{name} {score['rmse']:.4g}" for name, score in comparison.items())
        return f"RMSE on rows that they did not see: {listed}."


def varies(values: Floats) -> bool:
    """Whether the values differ by more than the rounding that a computed constant can have."""
    return len(values) > 0 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def typical_size(values: Floats) -> float:
    return float(values.std()) if varies(values) else 1.0


def nothing_to_learn(sample: Sample) -> bool:
    blank = np.isnan(sample.x)
    informative = (
        0 < missing.sum() < len(missing) or varies(column[~missing])
        for column, missing in zip(sample.x.T, blank.T, strict=True)
    )
    return not (varies(sample.y) and any(informative))


def fit_safely(estimator: Estimator, sample: Sample, seed: int) -> Fitted:
    """`estimator.fit`, or the mean where the outcome or all of the inputs never vary."""
    if nothing_to_learn(sample):
        level = float(sample.y.mean() if varies(sample.y) else sample.y[0])
        note = "The outcome, or every one of its inputs, never varies in history: the model is a constant."
        return Fitted(constant(level), notes=(note,))
    return estimator.fit(sample, seed)
