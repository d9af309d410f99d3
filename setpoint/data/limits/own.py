"""The limits that a table of orders or rows gives in its own columns: NAME.min, NAME.max and NAME.equals."""

from collections.abc import Mapping

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.history.pass_fail import DIGITS, code_of
from setpoint.data.history.table import History
from setpoint.data.limits.headers import limitable
from setpoint.data.limits.plausibility import refuse_slipped_limits
from setpoint.data.limits.resolution import ENDS, FREE, Ends
from setpoint.data.readers.later import LaterReader
from setpoint.errors import SetpointError
from setpoint.wording import shown

NONE = "none"
# What exports write for an empty cell. Any other word, such as ? or #REF!, may stand for a limit.
_EMPTY = r"None|(?i:[-–—]*|n/?a|n\.a\.|nan|null|<na>|\\n)"
_NO_NUMBER = f"is not a number. Give one, leave it blank to keep the scenario's limit, or write {NONE}."


def read_own_limits(reader: LaterReader) -> dict[str, Ends]:
    names = set(reader.scenario.names)
    own = {}
    for name in limitable(reader.scenario):
        if held := [end for end in ENDS if f"{name}.{end}" not in names and reader.has(f"{name}.{end}")]:
            blank = np.full(reader.table.rows, np.nan)
            own[name] = Ends(*(_read_end(reader, name, end) if end in held else blank for end in ENDS))
    return own


def own_cells(history: History, own: Mapping[str, Ends], row: int) -> dict[str, float | str]:
    """One row's own limits by header, as they could be written again."""
    cells: dict[str, float | str] = {}
    for name, ends in own.items():
        for end, values in zip(ENDS, ends, strict=True):
            if not np.isnan(values[row]):
                value = history.shown(name, values[row]) if end == "equals" else float(values[row])
                cells[f"{name}.{end}"] = NONE if value is None or np.isinf(values[row]) else value
    return cells


def _read_end(reader: LaterReader, name: str, end: str) -> Floats:
    column, words = f"{name}.{end}", reader.past.pass_fail.get(name)
    cells = reader.cells(column)
    missing = cells.among(reader.scenario.data.missing)
    free = cells.matching(f"{NONE}|{NONE.upper()}") & ~missing
    filled = np.isfinite(cells.numbers) | ~(cells.matching(_EMPTY) | missing | free)

    def refuse(where: Bools, problem: str) -> None:
        for row in np.flatnonzero(where).tolist():
            reader.problems.setdefault(row, f"{reader.spot(column, row)}: {shown(cells[row])} {problem}")

    for row in reader.rows_ending_before(column):
        reader.problems.setdefault(
            row,
            f"{reader.spot(column, row)}: The row ends before this limit, so a cell may have been lost. "
            "Give it as many cells as the header, even if some are empty.",
        )
    values = np.full(len(cells), np.nan)
    if words and end == "equals":
        index, texts = cells.distinct()
        values = np.array([code_of(text, words) for text in texts], dtype=float)[index]
        refuse(filled & np.isnan(values), f"is not a result of {name}. Write {' or '.join(words)}.")
    elif instead := _no_such_end(reader, name, end):
        if filled.any():
            raise SetpointError(
                f"{reader.table.place}: {name} has no {end}, so '{column}' can't be used. {instead}"
            )
    else:
        values = reader.numbers(column, reader.past.typical(name))
        refuse(filled & np.isnan(values) & ~np.isin(cells.texts(), reader.scenario.data.missing), _NO_NUMBER)
        refuse(cells.matching(r"(?i:true|false)") & (not words), _NO_NUMBER)
        wrong_way = {"min": "<≤＜", "max": ">≥＞", "equals": "<≤＜>≥＞"}[end]
        refuse(cells.matching(f"'?[{wrong_way}].*"), f"points the wrong way for a {end}. Correct the cell.")
        refuse_slipped_limits(reader, name, end, values)
    return np.where(free & np.isnan(values), FREE[end], values)


def _no_such_end(reader: LaterReader, name: str, end: str) -> str:
    """What to do instead, if `name` can't have this end."""
    if name in reader.past.categories:
        return "It is a choice: remove the column."
    if reader.past.pass_fail.get(name, DIGITS) != DIGITS:
        return f"It is pass-or-fail: use '{name}.equals'."
    if end == "equals" and name in reader.scenario.graph.predicted:
        return f"It is predicted: use '{name}.min' and '{name}.max'."
    return ""
