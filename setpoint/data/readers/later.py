"""Reading a table that comes after history, such as orders, on history's terms."""

from collections.abc import Iterable

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.conditions import outside
from setpoint.data.history.pass_fail import DIGITS
from setpoint.data.history.table import History
from setpoint.data.parsing.labels import Labels, encode_labels
from setpoint.data.readers.columns import ColumnReader, headers_of, respelling_notes
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import TableSource, read_tables
from setpoint.scenarios import Scenario
from setpoint.scenarios.sections import Layout
from setpoint.wording import counted, first_few


class LaterReader(ColumnReader):
    """Reads a table that comes after history, with its categories and its sizes."""

    def __init__(self, scenario: Scenario, history: History, table: SourceTable) -> None:
        super().__init__(scenario, table, history=False)
        self.past = history

    def labels(self, name: str) -> Labels:
        labels = encode_labels(self.texts(name), self.past.categories[name])
        for note in respelling_notes(name, labels):
            self.note(note)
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


def later_table(
    scenario: Scenario, source: TableSource, names: Iterable[str], key: str, layout: Layout | None = None
) -> SourceTable:
    """History's spelling carries over to later files. Its sheet, header row and separator don't."""
    shared = scenario.data.model_dump(include={"encoding", "decimal", "dates"})
    own = layout.model_dump(include=set(Layout.model_fields), exclude_none=True) if layout else {}
    tables = read_tables(source, Layout(**shared | own), headers_of(scenario, names), key=key)
    if len(tables) > 1:
        raise scenario.error((key, "sheet"), "Found several sheets. Name one.")
    return tables[0]
