"""Text files, cut into a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from setpoint import caps
from setpoint.arrays import Ints
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.numbers import is_number
from setpoint.data.readers.grid import Grid, check_shape
from setpoint.data.readers.headers import Wanted
from setpoint.errors import SetpointError

_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 200
_CHUNK_CELLS = 500_000


def text_grid(place: str, text: str, separator: str | None, wanted: Wanted) -> Grid:
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise SetpointError(
            f"{place}: This is a web page or XML. Open it in a spreadsheet, and save it as xlsx."
        )
    first_row = 1
    if hint := re.match(r'"?sep=([\t -~])"?[;,\t]*\n', text):
        text, separator, first_row = text[hint.end() :], separator or hint[1], 2
    # A lone header may hold spaces.
    is_lone = wanted.exactly(text[:_SAMPLE_CHARACTERS].partition("\n")[0])
    separator = separator or _likeliest_separator(text, spaces=not is_lone)
    if separator == " ":
        text = _single_spaced(text)
    widths = None
    if not (columns := _regular_columns(place, text, separator)):
        columns, widths = _ragged_columns(place, text, separator)
    numbers = np.arange(len(columns[0]) if columns else 0) + first_row
    return Grid(place, columns, numbers, separator=separator, widths=widths)


def _single_spaced(text: str) -> str:
    """Runs of spaces line columns up, unless it takes each single space to give the rows one width."""
    # NumPy and many loggers write the header as a comment.
    text = re.sub(r"\A(?:#.*\n)+", lambda comments: re.sub("(?m)^#+ *", "", comments[0]), text)
    collapsed = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    literal, lined_up = (
        {re.sub('"[^"]*"', "", line).count(" ") for line in each.split("\n") if line}
        for each in (text, collapsed)
    )
    first = text.partition("\n")[0]
    return text if len(literal) == 1 < len(lined_up) and "  " not in first else collapsed


def _likeliest_separator(text: str, *, spaces: bool) -> str:
    sample = text[:_SAMPLE_CHARACTERS]
    spaced = spaces and _is_spaced(sample)
    # One column of numbers has no separator, whatever commas it holds.
    header, *lines = sample.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]
    if "," not in header and all(is_number(line) for line in lines if line) and not spaced:
        return "\t"
    best = max(_SEPARATORS, key=lambda separator: _plausibility(sample, separator))
    if spaced and _plausibility(_single_spaced(sample), " ") > _plausibility(sample, best):
        return " "
    return best


def _is_spaced(sample: str) -> bool:
    """Spaces also part words and thousands, so they count only if the first lines are cut alike."""
    rows = [line.split() for line in re.sub('"[^"]*"', "a", sample).split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]]
    widths = [len(row) for row in rows if row]
    usual = max(set(widths), key=widths.count, default=0)
    words = [row for row in rows if len(row) == usual]
    return (
        usual > 1
        and not re.search(r"[\t;|]|, ", "\n".join(sample.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS][-5:]))
        and any(map(is_number, words[-1]))
        and (usual > 2 or widths[0] > 1)
    )


def _plausibility(sample: str, separator: str) -> float:
    """The right separator cuts most rows, the header as the others, and leaves numbers whole."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(filter(None, csv.reader(io.StringIO(sample), delimiter=separator)), _SAMPLE_ROWS))
    cut = [row for row in rows if len(row) > 1]
    if not cut:
        return 0.0
    cells = [cell for row in cut[-10:] for cell in row[:100] if cell]
    headed = any(len(row) == len(cut[-1]) and not any(map(is_number, row[:100])) for row in rows[:10])
    return (1 + headed) * len(cut) / len(rows) * (0.5 + sum(map(is_number, cells)) / max(1, len(cells)))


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
