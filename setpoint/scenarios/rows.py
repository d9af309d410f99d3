"""New rows, to predict or to hold against the models, read on history's terms."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.conditions import missing_behind, outside
from setpoint.scenarios.dates import Moments
from setpoint.scenarios.history import History
from setpoint.scenarios.labels import Labels, encode_labels
from setpoint.scenarios.reader import Reader, headers_of, respelling_notes
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Layout
from setpoint.scenarios.sources import TableSource, read_tables
from setpoint.scenarios.tables import Table
from setpoint.scenarios.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row of the table, in order. `problems` says why some can't be predicted."""

    ids: tuple[str, ...]
    columns: dict[str, Floats]
    time: Moments | Floats | None
    notes: tuple[str, ...]
    problems: dict[int, str]


class LaterReader(Reader):
    """Reads a table that comes after history, with its categories and its sizes."""

    def __init__(self, scenario: Scenario, history: History, table: Table) -> None:
        super().__init__(scenario, table, history=False)
        self.past = history

    def labels(self, name: str) -> Labels:
        labels = encode_labels(self.texts(name), self.past.categories[name])
        for note in respelling_notes(name, labels):
            self.note(note)
        return labels

    def readings(self, name: str, *, needed: bool = True) -> Floats:
        values = self.numbers(name, self.past.typical(name), needed=needed)
        valid = self.scenario.data.valid.get(name)
        if name in self.past.zero_is_blank and (zeros := np.flatnonzero(values == 0)).size:
            rows = listed(self.table.row_numbers[zeros])
            self.note(
                f'read 0 as "no reading" of {name}, as in history, in {counted(len(zeros), "row")}: {rows}.'
            )
            values = np.where(values == 0, np.nan, values)
        if valid and not needed and (bad := outside(values, valid)).any():
            rows = listed(self.table.row_numbers[bad])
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
) -> Table:
    """History's spelling carries over to later files. Its sheet, header row and separator don't."""
    shared = scenario.data.model_dump(include={"encoding", "decimal", "dates"})
    own = layout.model_dump(include=set(Layout.model_fields), exclude_none=True) if layout else {}
    tables = read_tables(source, Layout(**shared | own), headers_of(scenario, names), key=key)
    if len(tables) > 1:
        raise scenario.error((key, "sheet"), "Found several sheets. Name one.")
    return tables[0]


def read_rows(scenario: Scenario, history: History, source: TableSource, *, measured: bool = False) -> Rows:
    """With `measured`, the table must also hold at least one outcome."""
    names = [name for name in scenario.names if name in scenario.formulas or name not in scenario.expressions]
    reader = LaterReader(scenario, history, later_table(scenario, source, names, "rows"))
    held = [name for name in names if reader.has(name)]
    inputs = missing_behind(scenario, scenario.outcomes, [name for name in held if name in scenario.formulas])
    for name in inputs:
        reader.require(name, fix="The models need it.")
    if measured and scenario.outcomes and not scenario.outcomes.keys() & set(held):
        reader.require(next(iter(scenario.outcomes)), fix="Tracking needs at least one measured outcome.")
    if not reader.table.rows:
        raise SetpointError(f"{reader.table.place}: There are no rows under the header. Add at least one.")
    columns = {
        name: _known_codes(reader, name, needed=name in inputs)
        if name in history.categories
        else reader.readings(name, needed=name not in scenario.outcomes)
        for name in held
    }
    for name in inputs:
        blank = [
            row for row in np.flatnonzero(np.isnan(columns[name])).tolist() if row not in reader.problems
        ]
        if blank and name not in history.gappy:
            reader.note(
                f"{name} is never blank in history, so the predictions for {counted(len(blank), 'row')} "
                f"without it are less sure than they look: row {listed(reader.table.row_numbers[blank])}."
            )
    time = scenario.data.time
    times = reader.times(time) if measured and time and reader.has(time) else None
    return Rows(reader.row_ids(), columns, times, tuple(reader.notes), dict(sorted(reader.problems.items())))


def _known_codes(reader: LaterReader, name: str, *, needed: bool) -> Floats:
    labels, known = reader.labels(name), reader.past.categories[name]
    new = labels.codes >= len(known)
    for row in np.flatnonzero(new & needed).tolist():
        label = labels.labels[int(labels.codes[row])]
        problem = f"{reader.spot(name, row)}: History has no {name} '{label}'. {did_you_mean(label, known)}"
        reader.problems.setdefault(row, problem)
    return np.where(new, np.nan, labels.codes)
