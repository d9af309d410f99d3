"""Event logs of millions of rows, read a block at a time."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from setpoint import caps
from setpoint.data.parsing.cells import Cells
from setpoint.data.queries.tables.blocks import TIME, Block, LazyCells, as_text, decimal_mark, plain_values
from setpoint.data.readers.tables import SourceTable
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload, check_size
from setpoint.scenarios.data_sections import Layout

T = TypeVar("T")

LONG_BYTES = 1 * caps.MEGABYTE
BLOCK_BYTES = 4 * caps.MEGABYTE
END_BYTES = 100_000
_BATCH_ROWS = 1_000_000
_THREADS = 4
_RECORD = re.compile(rb'(?:[^"\n]++|"[^"]*+"|")*+\n')


def read_parts(
    path: Path, layout: Layout, headers: Sequence[str], words: Sequence[str], key: str
) -> Iterator[SourceTable]:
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
                    yield from _text_parts(str(path), _blocks(stream, size), layout, headers, words, key)
                    return
        except OSError as error:
            raise SetpointError(f"{path}: The file can't be read ({error.strerror}).") from None
    if start.startswith(b"PAR1"):
        yield from _parquet_parts(path, layout)
    else:
        yield from read_tables(path, layout, headers, key=key, labels=words)


def _parquet_parts(path: Path, layout: Layout) -> Iterator[SourceTable]:
    rows = 0
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                arrays = list(map(_widened, batch.columns))
                numbers = np.arange(len(batch)) + rows + 1
                yield Block(str(path), batch.schema.names, LazyCells(arrays), numbers, layout)
                rows += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise SetpointError(f"{path}: The Parquet file is damaged ({error}). Export it again.") from None


def _widened(array: pa.Array) -> pa.Array:
    """As 64-bit numbers, times with no zone, or text."""
    kind = array.type
    if pa.types.is_float32(kind) or (pa.types.is_decimal(kind) and kind.scale):
        # By way of text, 1.39 stays 1.39.
        return array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_signed_integer(kind):
        return array.cast(pa.int64())
    if pa.types.is_timestamp(kind) and not kind.tz:
        return array.cast(TIME, safe=False)
    if pa.types.is_nested(kind) or pa.types.is_duration(kind):
        return as_text(Cells.of_values(array.to_pylist()))
    return array if pa.types.is_float64(kind) else array.cast(pa.string())


def _blocks(stream: BinaryIO, size: int) -> Iterator[tuple[bytes, bool]]:
    """Whole rows, and whether they are at an end of the file, where titles and totals are."""
    while (at := stream.tell()) < size:
        is_end = not at or size - at <= 2 * END_BYTES
        wanted = END_BYTES if not at else size - at if is_end else min(BLOCK_BYTES, size - at - END_BYTES)
        stream.seek(at + wanted)
        wanted += len(stream.readline())
        stream.seek(at)
        if not (lines := [stream.read(wanted)])[0]:
            return
        quotes = lines[0].count(b'"') if b'"' in lines[0] else 0
        while quotes % 2 and (line := stream.readline()):
            lines.append(line)
            quotes += line.count(b'"')
        yield b"".join(lines), is_end


def _text_parts(
    name: str,
    blocks: Iterator[tuple[bytes, bool]],
    layout: Layout,
    headers: Sequence[str],
    words: Sequence[str],
    key: str,
) -> Iterator[SourceTable]:
    """The usual reader takes both ends, and any block between them that is not plain rows."""
    start, _ = next(blocks)
    first = read_tables(Upload(name, start), layout, headers, key=key, labels=words)[0]
    yield first
    records = _RECORD.findall(start)
    above = int(first.row_numbers[0]) - 1 if first.rows else len(records)
    head, done = b"".join(records[:above]), len(records)
    # Whatever the first block had among its rows, such as subtotals, the others will have too.
    is_plain = first.rows == done - above and first.separator != " "
    known = layout.model_copy(update={"separator": first.separator, "decimal": decimal_mark(first)})
    kinds = [_kind(first, index) for index in range(len(first.headers))]

    def parsed(block: bytes, is_end: bool) -> tuple[bytes, list[pa.Array] | None]:
        if is_end or not is_plain:
            return block, None
        return block, _arrays(block, first, kinds) or _arrays(block, first, [pa.string()] * len(kinds))

    for block, arrays in _side_by_side(parsed, blocks):
        if arrays:
            rows = np.arange(done + 1, done + 1 + len(arrays[0]))
            yield Block(
                name, first.headers, LazyCells(arrays), rows, known, first.units, separator=first.separator
            )
            done += len(rows)
            continue
        part = read_tables(Upload(name, head + block), known, headers, key=key, labels=words)[0]
        # The blocks after this one would not follow a header of its own.
        if (part.headers, part.units) != (first.headers, first.units) or _has_other_header(
            block, head, first
        ):
            raise SetpointError(
                f"{name}: The columns change after row {done:,}. Save each export as a file of its own."
            )
        notes = [
            f"{name}, from row {done + 1:,} on: {re.sub(r' .row [^)]*.', '', note.removeprefix(name + ': '))}"
            for note in part.notes
            if note not in first.notes
        ]
        yield replace(part, row_numbers=part.row_numbers - above + done, notes=tuple(notes))
        done += len(_RECORD.findall(block)) if b'"' in block else block.count(b"\n")


def _side_by_side(work: Callable[[bytes, bool], T], blocks: Iterator[tuple[bytes, bool]]) -> Iterator[T]:
    """In order, with only a few blocks in memory."""
    threads = min(_THREADS, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[T]] = deque()
        for block in blocks:
            waiting.append(pool.submit(work, *block))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _kind(first: SourceTable, index: int) -> pa.DataType:
    values = plain_values(first, index)
    return pa.string() if values is None or values.null_count == len(values) else values.type


def _has_other_header(block: bytes, head: bytes, first: SourceTable) -> bool:
    names = [name.encode(first.guessed_encoding or "utf-8", "ignore") for name in first.headers if name]
    if len(names) < 2 or (longest := max(names, key=len)) not in block:
        return False
    lines = {line.strip() for line in block.split(b"\n") if longest in line}
    return any(line not in head and sum(name in line for name in names) > len(names) / 2 for line in lines)


def _arrays(block: bytes, first: SourceTable, kinds: list[pa.DataType]) -> list[pa.Array] | None:
    """None unless every line is a row of data, as wide as the header, with cells of these kinds."""
    names = [str(index) for index in range(len(kinds))]
    encoding = first.layout.encoding or first.guessed_encoding or "utf8"
    is_quoted = b'"' in block
    if is_quoted and f'{first.separator} "'.encode() in block:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=len(block) + 1, encoding=encoding, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=first.separator, newlines_in_values=is_quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict(zip(names, kinds, strict=True)), null_values=[""]),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    arrays = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
    if pa.types.is_string(kinds[0]):
        return None if pc.any(pc.is_in(arrays[0], pa.array(["", *first.headers]))).as_py() else arrays
    return None if arrays[0].null_count else arrays
