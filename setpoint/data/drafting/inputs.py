"""What `init` is given, as one table and the keys of `data` that read it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from setpoint.data.drafting.writing import relative, scalar
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import SQLITE_START, TableSource, read_tables
from setpoint.errors import SetpointError
from setpoint.files.patterns import is_pattern
from setpoint.scenarios.data_sections import Layout, is_url

# Such a table may be a historian's export, which needs a query.
_TAG = re.compile(r"tag|point|signal|sensor|variable", re.IGNORECASE)


@dataclass(frozen=True)
class Input:
    table: SourceTable
    name: str
    lines: list[str]
    notes: Sequence[str]
    # Of a drafted query: the header that names each heat, and the roles that its aggregates suggest.
    key: str | None = None
    hints: Mapping[str, str] = field(default_factory=dict)


def read_input(data: TableSource | Sequence[str | Path], layout: Layout, folder: Path | None) -> Input:
    if not isinstance(data, str | Path | list | tuple):
        return lone_table(data, layout, folder)  # type: ignore[arg-type]
    given = [data] if isinstance(data, str | Path) else list(data)
    if not given or not all(isinstance(each, str | Path) for each in given):
        raise SetpointError("Give one table, or a list of files, patterns and URLs.")
    words = [f"sqlite:///{each}" if _is_sqlite(Path(each)) else str(each) for each in given]
    if len(words) == 1 and not is_url(words[0]) and not is_pattern(Path(), words[0]):
        lone = lone_table(given[0], layout, folder)
        if not any(_TAG.match(header) for header in lone.table.headers):
            return lone
    from setpoint.data.drafting.joins.sources import several_tables

    return several_tables(words, layout, folder)


def lone_table(data: TableSource, layout: Layout, folder: Path | None) -> Input:
    table = read_tables(data, layout, ())[0]
    path = relative(Path(data), folder) if isinstance(data, str | Path) else "history.csv"
    notes = [note.replace(table.place, Path(table.place).name) for note in table.notes]
    return Input(table, Path(path).stem, [f"path: {scalar(path)}", *layout_lines(table.layout)], notes)


def layout_lines(layout: Layout) -> list[str]:
    lines = [f"sheet: {scalar(sheet)}" for sheet in layout.sheet]
    return lines + ([f"encoding: {scalar(layout.encoding)}"] if layout.encoding else [])


def _is_sqlite(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return stream.read(len(SQLITE_START)) == SQLITE_START
    except (OSError, ValueError):
        return False  # The reader says why.
