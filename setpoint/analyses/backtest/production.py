"""The replayed rows: each as an order, and as what was really run."""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Floats, Ints
from setpoint.data import History, Order, Rows, read_orders
from setpoint.data.history.gathering import Gathered
from setpoint.data.limits.own import own_cells, read_own_limits
from setpoint.data.limits.resolution import Ends, RowLimits, resolve_limits
from setpoint.data.readers.later import LaterReader
from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.wording import first_few


@dataclass(frozen=True, eq=False)
class Production:
    """`record` is cleaned in the light of all history, so it only ever judges the advice.

    Orders are made of `logged`, the same rows as they were read.
    """

    scenario: Scenario
    logged: Gathered
    record: History
    own_limits: dict[str, Ends]
    problems: dict[int, str]

    def orders(self, past: History, rows: Ints) -> tuple[list[Order], Rows]:
        """These rows on the terms of an earlier history: as orders with no plan, and as they were run."""
        logged = self.logged
        context = {name: logged.columns[name][rows] for name in self.scenario.context}
        for name in past.zero_is_blank & context.keys():
            context[name] = np.where(context[name] == 0, np.nan, context[name])
        own = {name: Ends(*(end[rows] for end in ends)) for name, ends in self.own_limits.items()}
        as_read = replace(past, categories=logged.categories)
        limits = resolve_limits(self.scenario, as_read, context, len(rows), own)
        codes = {name: _recoded(name, values, as_read, past) for name, values in context.items()}
        orders = []
        for at, row in enumerate(rows.tolist()):
            shown = {name: as_read.shown(name, values[at]) for name, values in context.items()}
            given = {name: float(values[at]) for name, values in codes.items()}
            blank = [name for name, value in shown.items() if value is None and name not in past.gappy]
            problem = f"{first_few(blank)} is blank, unlike in earlier rows." if blank else None
            limited, bounds = limits.of_row(at)
            order = Order(
                logged.ids[row],
                given,
                shown,
                {name: v for name, v in shown.items() if isinstance(v, str) and np.isnan(given[name])},
                {},
                {name: limit for name, limit in limited.items() if name not in bounds},
                bounds,
                own_cells(past, own, at),
                self.problems.get(row) or problem or limits.undecided.get(at),
                {name: limit for name, limit in limited.items() if name in bounds},
                None if logged.time is None else logged.time[row],
            )
            orders.append(order)
        return orders, self._as_run(past, rows, limits)

    def _as_run(self, past: History, rows: Ints, limits: RowLimits) -> Rows:
        record, columns = self.record.take(rows), {}
        problems: dict[int, str] = {}
        for name in (name for name in record.columns if name not in record.derived):
            columns[name] = _recoded(name, record.columns[name], record, past)
            new = np.isnan(columns[name]) & ~np.isnan(record.columns[name])
            problems |= dict.fromkeys(np.flatnonzero(new).tolist(), f"No earlier row has this {name}.")
        # A sum to keep to and a setpoint's limit are rules for the advice, and no part of the product's spec.
        spec = {
            name: ends._replace(equals=ends.equals * np.nan)
            for name, ends in limits.limits.items()
            if name not in self.scenario.setpoints
        }
        unread = {at: self.problems[row] for at, row in enumerate(rows.tolist()) if row in self.problems}
        judged = RowLimits(spec, limits.bounds, limits.undecided | unread)
        return Rows(record.ids, columns, judged, record.time, (), problems)


def _recoded(name: str, values: Floats, source: History, target: History) -> Floats:
    """A category under the code that the other history has for it, or blank if it has none."""
    if name not in source.categories:
        return values
    known = {label: code for code, label in enumerate(target.categories[name])}
    codes = np.array([*(known.get(label, np.nan) for label in source.categories[name]), np.nan])
    return np.asarray(codes[np.nan_to_num(values, nan=-1).astype(np.int64)])


def production(
    scenario: Scenario, gathered: Gathered, history: History, kept: Ints, rows: Ints
) -> Production:
    """These rows of `history`, which holds the `kept` rows of `gathered`."""
    own: dict[str, Floats] = {}
    problems: dict[int, str] = {}
    start = 0
    for table in gathered.tables:
        reader = LaterReader(scenario, history, table)
        for name, ends in read_own_limits(reader).items():
            own.setdefault(name, np.full((3, len(gathered.ids)), np.nan))[:, start : start + table.rows] = (
                ends
            )
        problems |= {start + row: problem for row, problem in reader.problems.items()}
        start += table.rows
    chosen = kept[rows]
    return Production(
        scenario,
        gathered.take(chosen),
        history.take(rows),
        {name: Ends(*ends[:, chosen]) for name, ends in own.items()},
        {at: problems[row] for at, row in enumerate(chosen.tolist()) if row in problems},
    )


def unlogged_limits(production: Production, history: History) -> list[str]:
    """Limits that orders bring with them bound the rows too, and advice without them would save too much."""
    scenario = production.scenario
    try:
        orders = read_orders(scenario, history).orders if scenario.orders else ()
    except SetpointError:  # Today's orders are no part of a back-test.
        return []
    lacking = [
        {header for header in order.own_limits if header.rpartition(".")[0] not in production.own_limits}
        for order in orders
    ]
    fix = "Add such a column to history, or give the limit in the scenario."
    for header in sorted(set.intersection(*lacking)) if lacking else ():
        name = header.rpartition(".")[0]
        if name in scenario.results and not any(True for _ in scenario.limits_on(name)):
            problem = f"Every order gives its own {header}, but history doesn't say what it was for its rows."
            raise scenario.error(("orders",), f"{problem} {fix}")
    if not (headers := sorted(set().union(*lacking))):
        return []
    return [
        f"Some orders have limits of their own ({first_few(headers)}), and history records none, so the "
        f"saving holds only as far as the replayed rows had none either. {fix}"
    ]
