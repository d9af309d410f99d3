"""New rows, to predict or to hold against the models, read on history's terms."""

from dataclasses import dataclass, field, replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.history.table import History
from setpoint.data.limits.headers import check_headers, limit_headers
from setpoint.data.limits.own import read_own_limits
from setpoint.data.limits.plausibility import check_limits, refuse_invalid, refuse_slips
from setpoint.data.limits.resolution import RowLimits, resolve_limits
from setpoint.data.parsing.dates import Timestamps
from setpoint.data.parsing.labels import Labels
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
    censoring: dict[str, Floats] = field(default_factory=dict)  # As in History, for measured rows.
    source: str = ""  # The file and sheet that they were read from.

    @property
    def undecided(self) -> dict[int, str]:
        """Why some rows get no pass probability. They can still be predicted."""
        return self.limits.undecided


def read_rows(scenario: Scenario, history: History, source: TableSource, *, measured: bool = False) -> Rows:
    """With `measured`, the table must also hold at least one outcome."""
    names = [name for name in scenario.names if name in scenario.formulas or name not in scenario.expressions]
    reader = LaterReader(
        scenario, history, later_table(scenario, history, source, [*names, *limit_headers(scenario)], "rows")
    )
    held = [name for name in names if reader.has(name)]
    inputs = scenario.graph.missing(scenario.outcomes, [name for name in held if name in scenario.formulas])
    for name in inputs:
        reader.require(name, fix="The models need it.")
    if measured and scenario.outcomes and not scenario.outcomes.keys() & set(held):
        reader.require(next(iter(scenario.outcomes)), fix="Tracking needs at least one measured outcome.")
    if not reader.table.rows:
        raise SetpointError(f"{reader.table.place}: There are no rows under the header. Add at least one.")
    labels = {name: reader.labels(name) for name in held if name in history.categories}
    columns = {
        name: _known_codes(reader, name, labels[name], needed=name in inputs)
        if name in labels
        else reader.readings(name, needed=name not in scenario.outcomes)
        for name in held
    }
    refuse_invalid(reader, columns)
    if not measured:  # Tracking reports inputs that have left history's range, and judges no limit.
        refuse_slips(reader, {name: columns[name] for name in inputs})
        check_limits(scenario, history)
        check_headers(reader)
    for name in inputs:
        blank = [
            row for row in np.flatnonzero(np.isnan(columns[name])).tolist() if row not in reader.problems
        ]
        if blank and name not in history.gappy:
            reader.note(
                f"{name} is never blank in history, so the predictions for {counted(len(blank), 'row')} "
                f"without it are less sure than they look: row {first_few(reader.table.row_numbers[blank])}."
            )
    limits = _row_limits(reader, columns, labels)
    times = own_times(reader)
    sides = {name: reader.censoring(name) for name in held if measured and name in scenario.outcomes}
    return Rows(
        reader.row_ids(),
        columns,
        limits,
        times,
        tuple(reader.notes),
        dict(sorted(reader.problems.items())),
        sides,
        reader.table.place,
    )


def own_times(reader: LaterReader) -> Timestamps | Floats | None:
    """The table's `data.time` column, if it has one with anything in it."""
    name, past = reader.scenario.data.time, reader.past.time
    if not name or past is None or not reader.has(name) or not reader.cells(name).filled.any():
        return None
    times = reader.times(name)
    if times.dtype.kind != past.dtype.kind:
        kind = "dates" if past.dtype.kind == "M" else "plain numbers"
        raise SetpointError(
            f"{reader.table.place}: In history, {name} holds {kind}. Write it so here too, or remove it."
        )
    return times


def _row_limits(reader: LaterReader, columns: dict[str, Floats], labels: dict[str, Labels]) -> RowLimits:
    """A bad limit costs a row its pass probability, and not its predictions."""
    unpredictable, reader.problems = reader.problems, {}
    own = read_own_limits(reader)
    bad_limits, reader.problems = reader.problems, unpredictable
    # A spec may name a category that history never held.
    categories = reader.past.categories | {name: each.labels for name, each in labels.items()}
    columns = columns | {name: each.codes for name, each in labels.items()}
    past = replace(reader.past, categories=categories)
    limits = resolve_limits(reader.scenario, past, columns, reader.table.rows, own)
    reasons = sorted((limits.undecided | bad_limits).items())
    return replace(limits, undecided={row: reason for row, reason in reasons if row not in unpredictable})


def _known_codes(reader: LaterReader, name: str, labels: Labels, *, needed: bool) -> Floats:
    known = reader.past.categories[name]
    new = labels.codes >= len(known)
    for row in np.flatnonzero(new & needed).tolist():
        label = labels.labels[int(labels.codes[row])]
        problem = f"{reader.spot(name, row)}: History has no {name} '{label}'. {did_you_mean(label, known)}"
        reader.problems.setdefault(row, problem)
    return np.where(new, np.nan, labels.codes)
