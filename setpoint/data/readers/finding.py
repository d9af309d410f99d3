"""Which of a table's columns each of the scenario's names is, and what unit the table gives for it."""

from collections.abc import Iterable

from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.spelling import NO_NUMBER, header_key, is_unit, tidy
from setpoint.data.parsing.units import is_convertible, same_unit, split_header, unit_among_words
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError, did_you_mean
from setpoint.files.reading import GARBLED_FIX, garbled_twin
from setpoint.scenarios.data_sections import Column
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, first_few, shown

_AS_NAMED = Column()
_ENDS = ("min", "max", "equals")


def headers_of(scenario: Scenario, names: Iterable[str]) -> list[str]:
    """Every header under which these names might be found."""
    return [
        header
        for name in names
        for header in (name, scenario.data.columns.get(name, _AS_NAMED).header)
        if header
    ]


def labels_of(scenario: Scenario) -> list[str]:
    """Every category that the scenario names."""
    conditions = [
        *scenario.data.where.values(),
        *(each for spec in scenario.specs for each in spec.when.values()),
    ]
    choices = [each.choices for each in scenario.setpoints.values()]
    return [label for labels in (*(each.one_of for each in conditions), *choices) for label in labels or ()]


class ColumnFinder:
    def __init__(self, scenario: Scenario, table: SourceTable, *, history: bool) -> None:
        self.scenario = scenario
        self.table = table
        self.history = history
        # The unit that each name's numbers are brought into, by `unit_key`.
        self.units = {name: unit for name in scenario.names if (unit := scenario.unit(name))}
        self._notes = list(table.notes)
        self._claimed = set(headers_of(scenario, (*scenario.names, *scenario.data.columns)))
        self._keys = [header_key(header) for header in table.headers]
        self._split = [split_header(header) for header in table.headers]
        self._places: dict[str, tuple[int, Column] | None] = {}

    def note(self, text: str) -> None:
        self._notes.append(f"{self.table.place}: {text}")

    def has(self, name: str) -> bool:
        return self._place(name) is not None

    def require(self, name: str, keys: tuple[str, ...] = (), fix: str = "") -> None:
        if self.has(name):
            return
        column = self.scenario.data.columns.get(name, _AS_NAMED)
        header = column.header or name
        if column.position:
            problem = f"has no column {column.position} for '{name}'."
        elif column.occurrence and (count := len(self._matching(header))):
            problem = f"has only {counted(count, 'column')} headed {shown(header)}. Correct `occurrence`."
        else:
            free = [tidy(each) for each in self.table.headers if each and each not in self._claimed]
            problem = f"has no column {shown(header)}. " + (did_you_mean(header, free) if free else "")
        if not any(self.table.headers) and not column.position:
            fix += " No header was found. Give each column's `position`, or the header's row as `header`."
        if self.table.guessed_encoding:
            fix += f" The file was read as {self.table.guessed_encoding}; if it isn't, set data.encoding."
        elif garbled_twin(header, self.table.headers):
            fix += f" {GARBLED_FIX}"
        problem = f"{self.table.place} {problem.strip()} {fix.strip()}".strip()
        if not self.history:
            raise SetpointError(problem)
        raise self.scenario.error(("data", "columns", name) if column is not _AS_NAMED else keys, problem)

    def position(self, name: str) -> int:
        """Counted from 1, as under data.columns."""
        return self._found(name)[0] + 1

    def cells(self, name: str) -> Cells:
        return self.table.columns[self._found(name)[0]]

    def rows_ending_before(self, name: str) -> list[int]:
        index = self._found(name)[0]
        return [row for row, width in self.table.cut_short.items() if width <= index]

    def unit(self, name: str) -> str:
        """What the table itself says about a column: its header, and its cell in the row of units."""
        index = self._found(name)[0]
        return " ".join([self.table.headers[index], *self.table.units[index : index + 1]])

    def unit_key(self, name: str) -> str:
        """A limit is in its name's unit. A column with a `scale` has its own unit until it is scaled."""
        column, owner = self._found(name)[1], self._owner(name)
        return owner if (column.scale, column.offset) == (1, 0) else f"{owner} before scaling"

    def stated_unit(self, name: str) -> str:
        """The unit of the column's plain numbers, by data.columns, the row of units or the header."""
        index, column = self._found(name)
        header, units = self.table.headers[index], self.table.units
        if column.unit and (column.position or header_key(header) == header_key(column.header or name)):
            return column.unit
        written = tidy(units[index]) if units else ""
        in_row = written.strip("[]() ")
        # An unknown word is a unit too, unless the row holds descriptions.
        is_among_units = in_row != written or (" " not in in_row and any(map(is_unit, units)))
        if NO_NUMBER.fullmatch(in_row) or ":" in in_row or not (is_unit(in_row) or is_among_units):
            in_row = ""
        (_, in_header, is_sure), target = self._split[index], self.units.get(self.unit_key(name))
        if in_header and not is_sure and (in_row or (target and not is_convertible(in_header, target))):
            in_header = ""
        if target and not in_header:
            in_header = unit_among_words(header, target)
        # A header in the scenario's unit tells what `scale` makes of the cells, and not what they hold.
        if (
            column.scale != 1
            and same_unit(in_header, self.scenario.unit(self._owner(name)))
            and header in self._claimed
        ):
            in_header = ""
        if in_row and in_header and not same_unit(in_row, in_header):
            raise SetpointError(
                f"{self.table.place}: The column {shown(header)} has {shown(in_row)} in the row of units. "
                "Correct one of the two."
            )
        return in_row or in_header

    def spot(self, name: str, row: int) -> str:
        table, index = self.table, self._found(name)[0]
        header = table.headers[index] or name
        return f"{table.place}, {table.row_name(row)}, column {shown(header)}{table.origin(index)}"

    def _place(self, name: str) -> tuple[int, Column] | None:
        if name not in self._places:
            self._places[name] = self._search(name)
        return self._places[name]

    def _found(self, name: str) -> tuple[int, Column]:
        place = self._place(name)
        assert place is not None, f"{name} was read before it was looked for"
        return place

    def _search(self, name: str) -> tuple[int, Column] | None:
        """By data.columns, or else by the scenario's own name, whose values are then in its own units."""
        column = self.scenario.data.columns.get(name) or self._limit_column(name)
        headers = self.table.headers
        if column.position and column.position <= len(headers):
            if self.history or not (headers[column.position - 1] or self._matching(name)):
                return column.position - 1, column
        elif (
            not column.position
            and (index := self._pick(name, column.header or name, column.occurrence)) is not None
        ):
            return index, column
        if column == _AS_NAMED or (self.history and column.header in (None, name)):
            return None
        if any(other != name and each.header == name for other, each in self.scenario.data.columns.items()):
            return None
        index = self._pick(name, name, None)
        return None if index is None else (index, _AS_NAMED if column.header not in (None, name) else column)

    def _owner(self, name: str) -> str:
        stem, _, end = name.rpartition(".")
        return stem if end in _ENDS and name not in self.scenario.names else name

    def _limit_column(self, name: str) -> Column:
        """An order's NAME.min may also be headed as NAME's own column is, and is then in its units."""
        stem, _, end = name.rpartition(".")
        column = self.scenario.data.columns.get(stem)
        if end in ("min", "max") and column and column.header not in (None, stem) and column.scale > 0:
            return column.model_copy(update={"header": f"{column.header}.{end}", "occurrence": None})
        return _AS_NAMED

    def _matching(self, header: str) -> list[int]:
        """An exact match wins, and a header that another name matches exactly is that name's alone."""
        headers = self.table.headers
        key = header_key(header)
        return [i for i, each in enumerate(headers) if tidy(each) == tidy(header)] or [
            i for i, each in enumerate(headers) if key and self._keys[i] == key and each not in self._claimed
        ]

    def _in_another_unit(self, name: str, header: str) -> list[int]:
        """The columns whose header is this one but for a unit, which is then converted."""
        stem, unit, _ = split_header(header)
        target = unit or self.units.get(self._owner(name))
        key = header_key(stem)
        return [
            index
            for index, (own_stem, own, is_sure) in enumerate(self._split)
            if own
            and header_key(own_stem) == key
            and self.table.headers[index] not in self._claimed
            and (is_sure or (target and is_convertible(own, target)))
        ]

    def _pick(self, name: str, header: str, occurrence: int | None) -> int | None:
        found = self._matching(header) or self._in_another_unit(name, header)
        if occurrence and len(found) == 1:
            # pandas renames a repeated header to Mn.1, Mn.2 and so on.
            found += [i for n in range(1, occurrence) for i in self._matching(f"{header}.{n}")]
        if len(found) > 1 and not occurrence:
            raise SetpointError(
                f"{self.table.place}: {shown(header)} heads columns {first_few(at + 1 for at in found)}. "
                f"Say which under data.columns, as in `{name}: {{header: {shown(header)}, occurrence: 2}}`."
            )
        if len(found) < (occurrence or 1):
            return None
        index = found[(occurrence or 1) - 1]
        if tidy(self.table.headers[index]) != tidy(header):
            self.note(f"took the column {shown(self.table.headers[index])} for {shown(header)}.")
        return index
