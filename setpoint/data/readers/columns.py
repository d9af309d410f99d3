"""A table's columns under the scenario's names. History, orders and rows are all read through this."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import MERGED, UNSAVED, Cells, TextArray
from setpoint.data.parsing.dates import Timestamps, read_dates, serial_dates
from setpoint.data.parsing.labels import Labels, holds_labels, stray_words
from setpoint.data.parsing.numbers import MINUTES, Numbers, is_nearer, is_number, read_numbers
from setpoint.data.parsing.spelling import FAILURE
from setpoint.data.parsing.units import converted, is_convertible, rounded, same_unit, split_header
from setpoint.data.readers.conversion import Conversion
from setpoint.data.readers.finding import ColumnFinder
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, first_few, shown

_MISSING = "read as blank, by data.missing"
_OVERLONG = (
    "has more cells than the header, so its values may have slipped. Quote cells that hold the separator."
)
_UNEVEN = "has more or fewer cells than the header, so its values may have slipped. Write ? in empty cells."
_MINUTES_AND_SECONDS = re.compile(r"(?<![:a-z])m+(in)?:s+(ec)?\b", re.IGNORECASE)
_FIXES = {
    UNSAVED: "is a formula with no saved value. Type the value, or open and save the workbook in Excel.",
    MERGED: "is merged across columns, so it could belong to any of them. Unmerge it, and fill in each cell.",
}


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


class ColumnReader(ColumnFinder):
    """Converts columns. It collects `notes`, and `problems` by row for cells it can't read."""

    def __init__(self, scenario: Scenario, table: SourceTable, *, history: bool) -> None:
        super().__init__(scenario, table, history=history)
        uneven = _UNEVEN if table.separator == " " else _OVERLONG
        self.problems = {row: f"Row {table.row_numbers[row]} {uneven}" for row in sorted(table.overlong)}
        self.past_columns: dict[str, Floats] = {}
        self._conversions: dict[str, list[tuple[str, int, str]]] = {}
        self._numbers: dict[str, Numbers] = {}

    @property
    def notes(self) -> list[str]:
        conversions = [
            f"{self.table.place}: {counted(sum(count for _, count, _ in found), 'cell')} {how}, "
            f"such as {found[0][2]}; in {first_few((f'{name} ({count:,})' for name, count, _ in found), 8)}."
            for how, found in self._conversions.items()
        ]
        return self._notes + conversions

    def parsed(self, name: str, typical: float | None = None) -> Numbers:
        """The column as numbers in the file's own scale, with nothing noted."""
        if name not in self._numbers:
            index, column = self._found(name)
            expected = (typical - column.offset) / column.scale if typical else None
            numbers = column_numbers(self.table, index, expected, insist=self.history)
            written_in = {*numbers.units, self.stated_unit(name)} - {"", "%"}
            if expected and written_in and (target := self.units.get(self.unit_key(name))):
                # What settles 52,000 psi is the usual size in psi.
                sizes = [converted(np.array([expected]), target, unit) for unit in written_in]
                known = {float(size[0]) for size in sizes if size is not None}
                if known != {expected}:
                    size = known.pop() if len(known) == 1 else None
                    numbers = column_numbers(self.table, index, size, insist=self.history)
            if MINUTES in numbers.changes and (
                _MINUTES_AND_SECONDS.search(self.unit(name)) or same_unit(self.stated_unit(name), "s")
            ):
                short = self.cells(name).matching(r"\d+:\d+")
                numbers = replace(numbers, values=np.where(short, numbers.values / 60, numbers.values))
            if (marked := self._marked_missing(name)).any():
                numbers = replace(
                    numbers,
                    values=np.where(marked, np.nan, numbers.values),
                    unreadable=numbers.unreadable & ~marked,
                    changes=numbers.changes | {_MISSING: marked},
                    units={unit: where & ~marked for unit, where in numbers.units.items()},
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
            strays = stray_words(cells, numbers) if numbers.unreadable.any() else Counter()
            words = strays.total()
            no_numbers = np.isnan(numbers.values).all() or (
                words > 0.5 * cells.filled.sum() and holds_labels([(cells, numbers)])
            )
            self._unreadable(name, numbers.unreadable, "number", wrong_column=bool(no_numbers))
            if self.history and name in self.scenario.outcomes:
                self._check_no_failures_among(name, strays, numbers.values)
        return self._scaled(name, self._in_unit(name, numbers, needed), typical)

    def _check_no_failures_among(self, name: str, words: Counter[str], values: Floats) -> None:
        """Without the pieces that gave no number because they failed, every setting would look safe."""
        failed = [word for word in words if FAILURE.fullmatch(word)]
        count = sum(words[word] for word in failed)
        is_judged = name not in self.scenario.objectives or self.scenario.limits_on(name)
        if is_judged and count > 1 + np.isfinite(values).sum() // 200:
            row = int(self.cells(name).among(failed).argmax())
            raise SetpointError(
                f"{self.spot(name, row)}: {shown(self.cells(name)[row])} looks like a failure, and "
                f"leaving out {counted(count, 'such cell')} would make passing look too likely. "
                "Write a number that misses the limit in each. "
                'If it only means "not tested", list it under data.missing.'
            )

    def _in_unit(self, name: str, numbers: Numbers, needed: bool) -> Floats:
        column, cells = self._found(name)[1], self.cells(name)
        stated, target = self.stated_unit(name), self.units.get(self.unit_key(name), "")
        if column.scale == 100 and (percent := numbers.units.get("%")) is not None:
            # That scale is for fractions, and these cells are percentages already.
            others = {unit: where for unit, where in numbers.units.items() if unit != "%"}
            numbers = replace(
                numbers, values=np.where(percent, numbers.values / 100, numbers.values), units=others
            )
        self._check_no_unit_among(name, numbers.unreadable, stated or target)
        if not stated and not numbers.units:
            return numbers.values
        if stated and target and not is_convertible(stated, target) and cells.filled.any():
            header = self.table.headers[self._found(name)[0]]
            raise SetpointError(
                f"{self.table.place}: The column {shown(header)} is in {stated}, which can't be turned into "
                f"{target}, the unit of {self._owner(name)}. Correct one, or give the column's true `unit`, "
                "or a `scale`, under data.columns."
            )
        past = (self.past_columns.get(self._owner(name), np.empty(0)) - column.offset) / column.scale
        conversion = Conversion(self._owner(name), cells, numbers, stated, target, past)
        for how, where in conversion.changes.items():
            self._converted(name, how, where)
        for problem, where in conversion.refused.items():
            rows = np.flatnonzero(where).tolist()
            for row in rows if needed else ():
                self.problems.setdefault(row, f"{self.spot(name, row)}: {shown(cells[row])} {problem}")
            if rows and not needed:
                first = f"{self.spot(name, rows[0])}: {shown(cells[rows[0]])} {problem}"
                if self.history and len(rows) > 0.1 * cells.filled.sum():
                    raise SetpointError(first)
                self._notes.append(f"{first} Set aside {counted(len(rows), 'such cell')}.")
        return conversion.values

    def _check_no_unit_among(self, name: str, unreadable: Bools, known: str) -> None:
        """A unit in a cell of its own would hold for all the cells below it."""
        rows = np.flatnonzero(unreadable)
        firsts = dict(zip(self.cells(name).take(rows).texts()[::-1], rows[::-1].tolist(), strict=True))
        for text, row in firsts.items():
            _, unit, is_sure = split_header(f"x ({text.strip('[]()')})")
            is_other = is_sure and not same_unit(unit, known)
            if is_other or (row == 0 and self._owner(name) != name and self._is_under_header()):
                raise SetpointError(
                    f"{self.spot(name, row)}: {shown(text)} looks like the unit of the cells below it. Put a "
                    "unit such as (MPa) in the header, and save rows in another unit as a file of their own."
                )

    def _is_under_header(self) -> bool:
        """Whether the first row has neither a number nor any context, as a row of units hasn't."""
        context = [self.cells(name)[0] for name in self.scenario.context if self.has(name)]
        return (
            bool(context) and not any(context) and not any(is_number(each[0]) for each in self.table.columns)
        )

    def censoring(self, name: str) -> Floats:
        """-1 where a cell such as <0.002 puts the value under its number, 1 where over, and else 0."""
        cells = self.cells(name)
        side = 1.0 * cells.matching("'?[>≥＞].*") - cells.matching("'?[<≤＜].*")
        return np.asarray(side * np.sign(self._found(name)[1].scale) + 0.0)

    def refuse(self, name: str, where: Bools) -> None:
        for row in np.flatnonzero(where).tolist():
            cell = f"{self.spot(name, row)}: {shown(self.cells(name)[row])}"
            self.problems.setdefault(
                row, self._fault(name, row) or f"{cell} is not a number. Correct the cell."
            )

    def _fault(self, name: str, row: int) -> str:
        """What to say of a cell whose value the file doesn't give."""
        text = self.cells(name)[row]
        end = next((end for end in _FIXES if text.endswith(end)), None)
        return f"{self.spot(name, row)}: {shown(text.removesuffix(end))} {_FIXES[end]}" if end else ""

    def texts(self, name: str) -> TextArray:
        marked = self._marked_missing(name)
        self._converted(name, _MISSING, marked)
        unresolved = self.cells(name).unresolved
        if self.history:
            self._unreadable(name, unresolved, "value")
        else:
            self.refuse(name, unresolved)
        return np.where(marked | unresolved, "", self.cells(name).texts())

    def ids(self) -> list[str] | None:
        """The rows' own names, if the table has a column of them."""
        name = next((name for name in (self.scenario.data.id, "id") if name and self.has(name)), None)
        if name is None:
            return None
        cells = self.cells(name)
        ids: list[str] = np.where(self._marked_missing(name) | cells.unresolved, "", cells.texts()).tolist()
        return ids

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
        scaled = rounded(values * column.scale + column.offset)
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
            example = f"{shown(self.cells(name)[row])} in {self.table.row_name(row)}"
            self._conversions.setdefault(how, []).append((name, int(where.sum()), example))

    def _unreadable(self, name: str, where: Bools, kind: str, *, wrong_column: bool = True) -> None:
        rows, cells = np.flatnonzero(where).tolist(), self.cells(name)
        if self.history and (unresolved := where & cells.unresolved).sum() > 0.1 * cells.filled.sum():
            raise SetpointError(self._fault(name, int(unresolved.argmax())))
        if self.history and wrong_column and len(rows) > 0.5 * cells.filled.sum():
            raise SetpointError(
                f"{self.spot(name, rows[0])}: {shown(cells[rows[0]])} is not a {kind}, nor is most of the "
                f"column, and '{name}' needs {kind}s. Check that it is the right column, "
                'or list words that mean "no reading" under data.missing.'
            )
        if len(rows):
            examples = first_few(f"{shown(cells[row])} in {self.table.row_name(row)}" for row in rows)
            examples += self.table.origin(self._found(name)[0])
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
