"""The sections of a scenario file. A field's docstring is its description in the JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from setpoint.scenarios.specs import Condition, Range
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
    found,
    plain,
)


class Column(SchemaSection):
    """Where a name's values are in the file."""

    shorthand = "header"
    header: Text | None = None
    """The header in the file, if it is not the name itself."""
    occurrence: Ordinal | None = None
    """Which one, counting from 1, where the header is repeated."""
    position: Ordinal | None = None
    """The column's place, counting from 1, for a column with no header."""
    unit: Text | None = None
    """The unit of the file's plain numbers, where its header gives none or a wrong one."""
    scale: Number = 1.0
    """Multiplies each value, as 100 turns fractions into percentages."""
    offset: Number = 0.0
    """Added after scaling."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.position is not None and (self.header is not None or self.occurrence is not None):
            raise Misfit("Found `position` beside `header` or `occurrence`. Keep one or the other.")
        if self.scale == 0:
            raise Misfit("A scale of 0 would erase the column. Use 1 to leave it as it is.", "scale")
        return self


class Clean(SchemaSection):
    """Optional cleaning of a model's inputs, learned from its training rows only."""

    blanks: Literal["keep", "drop", "median"] = "keep"
    """Leave blank inputs to the model, drop their rows from training, or fill in the median."""
    outliers: Literal["keep", "drop", "mean", "median", "clip"] = "keep"
    """What to do with inputs beyond the box-plot fences."""
    fence: Positive = 1.5
    """How many interquartile ranges the fences lie beyond the quartiles."""

    @property
    def is_on(self) -> bool:
        return self.blanks != "keep" or self.outliers != "keep"


def _header_row(value: object) -> int | str:
    if str(value).lower() == "none":
        return "none"
    if isinstance(value, bool) or not str(value).isdecimal() or not int(str(value)):
        raise Misfit(f"Found {found(value)}. Give a row's number, counting from 1, or `none`.")
    return int(str(value))


class Layout(SchemaSection):
    """How a file was saved. Each is worked out from the file if left out."""

    encoding: Text | None = None
    """The text encoding, such as utf-8, cp1251 or gb18030."""
    separator: Annotated[Text, Field(pattern=r"^[\t !#-~]$")] | None = None
    """The character between the cells of a text file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, which settles numbers such as 1,234."""
    dates: Literal["day_first", "month_first"] | None = None
    """Settles dates such as 01/02/2026."""
    sheet: Texts = ()
    """The workbook's sheet, or several to be read one after another."""
    header: Annotated[
        int | Literal["none"] | None,
        PlainValidator(_header_row, json_schema_input_type=Ordinal | Literal["none"] | None),
    ] = None
    """The row that holds the headers, counting from 1, or `none`."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise Misfit(f"Found '{encoding}'. Name an encoding such as utf-8, cp1252 or gb18030.") from None
        return encoding


class Data(Layout):
    """The plant's history."""

    shorthand = "path"
    path: Texts = ()
    """A file or a list of files, relative to the scenario: csv, tsv, xlsx, xls, ods or parquet."""
    columns: dict[str, Column] = Field(default={})
    """Name used here -> header in the file."""
    id: Text | None = None
    """The column that names each row."""
    time: Text | None = None
    """The column that dates each row. Models are then also validated on the latest rows."""
    group: Texts = ()
    """Rows that share these columns stay in one fold."""
    where: dict[str, Condition] = Field(default={})
    """Only the rows that match are used."""
    valid: dict[str, Range] = Field(default={})
    """Ranges of columns or formulas. Outside is a bad reading."""
    categories: Texts = ()
    """Context columns whose numbers are labels, such as a furnace's number."""
    missing: Texts = ()
    """Further cell values that mean "no reading", such as -999."""
    trust: Texts = ()
    """Columns whose extreme values and zeros are real, and are never set aside."""
    clean: Clean = Clean()


class OrderFile(Layout):
    """A file of orders."""

    shorthand = "path"
    path: Text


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
    choices: Annotated[Texts, Field(min_length=1)] | None = None
    """The categories to choose among, for a setpoint that is not a number."""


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
    kind: Literal["continuous", "pass_fail"] | None = None
    """Left out, a column of two words, or of 0 and 1, is pass_fail."""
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
