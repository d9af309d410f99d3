"""Orders: what is to be made, with its own limits and its present plan."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from setpoint.data.groups import read_groups
from setpoint.data.history.table import History
from setpoint.data.limits.headers import check_headers, check_result_columns, limit_headers
from setpoint.data.limits.own import NONE, own_cells, read_own_limits
from setpoint.data.limits.plausibility import check_limits, refuse_invalid, refuse_slips
from setpoint.data.limits.resolution import ENDS, Bounds, OrderLimit, resolve_limits
from setpoint.data.parsing.labels import Labels
from setpoint.data.queries.asking import queried_table
from setpoint.data.readers.later import LaterReader, later_table
from setpoint.data.readers.tables import SourceTable
from setpoint.data.rows import own_times
from setpoint.data.sources import TableSource, frame_table
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.data_sections import Layout, OrderFile
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import first_few, shown


@dataclass(frozen=True)
class Order:
    id: str
    # Categories are codes, and a blank or a category that history never held is NaN.
    context: dict[str, float]
    shown: dict[str, float | str | None]
    unknown: dict[str, str]
    plan: dict[str, float]
    limits: dict[str, OrderLimit]  # On outcomes and formulas.
    bounds: dict[str, Bounds]
    own_limits: dict[str, float | str]  # By header, such as yield.min.
    problem: str | None = None
    setpoint_limits: dict[str, OrderLimit] = field(default_factory=dict)  # `bounds` already keep to them.
    time: np.datetime64 | float | None = None  # When it will be made, if it says.
    groups: dict[str, str] = field(default_factory=dict)  # Its day or line, by the totals' `per` columns.
    # With a `problem`: its cells as they were written, so that a form can show the bad one.
    written: dict[str, str] = field(default_factory=dict)
    source: str = field(default="", compare=False)  # The file and sheet that it was read from.


@dataclass(frozen=True)
class OrderBook:
    orders: tuple[Order, ...]
    notes: tuple[str, ...]


def read_orders(
    scenario: Scenario, history: History, source: TableSource | None = None, *, as_book: bool = True
) -> OrderBook:
    """The scenario's own orders, unless `source` is given. A bad cell spoils only its own order.

    Unless they are read `as_book`, they need no day or line to count towards.
    """
    check_limits(scenario, history)
    reader = LaterReader(scenario, history, _order_table(scenario, history, source))
    for name in scenario.context:
        reader.require(name, fix="Every order needs the whole context.")
    for name in scenario.per_columns if as_book else ():
        reader.require(name, fix="The totals are counted per that column.")
    if not reader.table.rows:
        raise SetpointError(f"{reader.table.place}: There are no orders under the header. Add at least one.")
    orders = _OrderColumns(reader)
    ids = reader.row_ids()
    if repeated := [shown(each) for each, count in Counter(ids).items() if count > 1]:
        reader.note(f"several orders share an id: {first_few(repeated)}. Each is answered in its own row.")
    return OrderBook(tuple(orders.order(row, each) for row, each in enumerate(ids)), tuple(reader.notes))


def _order_table(scenario: Scenario, history: History, source: TableSource | None) -> SourceTable:
    names = ["id", *scenario.context, *scenario.per_columns, *limit_headers(scenario)]
    own = scenario.orders
    if source is not None:
        return later_table(scenario, history, source, names, "orders")
    if isinstance(own, OrderFile):
        if queried := queried_table(scenario, own, "orders"):
            return queried
        path = scenario.locate(own.path[0])
        try:
            return later_table(scenario, history, path, names, "orders", own)
        except SetpointError as error:
            raise error if path.is_file() else scenario.error(("orders",), str(error)) from None
    if not own and scenario.context:
        raise scenario.error(
            ("orders",),
            f"There are no orders. Add `orders: orders.csv` or pass --orders, with the columns "
            f"{first_few(scenario.context, 20)}. Rows of history will do.",
        )
    frame = pd.DataFrame([_inline(scenario, order) for order in own or [{}]], dtype=object)
    return frame_table(f"{scenario.source or 'The scenario'}, orders", frame, Layout(decimal="."))


def _inline(scenario: Scenario, order: dict[str, Any]) -> dict[str, Any]:
    """`NAME: none` frees every end. Only here: in a file, an outcome's own column holds measurements."""
    freed = [name for name, value in order.items() if name in scenario.results and str(value) == NONE]
    return {f"{name}.{end}": NONE for name in freed for end in ENDS} | order


class _OrderColumns:
    """The table is read a column at a time, and then dealt into orders."""

    def __init__(self, reader: LaterReader) -> None:
        self.reader = reader
        self.scenario = scenario = reader.scenario
        self.known = reader.past.categories
        given = [name for name in (*scenario.context, *scenario.setpoints) if reader.has(name)]
        self.labels: dict[str, Labels] = {name: reader.labels(name) for name in given if name in self.known}
        self.values = {
            name: self.labels[name].codes if name in self.known else reader.readings(name) for name in given
        }
        refuse_invalid(reader, self.values)
        self.times = own_times(reader)
        self.groups = {
            name: read_groups(reader, name, self.values) for name in scenario.per_columns if reader.has(name)
        }
        # A context that far off is outside history, and is refused as that.
        refuse_slips(reader, {name: self.values[name] for name in given if name in scenario.setpoints})
        check_headers(reader)
        check_result_columns(reader)
        self.own = read_own_limits(reader)
        context = {name: self.values[name] for name in scenario.context}
        labels = self.known | {name: each.labels for name, each in self.labels.items()}
        self.limits = resolve_limits(
            scenario, replace(reader.past, categories=labels), context, reader.table.rows, self.own
        )

    def order(self, row: int, order_id: str) -> Order:
        context: dict[str, float] = {}
        seen: dict[str, float | str | None] = {}
        unknown: dict[str, str] = {}
        for name in self.scenario.context:
            context[name] = seen[name] = value = float(self.values[name][row])
            if math.isnan(value):
                seen[name] = None
                if name not in self.reader.past.gappy and row not in self.reader.problems:
                    self.fault(
                        row,
                        f"{self.reader.spot(name, row)}: {name} is blank, unlike in history. Fill it in.",
                    )
            elif name in self.labels:
                seen[name] = label = self.labels[name].labels[int(value)]
                if value >= len(self.known[name]):
                    context[name], unknown[name] = math.nan, label
        limits, bounds = self.limits.of_row(row)
        if reason := self.limits.undecided.get(row):
            strange = (
                f" History has no {name} {shown(label)} either. {did_you_mean(label, self.known[name])}"
                for name, label in unknown.items()
            )
            self.fault(row, reason + "".join(strange))
        return Order(
            order_id,
            context,
            seen,
            unknown,
            self.plan(row),
            {name: limit for name, limit in limits.items() if name not in bounds},
            bounds,
            own_cells(self.reader.past, self.own, row),
            self.reader.problems.get(row),
            {name: limit for name, limit in limits.items() if name in bounds},
            None if self.times is None or np.isnan(self.times[row]) else self.times[row],
            {name: each[row] for name, each in self.groups.items() if each[row]},
            self.written(row) if row in self.reader.problems else {},
            source=self.reader.table.place,
        )

    def written(self, row: int) -> dict[str, str]:
        reader, scenario = self.reader, self.scenario
        names = [*scenario.context, *scenario.setpoints, *limit_headers(scenario)]
        texts = {name: reader.cells(name)[row] for name in names if reader.has(name)}
        return {name: text for name, text in texts.items() if text}

    def plan(self, row: int) -> dict[str, float]:
        """A planned category that history never held is no plan that could be kept."""
        return {
            name: value
            for name in self.scenario.setpoints
            if name in self.values
            and not math.isnan(value := float(self.values[name][row]))
            and (name not in self.known or value < len(self.known[name]))
        }

    def fault(self, row: int, problem: str) -> None:
        self.reader.problems.setdefault(row, problem)
