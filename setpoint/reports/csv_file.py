"""Result tables as CSV."""

import pandas as pd

from setpoint.reports.text import inert


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, with numbers at full precision and text that a spreadsheet will not run."""
    safe = table.copy(deep=False)
    for position, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            cells = table.iloc[:, position].astype(object)
            safe.isetitem(
                position, cells.map(lambda cell: inert(cell) if isinstance(cell, str) else cell).array
            )
    header = [inert(str(name)) for name in table.columns]
    # Only the characters of the line ending get a cell quoted, so it must hold both.
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode()
