"""The answers to a book of orders, as tables and as `result.json`."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from setpoint.data import History, Order
from setpoint.data.advice.receipts import RECEIPT
from setpoint.errors import SetpointError
from setpoint.recommend.admission import refused
from setpoint.recommend.answers import Answer, FrontPoint, Outlook, TotalUse
from setpoint.recommend.explain.response_curves import ResponseCurves, response_curves
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.order import answer_or_fault
from setpoint.recommend.problem import formulate
from setpoint.recommend.receipts import receipts
from setpoint.recommend.record import RunRecord
from setpoint.recommend.search import Search
from setpoint.scenarios import Scenario
from setpoint.wording import number
from setpoint.workers import Workers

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
    totals: tuple[TotalUse, ...] = ()
    gap: float | None = None  # Under totals: the most by which any plan could beat this one's objective.
    outlook: Outlook | None = None  # For a book with trials.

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
        """Whether every order got a recommendation, and every total holds."""
        return all(a.status == "ok" for a in self.answers) and not any(t.shortfall for t in self.totals)

    @cached_property
    def totals_table(self) -> pd.DataFrame:
        """`totals.csv`."""
        table = pd.DataFrame(list(map(vars, self.totals)), columns=[each.name for each in fields(TotalUse)])
        return table.astype({key: "str" if key in ("name", "per", "group") else "float64" for key in table})

    @cached_property
    def decimals(self) -> dict[str, int]:
        """Each setpoint's decimals: enough that no recommendation is rounded when shown."""
        decimals = dict(zip(self.scenario.setpoints, self._plant.settings.decimals.tolist(), strict=True))
        for answer in self.answers:
            for name, value in (answer.closest or answer).setpoints.items():
                while isinstance(value, float) and abs(round(value, decimals[name]) - value) > 1e-14 * abs(
                    value
                ):
                    decimals[name] += 1
        return decimals

    @cached_property
    def table(self) -> pd.DataFrame:
        """`setpoints.csv`."""
        table = self._frame([(answer, _as_point(answer)) for answer in self.answers])
        if is_trial := any(answer.role for answer in self.answers):
            table.insert(3, "role", pd.Series([answer.role for answer in self.answers], dtype="str"))
        if self.scenario.off_spec_cost is not None:
            priced = [answer.off_spec for answer in self.answers]
            table["off_spec.cost"] = [each.price * each.rate if each else np.nan for each in priced]
            table["off_spec.change"] = [
                each.rate - each.reference_rate if each else np.nan for each in priced
            ]
        closest = [answer.closest for answer in self.answers]
        for name in self.scenario.setpoints:
            values = [each.setpoints.get(name) if each else None for each in closest]
            table[f"closest.{name}"] = pd.Series(values, dtype=self._dtype(name))
        table["closest.pass_probability"] = [each.pass_probability if each else np.nan for each in closest]
        if self.scenario.data.advice or is_trial:
            table[RECEIPT] = pd.Series(receipts(self.scenario, self.history, self.answers), dtype="str")
        return table

    def _dtype(self, name: str) -> str:
        is_text = name in self.history.categories and name not in self.scenario.numeric_choices
        return "str" if is_text else "float64"

    @cached_property
    def front(self) -> pd.DataFrame:
        """`front.csv`."""
        return self._frame([(answer, point) for answer in self.answers for point in answer.front])

    def _frame(self, rows: Sequence[tuple[Answer, FrontPoint]]) -> pd.DataFrame:
        table = {
            key: pd.Series([getattr(a, key) for a, _ in rows], dtype="str")
            for key in ("id", "status", "reason")
        }
        for name in self.scenario.setpoints:
            table[name] = pd.Series([p.setpoints.get(name) for _, p in rows], dtype=self._dtype(name))
        numbers = {name: [point.predicted.get(name) for _, point in rows] for name in self.scenario.results}
        numbers["confidence"] = [answer.confidence for answer, _ in rows]
        numbers |= {key: [getattr(point, key) for _, point in rows] for key in ("pass_probability", "saving")}
        return pd.DataFrame(
            {**table, **{key: np.array(values, dtype=np.float64) for key, values in numbers.items()}}
        )

    def response_curves(self, index: int) -> ResponseCurves | None:
        """What each setpoint does around one order's recommendation; None if it has none."""
        answer = self.answers[index]
        if answer.status != "ok" or isinstance(
            problem := formulate(self._plant, self.orders[index], self.seed), Answer
        ):
            return None
        return response_curves(problem, self._plant.settings.unnamed(answer.setpoints))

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
            [*scenario.minimize, *scenario.distances],
            list(scenario.maximize),
            {name: unit for name in names if (unit := scenario.unit(name))},
            models,
            list(self.notes),
            self.answers,
            list(self.totals),
            self.gap,
            self.outlook,
        )


def answer_book(
    plant: FittedPlant, search: Search, orders: Sequence[Order], workers: Workers
) -> tuple[list[Answer], tuple[TotalUse, ...], float | None]:
    """Each order's answer and, where the orders share totals, what they use and the plan's gap."""
    if not plant.scenario.totals:
        return with_faults(orders, workers.map(answer_or_fault, (plant, search), orders, "Orders")), (), None
    from setpoint.recommend.totals.planning import plan_book  # SciPy's solvers are slow to import.

    results, totals, gap = plan_book(plant, search, orders, workers)
    return with_faults(orders, results), totals, gap


def shortfall_warnings(scenario: Scenario, totals: Sequence[TotalUse]) -> tuple[str, ...]:
    def warning(total: TotalUse) -> str:
        lack = number(total.shortfall, scenario.unit(total.name))
        if total.min is not None and total.used < total.min:
            return f"The book can't reach the total's min on {total.label}: it falls {lack} short."
        return f"The total's max on {total.label} is {lack} short of what the whole book needs."

    return tuple(warning(total) for total in totals if total.shortfall)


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
