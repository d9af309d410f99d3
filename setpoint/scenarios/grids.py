"""Text files and workbooks as grids of cells, with no idea yet of where the header is."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice, zip_longest
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from setpoint.arrays import Ints
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios import caps
from setpoint.scenarios.cells import Cells
from setpoint.scenarios.files import Upload

_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 200_000
_CHUNK_CELLS = 500_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


@dataclass(frozen=True)
class Grid:
    place: str
    columns: list[Cells]
    first_row: int = 1
    sheet: str | None = None
    separator: str | None = None
    # How many cells each row of a text file had, where that varies.
    widths: Ints | None = None
    # The first row, last row and column of each cell that is merged downwards.
    merged: Sequence[tuple[int, int, int]] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def row(self, index: int) -> list[str]:
        return [column[index] for column in self.columns]


def check_shape(place: str, rows: int, columns: int, most_cells: int = caps.CELLS) -> None:
    for count, most, what in (
        (columns, caps.COLUMNS, "columns"),
        (rows, caps.ROWS, "rows"),
        (rows * columns, most_cells, "cells"),
    ):
        if count > most:
            raise SetpointError(
                f"{place}: The table spans more than the limit of {most:,} {what}. "
                "Remove what isn't needed, such as stray cells far from the data."
            )


def text_grid(place: str, text: str, separator: str | None) -> Grid:
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    first_row = 1
    if hint := re.match(r'"?sep=([\t -~])"?[;,\t]*\n', text):
        text, separator, first_row = text[hint.end() :], separator or hint[1], 2
    separator = separator or max(_SEPARATORS, key=lambda each: _regularity(text, each))
    if columns := _regular_columns(place, text, separator):
        return Grid(place, columns, first_row, separator=separator)
    columns, widths = _ragged_columns(place, text, separator)
    return Grid(place, columns, first_row, separator=separator, widths=widths)


def _regularity(text: str, separator: str) -> float:
    """The share of rows that this separator cuts to one same width. Decimal commas miss the header."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        sample = io.StringIO(text[:_SAMPLE_CHARACTERS])
        rows.extend(islice(filter(None, csv.reader(sample, delimiter=separator)), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    # Commas and bars turn up inside cells, while tabs and semicolons seldom do.
    return widths.total() / len(rows) * (1.0 if separator in "\t;" else 0.6) + max(widths) * 1e-6


def _regular_columns(place: str, text: str, separator: str) -> list[Cells] | None:
    """The fast path: each line is one row, and all rows are as wide."""
    lines = text.count("\n") + (not text.endswith("\n"))
    try:
        first = next(csv.reader([text[: text.find("\n")][:_SAMPLE_CHARACTERS]], delimiter=separator))
        check_shape(place, lines, len(first))
        names = [str(index) for index in range(len(first))]
        if not names or text.count('"') % 2 or f'{separator} "' in text:
            return None
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, csv.Error):
        return None
    return [Cells.of_text(column) for column in table.columns] if table.num_rows == lines else None


def _ragged_columns(place: str, text: str, separator: str) -> tuple[list[Cells], Ints]:
    chunks: list[list[pa.Array]] = []
    widths: list[int] = []
    for rows in _chunks(place, text, separator):
        chunks.append([pa.array(cells, pa.string()) for cells in zip_longest(*rows, fillvalue="")])
        widths += map(len, rows)
    columns = [
        pa.chunked_array([each[i] if i < len(each) else pa.repeat("", len(each[0])) for each in chunks])
        for i in range(max(widths, default=0))
    ]
    return [Cells.of_text(column) for column in columns], np.array(widths)


def _chunks(place: str, text: str, separator: str) -> Iterator[list[list[str]]]:
    """Rows, a batch at a time, so that a large file never exists as Python strings all at once."""
    # Padding after a closing quote is harmless, but the strict reader would refuse it.
    mark = re.escape(separator)
    unpadded = re.sub(rf'(?<=[^\n{mark}])" +(?=[\n{mark}])', '"', text) if '" ' in text else text
    reader = csv.reader(io.StringIO(unpadded), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    count = width = 0
    try:
        for row in reader:
            rows.append(row or [""])
            count, width = count + 1, max(width, len(row), 1)
            if len(rows) * width > _CHUNK_CELLS or width > caps.COLUMNS:
                check_shape(place, count, width)
                yield rows
                rows = []
    except csv.Error as error:
        raise SetpointError(
            f"{place}, row {count + 1}: A cell's quotation mark is never closed, or the cell is too long "
            f"({error}). Close the quote or remove it."
        ) from None
    if rows:
        check_shape(place, count, width)
        yield rows


def workbook_grids(file: Upload, sheets: Sequence[str]) -> list[Grid]:
    """The named sheets, or else every visible sheet that isn't empty."""
    try:
        if file.content.startswith(b"PK"):
            _check_archive(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        names = [_sheet_name(file, name, book.sheet_names) for name in dict.fromkeys(sheets)] or visible
        grids = [_sheet_grid(file, book, name) for name in names]
    except (SetpointError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    # On damaged bytes the zip reader raises many types, and the Rust reader may panic, which is no Exception.
    except BaseException as error:
        detail = f" ({error})" if isinstance(error, CalamineError | zipfile.BadZipFile) else ""
        raise SetpointError(
            f"{file.name}: The workbook is damaged, locked with a password, or not a workbook{detail}. "
            "Open it and save it again as xlsx or csv."
        ) from None
    return grids if sheets else [grid for grid in grids if grid.rows]


def _sheet_name(file: Upload, name: str, known: list[str]) -> str:
    for sheet in known:
        if sheet.strip().casefold() == name.strip().casefold():
            return sheet
    raise SetpointError(f"{file.name}: There is no sheet '{name}'. {did_you_mean(name, known)}")


def _sheet_grid(file: Upload, book: CalamineWorkbook, name: str) -> Grid:
    place = f"{file.name}, sheet '{name}'" if len(book.sheet_names) > 1 else file.name
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    last_row, last_column = sheet.end or (0, 0)
    check_shape(place, last_row + 1, last_column + 1, caps.SHEET_CELLS)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns = [Cells.of_values(cells) for cells in zip(*rows, strict=True)]
    merged: list[tuple[int, int, int]] = []
    with suppress(MergedCellsNotSupported):
        ranges = sheet.merged_cell_ranges
        merged = [(top, end, left) for (top, left), (end, _) in ranges if end > top and left < len(columns)]
    return Grid(place, columns, sheet=name, merged=merged)


def _check_archive(file: Upload) -> None:
    """The reader allocates a sheet's whole rectangle, so its size must be known before it is opened."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > caps.UNPACKED_BYTES:
            raise SetpointError(
                f"{file.name}: The workbook unpacks to more than the limit of "
                f"{caps.UNPACKED_BYTES // caps.MEGABYTE:,} MB. Save the table as csv or parquet."
            )
        for member in archive.infolist():
            if "worksheets/" in member.filename and member.filename.endswith(".xml"):
                with archive.open(member) as stream:
                    _check_sheet(file.name, stream)


def _check_sheet(place: str, stream: IO[bytes]) -> None:
    rows = columns = 0
    tail = b""
    while block := stream.read(4 * caps.MEGABYTE):
        if cells := _FILLED_CELL.findall(tail + block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(
                columns, *(reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in letters)
            )
            check_shape(place, rows, columns, caps.SHEET_CELLS)
        tail = block[-200:]
