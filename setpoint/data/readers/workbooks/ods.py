"""OpenDocument workbooks, of which Calamine gives neither the merged cells nor the formats."""

import re
import zipfile
from dataclasses import dataclass, field
from xml.parsers import expat

import pandas as pd

from setpoint import caps
from setpoint.data.parsing.cells import UNSAVED, Quantity
from setpoint.data.parsing.spelling import is_unit
from setpoint.data.readers.grid import Span, check_shape
from setpoint.data.readers.workbooks.formats import percentage
from setpoint.data.readers.workbooks.sheet import Sheet

_CELLS = ("table:table-cell", "table:covered-table-cell")


@dataclass
class _Table:
    """Runs of like rows, each with its runs of like cells. A run is a place, a count and what is repeated."""

    runs: list[tuple[int, int, list[tuple[int, int, object]]]] = field(default_factory=list)
    merged: list[Span] = field(default_factory=list)


class Ods:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.visible: list[str] = []
        self._tables: dict[str, _Table] = {}
        self._table = _Table()
        self._hidden_styles: set[str] = set()
        self._style = ""
        self._row = self._height = self._column = self._comments = 0
        self._cells: list[tuple[int, int, object]] = []
        self._cell: dict[str, str] = {}
        self._text: list[str] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: None if self._comments else self._text.append(text)
        with archive.open("content.xml") as stream:
            parser.ParseFile(stream)
        self.names = list(self._tables)

    def sheet(self, name: str, place: str) -> Sheet:
        runs = self._tables[name].runs
        spans = {(first, count) for _, _, cells in runs for first, count, _ in cells}
        check_shape(place, 1, max((count for _, count in spans), default=0))
        columns = sorted({first + step for first, count in spans for step in range(count)})
        check_shape(place, sum(count for _, count, _ in runs), len(columns), caps.SHEET_CELLS)
        rows: dict[int, list[object]] = {}
        for top, height, cells in runs:
            values = {first + step: value for first, count, value in cells for step in range(count)}
            row = [values.get(each, "") for each in columns]
            rows |= dict.fromkeys(range(top, top + height), row)
        return Sheet(rows, columns, self._tables[name].merged)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self._cell, self._text = attributes, []
        elif tag in ("text:p", "text:s", "text:tab", "text:line-break"):
            self._text.append(" ")
        elif tag == "table:table-row":
            self._height, self._column = int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag == "office:annotation":
            self._comments += 1
        elif tag == "table:table":
            name = attributes.get("table:name", "")
            self._table, self._row = self._tables.setdefault(name, _Table()), 0
            if attributes.get("table:style-name") not in self._hidden_styles:
                self.visible.append(name)
        elif tag == "style:style":
            self._style = attributes.get("style:name", "")
        elif tag == "style:table-properties" and attributes.get("table:display") == "false":
            self._hidden_styles.add(self._style)

    def _end(self, tag: str) -> None:
        if tag in _CELLS:
            cell, row, column = self._cell, self._row, self._column
            count = int(cell.get("table:number-columns-repeated", 1))
            # What a merged cell covers can't be seen.
            if tag == _CELLS[0] and (value := _value(cell, self._text)) != "":
                self._cells.append((column, count, value))
                down, across = (
                    int(cell.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns")
                )
                if down * across > 1:
                    self._table.merged.append(Span(row, row + down, column, column + across))
            self._column += count
        elif tag == "table:table-row":
            if self._cells:
                self._table.runs.append((self._row, self._height, self._cells))
            self._row, self._cells = self._row + self._height, []
        elif tag == "office:annotation":
            self._comments -= 1


def _value(cell: dict[str, str], text: list[str]) -> object:
    # A formula whose result is empty text still has a paragraph.
    shown, has_text = "".join(text).strip(), bool(text)
    kind, formula = cell.get("office:value-type"), cell.get("table:formula")
    if cell.get("calcext:value-type") == "error":
        return shown
    if number := cell.get("office:value"):
        if kind == "percentage":
            return percentage(float(number))
        # Fewer digits than the whole part has are shown in thousands.
        if "E" not in shown and 0 < len(re.findall(r"\d", shown)) < len(f"{abs(float(number)):.0f}") - 1:
            return shown
        unit = re.sub(r"^[-+−]?[\d.,'\s]+", "", shown)
        if is_unit(unit):
            return Quantity(float(number), unit)
        return shown if re.fullmatch(r"0\d{2,}", shown) and float(shown) == float(number) else float(number)
    if duration := cell.get("office:time-value"):
        parts = re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", duration)
        return pd.Timedelta(f"{parts[1]}h {parts[2]}min {parts[3]}s") if parts else shown
    stated = (
        cell.get("office:date-value") or cell.get("office:boolean-value") or cell.get("office:string-value")
    )
    if formula and not (stated or kind == "string" or has_text):
        return f"={formula.partition('=')[2]}{UNSAVED}"
    return stated or shown
