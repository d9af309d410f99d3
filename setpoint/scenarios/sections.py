"""The sections of a scenario file. A field's docstring is its description in the JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from setpoint.scenarios.specs import Range
from setpoint.scenarios.values import (
    Arithmetic,
    Misfit,
    Number,
    Ordinal,
    Positive,
    SchemaSection,
    Text,
    Texts,
    as_number,
    plain,
)


class Method(SchemaSection):
    """A name, alone or with its options beside it."""

    shorthand = "name"
    name: Text = "auto"
    options: dict[str, Any] = Field(default={})

    @classmethod
    def arranged(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        options = {key: value for key, value in given.items() if key != "name"}
        if isinstance(options.get("options"), Mapping):
            options |= options.pop("options")
        return {"name": given.get("name"), "options": plain(options)}


class Setpoint(Range):
    """Something that the engineer can change. Bounds default to the range in history."""

    step: Positive | None = None
    """Values are whole multiples of this, counted from 0."""
    unit: Text | None = None
    price: Number | None = None
    """The cost of one unit. `priced` is the sum of price x setpoint."""
    min_if_used: Positive | None = None
    """The value is either 0 or at least this."""
    max_move: Annotated[Number, Field(ge=0)] | None = None
    """The furthest that a recommendation may move from the order's plan."""
    tolerance: Annotated[Number, Field(ge=0)] | None = None
    """How far the logged value may be from the advice, in a row that was run as advised."""
    choices: Annotated[Texts, Field(min_length=1)] | None = None
    """The categories or sizes to choose among. Numbers may be used in formulas, and may have a price."""

    @property
    def numbers(self) -> tuple[float, ...]:
        """The choices, if they are all numbers."""
        try:
            return tuple(map(as_number, self.choices or ()))
        except Misfit:
            return ()


class Tune(SchemaSection):
    """A search for the model's options, on inner folds."""

    shorthand = "trials"
    trials: Ordinal = 30


def _switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


OptionalEnd = Annotated[
    float | Literal["none"] | None,
    PlainValidator(
        lambda value: "none" if str(value).lower() == "none" else as_number(value),
        json_schema_input_type=float | Literal["none"] | None,
    ),
]


class Outcome(SchemaSection):
    """Something measured, which a model learns from history."""

    model: Method = Method()
    kind: Literal["continuous", "skewed", "pass_fail"] | None = None
    """Inferred if left out. A skewed outcome is learned by its logarithm."""
    resolution: Annotated[Number, Field(ge=0)] | None = None
    """The step that results are rounded to, or 0 for none. Inferred if left out."""
    min: OptionalEnd = None
    """A floor that no result can pass, or `none`. Inferred if left out. It is not a limit."""
    max: OptionalEnd = None
    """A ceiling that no result can pass, or `none`. Inferred if left out. It is not a limit."""
    inputs: Texts | None = None
    """What the model learns from; all context and setpoints if left out."""
    baseline: Arithmetic | None = None
    """Known physics. The model learns only the remainder, without this formula's setpoints."""
    tolerance: Positive | None = None
    """A prediction this close counts as a hit."""
    unit: Text | None = None
    tune: Annotated[Tune | None, BeforeValidator(_switch, json_schema_input_type=Tune | bool | None)] = None
    rises_with: Texts = ()
    """Inputs that can only raise the outcome."""
    falls_with: Texts = ()
    """Inputs that can only lower the outcome."""


class RegionChoice(SchemaSection):
    """Where recommendations may lie."""

    shorthand = "kind"
    kind: Literal["similar", "hull", "box"] = "similar"
    in_spec: bool = False
    """Keep only the rows that met the limits."""
    rows: Ordinal = 200
    """About how many similar rows make the region."""


class TrialChoice(SchemaSection):
    """How `trial` divides a book. The other orders get the advice of `run`."""

    share: Annotated[Number, Field(ge=0, le=1)] = 0.3
    """The share of orders that explore."""
    control: Annotated[Number, Field(ge=0, le=1)] = 0.1
    """The share that keep to their plan or to usual practice, so that the saving can be measured."""
    confidence: Annotated[Number, Field(gt=0, lt=1)] | None = None
    """The chance that a trial meets all its limits. If left out, it is `confidence`, or else 0.9."""

    @classmethod
    def arranged(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A default gives way to the share that is stated."""
        for stated, other in (("share", "control"), ("control", "share")):
            if isinstance(value := given.get(stated), int | float) and given.get(other) is None:
                return {**given, other: min(cls.model_fields[other].default, max(1 - value, 0))}
        return given

    @model_validator(mode="after")
    def _within_the_book(self) -> Self:
        if self.share + self.control > 1 + 1e-9:
            raise Misfit(
                f"share and control add up to {self.share + self.control:g}, which is more than the whole "
                "book. Lower one, so that they add up to 1 at most."
            )
        return self
