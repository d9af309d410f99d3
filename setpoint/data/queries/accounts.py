"""What became of each table's rows, and the joins that can't be right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from setpoint.data.queries.engine import Engine
from setpoint.data.queries.lineage import Lineage, Ref, Usage
from setpoint.data.queries.request import Request, quoted
from setpoint.data.queries.tables.stacks import Stack
from setpoint.wording import counted, first_few, listed, shown

Key = tuple[Ref, ...]

_ONE_ROW = "Bring it to one row each before the join, with GROUP BY or SELECT DISTINCT."


@dataclass
class Accounts:
    request: Request
    engine: Engine
    stacks: Mapping[str, Stack]
    usage: Usage
    families: list[set[Ref]]
    result: pa.Table
    lineages: list[Lineage]
    # Which of the result's columns names its rows.
    id_place: int | None
    _counted: dict[Key, str] = field(default_factory=dict)
    _strays: dict[tuple[Key, Key], tuple[int, int, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        numbered = self.result.rename_columns([f"c{place}" for place in range(self.result.num_columns)])
        self.engine.register("the result", numbered)
        self.id_refs = frozenset() if self.id_place is None else self.lineages[self.id_place].carried
        self.used = {ref.table for lineage in self.lineages for ref in lineage.sources}
        self.pairs = [pair for link in self.usage.links for pair in (tuple(link), tuple(link)[::-1])]

    def check(self) -> None:
        self._check_one_row_each()
        if not self.request.is_history:
            self._check_limits_found()
        for summed, key in self.usage.repeatable:
            if found := self._repeated(key):
                raise self.request.error(
                    f"The count or sum of {self._header(summed)} would count rows of {self._name(summed)} "
                    f"several times, since {found}. {_ONE_ROW}"
                )
        for own in dict.fromkeys(own for own, _ in self.pairs if self.request.is_history):
            others = [other for key, other in self.pairs if key == own and self._size(other)]
            is_apart = others and all(
                self._unpartnered(own, other)[0] == self._size(own) > 0 for other in others
            )
            if is_apart and {own[0].table, others[0][0].table} <= self.used:
                raise self.request.error(
                    f"No {self._headers(own)} of {self._name(own[0])} "
                    f"({self._unpartnered(own, others[0])[2]}) "
                    f"is among those of {self._name(others[0][0])} ({self._unpartnered(others[0], own)[2]}). "
                    "Check the key."
                )

    def _check_limits_found(self) -> None:
        """An order that finds no limits would pass without them."""
        for header, column, lineage in zip(
            self.result.column_names, self.result.columns, self.lineages, strict=True
        ):
            if not (column.null_count and header.lower().endswith((".min", ".max"))):
                continue
            tables = {ref.table for ref in lineage.sources}
            for own, other in self.pairs:
                if (
                    other[0].table in tables
                    and own[0].table not in tables
                    and (strays := self._kept_strays(own, other))
                ):
                    raise self.request.error(
                        f"{self._name(other[0])} has no {self._headers(other)} {strays}, so {header} would "
                        "be blank there. Add its row, or give a limit to fall back on with coalesce."
                    )

    def _kept_strays(self, own: Key, other: Key) -> str:
        """The keys with no partner, less those that the result shows to be filtered out."""
        names = ", ".join(f"k{n}" for n in range(len(own)))
        places = {ref: place for place, each in enumerate(self.lineages) for ref in each.carried}
        same = [f"k{n} is not distinct from c{places[ref]}" for n, ref in enumerate(own) if ref in places]
        found = self.engine.rows(
            f"select concat_ws('/', {names}) from {self._keys(own)} "
            f"anti join {self._keys(other)} using ({names}) "
            f"""where exists (from "the result" where {" and ".join(["true", *same])}) order by 1 limit 4"""
        )
        return first_few((key or "blank" for (key,) in found), 3) if found else ""

    def _check_one_row_each(self) -> None:
        is_one_file = len(self.stacks) == 1 and not any(
            each.table.options.url for each in self.stacks.values()
        )
        is_as_filed = is_one_file and all(each.rows >= len(self.result) for each in self.stacks.values())
        if self.id_place is None or is_as_filed:
            return
        repeats = self.engine.rows(
            f'select c{self.id_place}::varchar, count(*), count(*) over () from "the result" '
            f"where c{self.id_place} is not null group by c{self.id_place} having count(*) > 1 "
            "order by 1 limit 1"
        )
        for heat, count, heats in repeats:
            keys = dict.fromkeys([*(key for key, _ in self.pairs), *((ref,) for ref in sorted(self.id_refs))])
            causes = [found for key in keys if (found := self._repeated(key))]
            header = self.result.column_names[self.id_place]
            raise self.request.error(
                f"The query gives {count:,} rows for {header} {shown(heat)}, and more than one for "
                f"{counted(heats, 'id')} in all. Each needs exactly one. "
                + (f"{listed(causes[:3])}. {_ONE_ROW}" if causes else "Check the joins, or use GROUP BY.")
            )

    def notes(self) -> Iterator[str]:
        for name, stack in self.stacks.items():
            yield f"{stack.table.name} ({stack.source}): {counted(stack.rows, 'row')} in{self._out(name)}."
            if stack.files > 1 and any(ref.table == name for ref in self.usage.summed):
                distinct = self.engine.rows(
                    f"select count(*) from (select distinct * from {quoted(stack.table.name)})"
                )
                if repeats := stack.rows - distinct[0][0]:
                    yield (
                        f"{stack.table.name}: found {counted(repeats, 'repeated row')}. If the files "
                        "overlap, sum over SELECT DISTINCT."
                    )
        for own, other in self.pairs:
            count, rows, examples = self._unpartnered(own, other)
            if count:
                yield (
                    f"{self._name(own[0])}: found no partner in {self._name(other[0])} for "
                    f"{counted(count, 'key')} ({counted(rows, 'row')}): {self._headers(own)} {examples}."
                )
        yield f"The query gave {counted(len(self.result), 'row')}."
        if self.id_place is None and len(self.stacks) > 1:
            yield "Set data.id, so that a join that multiplies rows is caught."

    def lost(self) -> dict[str, int]:
        """The heats that a join dropped, by reason."""
        lost: dict[str, int] = {}
        earlier = ""
        for own, other in self.pairs:
            if (
                len(own) == 1
                and own[0] in self.id_refs
                and other[0].table in self.used
                and self._unpartnered(own, other)[0]
            ):
                strays = f"select k0 from {self._keys(own)} anti join {self._keys(other)} using (k0)"
                kept = f'select c{self.id_place} from "the result"'
                (count,) = self.engine.rows(f"select count(*) from ({strays} except {kept}{earlier})")[0]
                earlier += f" except {strays}"
                lost |= {f"with no partner in {self._name(other[0])}": count} if count else {}
        return lost

    def _out(self, table: str) -> str:
        """The rows whose key is in the result. A table with no key counts by the rows that it fills."""
        places: dict[Ref, int] = {}
        for place, lineage in enumerate(self.lineages):
            related = lineage.carried.union(*(each for each in self.families if each & lineage.carried))
            if place == self.id_place or any(each & lineage.carried for each in self.families):
                own = {ref: place for ref in related if ref.table == table}
                places = own | places
        if places:
            key = tuple(sorted(places))
            same = " and ".join(f"k{n} = c{places[ref]}" for n, ref in enumerate(key))
            query = f'select coalesce(sum(n), 0) from {self._keys(key)} semi join "the result" on {same}'
            return f", {self.engine.rows(query)[0][0]:,} out"
        given = [
            pc.is_valid(column)
            for column, lineage in zip(self.result.columns, self.lineages, strict=True)
            if any(ref.table == table for ref in lineage.alike or lineage.sources)
        ]
        if not given:
            return ""
        for other in given[1:]:
            given[0] = pc.or_(given[0], other)
        return f", and out to {pc.sum(given[0]).as_py() or 0:,} of the result's {len(self.result):,}"

    def _keys(self, key: Key) -> str:
        """A table of the distinct keys, k0 and so on, and how many rows have each."""
        if key not in self._counted:
            self._counted[key] = quoted(f"the keys {len(self._counted)}")
            columns = ", ".join(f"{quoted(self._header(ref))} as k{n}" for n, ref in enumerate(key))
            self.engine.rows(
                f"create temp table {self._counted[key]} as select {columns}, count(*) as n "
                f"from {quoted(self._name(key[0]))} group by all"
            )
        return self._counted[key]

    def _size(self, key: Key) -> int:
        return int(self.engine.rows(f"select count(*) from {self._keys(key)}")[0][0])

    def _unpartnered(self, own: Key, other: Key) -> tuple[int, int, str]:
        if (own, other) not in self._strays:
            self._strays[own, other] = self._find_unpartnered(own, other)
        return self._strays[own, other]

    def _find_unpartnered(self, own: Key, other: Key) -> tuple[int, int, str]:
        """How many keys, how many rows, and which."""
        names = ", ".join(f"k{n}" for n in range(len(own)))
        found = self.engine.rows(
            f"select concat_ws('/', {names}), count(*) over (), sum(n) over () from {self._keys(own)} "
            f"anti join {self._keys(other)} using ({names}) order by {names} limit 4"
        )
        _, keys, rows = found[0] if found else ("", 0, 0)
        return (keys, rows, first_few((row[0] or "blank" for row in found), 3))

    def _repeated(self, key: Key) -> str:
        names = [f"k{n}" for n in range(len(key))]
        found = self.engine.rows(
            f"select concat_ws('/', {', '.join(names)}), n from {self._keys(key)} "
            f"where n > 1 and {' and '.join(f'{name} is not null' for name in names)} order by 1 limit 1"
        )
        return "".join(
            f"{self._name(key[0])} has {count:,} rows for {self._headers(key)} {shown(value)}"
            for value, count in found
        )

    def _name(self, ref: Ref) -> str:
        return self.stacks[ref.table].table.name

    def _header(self, ref: Ref) -> str:
        return self.stacks[ref.table].columns[ref.column].header

    def _headers(self, key: Sequence[Ref]) -> str:
        return "/".join(map(self._header, key))
