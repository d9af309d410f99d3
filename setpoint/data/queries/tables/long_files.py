"""Event logs of millions of rows, read a block at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from setpoint import caps
from setpoint.data.parsing.cells import Cells
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import frame_table, read_tables
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload, check_size
from setpoint.scenarios.data_sections import Layout

LONG_BYTES = 4 * caps.MEGABYTE
BLOCK_BYTES = 16 * caps.MEGABYTE
END_BYTES = 100_000
_BATCH_ROWS = 1_000_000


def read_parts(path: Path, layout: Layout, words: Sequence[str], key: str) -> Iterator[SourceTable]:
    """The file's table, in parts that follow one another."""
    start = b""
    if path.is_file() and (size := path.stat().st_size) > LONG_BYTES:
        check_size(str(path), size, caps.EVENT_FILE_BYTES)
        try:
            with path.open("rb") as stream:
                start = stream.read(END_BYTES)
                # Workbooks and UTF-16 have zero bytes, and can't be cut at a line's end.
                if b"\0" not in start and b"\n" in start:
                    stream.seek(0)
                    yield from _text_parts(str(path), _blocks(stream, size), layout, words, key)
                    return
        except OSError as error:
            raise SetpointError(f"{path}: The file can't be read ({error.strerror}).") from None
    if start.startswith(b"PAR1"):
        yield from _parquet_parts(path, layout)
    else:
        yield from read_tables(path, layout, (), key=key, labels=words)


def _parquet_parts(path: Path, layout: Layout) -> Iterator[SourceTable]:
    rows = 0
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                times = {
                    index: Cells.of_text(column.cast(pa.string()))
                    for index, column in enumerate(batch.columns)
                    if pa.types.is_timestamp(column.type)
                }
                # pandas is slow to write times out.
                plain = [pa.nulls(len(batch), pa.float64()) if i in times else c for i, c in enumerate(batch)]
                frame = pa.table(plain, names=batch.schema.names).to_pandas(integer_object_nulls=True)
                part = frame_table(str(path), frame, layout)
                skipped = len(batch) - part.rows
                columns = [
                    times[index].take(np.arange(skipped, len(batch))) if index in times else cells
                    for index, cells in enumerate(part.columns)
                ]
                yield replace(part, columns=columns, row_numbers=part.row_numbers + rows)
                rows += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise SetpointError(f"{path}: The Parquet file is damaged ({error}). Export it again.") from None


def _blocks(stream: BinaryIO, size: int) -> Iterator[tuple[bytes, bool]]:
    """Whole rows, and whether they are at an end of the file, where titles and totals are."""
    while (at := stream.tell()) < size:
        is_end = not at or size - at <= 2 * END_BYTES
        wanted = END_BYTES if not at else size - at if is_end else min(BLOCK_BYTES, size - at - END_BYTES)
        lines = [stream.read(wanted) + stream.readline()]
        quotes = lines[0].count(b'"')
        while quotes % 2 and (line := stream.readline()):
            lines.append(line)
            quotes += line.count(b'"')
        if not lines[0]:
            return
        yield b"".join(lines), is_end


def _text_parts(
    name: str, blocks: Iterator[tuple[bytes, bool]], layout: Layout, words: Sequence[str], key: str
) -> Iterator[SourceTable]:
    """The usual reader takes both ends, and any block between them that is not plain rows."""
    start, _ = next(blocks)
    first = read_tables(Upload(name, start), layout, (), key=key, labels=words)[0]
    yield first
    records = re.findall(rb'(?:[^"\n]++|"[^"]*+"|")*+\n', start)
    above = int(first.row_numbers[0]) - 1 if first.rows else len(records)
    head, done = b"".join(records[:above]), len(records)
    # Whatever the first block had among its rows, such as subtotals, the others will have too.
    is_plain = first.rows == done - above and first.separator != " "
    known = layout.model_copy(update={"separator": first.separator})
    for block, is_end in blocks:
        if is_plain and not is_end and (columns := _plain_columns(block, first)):
            rows = np.arange(len(columns[0])) + done + 1
            yield replace(first, columns=columns, row_numbers=rows, overlong=frozenset(), notes=())
            done += len(rows)
            continue
        part = read_tables(Upload(name, head + block), known, (), key=key, labels=words)[0]
        # A block may bring a header of its own, which the blocks after it then follow.
        if (
            part.headers != first.headers
            or part.units != first.units
            or _has_other_header(block, head, first)
        ):
            raise SetpointError(
                f"{name}: The columns change after row {done:,}. Save each export as a file of its own."
            )
        count = (
            block.count(b"\n") if b'"' not in block else len(re.findall(rb'(?:[^"\n]++|"[^"]*+")*+\n', block))
        )
        notes = [
            f"{name}, from row {done + 1:,} on: {re.sub(r' .row [^)]*.', '', note.removeprefix(name + ': '))}"
            for note in part.notes
            if note not in first.notes
        ]
        yield replace(part, row_numbers=part.row_numbers - above + done, notes=tuple(notes))
        done += count


def _has_other_header(block: bytes, head: bytes, first: SourceTable) -> bool:
    names = [name.encode(first.guessed_encoding or "utf-8", "ignore") for name in first.headers if name]
    if len(names) < 2:
        return False
    lines = re.findall(rb"(?m)^.*" + re.escape(max(names, key=len)) + rb".*$", block)
    return any(
        line.strip() not in head and sum(name in line for name in names) > len(names) / 2
        for line in set(lines)
    )


def _plain_columns(block: bytes, first: SourceTable) -> list[Cells] | None:
    """None unless every line is a row of data, as wide as the header."""
    names = [str(index) for index in range(len(first.headers))]
    encoding = first.layout.encoding or first.guessed_encoding or "utf8"
    if b'"' in block and f'{first.separator} "'.encode() in block:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(block) + 1, encoding=encoding),
            pyarrow.csv.ParseOptions(
                delimiter=first.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    columns = [Cells.of_text(column) for column in table.columns]
    odd = pa.array(["", *first.headers])
    return None if pc.any(pc.is_in(columns[0].text, odd)).as_py() else columns
