"""What requests hold. The rows' fields come from the scenario, so the OpenAPI document is the plant's own."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar

import numpy as np
import pandas as pd
from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, JsonValue, create_model, model_validator

from setpoint.data import History
from setpoint.files.reading import Upload
from setpoint.scenarios import Scenario

MOST_ROWS = 100_000
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Label = Annotated[str, Field(coerce_numbers_to_str=True, max_length=10_000)]


def _is_unicode(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which no UTF-8 text can hold."""
    return text.encode(errors="ignore").decode() == text


class Row(BaseModel):
    """A row of a table. As in a file, columns that the scenario does not use are ignored."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="after")
    def _is_flat(self) -> "Row":
        for name, value in (self.model_extra or {}).items():
            if isinstance(value, list | dict):
                raise ValueError(f"'{name}' should be a number, text or null")
            if not _is_unicode(f"{name}{value}"):
                raise ValueError(f"'{name}' holds a character that is not Unicode")
        return self


PlantRow = TypeVar("PlantRow", bound=Row)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RowsBody(Body, Generic[PlantRow]):
    rows: list[PlantRow] = Field(min_length=1, max_length=MOST_ROWS)


class OrdersBody(Body, Generic[PlantRow]):
    orders: list[PlantRow] = Field(min_length=1, max_length=MOST_ROWS)


class SearchOptions(Body):
    """The options of `setpoint run`."""

    optimizer: str | None = None
    evaluations: int | None = Field(default=None, ge=1)
    seed: int | None = Field(default=None, ge=0)
    explain: bool = True

    def options(self) -> dict[str, Any]:
        return self.model_dump(include=set(SearchOptions.model_fields))


class RunRequest(SearchOptions, Generic[PlantRow]):
    orders: list[PlantRow] | None = Field(
        default=None, min_length=1, max_length=MOST_ROWS, description="Left out: the scenario's own orders."
    )


class ErrorBody(BaseModel):
    """Why a request was refused."""

    detail: str


class Health(BaseModel):
    status: Literal["ok", "stale"]
    problem: str | None = Field(description="Why the changed files are not in use, if `stale`.")
    updating: bool = False
    scenario: str
    version: str
    rows: int
    models: dict[str, str]
    models_hash: str
    data_hash: str
    latest: str | float | None = Field(description="The `data.time` of history's latest row.")


class Predicted(BaseModel):
    """The rows of predictions.csv."""

    rows: list[dict[str, JsonValue]]
    notes: list[str]


def row_model(scenario: Scenario, history: History) -> type[Row]:
    """Fields go by alias, since a plant's names need not be Python's."""
    fields: dict[str, Any] = {"id": (Label | None, None)}
    for position, name in enumerate([*scenario.context, *scenario.setpoints]):
        labels = history.categories.get(name)
        about = f"One of: {', '.join(labels[:50])}" if labels else scenario.unit(name) or None
        kind = Label | None if labels else Number | None
        fields[f"column {position}"] = (kind, Field(None, alias=name, title=name, description=about))
    if history.time is not None and (time := scenario.data.time or "id") not in ("id", *scenario.names):
        about = "When it is made. Left out: just after history's latest row."
        kind = Label | None if history.time.dtype.kind == "M" else Number | None
        fields["column of time"] = (kind, Field(None, alias=time, title=time, description=about))
    return create_model("Row", __base__=Row, __doc__=Row.__doc__, **fields)


def latest_time(history: History) -> str | float | None:
    if history.time is None or np.isnan(history.time).all():
        return None
    time = np.fmax.reduce(history.time)
    return pd.Timestamp(time).isoformat() if isinstance(time, np.datetime64) else float(time)


def frame_of(rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame([row.model_dump(by_alias=True, exclude_unset=True) for row in rows], dtype=object)


async def upload_of(file: UploadFile) -> Upload:
    """The file's bytes. Its name only tells the format and labels messages: nothing is opened by it."""
    return Upload(file.filename or "upload.csv", await file.read())
