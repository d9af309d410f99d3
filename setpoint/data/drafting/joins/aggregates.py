"""How a table's many rows to a heat become one: first and last, sums, durations and means."""

import re
from dataclasses import dataclass

from setpoint.data.drafting.joins.outlines import Field, Outline
from setpoint.data.drafting.names import short_names
from setpoint.data.queries.engine import keywords
from setpoint.data.queries.request import quoted

_ADDITION = re.compile(
    r"(?<![a-z])(?:add(?:s|ed|itions?)?|alloy\w*|bulk|wires?|flux\w*|materials?|reagent|dos(?:e|ing)s?)(?![a-z])"
    r"|zugabe|присад|加入",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"(?<![a-z])(?:[km]wh|kg|tonnes|energy|mass|weight|amount|qty|quantity|volume|duration|minutes|seconds|n?m3)"
    r"(?![a-z/])|menge|масса|расход|重量",
    re.IGNORECASE,
)
_RATE = re.compile(
    r"power|flow|rate|(?<![a-z])[km]w(?![a-z])|/(?:h|min|s)\b|leistung|мощн|功率", re.IGNORECASE
)
_SORTING = re.compile(
    r"material|alloy|tag|element|param|variable|signal|sensor|analy[st]e|property|item|name|type|kind|stage|code",
    re.IGNORECASE,
)
_MOST_LABELS = 200
_MANY_READINGS = 8


@dataclass(frozen=True)
class Aggregate:
    name: str
    sql: str
    # Whether a heat with no event has 0 of it, and the role that it likely has. None leaves that to its name.
    is_amount: bool = False
    role: str | None = ""


def sql_name(name: str) -> str:
    return (
        name
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in keywords()
        else quoted(name)
    )


def holds_additions(table: Outline) -> bool:
    return bool(_ADDITION.search(table.name)) or any(
        _ADDITION.search(each.header) for each in table.of_kind("text")
    )


def is_addition(table: Outline, field: Field) -> bool:
    """A temperature or a price in a table of additions is no amount."""
    if re.search(r"(?i)temp|price|cost|pct|%|speed|bin|hopper|silo", field.header):
        return False
    return holds_additions(table) or bool(_ADDITION.search(field.header))


def readings(table: Outline, key: Field | None) -> list[Field]:
    return [each for each in table.of_kind("number", key) if not each.counts_rows]


def sorting_column(table: Outline, key: Field | None) -> Field | None:
    """The column that says what each row's number is, such as its material or its tag."""
    found = [
        each
        for each in table.fields
        if each is not key and each.keys and _SORTING.search(each.header) and len(each.labels) <= _MOST_LABELS
        if each.kind == "text" or each.counts_rows or "code" in each.header.lower()
    ]
    if not found and len(readings(table, key)) == 1:
        found = [each for each in table.of_kind("text", key) if 1 < len(each.labels) <= _MOST_LABELS]
        found = [
            each
            for each in found
            if not re.search(r"(?i)operator|shift|crew|user|quality|status", each.header)
        ]
    return found[0] if found else None


def series(table: Outline, key: Field | None, prefix: str = "") -> list[tuple[Field, str, list[str]]]:
    """Each number that the table logs: its column, a name, and the conditions that pick its rows."""
    sorter = sorting_column(table, key)
    numbers = [each for each in readings(table, key) if each is not sorter]
    if sorter is None:
        return [(each, each.name, []) for each in numbers]
    return [
        (
            each,
            name if len(numbers) == 1 else f"{name}_{each.name}",
            [f"{prefix}{sql_name(sorter.header)} = '{label.replace(chr(39), chr(39) * 2)}'"],
        )
        for label, name in zip(sorter.labels, short_names(sorter.labels), strict=True)
        for each in numbers
    ]


def where(conditions: list[str]) -> str:
    return f" filter (where {' and '.join(conditions)})" if conditions else ""


def event_aggregates(table: Outline, key: Field) -> list[Aggregate]:
    times = table.span or table.of_kind("time")[:1]
    serial = [each for each in table.of_kind("number", key) if each.counts_rows]
    start, end = (sql_name(times[place].header) if times else "" for place in (0, -1))
    found = [Aggregate(f"{table.name}_count", "count(*)", is_amount=True)]
    seconds = f"epoch({end} - {start})"
    if table.span:
        found.append(Aggregate(f"{table.name}_minutes", f"sum({seconds}) / 60", is_amount=True))
    logged = series(table, key)
    is_dense = table.stack.rows > _MANY_READINGS * len(key.keys) * len({str(own) for _, _, own in logged})
    for field, name, own in logged:
        value = sql_name(field.header)
        if is_addition(table, field):
            found.append(Aggregate(name, f"sum({value}){where(own)}", True, "setpoints"))
        elif _AMOUNT.search(field.header):
            found.append(Aggregate(f"total_{name}", f"sum({value}){where(own)}", True, None))
        elif table.span and _RATE.search(field.header):
            found.append(Aggregate(f"{name}_hours", f"sum({value} * {seconds}){where(own)} / 3600", True))
        elif table.span or not (times or serial):
            found.append(Aggregate(f"mean_{name}", f"avg({value}){where(own)}", role=None))
        else:
            order = start or sql_name(serial[0].header)
            read = where([*own, f"{value} is not null"])
            # A lone sample is the first, and must not pass for the result as well.
            later = f"max({order}){read} > min({order}){read}"
            found += [
                Aggregate(
                    f"first_{name}", f"arg_min({value}, ({order}, {value})){where(own)}", role="context"
                ),
                Aggregate(
                    f"last_{name}",
                    f"case when {later}\n  then arg_max({value}, ({order}, {value})){where(own)} end",
                    role="outcomes",
                ),
            ]
            if is_dense:
                found.append(Aggregate(f"mean_{name}", f"avg({value}){where(own)}"))
    if times:
        held = [f"{sql_name(logged[0][0].header)} is not null"] if len(logged) == 1 and not table.span else []
        found += [
            Aggregate(f"{table.name}_start", f"min({start}){where(held)}"),
            Aggregate(f"{table.name}_end", f"max({end}){where(held)}"),
        ]
    return found
