"""A table's columns under the scenario's names. History, orders and rows are all read through this."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import Cells, TextArray
from setpoint.data.parsing.dates import Timestamps, read_dates, serial_dates
from setpoint.data.parsing.labels import Labels
from setpoint.data.parsing.numbers import Numbers, is_nearer, read_numbers
from setpoint.data.parsing.spelling import header_key, tidy
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError, did_you_mean
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Column
from setpoint.wording import counted, first_few, shown

_AS_NAMED = Column()
_MISSING = "read as blank, by data.missing"
_OVERLONG = (
    "has more cells than the header, so its values may have slipped. Quote cells that hold the separator."
)


def headers_of(scenario: Scenario, names: Iterable[str]) -> list[str]:
    """Every header under which these names might be found."""
    return [
        header
        for name in names
        for header in (name, scenario.data.columns.get(name, _AS_NAMED).header)
        if header
    ]


def column_numbers(
    table: SourceTable, index: int, typical: float | None = None, *, insist: bool = True
) -> Numbers:
    """With `insist`, the layout's decimal mark counts for more than what the file's other columns show."""
    cells = table.columns[index]

    def decimal() -> str | None:
        declared = table.layout.decimal
        if mark := (declared if insist else None) or table.proven_decimal or declared:
            return mark
        # A point is a decimal point, except in the files of those who write 1.234,5.
        return None if table.separator == ";" or cells.matching(".*,.*").any() else "."

    return read_numbers(cells, decimal, typical)


class ColumnReader:
    """Finds and converts columns. It collects `notes`, and `problems` by row for cells it can't read."""

    def __init__(self, scenario: Scenario, table: SourceTable, *, history: bool) -> None:
        self.scenario = scenario
        self.table = table
        self.history = history
        self.problems = {row: f"Row {table.row_numbers[row]} {_OVERLONG}" for row in sorted(table.overlong)}
        self._notes = list(table.notes)
        self._conversions: dict[str, list[tuple[str, int, str]]] = {}
        self._claimed = set(headers_of(scenario, (*scenario.names, *scenario.data.columns)))
        self._keys = [header_key(header) for header in table.headers]
        self._places: dict[str, tuple[int, Column] | None] = {}
        self._numbers: dict[str, Numbers] = {}

    @property
    def notes(self) -> list[str]:
        conversions = [
            f"{self.table.place}: {counted(sum(count for _, count, _ in found), 'cell')} {how}, "
            f"such as {found[0][2]}; in {first_few((f'{name} ({count:,})' for name, count, _ in found), 8)}."
            for how, found in self._conversions.items()
        ]
        return self._notes + conversions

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
        if self.table.guessed_encoding:
            fix += f" The file was read as {self.table.guessed_encoding}; if it isn't, set data.encoding."
        problem = f"{self.table.place} {problem.strip()} {fix.strip()}".strip()
        if not self.history:
            raise SetpointError(problem)
        raise self.scenario.error(("data", "columns", name) if column is not _AS_NAMED else keys, problem)

    def cells(self, name: str) -> Cells:
        return self.table.columns[self._found(name)[0]]

    def unit(self, name: str) -> str:
        """What the table itself says about a column: its header, and its cell in the row of units."""
        index = self._found(name)[0]
        return " ".join([self.table.headers[index], *self.table.units[index : index + 1]])

    def spot(self, name: str, row: int) -> str:
        header = self.table.headers[self._found(name)[0]] or name
        return f"{self.table.place}, row {self.table.row_numbers[row]}, column {shown(header)}"

    def parsed(self, name: str, typical: float | None = None) -> Numbers:
        """The column as numbers in the file's own scale, with nothing noted."""
        if name not in self._numbers:
            index, column = self._found(name)
            expected = (typical - column.offset) / column.scale if typical else None
            numbers = column_numbers(self.table, index, expected, insist=self.history)
            if (marked := self._marked_missing(name)).any():
                numbers = replace(
                    numbers,
                    values=np.where(marked, np.nan, numbers.values),
                    unreadable=numbers.unreadable & ~marked,
                    changes=numbers.changes | {_MISSING: marked},
                )
            self._numbers[name] = numbers
        return self._numbers[name]

    def numbers(self, name: str, typical: float | None = None, *, needed: bool = True) -> Floats:
        """An unreadable cell is blank. It spoils its row if `needed`, and is otherwise only noted."""
        numbers, cells = self.parsed(name, typical), self.cells(name)
        for how, where in numbers.changes.items():
            self._converted(name, how, where)
        for row in np.flatnonzero(numbers.ambiguous).tolist():
            problem = (
                f"{self.spot(name, row)}: {shown(cells[row])} may have a decimal mark or a thousands mark. "
                'Set data.decimal to "." or ",".'
            )
            if self.history:
                raise SetpointError(problem)
            self.problems.setdefault(row, problem)
        if needed:
            self.refuse(name, numbers.unreadable)
        else:
            self._unreadable(name, numbers.unreadable, "number")
        return self._scaled(name, numbers.values, typical)

    def censoring(self, name: str) -> Floats:
        """-1 where a cell such as <0.002 puts the value under its number, 1 where over, and else 0."""
        cells = self.cells(name)
        side = 1.0 * cells.matching("'?[>≥＞].*") - cells.matching("'?[<≤＜].*")
        return np.asarray(side * np.sign(self._found(name)[1].scale) + 0.0)

    def refuse(self, name: str, where: Bools) -> None:
        for row in np.flatnonzero(where).tolist():
            problem = (
                f"{self.spot(name, row)}: {shown(self.cells(name)[row])} is not a number. Correct the cell."
            )
            self.problems.setdefault(row, problem)

    def texts(self, name: str) -> TextArray:
        marked = self._marked_missing(name)
        self._converted(name, _MISSING, marked)
        return np.where(marked, "", self.cells(name).texts())

    def ids(self) -> list[str] | None:
        """The rows' own names, if the table has a column of them."""
        name = next((name for name in (self.scenario.data.id, "id") if name and self.has(name)), None)
        return None if name is None else self.texts(name).tolist()

    def times(self, name: str) -> Timestamps | Floats:
        """Dates, or numbers where the column only counts upwards."""
        cells = self.cells(name)
        dates = read_dates(cells, self.table.layout.dates)
        if np.isnat(dates.values).mean() > 0.5 and np.isnan(self.parsed(name).values).mean() < 0.5:
            numbers = self.numbers(name, needed=False)
            serial = serial_dates(numbers, self.unit(name))
            self._converted(
                name, "read as a spreadsheet's day numbers", ~np.isnan(numbers) & (serial is not None)
            )
            return numbers if serial is None else serial
        if dates.ambiguous.any():
            row = int(dates.ambiguous.argmax())
            raise SetpointError(
                f"{self.spot(name, row)}: {shown(cells[row])} may have the day or the month first. "
                "Set data.dates to day_first or month_first."
            )
        if dates.order:
            self._converted(name, f"read as {dates.order.replace('_', '-')} dates", ~np.isnat(dates.values))
        self._unreadable(name, dates.unreadable, "date")
        return dates.values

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

    def _pick(self, name: str, header: str, occurrence: int | None) -> int | None:
        found = self._matching(header)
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

    def _marked_missing(self, name: str) -> Bools:
        missing, cells = self.scenario.data.missing, self.cells(name)
        if not missing:
            return np.zeros(len(cells), dtype=bool)
        sentinels = read_numbers(Cells.of_values(missing), lambda: ".").values
        values = column_numbers(self.table, self._found(name)[0]).values
        return np.isin(values, sentinels) | cells.among(missing)

    def _scaled(self, name: str, values: Floats, typical: float | None) -> Floats:
        column = self._found(name)[1]
        if column.scale == 1 and column.offset == 0:
            return values
        scaled = values * column.scale + column.offset
        # Rounding off the last bits makes 0.0133 x 100 the 1.33 that a limit would name.
        with np.errstate(all="ignore"):
            size = 10.0 ** np.clip(13 - np.floor(np.log10(np.abs(scaled))), 0, 22)
            scaled = np.where(size > 1, np.round(scaled * size) / size, scaled)
        # Where the header is the scenario's own name, only the size tells whose units an order is in.
        given = np.abs(values) > 0
        if not self.history and typical and column.header in (None, name) and given.any():
            before, after = float(np.median(values[given])), float(np.median(scaled[given]))
            if not 0.15 < abs(column.scale) < 7 and is_nearer(before, after, typical):
                self.note(f"left {name} unscaled, since its values are already the size of history's.")
                return values
        return scaled

    def _converted(self, name: str, how: str, where: Bools) -> None:
        if where.any():
            row = int(where.argmax())
            example = f"{shown(self.cells(name)[row])} in row {self.table.row_numbers[row]}"
            self._conversions.setdefault(how, []).append((name, int(where.sum()), example))

    def _unreadable(self, name: str, where: Bools, kind: str) -> None:
        rows, cells = np.flatnonzero(where).tolist(), self.cells(name)
        if self.history and len(rows) > 0.5 * cells.filled.sum():
            raise SetpointError(
                f"{self.spot(name, rows[0])}: {shown(cells[rows[0]])} is not a {kind}, nor is most of the "
                f"column, and '{name}' needs {kind}s. Check that it is the right column, "
                'or list words that mean "no reading" under data.missing.'
            )
        if len(rows):
            examples = first_few(f"{shown(cells[row])} in row {self.table.row_numbers[row]}" for row in rows)
            self.note(
                f"set aside {counted(len(rows), 'cell')} of {name} with no readable {kind}: {examples}."
            )


def respelling_notes(name: str, labels: Labels) -> list[str]:
    if not labels.respelled:
        return []
    count = sum(count for _, count in labels.respelled.values())
    changes = (
        f"{text!r} as {shown(label) if label else 'blank'}" for text, (label, _) in labels.respelled.items()
    )
    return [f"{name}: read {counted(count, 'cell')} under another spelling: {first_few(changes)}."]
