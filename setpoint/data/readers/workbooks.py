"""The sheets of xlsx, xls and ods files, as grids."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from setpoint import caps
from setpoint.data.parsing.cells import Cells
from setpoint.data.readers.grid import Grid, check_shape
from setpoint.errors import SetpointError, did_you_mean
from setpoint.files.reading import Upload

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb'repeated="(\d{1,12})')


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
    try:
        sheet, has_merges = book.get_sheet_by_name(name, load_merged_cells=True), True
    except MergedCellsNotSupported:
        sheet, has_merges = book.get_sheet_by_name(name, load_merged_cells=False), False
    last_row, last_column = sheet.end or (0, 0)
    check_shape(place, last_row + 1, last_column + 1, caps.SHEET_CELLS)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns = [Cells.of_values(cells) for cells in zip(*rows, strict=True)]
    ranges = sheet.merged_cell_ranges if has_merges else []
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
        for name in archive.namelist():
            if name == "content.xml" or ("worksheets/" in name and name.endswith(".xml")):
                extents = _ods_extents if name == "content.xml" else _xlsx_extents
                with archive.open(name) as stream:
                    for rows, columns in extents(_blocks(stream)):
                        check_shape(file.name, rows, columns, caps.SHEET_CELLS)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """XML in pieces that never cut a tag in two."""
    rest = b""
    while block := stream.read(4 * caps.MEGABYTE):
        whole, end, rest = (rest[-caps.MEGABYTE :] + block).rpartition(b">")
        yield whole + end


def _xlsx_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """How far the filled cells reach, as the sheet is read."""
    rows = columns = 0
    for block in blocks:
        if cells := _XLSX_CELL.findall(block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *(reduce(lambda n, code: 26 * n + code - 64, each, 0) for each in letters))
            yield rows, columns


def _ods_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """Here a row or a cell carries no address, only the number of times that it repeats."""
    row = column = columns = 0
    for block in blocks:
        for part, attributes in _ODS_TAG.findall(block):
            count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
            if part == b"-row":
                row, column = row + count, 0
            elif not part:
                row = columns = 0
            else:
                column += count
                if b"value-type" in attributes:
                    columns = max(columns, column)
                    yield row, columns
