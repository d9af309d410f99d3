"""Where a scenario's tables are, and how to read them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PlainValidator, field_validator, model_validator

from setpoint import caps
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

DATABASE_FIX = (
    "Give a database under `tables`, as in "
    '`tables: {heats: {url: "${PLANT_DB}", query: select * from heats}}`.'
)
_SQLITE_FILE = re.compile(r"sqlite(?:\+\w+)?:///([^?$]+)(?:\?.*)?")


def is_url(text: str) -> bool:
    """A database's address, or the variable that holds one."""
    return bool(re.match(r"[A-Za-z][\w+]+://|\$\{\w+\}$", text))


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


class Files(Layout):
    """Files of one shape, and how they were saved."""

    shorthand = "path"
    path: Texts = ()
    """Files or patterns, relative to the scenario: csv, tsv, xlsx, xls, ods or parquet."""
    timezone: Text | None = None
    """For a query: the zone of times that state none, such as Europe/Berlin."""

    @field_validator("path")
    @classmethod
    def _no_url(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        if any(map(is_url, paths)):
            raise Misfit(f"Found a URL, where a file is needed. {DATABASE_FIX}")
        return paths

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (LookupError, ValueError, OSError):
            raise Misfit(f"Found '{zone}'. Name a time zone such as Europe/Berlin or UTC.") from None
        return zone


class QueryTable(Files):
    """A table for a query: files, or what a database answers."""

    url: Annotated[Text | None, Field(repr=False)] = None
    """A SQLAlchemy URL. ${NAME} is taken from the environment, and sqlite:///plant.db is beside this file."""
    query: Text | None = None
    """A SELECT in the database's own SQL. Without one, the table of this name is read whole."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.path) == bool(self.url):
            raise Misfit("A table needs either `path` or `url`. Give one of the two.")
        if self.path and self.query:
            raise Misfit("Only a database has a query of its own. Move it out, beside `tables`.", "query")
        return self

    @property
    def files(self) -> tuple[str, ...]:
        found = _SQLITE_FILE.fullmatch(self.url or "")
        return (found[1],) if found else self.path


class Source(Files):
    """Rows from files, or from a query on tables."""

    tables: dict[str, QueryTable] = Field(default={})
    """In place of `path`: files, patterns and databases, under the names that `query` uses."""
    query: Text | None = None
    """One SELECT, in DuckDB's SQL, that makes a row for each heat. A lone table needs none."""
    timeout: Annotated[Positive, Field(le=86_400)] = caps.QUERY_SECONDS
    """The seconds that each query may take."""
    memory_mb: Annotated[Ordinal, Field(le=10**7)] = caps.QUERY_MEGABYTES
    """The working memory that `query` may take."""

    @classmethod
    def arranged(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        if "url" in given:
            raise Misfit(DATABASE_FIX, "url")
        return given

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.path and self.is_query:
            raise Misfit("Found `path` beside `tables` or `query`. Name the file under `tables`.", "path")
        if self.path and self.timezone:
            raise Misfit("Only a query's tables have a time zone. Remove it.", "timezone")
        if len(self.tables) > 1 and not self.query:
            raise Misfit(
                "Several tables need a `query` that joins them. `setpoint init` drafts one.", "tables"
            )
        if len({name.lower() for name in self.tables}) < len(self.tables):
            raise Misfit("Two tables' names differ only in case, which SQL ignores. Rename one.", "tables")
        return self

    @property
    def is_query(self) -> bool:
        return bool(self.tables or self.query)

    @property
    def files(self) -> tuple[str, ...]:
        """Every file or pattern that is named."""
        return (*self.path, *(path for table in self.tables.values() for path in table.files))


class Data(Source):
    """The plant's history."""

    columns: dict[str, Column] = Field(default={})
    """Name used here -> header in the file."""
    id: Text | None = None
    """The column that names each row."""
    time: Text | None = None
    """The column that dates each row. Models are then also validated on the latest rows."""
    advice: Texts = ()
    """Files or patterns of earlier answers, matched to history by id. A pattern may match none yet."""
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

    @field_validator("advice")
    @classmethod
    def _only_files(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        if any(is_url(path) or not path.strip() for path in paths):
            raise Misfit(
                "Earlier answers are files. Give a path or a pattern, such as shifts/*/setpoints.csv."
            )
        return paths


class OrderFile(Source):
    """A file of orders, or a query for them, which may also use history's tables."""

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if not self.path and not self.is_query:
            raise Misfit("The orders need a `path`, or `tables` and a `query`. Add one.")
        return self
