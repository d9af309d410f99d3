"""Reading a table that comes after history, such as orders, on history's terms."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.conditions import outside
from setpoint.data.history.pass_fail import DIGITS
from setpoint.data.history.table import History
from setpoint.data.parsing.labels import Labels, encode_labels
from setpoint.data.parsing.spelling import header_key, is_unit
from setpoint.data.parsing.units import is_convertible
from setpoint.data.queries.asking import queried_table
from setpoint.data.readers.columns import ColumnReader, respelling_notes
from setpoint.data.readers.finding import headers_of, labels_of
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import ENCODING_FIX, TableSource, read_tables
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import Layout
from setpoint.wording import counted, first_few, shown


class LaterReader(ColumnReader):
    """Reads a table that comes after history, with its categories and its sizes."""

    def __init__(self, scenario: Scenario, history: History, table: SourceTable) -> None:
        super().__init__(scenario, _with_lone_minimums(scenario, history, table), history=False)
        self.past = history
        self.units |= history.units
        self.past_columns = history.columns

    def labels(self, name: str) -> Labels:
        labels = encode_labels(self.texts(name), self.past.categories[name])
        for note in respelling_notes(name, labels):
            self.note(note)
        if self.table.guessed_encoding or any(ENCODING_FIX in note for note in self.past.notes):
            for code in range(len(self.past.categories[name]), len(labels.labels)):
                label = labels.labels[code]
                for row in () if label.isascii() else np.flatnonzero(labels.codes == code).tolist():
                    self.problems.setdefault(
                        row,
                        f"{self.spot(name, row)}: History has no {name} {shown(label)}. A file's encoding "
                        "was guessed, and may be wrong: set data.encoding, or save the files as UTF-8.",
                    )
        return labels

    def readings(self, name: str, *, needed: bool = True) -> Floats:
        if (words := self.past.pass_fail.get(name, DIGITS)) != DIGITS:
            codes = encode_labels(self.texts(name), words).codes
            return np.where(codes < len(words), codes, np.nan)
        values = self.numbers(name, self.past.typical(name), needed=needed)
        valid = self.scenario.data.valid.get(name)
        if name in self.past.zero_is_blank and (zeros := np.flatnonzero(values == 0)).size:
            rows = first_few(self.table.row_numbers[zeros])
            self.note(
                f'read 0 as "no reading" of {name}, as in history, in {counted(len(zeros), "row")}: {rows}.'
            )
            values = np.where(values == 0, np.nan, values)
        if valid and not needed and (bad := outside(values, valid)).any():
            rows = first_few(self.table.row_numbers[bad])
            self.note(
                f"set aside {counted(int(bad.sum()), 'value')} of {name} outside data.valid: row {rows}."
            )
            values = np.where(bad, np.nan, values)
        return values

    def row_ids(self) -> tuple[str, ...]:
        own = self.ids() or [""] * self.table.rows
        return tuple(text or str(number) for number, text in enumerate(own, 1))


def _with_lone_minimums(scenario: Scenario, history: History, table: SourceTable) -> SourceTable:
    """Under a header, min reads like a row of units. But where it can't be minutes, the column is a limit."""
    headers, units = list(table.headers), list(table.units)
    least = [index for index, unit in enumerate(units) if header_key(unit).strip("[]().") in ("min", "мин")]
    among_units = sum(map(is_unit, units)) > len(least)
    for name in (*scenario.setpoints, *scenario.results) if least else ():
        keys, unit = set(map(header_key, headers_of(scenario, [name]))), history.units.get(name)
        if not (is_convertible("min", unit) if unit else among_units and name in scenario.setpoints):
            for index in (index for index in least if header_key(headers[index]) in keys):
                headers[index], units[index] = f"{headers[index]}.min", ""
    return replace(table, headers=headers, units=units)


def later_table(
    scenario: Scenario,
    history: History,
    source: TableSource,
    names: Iterable[str],
    key: str,
    layout: Layout | None = None,
) -> SourceTable:
    """History's spelling carries over to later files. Its sheet, header row and separator don't."""
    if layout is None and (queried := queried_table(scenario, source, key)):
        return queried
    shared = scenario.data.model_dump(include={"encoding", "decimal", "dates"})
    own = layout.model_dump(include=set(Layout.model_fields), exclude_none=True) if layout else {}
    labels = [*labels_of(scenario), *chain.from_iterable(history.categories.values())]
    tables = read_tables(source, Layout(**shared | own), headers_of(scenario, names), key=key, labels=labels)
    if len(tables) > 1:
        raise scenario.error((key, "sheet"), "Found several sheets. Name one.")
    return tables[0]
