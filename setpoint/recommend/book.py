"""The answers to a book of orders, as tables and as `result.json`."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from setpoint.data import History, Order
from setpoint.errors import SetpointError
from setpoint.recommend.admission import refused
from setpoint.recommend.answers import Answer, FrontPoint
from setpoint.recommend.explain.response_curves import ResponseCurves, response_curves
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import formulate
from setpoint.recommend.record import RunRecord
from setpoint.scenarios import Scenario

VERSIONED = ("setpoint", "numpy", "numba", "pandas", "scikit-learn")


@dataclass(frozen=True)
class Run:
    _plant: FittedPlant
    orders: tuple[Order, ...]
    answers: list[Answer]
    notes: tuple[str, ...]
    seed: int
    optimizer: str
    options: dict[str, Any]
    warnings: tuple[str, ...] = ()  # The first of the notes: those that may make an answer wrong.

    @property
    def scenario(self) -> Scenario:
        return self._plant.scenario

    @property
    def history(self) -> History:
        return self._plant.history

    @property
    def models(self) -> dict[str, str]:
        """The name of each outcome's model."""
        return {name: surrogate.model for name, surrogate in self._plant.surrogates.items()}

    @property
    def complete(self) -> bool:
        """Whether every order got a recommendation."""
        return all(answer.status == "ok" for answer in self.answers)

    @cached_property
    def decimals(self) -> dict[str, int]:
        """Each setpoint's decimals: enough that no recommendation is rounded when shown."""
        decimals = dict(zip(self.scenario.setpoints, self._plant.settings.decimals.tolist(), strict=True))
        for answer in self.answers:
            for name, value in answer.setpoints.items():
                while isinstance(value, float) and abs(round(value, decimals[name]) - value) > 1e-14 * abs(
                    value
                ):
                    decimals[name] += 1
        return decimals

    @cached_property
    def table(self) -> pd.DataFrame:
        """`setpoints.csv`."""
        return self._frame([(answer, _as_point(answer)) for answer in self.answers])

    @cached_property
    def front(self) -> pd.DataFrame:
        """`front.csv`."""
        return self._frame([(answer, point) for answer in self.answers for point in answer.front])

    def _frame(self, rows: Sequence[tuple[Answer, FrontPoint]]) -> pd.DataFrame:
        table = {
            key: pd.Series([getattr(a, key) for a, _ in rows], dtype="str")
            for key in ("id", "status", "reason")
        }
        for name, choices in zip(self.scenario.setpoints, self._plant.settings.choices, strict=True):
            table[name] = pd.Series(
                [p.setpoints.get(name) for _, p in rows], dtype="str" if choices else "float64"
            )
        numbers = {name: [point.predicted.get(name) for _, point in rows] for name in self.scenario.results}
        numbers["confidence"] = [answer.confidence for answer, _ in rows]
        numbers |= {key: [getattr(point, key) for _, point in rows] for key in ("pass_probability", "saving")}
        return pd.DataFrame(
            {**table, **{key: np.array(values, dtype=np.float64) for key, values in numbers.items()}}
        )

    def response_curves(self, index: int) -> ResponseCurves | None:
        """What each setpoint does around one order's recommendation; None if it has none."""
        answer, categories = self.answers[index], self.history.categories
        if answer.status != "ok" or isinstance(
            problem := formulate(self._plant, self.orders[index], self.seed), Answer
        ):
            return None
        point = [categories[n].index(v) if isinstance(v, str) else v for n, v in answer.setpoints.items()]
        return response_curves(problem, np.array(point, dtype=np.float64))

    def record(self) -> RunRecord:
        scenario, history = self.scenario, self.history
        names = [*scenario.context, *scenario.setpoints, *self.scenario.results]
        models = {
            name: {
                "model": model.model,
                "inputs": model.inputs,
                "metrics": model.metrics,
                "details": model.details,
            }
            for name, model in self._plant.surrogates.items()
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


def with_faults(orders: Sequence[Order], results: Sequence[Answer | SetpointError]) -> list[Answer]:
    """An error that every order meets is the scenario's, and is raised. Any other refuses its own order."""
    if isinstance(first := results[0], SetpointError) and all(str(each) == str(first) for each in results):
        raise first
    return [
        each if isinstance(each, Answer) else refused(order, str(each))
        for order, each in zip(orders, results, strict=True)
    ]


def _as_point(answer: Answer) -> FrontPoint:
    predicted = {name: estimate.value for name, estimate in answer.predicted.items()}
    return FrontPoint(answer.setpoints, predicted, answer.pass_probability, answer.saving)
