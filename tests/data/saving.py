"""Rows of cells, saved as each kind of file. A cell is a value, or a `Shown` number."""

import csv
import io
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl
import xlwt


class Shown(NamedTuple):
    """A stored number, its format, and the text that a spreadsheet shows for the two."""

    number: float
    format: str
    text: str


def percent(value):
    return Shown(value / 100, "0.0#%", f"{value}%")


def text(rows, separator=",", decimal=".", encoding="utf-8"):
    def spelled(cell):
        if isinstance(cell, Shown | float):
            return (cell.text if isinstance(cell, Shown) else f"{cell:.15g}").replace(".", decimal)
        return cell

    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([map(spelled, row) for row in rows])
    return buffer.getvalue().encode(encoding)


def xlsx(rows, merged=(), edit=None):
    """`merged` holds the first and last row, and the first and last column, from 0."""
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for top, row in enumerate(rows, 1):
        for left, cell in enumerate(row, 1):
            if isinstance(cell, Shown):
                book.active.cell(top, left, cell.number).number_format = cell.format
            elif cell is not None:
                book.active.cell(top, left, cell)
    for top, end, left, right in merged:
        book.active.merge_cells(None, top + 1, left + 1, end + 1, right + 1)
    if edit:
        edit(book)
    book.save(buffer)
    return buffer.getvalue()


def xls(rows, merged=()):
    book, buffer, styles = xlwt.Workbook(), io.BytesIO(), {}
    sheet = book.add_sheet("log", cell_overwrite_ok=True)
    for span in merged:
        sheet.merge(*span)
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            if isinstance(cell, Shown):
                style = styles.setdefault(cell.format, xlwt.easyxf(num_format_str=cell.format))
                sheet.write(top, left, cell.number, style)
            elif cell is not None:
                sheet.write(top, left, cell)
    book.save(buffer)
    return buffer.getvalue()


def _ods_cell(cell, spans):
    if isinstance(cell, str) and cell.startswith("="):
        return f'<table:table-cell table:formula="of:{cell}"/>'
    if cell is None:
        return "<table:table-cell/>"
    number, code, shown = cell if isinstance(cell, Shown) else (cell, "", str(cell))
    if isinstance(cell, str):
        value = '"string"'
    elif ":" in code:
        value = f'"time" office:time-value="PT{number * 24 // 1:.0f}H{number * 1440 % 60:02.0f}M00S"'
    else:
        value = f'"{"percentage" if code.endswith("%") else "float"}" office:value="{number}"'
    paragraph = f"<text:p>{escape(shown)}</text:p>"
    return f"<table:table-cell office:value-type={value}{spans}>{paragraph}</table:table-cell>"


def ods(rows, merged=(), gap=0):
    """`gap` empty rows come before the last."""
    spans = {
        (top, left): f' table:number-rows-spanned="{end - top + 1}"'
        f' table:number-columns-spanned="{right - left + 1}"'
        for top, end, left, right in merged
    }
    lines = [
        "<table:table-row>"
        + "".join(_ods_cell(cell, spans.get((top, left), "")) for left, cell in enumerate(row))
        + "</table:table-row>"
        for top, row in enumerate(rows)
    ]
    if gap:
        lines.insert(-1, f'<table:table-row table:number-rows-repeated="{gap}"/>')
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("content.xml", f'<table:table table:name="log">{"".join(lines)}</table:table>')
    return buffer.getvalue()


WORKBOOKS = [xlsx, xls, ods]
EVERY_KIND = [text, *WORKBOOKS]
