"""The day or line that each order counts towards, for totals that have a `per`."""

import numpy as np

from setpoint.arrays import Columns
from setpoint.data.parsing.dates import read_dates
from setpoint.data.parsing.labels import encode_labels
from setpoint.data.readers.later import LaterReader


def read_groups(reader: LaterReader, name: str, context: Columns) -> list[str]:
    """Two spellings of one group must not each get the whole total. A row with no group is refused."""
    cells = reader.cells(name)
    if name in context and name not in reader.past.categories:
        groups = ["" if np.isnan(value) else f"{value:.12g}" for value in context[name]]
    else:
        found = encode_labels(reader.texts(name), reader.past.categories.get(name, ()))
        groups = ["" if np.isnan(code) else found.labels[int(code)] for code in found.codes]
    if name not in context:
        groups = [group.lstrip("0") or "0" if group.isdigit() else group for group in groups]
    if name not in context and np.isnan(reader.parsed(name).values[cells.filled]).all():
        dates = read_dates(cells, reader.table.layout.dates).values
        if not np.isnat(dates).all():
            groups = np.where(np.isnat(dates), "", np.datetime_as_string(dates, "D")).tolist()
    for row in (row for row, group in enumerate(groups) if not group):
        fault = "not a date, as the others are" if cells.filled[row] else "blank"
        problem = f"{name} is {fault}, and the totals are counted per {name}. Fill it in."
        reader.problems.setdefault(row, f"{reader.spot(name, row)}: {problem}")
    return groups
