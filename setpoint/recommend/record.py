"""`result.json`: a run as it is stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from setpoint.errors import SetpointError
from setpoint.recommend.answers import Answer, Outlook, TotalUse


@dataclass(frozen=True)
class RunRecord:
    """`result.json`."""

    format: Literal[1]
    name: str
    created: str
    versions: dict[str, str]
    data_hash: str
    rows: int
    seed: int
    optimizer: dict[str, Any]
    minimize: list[str]
    maximize: list[str]
    units: dict[str, str]
    models: dict[str, dict[str, Any]]
    notes: list[str]
    orders: list[Answer]
    totals: list[TotalUse] = field(default_factory=list)
    gap: float | None = None
    outlook: Outlook | None = None

    def to_json(self) -> bytes:
        return to_json(self, indent=1, inf_nan_mode="null")


@dataclass(frozen=True)
class SideBySideRecord:
    """`result.json` for several scenarios."""

    format: Literal[1]
    scenarios: dict[str, RunRecord]

    def to_json(self) -> bytes:
        return to_json(self, indent=1, inf_nan_mode="null")


def read_result(path: str | Path) -> RunRecord | SideBySideRecord:
    """Open a `result.json`."""
    try:
        return TypeAdapter[RunRecord | SideBySideRecord](RunRecord | SideBySideRecord).validate_json(
            Path(path).read_bytes()
        )
    except OSError as error:
        raise SetpointError(f"{path}: can't be read: {error.strerror}.") from error
    except ValidationError as error:
        raise SetpointError(f"{path}: not a result of format 1: {error.errors()[0]['msg']}.") from error
