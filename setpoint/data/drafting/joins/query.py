"""A commented query that makes a row for each heat."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from setpoint.data.drafting.joins.aggregates import (
    Aggregate,
    cautions,
    event_aggregates,
    holds_additions,
    is_addition,
    readings,
    series,
    sorting_column,
    sql_name,
    where,
)
from setpoint.data.drafting.joins.outlines import Field, Outline, lone_key, shared_key
from setpoint.data.drafting.writing import printable
from setpoint.data.parsing.spelling import header_key
from setpoint.errors import SetpointError
from setpoint.wording import counted, listed

# A table with this share of distinct keys has a row a heat, and a few rows again.
_NEARLY_ALL = 0.9


def is_historian(table: Outline) -> bool:
    """Readings by time, with no heat of their own."""
    return len(table.of_kind("time")) == 1 and bool(readings(table, None)) and not lone_key(table)


def is_tag_export(table: Outline) -> bool:
    return is_historian(table) and len(table.fields) <= 5 and sorting_column(table, None) is not None


class QueryDraft:
    """`hints` are the roles that the result's columns likely have, and `notes` what could not be joined."""

    def __init__(self, tables: Sequence[Outline]) -> None:
        self.steps: list[str] = []
        self.columns: list[str] = []
        self.joins: list[str] = []
        self.hints: dict[str, str] = {}
        self.notes = [note for each in tables for note in cautions(each)]
        self.used: list[Outline] = []
        self._taken: set[str] = set()
        self._spans: list[tuple[str, str, str]] = []
        if len(tables) == 1:
            self._by_hour(tables[0])
            return
        keys = shared_key(tables) or self._lone_keys(tables)
        self._start(keys)
        for table, key in keys.items():
            if table is not self.base:
                self._add(table, key)
        for table in (each for each in tables if each not in keys):
            if not self._look_up(table) and not (is_historian(table) and self._average(table)):
                self.notes.append(f"{table.name} is left out: it shares no key, nor a heat's times.")

    @property
    def sql(self) -> str:
        steps = "with\n" + ",\n".join(self.steps) + "\n" if self.steps else ""
        return f"{steps}select\n{_indented(self.columns)}\n" + "\n".join(self.joins)

    def _lone_keys(self, tables: Sequence[Outline]) -> dict[Outline, Field]:
        timed = [each for each in tables if each.of_kind("time") and lone_key(each)]
        if timed and any(map(is_historian, tables)) and (key := lone_key(timed[0])):
            return {timed[0]: key}
        raise SetpointError(
            f"{listed([each.name for each in tables])} differ in shape, and share no key. Give tables "
            "that share a heat's number, or draft from one and write the query."
        )

    def _start(self, keys: dict[Outline, Field]) -> None:
        """From the table that has one row for the most heats, or else from the keys of all."""
        most = max(len(key.keys) for key in keys.values())
        whole = [each for each, key in keys.items() if _is_one_each(each, key) and 2 * len(key.keys) >= most]
        whole = [each for each in whole if not holds_additions(each)]
        self.base = max(
            whole,
            key=lambda each: (
                len(keys[each].keys) >= _NEARLY_ALL * most
                and bool(each.of_kind("text", keys[each]) or each.span),
                len(keys[each].keys),
            ),
            default=None,
        )
        if self.base:
            self.key, self.heats = keys[self.base].header, self._one_each(self.base, keys[self.base])
            self.columns.append(f"{self.heats}.*")
            self._taken = {header_key(each.header) for each in self.base.fields}
            self.used.append(self.base)
        else:
            self.key, self.heats = next(iter(keys.values())).header, "every_heat"
            parts = [
                f"select {sql_name(key.header)} from {sql_name(each.name)}" for each, key in keys.items()
            ]
            self._step(
                "No table has one row a heat, so take the keys of all.", self.heats, "\nunion ".join(parts)
            )
            self.columns.append(f"{self.heats}.{sql_name(self.key)}")
            self._taken = {header_key(self.key)}
        self.heat = f"{self.heats}.{sql_name(self.key)}"
        self.joins.append(f"from {self.heats}")

    def _one_each(self, table: Outline, key: Field) -> str:
        name, own = sql_name(table.name), sql_name(key.header)
        if len(key.labels) == key.filled:
            return name
        order = "".join(f"{sql_name(each.header)} desc, " for each in table.of_kind("time")[:1])
        self._step(
            f"{table.name} has {counted(key.filled - len(key.labels), 'row')} whose key is repeated. "
            f"This keeps one of each{', the latest' if order else ''}: check that it is the right one.",
            once := sql_name(f"{table.name}_once"),
            f"select distinct on ({own}) * from {name} order by {own}, {order}columns(*)",
        )
        return once

    def _add(self, table: Outline, key: Field) -> None:
        self.used.append(table)
        if _is_one_each(table, key):
            name = self._one_each(table, key)
            self._carry(table, key, name)
        else:
            name = sql_name(f"{table.name}_by_heat")
            aggregates = self._selected(table, name, event_aggregates(table, key))
            about = f"{table.name} has {table.stack.rows / len(key.keys):.1f} rows a heat."
            if table.repeated_rows and any(each.sql.startswith("sum") for each in aggregates):
                about += (
                    f" {table.repeated_rows:,} repeat another in full. To count each once, read from "
                    f"(select distinct * from {sql_name(table.name)})."
                )
            if any(each.role == "outcomes" for each in aggregates):
                about += " A lone sample is not a last one. Only events between the two bear on the last."
            self._grouped(about, name, sql_name(key.header), aggregates, f"from {sql_name(table.name)}")
            if table.of_kind("time"):
                self._spans.append((name, sql_name(key.header), table.name))
        self.joins.append(f"left join {name} on {name}.{sql_name(key.header)} = {self.heat}")

    def _carry(self, table: Outline, key: Field, name: str) -> None:
        times = table.of_kind("time")
        if len(times) > 2 and len(times) == len([each for each in table.fields if each.kind != "blank"]) - 1:
            values = [f"{name}.{sql_name(each.header)}" for each in times]
            every = _indented([", ".join(values[at : at + 4]) for at in range(0, len(values), 4)])
            own = self._free(f"{table.name}_start", table)
            self.columns.append(f"least(\n{every}\n) as {sql_name(own)}")
            return
        for each in (each for each in table.fields if each is not key and each.kind != "blank"):
            value = f"{name}.{sql_name(each.header)}"
            if each.kind == "number" and is_addition(table, each) and not each.counts_rows:
                own = self._free(each.name, table)
                self.hints[own] = "setpoints"
                self._column(
                    f"coalesce({value}, 0) as {sql_name(own)}", f"{table.name}: a blank, or no row, is 0."
                )
            else:
                own = self._free(each.header, table)
                self.columns.append(value if own == each.header else f"{value} as {sql_name(own)}")

    def _look_up(self, table: Outline) -> bool:
        """A table such as one of grades, with one row for each value of a column of the heats."""
        for own in self.base.fields if self.base else ():
            for key in table.fields:
                is_same = header_key(key.header) == header_key(own.header) != "id"
                if is_same and key.keys & own.keys and len(key.keys) == table.stack.rows:
                    name = sql_name(table.name)
                    self._carry(table, key, name)
                    same = f"{name}.{sql_name(key.header)} = {self.heats}.{sql_name(own.header)}"
                    self.joins.append(f"left join {name} on {same}")
                    self.used.append(table)
                    return True
        return False

    def _average(self, table: Outline) -> bool:
        if "windows" not in self._taken and not self._windows():
            return False
        name, own = sql_name(f"{table.name}_by_heat"), sql_name(table.name)
        time = f"{own}.{sql_name(table.of_kind('time')[0].header)}"
        aggregates = self._selected(table, name, _means(table, f"{own}."))
        rows = f"from heat_windows\njoin {own} on {time} >= opens and {time} < closes"
        self._grouped(f"{table.name}: the mean over each heat's window.", name, "window_of", aggregates, rows)
        self.joins.append(f"left join {name} on {name}.window_of = {self.heat}")
        self.used.append(table)
        return True

    def _windows(self) -> bool:
        rows, key = self.heats, sql_name(self.key)
        times = self.base.of_kind("time") if self.base else []
        if self.base and self.base.span:
            start, end = (sql_name(each.header) for each in self.base.span)
            about = "Each heat's window."
        elif self._spans:
            rows, key, table = self._spans[0]
            start, end = sql_name(f"{table}_start"), sql_name(f"{table}_end")
            about = f"Each heat's window, from its first row in {table} to its last."
        elif times:
            start = sql_name(times[0].header)
            end = f"lead({start}) over (order by {start})"
            about = (
                "A heat has only one time, so its window is taken to last until the next heat's. Check that."
            )
        else:
            return False
        self._step(
            f"{about} Set the lag to how much earlier the readings that bear on it are taken.",
            "heat_windows",
            f"select {key} as window_of, {start} - lag as opens, {end} - lag as closes\n"
            f"from {rows}, (select interval 0 minute as lag)",
        )
        self._taken.add("windows")
        return True

    def _by_hour(self, table: Outline) -> None:
        self.key, self.used = "period", [table]
        self._taken = {self.key}
        time = sql_name(table.of_kind("time")[0].header)
        self._column(
            f"time_bucket(interval 1 hour, {time} + interval 0 minute) as period",
            "With no table of heats, a row is an hour. The minutes are the lag.",
        )
        self.columns += [
            f"{each.sql} as {sql_name(self._free(each.name, table))}" for each in _means(table, "")
        ]
        self.joins += [f"from {sql_name(table.name)}", "group by 1"]

    def _selected(self, table: Outline, step: str, aggregates: list[Aggregate]) -> list[Aggregate]:
        """Adds the aggregates to the result, under names that are still free."""
        named = [replace(each, name=self._free(each.name, table)) for each in aggregates]
        for each in named:
            value = f"{step}.{sql_name(each.name)}"
            if each.is_amount:
                self._column(
                    f"coalesce({value}, 0) as {sql_name(each.name)}", f"{table.name}: no event is 0."
                )
            else:
                self.columns.append(value)
            if each.role is not None:
                self.hints[each.name] = each.role
        return named

    def _grouped(self, about: str, name: str, key: str, aggregates: list[Aggregate], rows: str) -> None:
        columns = [key, *(f"{each.sql} as {sql_name(each.name)}" for each in aggregates)]
        self._step(about, name, f"select\n{_indented(columns)}\n{rows}\ngroup by 1")

    def _step(self, about: str, name: str, body: str) -> None:
        self.steps.append(f"{_comment(about)}\n{name} as (\n{textwrap.indent(body, '  ')}\n)")

    def _column(self, sql: str, about: str) -> None:
        is_said = any(each.startswith(_comment(about)) for each in self.columns)
        self.columns.append(sql if is_said else f"{_comment(about)}\n{sql}")

    def _free(self, name: str, table: Outline) -> str:
        while header_key(name) in self._taken:
            name = f"{table.name}_{name}"
        self._taken.add(header_key(name))
        return name


def _is_one_each(table: Outline, key: Field) -> bool:
    if len(key.labels) == key.filled:
        return not (holds_additions(table) and sorting_column(table, key))
    is_log = holds_additions(table) or (table.span and len(table.fields) < 6)
    return not is_log and len(key.labels) >= _NEARLY_ALL * key.filled


def _means(table: Outline, prefix: str) -> list[Aggregate]:
    return [
        Aggregate(name, f"avg({prefix}{sql_name(field.header)}){where(own)}", role=None)
        for field, name, own in series(table, None, prefix)
    ]


def _indented(columns: list[str]) -> str:
    return textwrap.indent(",\n".join(columns), "  ")


def _comment(text: str) -> str:
    return textwrap.fill(printable(text), 100, initial_indent="-- ", subsequent_indent="-- ")
