"""From a query and its tables to one table, which is then read as any file is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.spelling import header_key
from setpoint.data.parsing.units import rounded, split_header
from setpoint.data.queries.accounts import Accounts
from setpoint.data.queries.engine import Engine
from setpoint.data.queries.keys import key_families, match_keys
from setpoint.data.queries.lineage import Lineage, Node, Ref, Usage, column_names
from setpoint.data.queries.request import Request
from setpoint.data.queries.tables.blocks import as_text
from setpoint.data.queries.tables.columns import ColumnTyper, ColumnUses, SqlColumn
from setpoint.data.queries.tables.stacks import Stack, read_files
from setpoint.data.readers.headers import Wanted
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError
from setpoint.scenarios.data_sections import Layout
from setpoint.wording import counted, first_few, shown

_UNDEFINED = "undefined"


def joined_table(request: Request, stacks: Mapping[str, Stack] | None = None) -> SourceTable:
    """`stacks` are the tables, if they have been read already."""
    with closing(Engine(request)) as engine:
        try:
            tree, names = engine.parse()
            request = replace(request, headers=[*column_names(tree), *(request.wanted or ())])
            stacks = {name: stacks[name] for name in names} if stacks else read_stacks(request, names)
            usage = Usage(tree, {name: list(stack.columns) for name, stack in stacks.items()})
        except RecursionError:
            raise request.error("The query is nested too deeply. Split it into steps with WITH.") from None
        families = key_families(usage.links)
        notes = [note for stack in stacks.values() for note in stack.notes]
        columns = _sql_columns(request, stacks, usage, families, notes)
        for name, stack in stacks.items():
            own = {each.header: columns[Ref(name, key)].values for key, each in stack.columns.items()}
            engine.register(stack.table.name, pa.table(own))
        result, lineages = _traced(engine.result(), usage, families)
        id_place = _place_of(request.ids, result.column_names)
        accounts = Accounts(request, engine, stacks, usage, families, result, lineages, id_place)
        accounts.check()
        counts = list(accounts.notes())
        if request.is_history and (
            idle := [t.name for name, t in request.tables.items() if name not in stacks]
        ):
            counts.append(f"The query doesn't read {first_few(idle)}.")
        if not len(result):
            raise request.error(f"There are no rows. {' '.join(counts)}")
        lost = accounts.lost() if request.is_history else {}
    counts += [f"Left out {counted(count, 'row')} {reason}." for reason, count in lost.items()]
    cells = [
        _cells(request, column, is_exact=bool(lineage.carried))
        for column, lineage in zip(result.columns, lineages, strict=True)
    ]
    if id_place is not None and pa.types.is_integer(result.schema.types[id_place]):
        cells[id_place] = Cells.of_text(result.column(id_place).cast(pa.string()))
    order = _order(tree, cells, id_place)
    cells = [each.take(order) for each in cells]
    headers = result.column_names
    return SourceTable(
        _title(request),
        headers,
        cells,
        np.arange(len(result)) + 1,
        Layout(decimal="."),
        [_unit(*each, columns) for each in zip(result.schema, lineages, strict=True)],
        notes=tuple(dict.fromkeys([*counts, *notes])),
        row_names=[] if id_place is None else _row_names(headers[id_place], cells[id_place]),
        origins=[_origin(lineage, stacks) for lineage in lineages],
        left_out=lost,
    )


def read_stacks(request: Request, names: Iterable[str]) -> dict[str, Stack]:
    tables = {name: request.tables[name] for name in names}
    stacks = {}
    if any(table.options.url for table in tables.values()):
        from setpoint.data.queries.tables.databases import databases

        with databases(request.source.timeout) as database:
            for name, table in tables.items():
                if table.options.url:
                    stacks[name] = Stack(table, [database(table.options.url, table.place).read(table)])
    return {name: stacks.get(name) or read_files(table, request) for name, table in tables.items()}


def _sql_columns(
    request: Request, stacks: Mapping[str, Stack], usage: Usage, families: list[set[Ref]], notes: list[str]
) -> dict[Ref, SqlColumn]:
    def behind(headers: Sequence[str] | None) -> set[Ref]:
        wanted = Wanted(headers or ())
        return {
            ref
            for name, each in usage.result
            if headers is None or name in wanted or re.sub(r"\.\d+$", "", name) in wanted
            for ref in each.carried
        }

    ids = behind(request.ids)
    roles = ColumnUses(
        usage, set().union(*families), behind(None), behind(request.wanted), ids | behind(request.labels)
    )
    columns = {}
    for name, stack in stacks.items():
        if stack.slipped.any():
            problem = f"{stack.spot(int(stack.slipped.argmax()))}: The cells don't line up with the header"
            if not request.is_history or stack.slipped.mean() > 0.1:
                raise SetpointError(f"{problem}. Correct the row.")
            notes.append(
                f"{problem}, so they are unknown. That holds for {counted(stack.slipped.sum(), 'row')}."
            )
        for ref in (Ref(name, column) for column in stack.columns):
            columns[ref] = ColumnTyper(request, stack, ref, roles, notes).typed()
    for family in families:
        notes += match_keys(family, frozenset(ids), columns, stacks)
    for meeting in usage.meetings:
        zones = {columns[ref].in_utc: ref for ref in sorted(meeting)}
        if {True, False} <= zones.keys():
            plain, zoned = (stacks[zones[each].table] for each in (False, True))
            raise plain.table.place.error(
                f"{shown(plain.columns[zones[False].column].header)} states no time zone, but is held "
                f"against times of {zoned.table.name} that do. Set its zone, as `timezone: Europe/Berlin`."
            )
    return columns


def _traced(result: pa.Table, usage: Usage, families: list[set[Ref]]) -> tuple[pa.Table, list[Lineage]]:
    """The result with each column's lineage. SELECT * gives a join's key twice, and one is enough."""
    headers = [header.lower() for header in result.column_names]
    if len(usage.result) == len(headers):
        lineages = [lineage for _, lineage in usage.result]
    else:
        lineages = [dict(usage.result).get(header, Lineage()) for header in headers]
    kept = [
        place
        for place, header in enumerate(headers)
        if (first := headers.index(header)) == place
        or not any(each & lineages[first].carried and each & lineages[place].carried for each in families)
    ]
    return result.select(kept), [lineages[place] for place in kept]


def _place_of(names: Sequence[str], headers: Sequence[str]) -> int | None:
    keys = list(map(header_key, headers))
    return next((keys.index(key) for key in map(header_key, names) if key in keys), None)


def _cells(request: Request, column: pa.ChunkedArray, *, is_exact: bool) -> Cells:
    kind = column.type
    if pa.types.is_interval(kind):
        spans = column.to_pylist()
        minutes = [each and 1440 * (30 * each.months + each.days) + each.nanoseconds / 6e10 for each in spans]
        return Cells.of_numbers(np.array(minutes, dtype=float))
    if pa.types.is_timestamp(kind):
        return Cells.of_text(
            pc.replace_substring(column.cast(pa.timestamp("us"), safe=False).cast(pa.string()), ".000000", "")
        )
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_date(kind):
        return Cells.of_text(column.cast(pa.string()))
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return Cells.of_values(column.to_pylist())
    values = column.cast(pa.float64(), safe=False).to_numpy()
    if not pa.types.is_floating(kind) and (np.abs(values) >= 2**53).any():
        return Cells.of_text(column.cast(pa.string()))
    undefined = ~np.isfinite(values) & column.is_valid().to_numpy()
    # A sum's last bits depend on the order of its rows.
    cells = Cells.of_numbers(np.where(undefined, np.nan, values if is_exact else rounded(values)))
    if request.is_history or not undefined.any():
        return cells
    # In an order, a blank would mean that there is no limit.
    return cells.where(~undefined, Cells.of_text(pa.repeat(_UNDEFINED, len(cells))))


def _order(tree: Node, cells: list[Cells], id_place: int | None) -> np.ndarray:
    """By id, and else by every column, unless the query has an ORDER BY. H9 comes before H10."""
    if any(modifier["type"] == "ORDER_MODIFIER" for modifier in tree["modifiers"]):
        return np.arange(len(cells[0]))
    columns = cells if id_place is None else [cells[id_place], *cells]
    keys = [key for each in columns for key in (pa.array(each.numbers), pc.utf8_length(each.text), each.text)]
    table = pa.table(keys, names=list(map(str, range(len(keys)))))
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return np.asarray(order.to_numpy(), dtype=np.int64)


def _unit(field: pa.Field, lineage: Lineage, columns: Mapping[Ref, SqlColumn]) -> str:
    """A column keeps its source's unit under a new name, and through a sum or a mean."""
    if pa.types.is_interval(field.type):
        return "min"
    units = {columns[ref].unit for ref in lineage.alike} - {""}
    if len(units) > 1:
        raise SetpointError(
            f"The query's column {shown(field.name)} mixes {first_few(sorted(units))}. "
            "Convert one in the query."
        )
    return units.pop() if len(units) == 1 and units != {split_header(field.name).unit} else ""


def _row_names(header: str, ids: Cells) -> list[str]:
    return [f"{header} {own}" if own else f"row {row}" for row, own in enumerate(as_text(ids).to_pylist(), 1)]


def _origin(lineage: Lineage, stacks: Mapping[str, Stack]) -> str:
    tables = sorted({ref.table for ref in lineage.alike or lineage.sources})
    return first_few((f"{stacks[name].table.name}, {stacks[name].source}" for name in tables), 3)


def _title(request: Request) -> str:
    owner = request.place.keys[0] if request.place.keys else request.place.origin.file or "the rows"
    if request.source.query:
        return f"The query of {owner}"
    return f"The table {next(iter(request.source.tables))}"
