"""Limits, and the specs that vary them by order."""

from collections.abc import Container
from numbers import Real
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from setpoint.errors import SetpointError
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.values import Misfit, Number, SchemaSection, Text, Texts, as_number, as_text, found

Side = Literal["min", "max"]


class Range(SchemaSection):
    """Both ends are included, and either may be left out."""

    min: Number | None = None
    max: Number | None = None
    as_written: bool | None = None
    """The ends are meant, though they are a hundred or a thousand times off the size of history's values."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if isinstance(self.min, float) and isinstance(self.max, float) and self.min > self.max:
            raise Misfit(f"min {self.min:g} is above max {self.max:g}. Swap them, or correct one.")
        return self


def _number_or_word(value: object) -> float | str:
    try:
        return as_number(value)
    except Misfit:
        return as_text(value)


def _number_or_formula(value: object) -> float | Formula:
    try:
        formula = Formula(value) if isinstance(value, str) else value
    except SetpointError as error:
        if not str(value).lstrip(" +-<>≤≥")[:1].isdigit():
            raise Misfit(str(error)) from None
        formula = None  # Such as 355 MPa or 0,02, which were meant as numbers.
    return formula if isinstance(formula, Formula) and formula.names else as_number(value)


_AS_WRITTEN = PlainSerializer(
    lambda end: end.text if isinstance(end, Formula) else end, return_type=float | str
)
End = Annotated[
    float | Formula,
    PlainValidator(_number_or_formula, json_schema_input_type=float | str),
    _AS_WRITTEN,
]


class Total(Range):
    """A limit on the sum over a book's orders."""

    per: Text | None = None
    """A column of the orders, such as the day or the line. The limit applies to each of its values."""

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise Misfit("Give the total a `min` or a `max`, as in {max: 5000}.")
        return self


class Limit(Range):
    """What an outcome or a formula must meet."""

    min: End | None = None  # type: ignore[assignment]
    """A number, a context column, or a formula of context."""
    max: End | None = None  # type: ignore[assignment]
    """A number, a context column, or a formula of context."""
    equals: (
        Annotated[
            float | str | Formula,
            PlainValidator(_number_or_word, json_schema_input_type=float | str),
            _AS_WRITTEN,
        ]
        | None
    ) = None
    """An exact value for a sum of setpoints, or the result wanted of a pass-or-fail outcome."""
    free: SkipJsonSchema[bool] = False
    """Written as `none`."""

    @property
    def computed(self) -> dict[str, Formula]:
        """The ends that follow from each order's context."""
        ends = {"min": self.min, "max": self.max, "equals": self.equals}
        return {key: end for key, end in ends.items() if isinstance(end, Formula)}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.equals is not None and (self.min is not None or self.max is not None):
            raise Misfit("Found `equals` beside `min` or `max`. Keep one or the other.")
        if self.free and (self.min, self.max, self.equals) != (None, None, None):
            raise Misfit("Found `free` beside a limit. Keep one or the other.")
        return self


def _none_as_free(value: object) -> object:
    if isinstance(value, str | Real):
        if str(value).strip().lower() != "none":
            raise Misfit(
                f"Found {found(value)}. Give a limit such as {{min: 355}} or {{max: 0.02}}, or `none`."
            )
        return {"free": True}
    return value


Limits = dict[
    str, Annotated[Limit, BeforeValidator(_none_as_free, json_schema_input_type=Limit | Literal["none"])]
]


def with_computed_sums(limits: dict[str, Limit], outcomes: Container[str]) -> dict[str, Limit]:
    """Only an outcome can equal a word. Anywhere else, a word under `equals` is a formula of context."""
    read = dict(limits)
    for name, limit in limits.items():
        if name not in outcomes and isinstance(limit.equals, str):
            try:
                read[name] = limit.model_copy(update={"equals": _number_or_formula(limit.equals)})
            except Misfit as misfit:
                raise Misfit(str(misfit), name, "equals") from None
    return read


class Condition(Range):
    """A value, a list of values, or a range."""

    shorthand = "one_of"
    one_of: Texts | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.one_of) == (self.min is not None or self.max is not None):
            raise Misfit("Give either a value, a list of values, or a range such as {min: 40}.")
        return self


class Spec(SchemaSection):
    """Limits for the orders that match."""

    when: dict[str, Condition]
    """Conditions on the context, all of which must hold."""
    limits: Limits
    """Each end given here replaces that end of the scenario's limit, and `none` lifts the limit."""
