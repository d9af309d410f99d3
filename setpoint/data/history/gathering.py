"""History's files, read into one set of columns. Nothing is left out yet."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data.advice.reading import AdviceFiles, read_advice
from setpoint.data.history.pass_fail import (
    DIGITS,
    check_wanted_results,
    holds_digits,
    may_be_words,
    pass_fail_column,
)
from setpoint.data.parsing.dates import Timestamps
from setpoint.data.parsing.labels import LabelIndex, encode_labels, holds_labels
from setpoint.data.parsing.spelling import tidy
from setpoint.data.parsing.units import is_convertible
from setpoint.data.queries.asking import history_table
from setpoint.data.queries.request import Place
from setpoint.data.readers.columns import ColumnReader, respelling_notes
from setpoint.data.readers.conversion import may_be_in_another_unit, size_of
from setpoint.data.readers.finding import headers_of, labels_of
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, first_few, number, shown


@dataclass(frozen=True)
class Gathered:
    columns: dict[str, Floats]
    categories: dict[str, tuple[str, ...]]
    # Where each row is, such as "row 17" or "b.xlsx row 17".
    places: list[str]
    ids: list[str]
    group_keys: list[Floats]
    time: Timestamps | Floats | None
    overlong: Bools
    notes: list[str]
    pass_fail: dict[str, tuple[str, str]]
    censoring: dict[str, Floats]
    units: dict[str, str] = field(default_factory=dict)
    tables: tuple[SourceTable, ...] = ()  # As read, for the columns that history has no use for.
    advice: AdviceFiles = field(default_factory=AdviceFiles)

    def take(self, rows: Ints) -> "Gathered":
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            places=[self.places[row] for row in rows.tolist()],
            ids=[self.ids[row] for row in rows.tolist()],
            group_keys=[key[rows] for key in self.group_keys],
            time=None if self.time is None else self.time[rows],
            overlong=self.overlong[rows],
            censoring={name: sides[rows] for name, sides in self.censoring.items()},
            tables=(),
        )


def gather(scenario: Scenario, frame: pd.DataFrame | None) -> Gathered:
    data = scenario.data
    readers = _open(scenario, frame)
    names = _held_names(scenario, readers)
    columns: dict[str, Floats] = {}
    categories = {name: each.choices for name, each in scenario.setpoints.items() if each.choices}
    notes: list[str] = []
    pass_fail: dict[str, tuple[str, str]] = {}
    censoring: dict[str, Floats] = {}
    for name in names:
        if name in scenario.outcomes and (words := _two_words(scenario, readers, name)):
            columns[name], pass_fail[name] = words
        elif _is_labelled(scenario, readers, name):
            labels = encode_labels(
                np.concatenate([each.texts(name) for each in readers]), categories.get(name, ())
            )
            columns[name], categories[name] = labels.codes, labels.labels
            notes += respelling_notes(name, labels)
            _check_guessed_letters(scenario, readers, name)
        else:
            columns[name] = _numbers(scenario, readers, name)
            if name in scenario.outcomes:
                sides = [
                    each.censoring(name) if each.has(name) else np.zeros(each.table.rows) for each in readers
                ]
                if (side := np.concatenate(sides)).any():
                    censoring[name] = side
                if holds_digits(scenario, name, columns[name]):
                    pass_fail[name] = DIGITS
    check_wanted_results(scenario, pass_fail)
    group_keys = [
        columns[name]
        if name in columns
        else encode_labels(np.concatenate([each.texts(name) for each in readers])).codes
        for name in data.group
    ]
    time = _times(scenario, readers, data.time) if data.time else None
    places = [_places(reader, prefix) for reader, prefix in zip(readers, _prefixes(readers), strict=True)]
    ids = [
        own or place
        for reader, its_places in zip(readers, places, strict=True)
        for own, place in zip(reader.ids() or its_places, its_places, strict=True)
    ]
    return Gathered(
        columns,
        categories,
        [place for its_places in places for place in its_places],
        ids,
        group_keys,
        time,
        np.concatenate([np.isin(np.arange(each.table.rows), list(each.table.overlong)) for each in readers]),
        [note for reader in readers for note in reader.notes] + notes,
        pass_fail,
        censoring,
        readers[0].units,
        tuple(reader.table for reader in readers),
        _advice(scenario, readers),
    )


def _advice(scenario: Scenario, readers: list[ColumnReader]) -> AdviceFiles:
    if scenario.data.advice and all(reader.ids() is None for reader in readers):
        raise scenario.error(
            ("data", "advice"),
            "Earlier answers are matched to history by id, and history has no column of ids. "
            "Name the column that holds each order's id under data.id.",
        )
    return read_advice(scenario)


def _numbers(scenario: Scenario, readers: list[ColumnReader], name: str) -> Floats:
    """In the scenario's unit, or else in the first that a file states."""
    typical = _declared_size(scenario, name)
    own = {reader: _file_unit(reader, name, typical) for reader in readers if reader.has(name)}
    first = next(iter(own))
    key, units = first.unit_key(name), first.units
    declared = key in units
    if stating := next((reader for reader, unit in own.items() if unit), None):
        units.setdefault(key, own[stating])
    values = {reader: reader.numbers(name, typical, needed=False) for reader in own}
    if stating and (expected := size_of(values[stating])):
        for reader in (reader for reader, unit in own.items() if not unit):
            size = size_of(values[reader])
            if size and may_be_in_another_unit(size, expected, own[stating], units[key], declared=declared):
                raise SetpointError(
                    f"{reader.table.place} states no unit for {name}, which is about {number(size)} there. "
                    f"In {stating.table.place}, which states {own[stating]}, it is about "
                    f"{number(expected, units[key])}. Put the unit in brackets in the header."
                )
    return np.concatenate([values.get(reader, np.full(reader.table.rows, np.nan)) for reader in readers])


def _file_unit(reader: ColumnReader, name: str, typical: float | None) -> str:
    return reader.stated_unit(name) or reader.parsed(name, typical).usual_unit


def _check_guessed_letters(scenario: Scenario, readers: list[ColumnReader], name: str) -> None:
    """Under a wrong guess at the encoding, a spec for a grade would never apply to it."""
    conditions = [
        each[name] for each in (scenario.data.where, *(spec.when for spec in scenario.specs)) if name in each
    ]
    setpoint = scenario.setpoints.get(name)
    named = [label for each in conditions for label in each.one_of or ()] + list(
        (setpoint and setpoint.choices) or ()
    )
    named = [label for label in named if not label.isascii()]
    headers = {tidy(header) for header in headers_of(scenario, scenario.names) if not header.isascii()}
    for reader in readers:
        # A header that came out right bears the guess out.
        if named and reader.table.guessed_encoding and headers.isdisjoint(map(tidy, reader.table.headers)):
            held = [text for text in reader.cells(name).distinct()[1] if not text.isascii()]
            if held and all(LabelIndex(held).find(label) is None for label in named):
                raise scenario.error(
                    ("data",),
                    f"{reader.table.place} has no {name} {shown(named[0])}, but has "
                    f"{first_few(map(shown, held))}. It was read as {reader.table.guessed_encoding}, "
                    "which is a guess. Set data.encoding.",
                )


def _two_words(
    scenario: Scenario, readers: list[ColumnReader], name: str
) -> tuple[Floats, tuple[str, str]] | None:
    parsed = [each.parsed(name, _declared_size(scenario, name)) for each in readers if each.has(name)]
    has_numbers = any(np.isfinite(numbers.values).any() for numbers in parsed)
    if not may_be_words(scenario, name, has_numbers):
        return None
    texts = [each.texts(name) if each.has(name) else np.full(each.table.rows, "") for each in readers]
    return pass_fail_column(scenario, name, np.concatenate(texts), has_numbers)


def _tables(scenario: Scenario, frame: pd.DataFrame | None) -> list[SourceTable]:
    data = scenario.data
    names = [*scenario.names, *data.group, *data.where, *filter(None, [data.id, data.time])]
    placed = {name for name, column in data.columns.items() if column.position}
    wanted = headers_of(scenario, [name for name in names if name not in placed])
    if frame is not None:
        return read_tables(frame, data, wanted, labels=labels_of(scenario))
    if data.is_query:
        return [history_table(scenario, [*wanted, *data.valid])]
    if not data.path:
        raise scenario.error(("data",), "There is no history. Give data.path, or pass a DataFrame.")
    tables = []
    for file in Place(scenario.origin, ("data",)).files(data.path):
        try:
            tables += read_tables(file, data, wanted, labels=labels_of(scenario))
        except SetpointError as error:
            if not file.is_file():
                index = list(map(scenario.locate, data.path)).index(file)
                raise scenario.error(
                    ("data", "path", index)[: 2 + (len(data.path) > 1)], str(error)
                ) from None
            raise
    return tables


def _open(scenario: Scenario, frame: pd.DataFrame | None) -> list[ColumnReader]:
    readers = [ColumnReader(scenario, table, history=True) for table in _tables(scenario, frame)]
    for reader in readers:
        reader.units = readers[0].units
        if len(reader.problems) > 0.1 * reader.table.rows:
            first = next(iter(reader.problems.values()))
            raise SetpointError(
                f"{reader.table.place}: {first} That holds for {counted(len(reader.problems), 'row')}."
            )
    if not any(reader.table.rows for reader in readers):
        raise SetpointError(
            f"{readers[0].table.place}: There are no rows under the header. Export the table again."
        )
    return readers


def _held_names(scenario: Scenario, readers: list[ColumnReader]) -> list[str]:
    """The names to read. A formula's own column is optional, as is a setpoint that only feeds formulas."""
    data = scenario.data
    required: dict[str, tuple[str, ...]] = {
        name: ("data", key, name)
        for key in ("where", "valid")
        for name in getattr(data, key)
        if name not in scenario.expressions
    }
    required |= {name: ("context", name) for name in scenario.context}
    required |= {name: ("setpoints", name) for name in scenario.setpoints if name in data.columns}
    required |= {name: ("formulas", name) for name in scenario.formulas if name in data.columns}
    bookkeeping = dict.fromkeys(data.group, ("data", "group"))
    bookkeeping |= {name: ("data", key) for key in ("id", "time") if (name := getattr(data, key))}
    held = [name for name in scenario.names if any(reader.has(name) for reader in readers)]
    for reader in readers:
        for name, keys in (required | bookkeeping).items():
            reader.require(name, keys)
        for name in scenario.setpoints:
            if name in held:
                reader.require(name, ("setpoints", name))
        for name in scenario.outcomes:
            if name not in held:
                reader.require(name, ("outcomes", name))
            elif not reader.has(name):
                reader.note(f"has no column for {name}, so its rows train only the other outcomes.")
    own = [name for name in held if name in scenario.formulas or name not in scenario.expressions]
    _check_absent_setpoints(scenario, readers[0], own)
    return list(dict.fromkeys([*own, *required]))


def _check_absent_setpoints(scenario: Scenario, reader: ColumnReader, held: list[str]) -> None:
    for outcome in scenario.outcomes:
        for name in scenario.graph.missing(scenario.graph.needs[outcome], held):
            fix = f"The model of {outcome} needs it, unless its `inputs` list only what history holds."
            reader.require(name, ("setpoints", name), fix)
    for name, setpoint in scenario.setpoints.items():
        if name not in held and not setpoint.choices and (setpoint.min is None or setpoint.max is None):
            reader.require(
                name, ("setpoints", name), "A setpoint that history doesn't hold needs min and max."
            )


def _is_labelled(scenario: Scenario, readers: list[ColumnReader], name: str) -> bool:
    setpoint = scenario.setpoints.get(name)
    if name in scenario.data.categories or (setpoint and setpoint.choices):
        return True
    formulas = [*scenario.expressions.values(), *(each.baseline for each in scenario.outcomes.values())]
    formulas += [scenario.off_spec_cost, *scenario.limit_formulas]
    numeric = [
        *scenario.outcomes,
        *scenario.formulas,
        *scenario.data.valid,
        *scenario.objectives,
        *scenario.limits,
        *scenario.totals,
    ]
    if name in numeric or any(formula and name in formula.names for formula in formulas):
        return False
    if setpoint and setpoint.model_dump(exclude_none=True, exclude={"unit"}):
        return False
    columns = [(each.cells(name), each.parsed(name, _declared_size(scenario, name))) for each in readers]
    # 60s is a number where the unit is known to be one of time.
    if known := scenario.unit(name) or readers[0].stated_unit(name):
        units = {unit for _, numbers in columns for unit in numbers.units}
        if any(is_convertible(unit, known) for unit in units):
            return False
    return holds_labels(columns)


def _declared_size(scenario: Scenario, name: str) -> float | None:
    """The size that the scenario expects of a column, which settles whether 1,200 is 1200 or 1.2."""
    ranges = (scenario.setpoints.get(name), scenario.limits.get(name), scenario.data.valid.get(name))
    ends = [
        abs(end) for each in ranges if each for end in (each.min, each.max) if isinstance(end, float) and end
    ]
    return float(np.median(ends)) if ends else None


def _times(scenario: Scenario, readers: list[ColumnReader], name: str) -> Timestamps | Floats:
    times = [reader.times(name) for reader in readers if reader.table.rows]
    if len({each.dtype.kind for each in times}) > 1:
        raise scenario.error(
            ("data", "time"), f"'{name}' is dates in one file and numbers in another. Use one form."
        )
    return cast(Timestamps | Floats, np.concatenate(times))


def _prefixes(readers: list[ColumnReader]) -> list[str]:
    """As much of each file's path as tells it from the others."""
    paths = [Path(reader.table.place).parts for reader in readers]
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(set(paths)):
        depth += 1
    return ["/".join(parts[-depth:]) + " " if len(paths) > 1 else "" for parts in paths]


def _places(reader: ColumnReader, prefix: str) -> list[str]:
    table = reader.table
    return list(table.row_names) or [f"{prefix}row {row}" for row in table.row_numbers.tolist()]
