"""The answers to a book of orders, as tables and as `result.json`."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from setpoint.advice.advisor import Advisor
from setpoint.advice.answers import Answer, FrontPoint
from setpoint.advice.survey import Survey, survey
from setpoint.errors import SetpointError
from setpoint.scenarios import Order

VERSIONED = ("setpoint", "numpy", "numba", "pandas", "scikit-learn")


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


@dataclass(frozen=True)
class Run:
    advisor: Advisor
    orders: tuple[Order, ...]
    answers: list[Answer]
    notes: tuple[str, ...]
    seed: int
    optimizer: str
    options: dict[str, Any]

    @property
    def complete(self) -> bool:
        """Whether every order got a recommendation."""
        return all(answer.status == "ok" for answer in self.answers)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`setpoints.csv`."""
        return self._frame([(answer, _as_point(answer)) for answer in self.answers])

    @cached_property
    def front(self) -> pd.DataFrame:
        """`front.csv`."""
        return self._frame([(answer, point) for answer in self.answers for point in answer.front])

    def _frame(self, rows: Sequence[tuple[Answer, FrontPoint]]) -> pd.DataFrame:
        experience = self.advisor.experience
        table = {
            key: pd.Series([getattr(a, key) for a, _ in rows], dtype="str")
            for key in ("id", "status", "reason")
        }
        for name, choices in zip(experience.setpoints, experience.choices, strict=True):
            table[name] = pd.Series(
                [p.setpoints.get(name) for _, p in rows], dtype="str" if choices else "float64"
            )
        numbers = {name: [point.predicted.get(name) for _, point in rows] for name in experience.reported}
        numbers["confidence"] = [answer.confidence for answer, _ in rows]
        numbers |= {key: [getattr(point, key) for _, point in rows] for key in ("pass_probability", "saving")}
        return pd.DataFrame(
            {**table, **{key: np.array(values, dtype=np.float64) for key, values in numbers.items()}}
        )

    def survey(self, index: int) -> Survey | None:
        """The surroundings of one order's recommendation; None if it has none."""
        answer, categories = self.answers[index], self.advisor.history.categories
        if answer.status != "ok" or isinstance(
            posed := self.advisor.pose(self.orders[index], self.seed), Answer
        ):
            return None
        point = [categories[n].index(v) if isinstance(v, str) else v for n, v in answer.setpoints.items()]
        return survey(posed, np.array(point, dtype=np.float64))

    def record(self) -> RunRecord:
        scenario, history = self.advisor.scenario, self.advisor.history
        names = [*scenario.context, *scenario.setpoints, *self.advisor.experience.reported]
        models = {
            name: {
                "model": model.model,
                "inputs": model.inputs,
                "metrics": model.metrics,
                "details": model.details,
            }
            for name, model in self.advisor.surrogates.items()
        }
        return RunRecord(
            1,
            scenario.name,
            datetime.now(UTC).isoformat(timespec="seconds"),
            {"python": platform.python_version(), **{name: version(name) for name in VERSIONED}},
            history.digest,
            history.rows,
            self.seed,
            {"name": self.optimizer, **self.options},
            list(scenario.minimize),
            list(scenario.maximize),
            {name: unit for name in names if (unit := scenario.unit(name))},
            models,
            list(self.notes),
            self.answers,
        )


def _as_point(answer: Answer) -> FrontPoint:
    predicted = {name: estimate.value for name, estimate in answer.predicted.items()}
    return FrontPoint(answer.setpoints, predicted, answer.pass_probability, answer.saving)


@dataclass(frozen=True)
class SideBySide:
    """Several scenarios' answers, by the scenarios' labels. Orders are matched by id."""

    runs: dict[str, Run]

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs.values())

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for run in self.runs.values() for note in run.notes))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each order and scenario, with each objective's change against the first scenario."""
        table = self._joined("table")
        # An id may repeat within a book: its nth row in one scenario is its nth in the next.
        order = table.groupby(["id", table.groupby(["scenario", "id"]).cumcount()], sort=False).ngroup()
        first = table["scenario"] == next(iter(self.runs))
        for name in dict.fromkeys(
            name for run in self.runs.values() for name in run.advisor.scenario.objectives
        ):
            if name in table:
                table[f"{name}.change"] = table[name] - table[name].where(first).groupby(order).transform(
                    "first"
                )
        return table.iloc[np.argsort(order.to_numpy(), kind="stable")].reset_index(drop=True)

    @cached_property
    def front(self) -> pd.DataFrame:
        return self._joined("front")

    def _joined(self, part: Literal["table", "front"]) -> pd.DataFrame:
        tables: dict[str, pd.DataFrame] = {label: getattr(run, part) for label, run in self.runs.items()}
        return pd.concat(tables, names=["scenario"]).reset_index(level=0).reset_index(drop=True)

    def record(self) -> SideBySideRecord:
        return SideBySideRecord(1, {label: run.record() for label, run in self.runs.items()})
