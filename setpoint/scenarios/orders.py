"""Orders: what is to be made, with its own limits and its present plan."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.errors import SetpointError
from setpoint.scenarios.conditions import limits_under, spec_matches
from setpoint.scenarios.history import History
from setpoint.scenarios.labels import Labels
from setpoint.scenarios.reader import headers_of
from setpoint.scenarios.rows import LaterReader, later_table
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Layout, Limit, OrderFile
from setpoint.scenarios.sources import TableSource, frame_table
from setpoint.scenarios.spelling import header_key
from setpoint.scenarios.tables import Table
from setpoint.scenarios.wording import listed, shown

Bounds = tuple[float | None, float | None]

_ENDS = ("min", "max", "equals")


@dataclass(frozen=True)
class Order:
    id: str
    # Categories are codes, and a blank or a category that history never held is NaN.
    context: dict[str, float]
    shown: dict[str, float | str | None]
    unknown: dict[str, str]
    plan: dict[str, float]
    # An order's own end may cross the scenario's other end. Nothing then meets the limit or the bounds.
    limits: dict[str, Limit]
    bounds: dict[str, Bounds]
    problem: str | None = None


@dataclass(frozen=True)
class Orders:
    orders: tuple[Order, ...]
    notes: tuple[str, ...]


def read_orders(scenario: Scenario, history: History, source: TableSource | None = None) -> Orders:
    """The scenario's own orders, unless `source` is given. A bad cell spoils only its own order."""
    reader = LaterReader(scenario, history, _order_table(scenario, source))
    for name in scenario.context:
        reader.require(name, fix="Every order needs the whole context.")
    if not reader.table.rows:
        raise SetpointError(f"{reader.table.place}: There are no orders under the header. Add at least one.")
    orders = _OrderColumns(reader)
    ids = reader.row_ids()
    if repeated := [shown(each) for each, count in Counter(ids).items() if count > 1]:
        reader.note(f"several orders share an id: {listed(repeated)}. Each is answered in its own row.")
    return Orders(tuple(orders.order(row, each) for row, each in enumerate(ids)), tuple(reader.notes))


def _limitable(scenario: Scenario) -> list[str]:
    return [name for name in scenario.names if name not in scenario.context]


def _order_table(scenario: Scenario, source: TableSource | None) -> Table:
    names = ["id", *scenario.context, *(f"{name}.{end}" for name in _limitable(scenario) for end in _ENDS)]
    own = scenario.orders
    if source is not None:
        return later_table(scenario, source, names, "orders")
    if isinstance(own, OrderFile):
        path = scenario.locate(own.path)
        try:
            return later_table(scenario, path, names, "orders", own)
        except SetpointError as error:
            raise error if path.is_file() else scenario.error(("orders",), str(error)) from None
    if not own and scenario.context:
        raise scenario.error(
            ("orders",),
            f"There are no orders. Add `orders: orders.csv` or pass --orders, with the columns "
            f"{listed(scenario.context, 20)}. Rows of history will do.",
        )
    frame = pd.DataFrame(list(own or [{}]), dtype=object)
    return frame_table(f"{scenario.source or 'The scenario'}, orders", frame, Layout(decimal="."))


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
        self.ends = self.read_ends()
        self.check_other_headers()
        context = {name: self.values[name] for name in scenario.context}
        labels = {name: each.labels for name, each in self.labels.items()}
        matches = spec_matches(scenario, labels, context, reader.table.rows)
        cases, self.case_of_row = np.unique(matches.T, axis=0, return_inverse=True)
        self.case_limits = [limits_under(scenario, case) for case in cases]
        self.bounds: dict[str, Bounds] = {
            name: (each.min, each.max) for name, each in scenario.setpoints.items() if name not in self.known
        }

    def read_ends(self) -> dict[str, dict[str, Floats]]:
        ends: dict[str, dict[str, Floats]] = {}
        for name, end in product(_limitable(self.scenario), _ENDS):
            if f"{name}.{end}" not in self.scenario.names and self.reader.has(f"{name}.{end}"):
                ends.setdefault(name, {})[end] = self.read_end(name, end)
        return ends

    def read_end(self, name: str, end: str) -> Floats:
        reader, column = self.reader, f"{name}.{end}"
        if name in self.known or (end == "equals" and self.scenario.is_predicted(name)):
            kind = "a choice" if name in self.known else "predicted"
            raise SetpointError(
                f"{reader.table.place}: {name} is {kind}, so it has no {end}. Remove '{column}'."
            )
        # A spreadsheet's error in a limit must not quietly become "no limit".
        reader.refuse(column, reader.cells(column).matching(r"#.*"))
        return reader.numbers(column, reader.past.typical(name))

    def check_other_headers(self) -> None:
        """A mistyped limit would otherwise be ignored, like any other column."""
        reader, scenario = self.reader, self.scenario
        stems = {header_key(each): each for each in headers_of(scenario, _limitable(scenario))}
        used = {header_key(each) for each in headers_of(scenario, scenario.names)}
        for header in reader.table.headers:
            match = re.fullmatch(r"(.+?)([._ ]+)(min|max)", header, re.IGNORECASE)
            if not match or header_key(header) in used:
                continue
            stem, dotted = header_key(match[1]), "." in match[2]
            close = get_close_matches(stem, stems, n=1, cutoff=0.8)
            if dotted and stem not in used and close:
                raise SetpointError(
                    f"{reader.table.place}: The column {shown(header)} limits nothing in this scenario. "
                    f"Did you mean '{stems[close[0]]}.{match[3].lower()}'? If not, remove it."
                )
            if dotted != (stem in stems):
                reader.note(
                    f"ignored the column {shown(header)}. Limits are headed NAME.min or NAME.max, "
                    "for an outcome, formula or setpoint."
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
        limits, bounds = self.limits_and_bounds(row)
        return Order(
            order_id, context, seen, unknown, self.plan(row), limits, bounds, self.reader.problems.get(row)
        )

    def plan(self, row: int) -> dict[str, float]:
        """A planned category that history never held is no plan that could be kept."""
        return {
            name: value
            for name in self.scenario.setpoints
            if name in self.values
            and not math.isnan(value := float(self.values[name][row]))
            and (name not in self.known or value < len(self.known[name]))
        }

    def limits_and_bounds(self, row: int) -> tuple[dict[str, Limit], dict[str, Bounds]]:
        limits = dict(self.case_limits[self.case_of_row[row]])
        bounds = dict(self.bounds)
        # A limit on a setpoint narrows its bounds.
        for name in bounds.keys() & limits.keys():
            lows, highs = zip(bounds[name], limits.pop(name).ends, strict=True)
            bounds[name] = (
                max((low for low in lows if low is not None), default=None),
                min((high for high in highs if high is not None), default=None),
            )
        for name, columns in self.ends.items():
            ends = {end: float(values[row]) for end, values in columns.items() if not math.isnan(values[row])}
            if not ends:
                continue
            if ends.get("min", -math.inf) > ends.get("max", math.inf):
                self.fault(
                    row,
                    f"{name}.min {ends['min']:g} is above {name}.max {ends['max']:g}. Correct one.",
                )
            own = Limit.model_construct(None, **ends)
            if name not in bounds:
                limits[name] = limits.get(name, Limit()).overridden(own)
                continue
            low, high = Limit.model_construct(min=bounds[name][0], max=bounds[name][1]).overridden(own).ends
            out_of_stock = own.max == 0 and low is not None and low > 0
            bounds[name] = (0.0 if out_of_stock else low, high)
        return limits, bounds

    def fault(self, row: int, problem: str) -> None:
        self.reader.problems.setdefault(row, problem)
