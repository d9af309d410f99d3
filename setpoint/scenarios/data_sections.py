"""Where a scenario's tables are, and how to read them."""

from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, field_validator, model_validator

from setpoint.scenarios.specs import Condition, Range
from setpoint.scenarios.values import (
    Misfit,
    Number,
    Ordinal,
    Positive,
    SchemaSection,
    Text,
    Texts,
    found,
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
