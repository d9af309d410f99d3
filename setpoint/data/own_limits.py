"""The limits that a table of orders or rows gives in its own columns: NAME.min, NAME.max and NAME.equals."""

import re
from difflib import get_close_matches

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.limits import ENDS, Ends
from setpoint.data.parsing.spelling import header_key
from setpoint.data.readers.columns import headers_of
from setpoint.data.readers.later import LaterReader
from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.wording import shown


def limit_headers(scenario: Scenario) -> list[str]:
    return [f"{name}.{end}" for name in _limitable(scenario) for end in ENDS]


def read_own_limits(reader: LaterReader) -> dict[str, Ends]:
    own = {}
    for name in _limitable(reader.scenario):
        headers = [f"{name}.{end}" for end in ENDS]
        if any(reader.has(header) and header not in reader.scenario.names for header in headers):
            own[name] = ends = Ends(*(_read_end(reader, name, end) for end in ENDS))
            for row in np.flatnonzero(ends.min > ends.max).tolist():
                problem = f"{name}.min {ends.min[row]:g} is above {name}.max {ends.max[row]:g}. Correct one."
                reader.problems.setdefault(row, problem)
    _check_other_headers(reader)
    return own


def _limitable(scenario: Scenario) -> list[str]:
    return [*scenario.setpoints, *scenario.results]


def _read_end(reader: LaterReader, name: str, end: str) -> Floats:
    column, choice = f"{name}.{end}", name in reader.past.categories
    if not reader.has(column) or column in reader.scenario.names:
        return np.full(reader.table.rows, np.nan)
    if choice or (end == "equals" and name in reader.scenario.graph.predicted):
        kind = "a choice" if choice else "predicted"
        raise SetpointError(f"{reader.table.place}: {name} is {kind}, so it has no {end}. Remove '{column}'.")
    # A spreadsheet's error in a limit must not quietly become "no limit".
    reader.refuse(column, reader.cells(column).matching(r"#.*"))
    return reader.numbers(column, reader.past.typical(name))


def _check_other_headers(reader: LaterReader) -> None:
    """A mistyped limit would otherwise be ignored, like any other column."""
    scenario = reader.scenario
    stems = {header_key(each): each for each in headers_of(scenario, _limitable(scenario))}
    used = {header_key(each) for each in headers_of(scenario, scenario.names)}
    for header in reader.table.headers:
        match = re.fullmatch(r"(.+?)([._ ]+)(min|max)", header, re.IGNORECASE)
        if not match or header_key(header) in used:
            continue
        stem, dotted = header_key(match[1]), "." in match[2]
        close = get_close_matches(stem, stems, n=1, cutoff=0.8)
        if dotted and stem not in used and close:
            raise SetpointError(
                f"{reader.table.place}: The column {shown(header)} limits nothing in this scenario. "
                f"Did you mean '{stems[close[0]]}.{match[3].lower()}'? If not, remove it."
            )
        if dotted != (stem in stems):
            reader.note(
                f"ignored the column {shown(header)}. Limits are headed NAME.min or NAME.max, "
                "for an outcome, formula or setpoint."
            )
