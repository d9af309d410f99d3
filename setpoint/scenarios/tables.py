"""Any source as a table: the right sheet, its header, and the rows that hold data."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from setpoint.arrays import Bools, Ints
from setpoint.errors import SetpointError
from setpoint.scenarios import caps
from setpoint.scenarios.cells import Cells
from setpoint.scenarios.files import UNICODE, WINDOWS, Upload, check_size, decode, read_file
from setpoint.scenarios.grids import Grid, check_shape, text_grid, workbook_grids
from setpoint.scenarios.numbers import is_number, proven_mark
from setpoint.scenarios.sections import Layout
from setpoint.scenarios.spelling import NO_NUMBER, header_key, is_unit, tidy
from setpoint.scenarios.wording import counted, listed, shown

TableSource = str | Path | pd.DataFrame | Upload

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEADER_WITHIN = 60
_SAMPLE_ROWS = 2000
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|average|avg|mean|summe|gesamt|mittelwert"
    r"|итого|всего|среднее|合计|总计|平均值?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Table:
    place: str
    headers: list[str]
    columns: list[Cells]
    # Each row's number as a spreadsheet shows it.
    row_numbers: Ints
    layout: Layout = field(default_factory=Layout)
    units: list[str] = field(default_factory=list)
    # Rows with cells beyond the header, whose values may have slipped sideways.
    overlong: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    separator: str | None = None
    guessed_encoding: str | None = None

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def proven_decimal(self) -> str | None:
        """The decimal mark that the file's numbers show. Each column has one vote."""
        sample = np.arange(0, self.rows, 1 + self.rows // _SAMPLE_ROWS)
        marks = [proven_mark([column.take(sample)]) for column in self.columns]
        points, commas = marks.count("."), marks.count(",")
        return "." if points > commas else "," if commas > 2 * points else None


def read_tables(
    source: TableSource, layout: Layout, wanted: Collection[str], *, key: str = "data"
) -> list[Table]:
    """A table for each chosen sheet, else one. The `wanted` headers tell which sheet and row to take."""
    if isinstance(source, pd.DataFrame):
        return [frame_table("The DataFrame", source, layout)]
    if not isinstance(source, str | Path | Upload):
        raise SetpointError(
            f"Found a {type(source).__name__} where a table is needed. Give a path or a DataFrame."
        )
    file = source if isinstance(source, Upload) else read_file(Path(source), caps.FILE_BYTES)
    check_size(file.name, len(file.content), caps.FILE_BYTES)
    if file.content.startswith(b"PAR1") and file.content.endswith(b"PAR1"):
        return [frame_table(file.name, _parquet_frame(file), layout)]
    keys = {header_key(header) for header in wanted}
    if not file.content.startswith(_WORKBOOK_STARTS):
        return [_text_table(file, layout, keys, key)]
    grids = workbook_grids(file, layout.sheet)
    if layout.sheet or len(grids) == 1:
        return [_grid_table(grid, layout, keys) for grid in grids]
    grid = _best_sheet(file, grids, keys, key)
    table = _grid_table(grid, layout.model_copy(update={"sheet": (grid.sheet,)}), keys)
    others = listed(shown(other.sheet or "") for other in grids if other is not grid)
    return [replace(table, notes=(f"{table.place}: read this sheet, and not {others}.", *table.notes))]


def frame_table(place: str, frame: pd.DataFrame, layout: Layout) -> Table:
    check_shape(place, *frame.shape)
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = [Cells.of_series(series) for _, series in frame.items()]
    return Table(place, [str(header) for header in frame.columns], columns, np.arange(len(frame)) + 1, layout)


def _parquet_frame(file: Upload) -> pd.DataFrame:
    try:
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(file.content))
        about = parquet.metadata
        check_shape(file.name, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
        check_size(f"{file.name}, unpacked", unpacked, caps.UNPACKED_BYTES)
        frame: pd.DataFrame = parquet.read(use_threads=False).to_pandas()
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise SetpointError(f"{file.name}: The Parquet file is damaged ({error}). Export it again.") from None
    return frame


def _text_table(file: Upload, layout: Layout, keys: set[str], key: str) -> Table:
    if layout.encoding and key == "data":
        try:
            text, encoding = file.content.decode(layout.encoding).removeprefix("\ufeff"), layout.encoding
        except UnicodeError as error:
            raise SetpointError(
                f"{file.name}: The file is not {layout.encoding} ({error}). Correct or remove data.encoding."
            ) from None
    else:
        # History's encoding is only a candidate for other files, which may have been saved as Unicode.
        text, encoding = decode(file, UNICODE + ((layout.encoding,) if layout.encoding else WINDOWS))
    table = _grid_table(text_grid(file.name, text, layout.separator), layout, keys)
    if layout.encoding or text.isascii() or encoding in UNICODE:
        return table
    note = f"{file.name}: read as {encoding} text. If letters look wrong, set data.encoding."
    return replace(table, notes=(note, *table.notes), guessed_encoding=encoding)


def _best_sheet(file: Upload, grids: list[Grid], keys: set[str], key: str) -> Grid:
    if not grids:
        raise SetpointError(f"{file.name}: The workbook has no visible sheet with anything in it.")
    if keys:
        scores = [max(_matches(row, keys) for row in _top_rows(grid)) for grid in grids]
    else:
        scores = [sum(int(column.filled.sum()) for column in grid.columns) for grid in grids]
    best = [grid for grid, score in zip(grids, scores, strict=True) if score == max(scores)]
    named = [grid for grid in best if header_key(grid.sheet or "") in (key, key.removesuffix("s"))]
    if len(best) > 1 and keys and max(scores) and not (named and key != "data"):
        sheets = [grid.sheet for grid in best]
        fix = f"Name one as {key}.sheet, or list all that belong, as in `sheet: [{sheets[0]}, {sheets[1]}]`."
        raise SetpointError(
            f"{file.name}: The sheets {listed(sheets)} have the same columns. "
            + (fix if key in ("data", "orders") else "Save the one to read in a file of its own.")
        )
    return (named or best)[0]


def _top_rows(grid: Grid) -> list[list[str]]:
    return [grid.row(index) for index in range(min(grid.rows, _HEADER_WITHIN))]


def _matches(row: list[str], keys: set[str]) -> int:
    return len({header_key(cell) for cell in row if cell} & keys)


def _words(row: list[str]) -> list[str]:
    return [cell for cell in row if not NO_NUMBER.fullmatch(cell) and not is_number(cell)]


def _header_row(grid: Grid, layout: Layout, keys: set[str]) -> int:
    """The row with the most wanted headers; failing that, with the most distinct words above the data."""
    if layout.header:
        if not 0 <= layout.header - grid.first_row < grid.rows:
            raise SetpointError(f"{grid.place}: There is no row {layout.header} to take the header from.")
        return layout.header - grid.first_row
    rows = _top_rows(grid)
    matches = [_matches(row, keys) for row in rows]
    if max(matches):
        return max(range(len(rows)), key=lambda index: (matches[index], len(set(rows[index]))))
    words = [len({cell for cell in _words(row) if not is_unit(cell)}) for row in rows]
    width = max(sum(map(bool, row)) for row in rows)
    data = (i for i, row in enumerate(rows) if i and sum(map(is_number, row)) > width / 2)
    return int(np.argmax(words[: next(data, None)]))


def _grid_table(grid: Grid, layout: Layout, keys: set[str]) -> Table:
    filled = np.array([column.filled for column in grid.columns])
    if not filled.any():
        raise SetpointError(
            f"{grid.place}: The table is empty. It needs a row of headers, and data below it."
        )
    top = _header_row(grid, layout, keys)
    headers = grid.row(top)
    counts = filled.sum(axis=0)
    rows = np.flatnonzero(counts)
    skipped = {"above the header": rows[rows < top]}
    rows = rows[rows > top]
    skipped["with nothing in it"] = np.flatnonzero(counts[top : rows[-1] if len(rows) else top] == 0) + top
    units = grid.row(rows[0]) if len(rows) and _is_units_row(grid, rows) else []
    if units:
        skipped["of units"], rows = rows[:1], rows[1:]
    for reason, test in (("with the header again", _repeats_header), ("of totals or remarks", _is_remark)):
        found = test(grid, top, rows, counts)
        skipped[reason], rows = rows[found], rows[~found]
    notes = [
        f"{grid.place}: skipped {counted(len(found), 'row')} {reason} (row {listed(found + grid.first_row)})."
        for reason, found in skipped.items()
        if len(found)
    ]
    overlong: Ints = rows[:0]
    if grid.widths is not None:
        named = max((index + 1 for index, header in enumerate(headers) if header), default=0)
        longer = grid.widths[rows] > grid.widths[top]
        overlong = np.flatnonzero(longer & filled[named:, rows].any(axis=0))
        if len(short := rows[grid.widths[rows] < named]):
            notes.append(
                f"{grid.place}: found {counted(len(short), 'row')} shorter than the header "
                f"(row {listed(short + grid.first_row)}). The last cells count as blank."
            )
    columns, merged = _unmerged(grid, top)
    if merged:
        notes.append(f"{grid.place}: gave the value of {counted(merged, 'merged cell')} to each row spanned.")
    return Table(
        grid.place,
        headers,
        [column.take(rows) for column in columns],
        rows + grid.first_row,
        layout,
        units,
        frozenset(overlong.tolist()),
        tuple(notes),
        grid.separator,
    )


def _is_units_row(grid: Grid, rows: Ints) -> bool:
    """A first row with no number, whose words over the numeric columns are units."""
    first = grid.row(rows[0])
    if any(map(is_number, first)):
        return False
    below = [grid.row(row) for row in rows[1:6]]
    words = _words([cell for i, cell in enumerate(first) if any(is_number(row[i]) for row in below)])
    units = [word for word in words if is_unit(word) or re.fullmatch(r"\[.*\]|\(.*\)|[CFK]", word)]
    return (
        len(units) > 0.3 * len(words) or len(set(words)) > 3 or {*map(str.lower, _words(first))} == {"unit"}
    )


def _repeats_header(grid: Grid, top: int, rows: Ints, counts: Ints) -> Bools:
    """Files that were pasted together repeat their header."""
    same = np.ones(len(rows), dtype=bool)
    named = [column for column in grid.columns if column[top]]
    for column in named[-4:]:
        same[same] = column.take(rows[same]).among([column[top]])
    return same if named else ~same


def _is_remark(grid: Grid, top: int, rows: Ints, counts: Ints) -> Bools:
    """Comment lines anywhere, and totals or a line of prose under the data."""
    if counts[top] < 2:
        return np.zeros(len(rows), dtype=bool)
    remark: Bools = grid.columns[0].take(rows).matching(r"(?:#|//) .*|```.*") & (counts[rows] < counts[top])
    for index in range(len(rows) - 1, max(-1, len(rows) - 10), -1):
        cells = [tidy(cell) for cell in grid.row(rows[index]) if cell]
        prose = len(cells) == 1 and (cells[0].count(" ") > 1 or counts[rows[index] - 1] == 0)
        if not (_SUMMARY.fullmatch(cells[0].rstrip(": ")) or (prose and " " in cells[0])):
            break
        remark[index] = True
    return remark


def _unmerged(grid: Grid, top: int) -> tuple[list[Cells], int]:
    """A grade typed once and merged down its heats belongs to each of them."""
    sources: dict[int, Ints] = {}
    spans = [span for span in grid.merged if top < span[0] < grid.rows]
    for first, last, column in spans:
        if column not in sources:
            sources[column] = np.arange(grid.rows)
        sources[column][first : last + 1] = first
    return [cells.take(sources[i]) if i in sources else cells for i, cells in enumerate(grid.columns)], len(
        spans
    )
