"""Any source as a table: a file of any kind, its right sheet, or a DataFrame."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from setpoint import caps
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import is_number
from setpoint.data.parsing.spelling import NO_NUMBER, header_key, is_unit
from setpoint.data.readers.grid import Grid, check_shape
from setpoint.data.readers.headers import Wanted, find_header, joined_headers
from setpoint.data.readers.tables import SourceTable, grid_table
from setpoint.data.readers.text import text_grid
from setpoint.data.readers.workbooks.opening import visible_sheets, workbook_grids
from setpoint.errors import SetpointError
from setpoint.files.reading import UNICODE, WINDOWS, Upload, check_size, decode, read_file
from setpoint.scenarios.data_sections import DATABASE_FIX, Layout, is_url
from setpoint.wording import first_few, shown

TableSource = str | Path | pd.DataFrame | Upload | Mapping[str, Any]

ENCODING_FIX = "If letters look wrong, set data.encoding."
SQLITE_START = b"SQLite format 3\0"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_tables(
    source: TableSource,
    layout: Layout,
    headers: Sequence[str],
    *,
    key: str = "data",
    labels: Sequence[str] = (),
) -> list[SourceTable]:
    """A table for each chosen sheet, else one. The wanted `headers` tell which sheet and row to take.

    They and the expected `labels` are also evidence of a text file's encoding.
    """
    wanted = Wanted(headers)
    if isinstance(source, pd.DataFrame):
        return [frame_table("The DataFrame", source, layout, wanted)]
    if not isinstance(source, str | Path | Upload):
        raise SetpointError(
            f"Found a {type(source).__name__} where a table is needed. Give a path or a DataFrame."
        )
    if isinstance(source, str) and is_url(source):
        raise SetpointError(f"Found a URL, where a file is needed. {DATABASE_FIX}")
    file = source if isinstance(source, Upload) else read_file(Path(source), caps.FILE_BYTES)
    check_size(file.name, len(file.content), caps.FILE_BYTES)
    if file.content.startswith(SQLITE_START):
        raise SetpointError(
            f"{file.name}: This is a SQLite database. {DATABASE_FIX} Its URL is sqlite:///{Path(file.name).name}."
        )
    if file.content.startswith(b"PAR1") and file.content.endswith(b"PAR1"):
        return [frame_table(file.name, _parquet_frame(file), layout, wanted)]
    if not file.content.startswith(_WORKBOOK_STARTS):
        return [_text_table(file, layout, wanted, [*headers, *labels], key)]
    grids = workbook_grids(file, layout.sheet)
    if layout.sheet or len(grids) == 1:
        return [grid_table(grid, layout, wanted) for grid in grids]
    grid = _best_sheet(file, grids, wanted, key)
    table = grid_table(grid, layout.model_copy(update={"sheet": (grid.sheet,)}), wanted)
    others = first_few(shown(other.sheet or "") for other in grids if other is not grid)
    return [replace(table, notes=(f"{table.place}: read this sheet, and not {others}.", *table.notes))]


def sheet_names(file: Upload) -> list[str]:
    return visible_sheets(file) if file.content.startswith(_WORKBOOK_STARTS) else []


def frame_table(place: str, frame: pd.DataFrame, layout: Layout, wanted: Wanted | None = None) -> SourceTable:
    check_shape(place, *frame.shape)
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = [Cells.of_series(series) for _, series in frame.items()]
    levels = [
        [
            re.sub(r"^Unnamed: \d+_level_\d+$", "", str(header))
            for header in frame.columns.get_level_values(level)
        ]
        for level in range(frame.columns.nlevels)
    ]
    headers = reduce(lambda upper, lower: joined_headers(upper, lower, wanted or Wanted()), levels)
    table = SourceTable(place, headers, columns, np.arange(len(frame)) + 1, layout)
    # pandas reads a file's row of units as the first row of data.
    first = [column[0] for column in columns] if len(frame) > 1 else []
    words = [cell for cell in first if not NO_NUMBER.fullmatch(cell)]
    if any(map(is_number, words)) or sum(len(word) > 1 and is_unit(word) for word in words) <= len(words) / 3:
        return table
    rest = np.arange(1, len(frame))
    return replace(
        table,
        columns=[column.take(rest) for column in columns],
        row_numbers=rest + 1,
        units=first,
        notes=(f"{place}: skipped 1 row of units (row 1).",),
    )


def _parquet_frame(file: Upload) -> pd.DataFrame:
    try:
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(file.content))
        about = parquet.metadata
        check_shape(file.name, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
        check_size(f"{file.name}, unpacked", unpacked, caps.UNPACKED_BYTES)
        frame: pd.DataFrame = parquet.read(use_threads=False).to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise SetpointError(f"{file.name}: The Parquet file is damaged ({error}). Export it again.") from None
    return frame


def _text_table(file: Upload, layout: Layout, wanted: Wanted, words: Sequence[str], key: str) -> SourceTable:
    if layout.encoding and key == "data":
        try:
            text, encoding = file.content.decode(layout.encoding).removeprefix("\ufeff"), layout.encoding
        except UnicodeError as error:
            raise SetpointError(
                f"{file.name}: The file is not {layout.encoding} ({error}). Correct or remove data.encoding."
            ) from None
    else:
        # History's encoding is only a candidate for other files, which may have been saved as Unicode.
        text, encoding = decode(file, (layout.encoding,) if layout.encoding else WINDOWS, words)
    table = grid_table(text_grid(file.name, text, layout.separator, wanted), layout, wanted)
    if layout.encoding or text.isascii() or encoding in UNICODE:
        return table
    note = f"{file.name}: read as {encoding} text. {ENCODING_FIX}"
    return replace(table, notes=(note, *table.notes), guessed_encoding=encoding)


def _best_sheet(file: Upload, grids: list[Grid], wanted: Wanted, key: str) -> Grid:
    if not grids:
        raise SetpointError(f"{file.name}: The workbook has no visible sheet with anything in it.")
    if wanted.keys:
        scores = [wanted.count(find_header(grid, Layout(), wanted).names) for grid in grids]
    else:
        scores = [int(grid.counts.sum()) for grid in grids]
    best = [grid for grid, score in zip(grids, scores, strict=True) if score == max(scores)]
    named = [grid for grid in best if header_key(grid.sheet or "") in (key, key.removesuffix("s"))]
    if len(best) > 1 and wanted.keys and max(scores) and not (named and key != "data"):
        sheets = [grid.sheet for grid in best]
        fix = f"Name one as {key}.sheet, or list all that belong, as in `sheet: [{sheets[0]}, {sheets[1]}]`."
        raise SetpointError(
            f"{file.name}: The sheets {first_few(sheets)} have the same columns. "
            + (fix if key in ("data", "orders") else "Save the one to read in a file of its own.")
        )
    return (named or best)[0]
