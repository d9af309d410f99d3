"""A history file as it was read: its first rows, and what each column holds."""

from pathlib import Path
from typing import Any

import numpy as np

from setpoint import api, caps
from setpoint.arrays import Floats
from setpoint.data.drafting.profiles import Profile, profile_columns
from setpoint.data.parsing.labels import encode_labels
from setpoint.data.queries.asking import history_table
from setpoint.data.queries.request import Place
from setpoint.data.readers.columns import column_numbers
from setpoint.data.readers.finding import ColumnFinder, headers_of
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import read_tables, sheet_names
from setpoint.errors import SetpointError
from setpoint.files.reading import read_file
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import Layout
from setpoint.wording import counted, first_few, shown
from setpoint.workbench.editing import values_in
from setpoint.workbench.edits import as_list, spelled_out
from setpoint.workbench.folder import SCENARIOS, TABLES, Folder

FIRST_ROWS, BINS = 8, 24
_ROLES = ("context", "setpoints", "outcomes", "formulas")


def preview_table(folder: Folder, table: str, layout: dict[str, str]) -> dict[str, Any]:
    path = folder.path(table, TABLES)
    return _preview(folder, path.parent, layout | {"path": path.name}, [])


def preview_history(folder: Folder, file: str) -> dict[str, Any]:
    held = spelled_out(values_in(folder, file))
    data = held["data"] if isinstance(held.get("data"), dict) else {}
    names = [name for role in _ROLES if isinstance(held.get(role), dict | list) for name in held[role]]
    names += [name for key in ("id", "time", "group") for name in as_list(data.get(key))]
    reading = {key: data.get(key) for key in (*Layout.model_fields, "path", "tables", "query", "columns")}
    return _preview(folder, folder.path(file, SCENARIOS).parent, reading, list(map(str, names)))


def _preview(folder: Folder, start: Path, data: dict[str, Any], names: list[str]) -> dict[str, Any]:
    # The readers take a scenario, and this one has only its `data`.
    scenario = api.load_scenario({"data": data, "setpoints": ["any setpoint"]}, folder=start)
    folder.confine(scenario)
    wanted, sheets, files = headers_of(scenario, names), [], []
    try:
        if scenario.data.is_query:
            tables = [history_table(scenario, wanted)]
        elif files := list(Place(scenario.origin, ("data",)).files(scenario.data.path)):
            upload = read_file(folder.path(str(files[0]), TABLES), caps.FILE_BYTES)
            sheets = sheet_names(upload)
            tables = read_tables(upload, scenario.data, wanted)
        else:
            raise SetpointError("The scenario names no history yet. Choose a file.")
    except SetpointError as error:  # Another sheet may do.
        return {"problem": folder.plain(str(error)), "sheets": sheets, "columns": []}
    table, profiles = tables[0], profile_columns(tables[0])
    own = _own_names(scenario, table, names)
    head = range(min(FIRST_ROWS, table.rows))
    return {
        "place": folder.plain(table.place),
        "rows": table.rows,
        "more": len(files) > 1 or len(tables) > 1,
        "sheets": sheets,
        "sheet": next(iter(table.layout.sheet), ""),
        "notes": [folder.plain(note.replace(f"{table.place}: ", "")) for note in table.notes],
        "row_numbers": table.row_numbers[:FIRST_ROWS].tolist(),
        "columns": [
            _naming(each, own, scenario, names)
            | _contents(table, each)
            | {"summary": folder.plain(each.summary)}
            | {"first": [table.columns[each.position - 1][row] for row in head]}
            for each in profiles
        ],
    }


def _own_names(scenario: Scenario, table: SourceTable, names: list[str]) -> dict[int, str]:
    """The scenario's name for each column that has one, by its position. One with a role comes first."""
    finder, own = ColumnFinder(scenario, table, history=True), dict[int, str]()
    for name in reversed([*names, *scenario.data.columns]):
        try:
            own |= {finder.position(name): name} if finder.has(name) else {}
        except SetpointError:
            continue  # Loading the history says why, beside the name.
    return own


def _naming(column: Profile, own: dict[int, str], scenario: Scenario, names: list[str]) -> dict[str, Any]:
    name = own.get(column.position)
    source: dict[str, str | int] | str | None = None
    if name is None:
        name = column.name
        while name in names or name in scenario.data.columns:
            name += "_"
        if not column.header:
            source = {"position": column.position}
        elif column.occurrence:
            source = {"header": column.header, "occurrence": column.occurrence}
        elif name != column.header:
            source = column.header
    return {"name": name, "header": column.header, "source": source}


def _contents(table: SourceTable, column: Profile) -> dict[str, Any]:
    cells = table.columns[column.position - 1]
    about = {"unit": column.unit, "kind": column.kind, "labels": column.labels}
    if column.kind == "category":
        codes = encode_labels(cells.texts()).codes
        counts = np.bincount(codes[np.isfinite(codes)].astype(int))[:BINS]
        return about | {"bars": counts.tolist(), "ends": [column.labels[0], column.labels[len(counts) - 1]]}
    if column.kind != "number":
        return about | {"bars": []}
    numbers = column_numbers(table, column.position - 1)
    values = numbers.values[np.isfinite(numbers.values)]
    about |= _histogram(values)
    if len(unread := np.flatnonzero(numbers.unreadable)):
        examples = first_few((f"{shown(cells[row])} in {table.row_name(row)}" for row in unread.tolist()), 3)
        about["unread"] = f"{counted(len(unread), 'cell')} set aside, not being a number: {examples}."
    return about


def _histogram(values: Floats) -> dict[str, Any]:
    """One wild reading would squeeze the rest into a single bar, so the end bars take those in."""
    least, low, high, most = np.quantile(values, [0, 0.01, 0.99, 1], method="nearest").tolist()
    span = (high - low) or most - least
    low, high = (low if least < low - span else least), (high if most > high + span else most)
    ends = [f"{'≤' * (low > least)}{low:.6g}", f"{'≥' * (high < most)}{high:.6g}"]
    return {"bars": np.histogram(values.clip(low, high), BINS)[0].tolist(), "ends": ends}
