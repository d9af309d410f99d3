"""One order on the page: a row of text cells, which reaches its answer by the command's own path."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from setpoint.api import Plant
from setpoint.data import Order, OrderBook, read_orders
from setpoint.data.history.pass_fail import DIGITS
from setpoint.data.limits.plausibility import check_limits
from setpoint.data.limits.resolution import ENDS
from setpoint.data.precision import setpoint_decimals
from setpoint.errors import SetpointError
from setpoint.optim.registry import optimizer_names
from setpoint.reports.cells import labelled
from setpoint.scenarios.data_sections import Column
from setpoint.wording import figure
from setpoint.workbench.plants import KEPT, stamps_of

Cells = dict[str, str]
MOST_ORDERS = 2000
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_PLACE = re.compile(r"The DataFrame(?:, row 1)?(?:, column '(.*?)'(?=: )|: )?")


class OrderForm:
    """`edition` changes with the scenario, its history and its orders, and so with any answer."""

    def __init__(self, plant: Plant) -> None:
        self.plant, scenario = plant, plant.scenario
        check_limits(scenario, plant.history)
        self.notes, orders = [], tuple[Order, ...]()
        try:
            orders = plant.orders(as_book=False).orders if scenario.orders is not None else ()
        except SetpointError as error:
            self.notes.append(str(error))
        if len(orders) > MOST_ORDERS:
            self.notes.append(f"The list holds the first {MOST_ORDERS:,} of {len(orders):,} orders.")
        self.listed = [(self._cells(order), order) for order in orders[:MOST_ORDERS]]
        # Advice changes nothing until history has its results.
        made = [each for each in plant.history.advice if each.row is not None]
        basis = [scenario.model_dump(exclude={"data": {"advice"}}), plant.history.digest, orders, made]
        self.edition = hashlib.sha256(repr(basis).encode()).hexdigest()[:16]

    def book(self, cells: Mapping[str, str]) -> OrderBook:
        """An order of the list is the very one that the command reads, with whatever fault its file has."""
        given = {name: text.strip() for name, text in cells.items() if text.strip()}
        order = next((order for own, order in self.listed if own == given), None) or self._typed(given)
        return OrderBook((order,), ())

    def trying(self, cells: Mapping[str, str], settings: Mapping[str, str]) -> OrderBook:
        """The order, with these settings in place of its plan."""
        (order,) = self.book(cells).orders
        rest = {name: text for name, text in cells.items() if name not in self.plant.scenario.setpoints}
        tried = self._typed(rest | dict(settings))
        return OrderBook((replace(order, plan=tried.plan, problem=order.problem or tried.problem),), ())

    def _typed(self, cells: Mapping[str, str]) -> Order:
        """Its cells are under the scenario's names and in its units, however history's files are laid out."""
        scenario, history = self.plant.scenario, self.plant.history
        columns = {name: Column(unit=unit) for name, unit in history.units.items() if name in scenario.names}
        data = scenario.data.model_copy(update={"columns": columns, "decimal": None, "id": None})
        worded = {"id", *history.categories, *scenario.per_columns}
        row: dict[str, Any] = dict.fromkeys(["id", *scenario.context])
        for name, text in cells.items():
            row[name] = float(text) if name not in worded and _NUMBER.fullmatch(text.strip()) else text
        frame = pd.DataFrame([row], dtype=object)
        try:
            book = read_orders(scenario.model_copy(update={"data": data}), history, frame, as_book=False)
        except SetpointError as error:
            raise SetpointError(_placeless(str(error))) from None
        order = book.orders[0]
        return replace(order, problem=order.problem and _placeless(order.problem), source="typed on the page")

    def _cells(self, order: Order) -> Cells:
        """Of its limits only its own are kept, so that specs follow a changed grade."""
        scenario, history = self.plant.scenario, self.plant.history
        plan = {name: history.shown(name, code) for name, code in order.plan.items()}
        time = {scenario.data.time: order.time} if scenario.data.time else {}
        cells = {"id": order.id, **time, **order.groups, **order.shown, **plan, **order.own_limits}
        read = {name: _text(value) for name, value in cells.items() if _text(value)}
        # A bad cell stays as it was written, so that a change to another one doesn't make the order sound.
        return read | {
            n: text for n, text in order.written.items() if n not in read or not _NUMBER.fullmatch(text)
        }

    def fields(self) -> dict[str, Any]:
        scenario, history = self.plant.scenario, self.plant.history
        decimals = setpoint_decimals(scenario, history)

        def field(name: str) -> dict[str, Any]:
            allowed = scenario.setpoints[name].choices if name in scenario.setpoints else None
            choices = allowed or history.categories.get(name)
            return {"name": name, "label": labelled(scenario, name), "choices": choices}

        limited = [
            name for name in (*scenario.results, *scenario.setpoints) if name not in history.categories
        ]
        latest = {name: _text(history.shown(name, history.columns[name][-1])) for name in scenario.context}
        is_timed = history.time is not None and scenario.data.time not in (None, "id", *scenario.names)
        return {
            "name": scenario.name,
            "edition": self.edition,
            "ready": self.plant.is_fitted,
            "context": [field(name) for name in scenario.context],
            "time": scenario.data.time if is_timed else None,
            "setpoints": [
                field(name)
                | each.model_dump(include={"min", "max", "step", "max_move"})
                | {"decimals": decimals[name]}
                for name, each in scenario.setpoints.items()
            ],
            "limits": [field(name) | {"ends": self._ends(name)} for name in limited],
            "objective": bool(scenario.objectives),
            "answerable": bool(scenario.objectives or scenario.limits or scenario.specs),
            "optimizers": optimizer_names(len(scenario.objectives) or 1),
            "own_orders": scenario.orders is not None or not scenario.context,
            "orders": [cells for cells, _ in self.listed],
            "latest": latest,
            "problem": self.plant.problem,
            "notes": self.notes,
        }

    def _ends(self, name: str) -> list[str]:
        """Those that it can have, and any that an order of the list gives."""
        scenario, words = self.plant.scenario, self.plant.history.pass_fail.get(name)
        usual = () if words not in (None, DIGITS) else ("min", "max")
        is_exact = words or (name in scenario.expressions and name not in scenario.graph.predicted)
        given = [end for end in ENDS if any(f"{name}.{end}" in cells for cells, _ in self.listed)]
        return [end for end in ENDS if end in (*usual, *given) or (end == "equals" and is_exact)]


def order_form(plant: Plant) -> OrderForm:
    return _order_form(plant, stamps_of(plant))


@lru_cache(KEPT)
def _order_form(plant: Plant, _: object) -> OrderForm:
    return OrderForm(plant)


def _placeless(message: str) -> str:
    """A typed order has no file and no row to point at."""
    return _PLACE.sub(lambda place: place[1] or ("" if place[0].endswith(": ") else "The order"), message)


def _text(value: object) -> str:
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value).isoformat(" ")
    return figure(value) if isinstance(value, float) else "" if value is None else str(value)
