"""Excel's workbooks. Calamine reads the values, but tells nothing of formats or formulas."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from setpoint import caps
from setpoint.data.parsing.cells import UNSAVED
from setpoint.data.readers.grid import Span, check_shape
from setpoint.data.readers.workbooks.formats import Format, number_format
from setpoint.data.readers.workbooks.sheet import Sheet

# A row, a column, and what the user sees there.
Shown = tuple[int, int, object]

_FILLED_CELL = re.compile(rb'(<(?:\w+:)?c [^>]*?\br=")([A-Z]+)(\d+)(?="[^>]*(?<!/)>)')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
# The built-in formats that change what a number means.
_BUILT_IN = {"9": "0%", "10": "0.00%", "20": "h:mm", "21": "h:mm:ss", "45": "mm:ss", "47": "mm:ss.0"}
_SMALL_SHEET_CELLS = 1_000_000


class _Excel:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.names = self.book.sheet_names
        self.visible = [
            sheet.name
            for sheet in self.book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]


def _sheet(
    book: CalamineWorkbook,
    name: str,
    shown: Iterator[Shown],
    places: tuple[Sequence[int], Sequence[int]] | None = None,
) -> Sheet:
    """`places` are the rows and columns that the sheet's own stand for, if it was closed up."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    seen = list(shown)
    width = max([len(values[0]) if values else 0, *(column + 1 for _, column, _ in seen)])
    numbers: Sequence[int]
    numbers, columns = places or (range(len(values)), range(width))
    rows: dict[int, list[object]] = {
        number: [*row, *[""] * (len(columns) - len(row))]
        for number, row in zip(numbers, values, strict=False)
        if row.count("") < len(row)
    }
    index = {column: place for place, column in enumerate(columns)}
    for number, column, value in seen:
        if value is not None:
            if number not in rows:
                rows[number] = [""] * len(columns)
            rows[number][index[column]] = value
    merged = [Span(top, end + 1, left, right + 1) for (top, left), (end, right) in sheet.merged_cell_ranges]
    return Sheet(rows, columns, merged)


class Xls(_Excel):
    def sheet(self, name: str, place: str) -> Sheet:
        return _sheet(self.book, name, self._shown(name))

    def _shown(self, name: str) -> Iterator[Shown]:
        import xlrd

        book = xlrd.open_workbook(
            file_contents=self.content,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        codes = {key: each.format_str or "" for key, each in book.format_map.items()}
        formats = [number_format(codes.get(style.format_key, "")) for style in book.xf_list]
        for row, cells in enumerate(book.sheet_by_index(self.names.index(name)).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) and (
                    show := formats[cell.xf_index]
                ):
                    yield row, column, show(cell.value)


class Xlsx(_Excel):
    def __init__(self, content: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(content)
        self.archive = archive
        self.parts = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self.workbook = self._xml("xl/workbook.xml")

    def sheet(self, name: str, place: str) -> Sheet:
        part = self._sheet_part(name)
        markup = self.archive.read(part)
        rows, columns = _filled(markup)
        check_shape(place, len(rows), len(columns), caps.SHEET_CELLS)
        plain = not any(self._formats) and not _FORMULA.search(markup)
        shown = iter(()) if plain else self._shown(markup)
        spanned = (rows[-1] + 1) * (columns[-1] + 1) if rows else 0
        if spanned < max(_SMALL_SHEET_CELLS, 2 * len(rows) * len(columns)):
            return _sheet(self.book, name, shown)
        # Calamine allocates the whole rectangle up to a stray cell, so it is given a copy without the gaps.
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for each in self.parts.values():
                if each == part or "worksheets/" not in each:
                    archive.writestr(
                        each, _closed_up(markup, rows, columns) if each == part else self.archive.read(each)
                    )
        copy.seek(0)
        return _sheet(CalamineWorkbook.from_filelike(copy), name, shown, (rows, columns))

    def _xml(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(
            self.archive.read(self.parts[part]) if part in self.parts else "<none/>"
        )

    def _sheet_part(self, name: str) -> str:
        sheet = self.workbook.findall("{*}sheets/{*}sheet")[self.names.index(name)]
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        links = {link.get("Id"): link.get("Target", "") for link in self._xml("xl/_rels/workbook.xml.rels")}
        return self.parts[
            posixpath.normpath(posixpath.join("/xl", links[key].removeprefix("xl/")))[1:].lower()
        ]

    @cached_property
    def _formats(self) -> list[Format | None]:
        styles = self._xml("xl/styles.xml")
        own = {
            each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.findall("{*}numFmts/*")
        }
        codes = _BUILT_IN | own
        return [
            number_format(codes.get(each.get("numFmtId", ""), "")) for each in styles.findall("{*}cellXfs/*")
        ]

    def _shown(self, markup: bytes) -> Iterator[Shown]:
        # A script can't compute its formulas. It saves nothing or 0, and asks the spreadsheet to do so.
        scripted = any(
            each.get("fullCalcOnLoad") in ("1", "true") for each in self.workbook.findall("{*}calcPr")
        )
        formats = {str(index): show for index, show in enumerate(self._formats) if show}
        for row, column, cell in _cells(markup):
            prefix, kind = cell.tag[:-1], cell.get("t", "n")
            formula, saved = cell.findtext(f"{prefix}f"), cell.findtext(f"{prefix}v")
            has_value = saved or (kind == "str" and saved is not None) or kind == "inlineStr"
            if formula is not None and (not has_value or (scripted and saved in ("0", ""))):
                yield row, column, f"={formula}{UNSAVED}"
            elif saved and kind == "n" and (show := formats.get(cell.get("s", "0"))):
                yield row, column, show(float(saved))


def _cells(markup: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell without an address follows the one before it."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(markup)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column_index(letters) if letters else column + 1
                if len(cell):
                    yield row, column, cell
            element.clear()


@cache
def _column_index(letters: str) -> int:
    return reduce(lambda index, letter: 26 * index + ord(letter) - 64, letters, 0) - 1


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _filled(markup: bytes) -> tuple[list[int], list[int]]:
    """The rows and the columns that hold anything."""
    numbers, letters = set(), set()
    for cell in _FILLED_CELL.finditer(markup):
        letters.add(cell[2])
        numbers.add(cell[3])
    return sorted(int(each) - 1 for each in numbers), sorted(_column_index(each.decode()) for each in letters)


def _closed_up(markup: bytes, rows: list[int], columns: list[int]) -> bytes:
    numbers = {row + 1: b"%d" % place for place, row in enumerate(rows, 1)}
    letters = {
        _column_letters(old).encode(): _column_letters(new).encode() for new, old in enumerate(columns)
    }
    return _FILLED_CELL.sub(lambda cell: cell[1] + letters[cell[2]] + numbers[int(cell[3])], markup)
