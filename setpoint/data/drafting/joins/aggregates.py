"""How a table's many rows to a heat become one: first and last, sums, durations and means."""

import re
from dataclasses import dataclass

from setpoint.data.drafting.joins.outlines import Field, Outline
from setpoint.data.drafting.names import short_names
from setpoint.data.queries.engine import keywords
from setpoint.data.queries.request import quoted
from setpoint.wording import first_few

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
# These name what was logged, even where they are numbers or many.
_CATALOGUE = re.compile(r"(?:material|tag|signal|sensor)[\W_]*(?:id|no|nr|number|name)?", re.IGNORECASE)
_VERDICT = re.compile(r"verdict|result|judge?ment|befund|判定", re.IGNORECASE)
_QUALITY = re.compile(r"(?:\w+[ _])?(?:quality|status)", re.IGNORECASE)
_UNIT = re.compile(r"units?|uom|einheit|单位", re.IGNORECASE)
_OPC_GOOD = "192"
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
    return [each for each in table.of_kind("number", key) if not each.counts_rows and not _good(each)]


def _good(field: Field) -> list[str]:
    """The flags of sound readings, if this is a historian's column of quality."""
    labels = field.labels if _QUALITY.fullmatch(field.header) else []
    return [each for each in labels if each.lower().startswith("good") or each == _OPC_GOOD]


def _among(prefix: str, field: Field, labels: list[str]) -> str:
    texts = ", ".join("'" + each.replace("'", "''") + "'" for each in labels)
    return f"{prefix}{sql_name(field.header)} " + (f"in ({texts})" if len(labels) > 1 else f"= {texts}")


def cautions(table: Outline) -> list[str]:
    """What the aggregates of this table leave to the user."""
    sorter = sorting_column(table, None)
    found = [
        f"CHECK THE UNITS: {table.name} has rows in {first_few(each.labels)}, and the query converts none."
        for each in table.of_kind("text")
        if _UNIT.fullmatch(each.header) and len(each.labels) > 1
    ]
    if sorter and len(sorter.labels) > _MOST_LABELS:
        found.append(f"Only the first {_MOST_LABELS} of {table.name}'s {sorter.header} values are drafted.")
    return found


def sorting_column(table: Outline, key: Field | None) -> Field | None:
    """The column that says what each row's number is, such as its material or its tag."""
    found = [
        each for each in table.fields if each is not key and each.keys and _CATALOGUE.fullmatch(each.header)
    ]
    found += [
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
            and not _VERDICT.search(each.header)
        ]
    return found[0] if found else None


def series(table: Outline, key: Field | None, prefix: str = "") -> list[tuple[Field, str, list[str]]]:
    """Each number that the table logs: its column, a name, and the conditions that pick its rows."""
    sorter = sorting_column(table, key)
    numbers = [each for each in readings(table, key) if each is not sorter]
    sound = [_among(prefix, each, good) for each in table.fields if key is None and (good := _good(each))]
    if sorter is None:
        return [(each, each.name, sound) for each in numbers]
    spellings: dict[str, list[str]] = {}
    for label in sorter.labels[:_MOST_LABELS]:
        spellings.setdefault(label.lower(), []).append(label)
    return [
        (
            each,
            name if len(numbers) == 1 else f"{name}_{each.name}",
            [_among(prefix, sorter, labels), *sound],
        )
        for labels, name in zip(
            spellings.values(), short_names([own[0] for own in spellings.values()]), strict=True
        )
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
        for each in table.of_kind("text", key):
            if _VERDICT.search(each.header) and len(each.labels) == 2:
                word = sql_name(each.header)
                found.append(Aggregate(f"last_{each.name}", f"arg_max({word}, ({start}, {word}))"))
        held = [f"{sql_name(logged[0][0].header)} is not null"] if len(logged) == 1 and not table.span else []
        found += [
            Aggregate(f"{table.name}_start", f"min({start}){where(held)}"),
            Aggregate(f"{table.name}_end", f"max({end}){where(held)}"),
        ]
    return found
