"""What every fitted model is: plain arrays that give a mean and a variance."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from setpoint.arrays import Bools, Floats

Moments = tuple[Floats, Floats]


class DamagedError(ValueError):
    """Stored content that is not what was written."""


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """A frozen dataclass whose fields are arrays, JSON scalars, predictors, or tuples of those."""

    kinds: ClassVar[dict[str, type["Predictor"]]] = {}

    tag: ClassVar[str]
    stored_as: ClassVar[tuple[str, ...]]
    continuous: ClassVar[bool] = False  # Whether it adds no jumps to those of its parts.

    def __init_subclass__(cls, stored: str | None = None) -> None:
        """`stored` is the tag and the fields' keys, in order, that model files use. They never change."""
        if stored:
            cls.tag, *keys = stored.split()
            cls.stored_as, Predictor.kinds[cls.tag] = tuple(keys), cls

    @abstractmethod
    def predict(self, x: Floats) -> Moments:
        """The mean, and the model variance, for each row of C-ordered `x`.

        A row's answer must not depend on the rest of the batch, to the last bit: so no BLAS here.
        The caller may write to both arrays.
        """

    @abstractmethod
    def check(self, width: int) -> None:
        """Raise `DamagedError` unless it is safe to predict rows of `width` columns."""

    def bind(self, values: Floats, free: Bools) -> "Predictor":
        """The same model over the `free` columns alone, the others held at their `values`."""
        return Pinned(self, values, free)

    @property
    def smooth(self) -> bool:
        """Whether its predictions are known to have no jumps."""
        values = (getattr(self, field.name) for field in fields(self))
        parts = [part for value in values for part in (value if isinstance(value, tuple) else [value])]
        return self.continuous and all(part.smooth for part in parts if isinstance(part, Predictor))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Workers receive read-only memory maps, for which each kernel would be compiled again.
        def own(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(own, value))
            return np.require(value, requirements=("W", "C", "E")) if isinstance(value, np.ndarray) else value

        self.__dict__.update({name: own(value) for name, value in state.items()})


@dataclass(frozen=True, eq=False)
class Pinned(Predictor):
    """A predictor that has no cheaper way to bind: the constants are put back before each call."""

    predictor: Predictor
    values: Floats
    free: Bools

    def predict(self, x: Floats) -> Moments:
        whole = np.tile(self.values, (len(x), 1))
        whole[:, self.free] = x
        return self.predictor.predict(whole)

    def check(self, width: int) -> None:
        self.predictor.check(len(self.values))


def in_chunks(predict: Callable[[Floats], Moments], x: Floats, rows: int) -> Moments:
    """Predict `rows` at a time, so that the work stays in the cache."""
    if len(x) <= rows:
        return predict(x)
    means, variances = zip(*(predict(x[at : at + rows]) for at in range(0, len(x), rows)), strict=True)
    return np.concatenate(means), np.concatenate(variances)


def require(condition: object, what: str) -> None:
    if not condition:
        raise DamagedError(what)


def require_array(array: object, dtype: type, *shape: int | None, finite: bool = True) -> None:
    """Require a C-ordered array of this type and shape, in which None stands for any length."""
    if not isinstance(array, np.ndarray) or array.dtype != dtype or not array.flags.c_contiguous:
        raise DamagedError("an array has the wrong type")
    require(array.ndim == len(shape), "an array has the wrong shape")
    lengths = zip(shape, array.shape, strict=True)
    require(all(wanted in (None, found) for wanted, found in lengths), "an array has the wrong shape")
    require(not finite or np.isfinite(array).all(), "an array holds a value that is not finite")


def require_number(value: object) -> None:
    require(isinstance(value, float) and np.isfinite(value), "a number is missing or not finite")


def to_content(value: Any) -> Any:
    """A predictor as nested JSON values and arrays."""
    if isinstance(value, Predictor):
        parts = (to_content(getattr(value, field.name)) for field in fields(value))
        return {"form": value.tag, "fields": dict(zip(value.stored_as, parts, strict=True))}
    return [to_content(item) for item in value] if isinstance(value, tuple) else value


def from_content(content: Any, width: int) -> Predictor:
    """The inverse of `to_content`, checked for rows of `width` columns."""

    def build(value: Any) -> Any:
        if isinstance(value, dict):
            kind = Predictor.kinds[value["form"]]
            return kind(*(build(value["fields"][key]) for key in kind.stored_as))
        return tuple(map(build, value)) if isinstance(value, list) else value

    try:
        predictor: Predictor = build(content)
        predictor.check(width)
    except (KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise DamagedError("it does not describe a model") from error
    return predictor
