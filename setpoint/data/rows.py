"""New rows, to predict or to hold against the models, read on history's terms."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.history.table import History
from setpoint.data.limits import RowLimits, resolve_limits
from setpoint.data.own_limits import limit_headers, read_own_limits
from setpoint.data.parsing.dates import Timestamps
from setpoint.data.readers.later import LaterReader, later_table
from setpoint.data.sources import TableSource
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, first_few


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row of the table, in order. `problems` says why some can't be predicted."""

    ids: tuple[str, ...]
    columns: dict[str, Floats]
    limits: RowLimits
    time: Timestamps | Floats | None
    notes: tuple[str, ...]
    problems: dict[int, str]

    @property
    def undecided(self) -> dict[int, str]:
        """Why some rows get no pass probability. They can still be predicted."""
        return self.limits.undecided


def read_rows(scenario: Scenario, history: History, source: TableSource, *, measured: bool = False) -> Rows:
    """With `measured`, the table must also hold at least one outcome."""
    names = [name for name in scenario.names if name in scenario.formulas or name not in scenario.expressions]
    reader = LaterReader(
        scenario, history, later_table(scenario, source, [*names, *limit_headers(scenario)], "rows")
    )
    held = [name for name in names if reader.has(name)]
    inputs = scenario.graph.missing(scenario.outcomes, [name for name in held if name in scenario.formulas])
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
                f"without it are less sure than they look: row {first_few(reader.table.row_numbers[blank])}."
            )
    limits = resolve_limits(scenario, history, columns, reader.table.rows, read_own_limits(reader))
    time = scenario.data.time
    times = reader.times(time) if measured and time and reader.has(time) else None
    return Rows(
        reader.row_ids(), columns, limits, times, tuple(reader.notes), dict(sorted(reader.problems.items()))
    )


def _known_codes(reader: LaterReader, name: str, *, needed: bool) -> Floats:
    labels, known = reader.labels(name), reader.past.categories[name]
    new = labels.codes >= len(known)
    for row in np.flatnonzero(new & needed).tolist():
        label = labels.labels[int(labels.codes[row])]
        problem = f"{reader.spot(name, row)}: History has no {name} '{label}'. {did_you_mean(label, known)}"
        reader.problems.setdefault(row, problem)
    return np.where(new, np.nan, labels.codes)
