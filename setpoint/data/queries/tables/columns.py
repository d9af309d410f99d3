"""A table's cells as SQL's numbers, times and text.

A column that the query computes on must be of one type. One that it only passes on keeps cells such as
<0.002 or 52 ksi, which the usual reader then takes from the result.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import Cells, mask
from setpoint.data.parsing.labels import LabelIndex, holds_labels
from setpoint.data.parsing.numbers import BLANK_MARK, BOUND, Numbers, read_numbers
from setpoint.data.parsing.spelling import NO_LABEL, STATUS
from setpoint.data.parsing.units import converted
from setpoint.data.queries.lineage import Ref, Usage
from setpoint.data.queries.request import Request
from setpoint.data.queries.tables.blocks import LONG, TIME, as_text, plain_values
from setpoint.data.queries.tables.stacks import Stack, stated_unit
from setpoint.data.queries.tables.times import holds_times, in_utc, read_times
from setpoint.data.readers.columns import column_numbers
from setpoint.errors import SetpointError
from setpoint.wording import counted, figure, first_few, shown


@dataclass(frozen=True)
class SqlColumn:
    values: pa.ChunkedArray
    unit: str = ""
    # For times: whether they are in UTC, or in a zone that nothing states.
    in_utc: bool | None = None


@dataclass(frozen=True)
class ColumnUses:
    """What becomes of the tables' columns, in the query and afterwards."""

    usage: Usage
    keys: set[Ref]
    # Those whose cells reach the result, those that are read from it, and its ids and categories.
    passed_on: set[Ref]
    wanted: set[Ref]
    labels: set[Ref]


class ColumnTyper:
    def __init__(self, request: Request, stack: Stack, ref: Ref, roles: ColumnUses, notes: list[str]) -> None:
        self.request, self.stack, self.ref, self.roles, self.notes = request, stack, ref, roles, notes
        self.column = stack.columns[ref.column]
        self.is_measured = ref in roles.usage.as_numbers
        self.is_computed = self.is_measured or (ref in roles.usage.computed and ref not in roles.keys)

    def typed(self) -> SqlColumn:
        if self.ref in self.roles.usage.computed | self.roles.wanted:
            return self._typed()
        # A column that nobody reads is no cause for a note or a refusal.
        self.notes = []
        try:
            return self._typed()
        except SetpointError:
            return SqlColumn(pa.chunked_array([pa.nulls(self.stack.rows)]))

    def _typed(self) -> SqlColumn:
        ref, roles = self.ref, self.roles
        is_text = ref in roles.usage.as_text or ref in roles.labels - roles.usage.computed
        if (self.is_measured or not is_text) and (plain := self._plain()):
            return plain
        if ref not in roles.usage.computed | roles.passed_on:
            return self._text(self.column.texts)
        self._check_in_every_file()
        if is_text and not self.is_measured:
            return self._text(self.column.texts)
        sample = self.column.sample
        if not self.is_measured and holds_times(sample):
            return self._times()
        if not self.is_measured and holds_labels([(sample, read_numbers(sample, lambda: "."))]):
            return self._text(self.column.texts)
        if not len(sample) and not self.is_measured:
            # Nothing tells its type, and SQL's NULL suits any.
            return SqlColumn(pa.chunked_array([pa.nulls(self.stack.rows)]))
        return self._numbers()

    def _plain(self) -> SqlColumn | None:
        """The quick way, for a column with nothing to convert or to doubt."""
        if any(part.overlong or part.cut_short for part in self.stack.parts):
            return None
        chunks, units = [], set()
        for part, index in self.column.places:
            if index is None or (values := plain_values(part, index)) is None:
                return None
            chunks.append(values)
            units.add(stated_unit(part, index))
        kinds = {each.type for each in chunks if each.null_count < len(each)}
        if (
            not kinds
            or len(units) > 1
            or (TIME in kinds and (len(kinds) > 1 or self.stack.table.options.timezone))
        ):
            return None
        kind = pa.float64() if len(kinds) > 1 or (self.is_measured and TIME not in kinds) else min(kinds)
        values = pa.chunked_array([each.cast(kind) for each in chunks])
        if kind == TIME:
            return SqlColumn(values, in_utc=False)
        if len(self._marks) and pc.any(pc.is_in(values.cast(pa.float64()), pa.array(self._marks))).as_py():
            return None
        return SqlColumn(values, units.pop())

    @property
    def _marks(self) -> Floats:
        """The numbers that mean "no reading"."""
        return read_numbers(Cells.of_values(self.request.missing), lambda: ".").values

    def _check_in_every_file(self) -> None:
        for part, index in self.column.places:
            if index is None and part.rows:
                problem = f"{part.place} has no column {shown(self.column.header)}, unlike the other files"
                if self.ref in self.roles.usage.computed or not self.request.is_history:
                    raise self.stack.table.place.error(
                        f"{problem}. Add it, or make this file a table of its own and use UNION ALL BY NAME."
                    )
                self.notes.append(f"{problem}, so it is blank in those rows.")

    def _text(self, texts: pa.ChunkedArray, unit: str = "") -> SqlColumn:
        words = pc.unique(texts)
        blanks = words.filter(mask(pc.match_substring_regex(words, r"^(?:|[?#<\\nN].*)$")))
        blanks = pa.array([word for word in blanks.to_pylist() if NO_LABEL.fullmatch(word)], pa.string())
        if not self.request.is_history and self.ref not in self.roles.keys:
            blanks = pa.array([""])  # An order's #REF! is a fault, which the usual reader reports.
        blank = mask(pc.is_in(texts, blanks))
        if self.ref not in self.roles.keys | self.roles.labels:
            blank = blank | self.stack.slipped
        texts = self._as_sought(texts, words)
        return SqlColumn(pc.if_else(blank, None, texts) if blank.any() else texts, unit or self._unit([]))

    def _as_sought(self, texts: pa.ChunkedArray, words: pa.Array) -> pa.ChunkedArray:
        """Lime and LIME are the 'lime' that the query looks for, as they are one category in any table."""
        sought = sorted(self.roles.usage.sought.get(self.ref, ()))
        if not sought or self.ref in self.roles.keys:
            return texts
        index = LabelIndex(sought)
        found = {word: index.find(word) for word in sorted(set(words.drop_null().to_pylist()) - set(sought))}
        respelled = {word: sought[place] for word, place in found.items() if place is not None}
        if not respelled:
            return texts
        pairs = (f"{shown(word)} as {shown(label)}" for word, label in respelled.items())
        self._note(f"in {shown(self.column.header)}, read {first_few(pairs, 3)}.")
        places = pc.index_in(texts, pa.array(list(respelled)))
        return pc.coalesce(pa.array(list(respelled.values())).take(places), texts)

    def _times(self) -> SqlColumn:
        options = self.stack.table.options
        dates, zoned = read_times(self.column.texts, options.dates)
        if dates.ambiguous.any():
            fix = "Set the table's `dates` to day_first or month_first."
            raise SetpointError(f"{self._first(dates.ambiguous)} may have the day or the month first. {fix}")
        if dates.order:
            self._note(f"read {shown(self.column.header)} as {dates.order.replace('_', '-')} dates.")
        if dates.unreadable.any() and not self.is_computed:
            return self._text(self.column.texts)
        self._doubt(dates.unreadable, "is not a date", "so it is blank")
        values, plain = dates.values, ~zoned & ~np.isnat(dates.values)
        if options.timezone:
            moments = np.where(plain, in_utc(values, options.timezone), values)
            self._doubt(plain & np.isnat(moments), "is in the hour when the clocks change", "so it is blank")
            values = moments
        elif zoned.any() and plain.any():
            raise SetpointError(f"{self._first(plain)} states no time zone, unlike others. Set `timezone`.")
        array = pa.array(values, pa.timestamp("us"), mask=np.isnat(values) | self.stack.slipped)
        return SqlColumn(pa.chunked_array([array]), in_utc=bool(options.timezone or zoned.any()))

    def _numbers(self) -> SqlColumn:
        places, cells = self.column.places, self.column.cells
        parsed = [
            read_numbers(own, lambda: ".") if index is None else column_numbers(part, index)
            for (part, index), own in zip(places, cells, strict=True)
        ]
        if not self.is_measured and any(map(_holds_codes, cells, parsed)):
            return self._text(self.column.texts)
        if (ambiguous := np.concatenate([each.ambiguous for each in parsed])).any():
            raise SetpointError(
                f"{self._first(ambiguous)} may have a decimal mark or a thousands mark. "
                'Set the table\'s `decimal` to "." or ",".'
            )
        unit = self._unit(parsed)
        stated = ["" if index is None else stated_unit(part, index) for part, index in places]
        values = np.concatenate([_in_unit(*each, unit) for each in zip(parsed, stated, strict=True)])
        unknown = np.concatenate([each.unreadable | ~np.isnan(each.values) for each in parsed])
        unknown &= np.isnan(values)
        changes = {
            how: np.concatenate([each.changes.get(how, np.zeros_like(each.unreadable)) for each in parsed])
            for how in sorted({how for each in parsed for how, where in each.changes.items() if where.any()})
        }
        if not self.request.is_history and BLANK_MARK in changes:
            # For an order's limit, `none` and #REF! are not blanks.
            is_word = pc.match_substring_regex(self.column.texts, "(?i)^(?:#|err|none$)")
            unknown |= changes.pop(BLANK_MARK) & mask(is_word)
        elif self.ref in self.roles.usage.summed and BLANK_MARK in changes:
            # #REF! stands for an amount, which a sum can't skip.
            lost = changes[BLANK_MARK] & mask(pc.starts_with(self.column.texts, "#"))
            unknown |= lost
            changes[BLANK_MARK] &= ~lost
        has_units = any(each.units for each in parsed)
        is_label = self.ref in self.roles.labels
        if (is_label and unknown.any()) or (
            not self.is_computed and (unknown.any() or BOUND in changes or has_units)
        ):
            if is_label or self.ref in self.roles.keys:
                return self._text(self.column.texts)
            texts = [_respelled(*each, unit) for each in zip(cells, parsed, stated, strict=True)]
            return self._text(pa.chunked_array(texts, pa.string()), self._unit([]))
        if not self.request.is_history and BOUND in changes:
            unknown |= changes[BOUND]
        for how, where in ((how, where) for how, where in changes.items() if where.any()):
            how = "taken as the bound itself, since the query computes on it" if how == BOUND else how
            self._note(f"{counted(int(where.sum()), 'cell')} of {shown(self.column.header)} {how}.")
        return SqlColumn(pa.chunked_array([self._sql_numbers(values, unknown)]), unit)

    def _sql_numbers(self, values: Floats, unknown: Bools) -> pa.Array:
        """A blank is NULL, which SQL skips. What is there but can't be read is NaN, which spoils its sum."""
        no_reading = np.zeros(len(values), dtype=bool)
        if len(rows := np.flatnonzero(unknown)):
            codes, words = Cells.of_text(self.column.texts.take(rows)).distinct()
            missing = {word.lower() for word in self.request.missing}
            is_status = [bool(STATUS.fullmatch(word)) or word.lower() in missing for word in words]
            no_reading[rows] = np.array(is_status)[codes]
        if self.request.missing and self.is_computed:
            no_reading |= np.isin(values, self._marks)
        if self.ref in self.roles.usage.summed:
            unknown = unknown | no_reading
        elif no_reading.any():
            unknown = unknown & ~no_reading
            self.notes.append(
                f"{self._first(no_reading)} is no reading. "
                f"Skipped {counted(int(no_reading.sum()), 'such cell')}."
            )
        # SQL ranks NaN above every number, so it would pass for the highest reading.
        is_skipped = self.ref in self.roles.usage.ranked - self.roles.usage.summed - self.roles.passed_on
        outcome = "so it counts as a blank" if is_skipped else "so what is computed from it is blank"
        self._doubt(unknown, "is not a usable number", outcome)
        if self.ref not in self.roles.keys | self.roles.labels:
            unknown = unknown | self.stack.slipped
        values[unknown | no_reading] = np.nan
        blank = np.isnan(values) & (is_skipped | ~unknown)
        if not unknown.any() and not self.is_measured and ((values == np.floor(values)) | blank).all():
            return pa.array(values, mask=blank).cast(pa.int64(), safe=False)
        return pa.array(values, mask=blank)

    def _unit(self, parsed: list[Numbers]) -> str:
        stated = (stated_unit(part, index) for part, index in self.column.places if index is not None)
        return next(filter(None, [*stated, *(each.usual_unit for each in parsed if each.units)]), "")

    def _doubt(self, where: Bools, problem: str, outcome: str) -> None:
        if where.any() and not self.request.is_history:
            raise SetpointError(
                f"{self._first(where)} {problem}, and the query computes on it. Correct the cell."
            )
        if where.any():
            count = counted(int(where.sum()), "cell")
            self.notes.append(f"{self._first(where)} {problem}, {outcome}. That holds for {count}.")

    def _first(self, where: Bools) -> str:
        row, stack = int(where.argmax()), self.stack
        keys = sorted(
            key.column for key in self.roles.keys | self.roles.labels if key.table == self.ref.table
        )
        heat = "".join(f", {stack.columns[key].header} {stack.cell(key, row)}" for key in keys[:2])
        cell = shown(stack.cell(self.ref.column, row))
        return f"{stack.spot(row)}{heat}, column {shown(self.column.header)}: {cell}"

    def _note(self, text: str) -> None:
        self.notes.append(f"{self.stack.table.name}: {text}")


def _holds_codes(cells: Cells, numbers: Numbers) -> bool:
    """007 and a barcode would lose digits as numbers."""
    if (numbers.values > np.floor(numbers.values)).any():
        return False
    suspects = mask(pc.starts_with(cells.text, "0")) | numbers.unreadable | (np.abs(numbers.values) >= LONG)
    return bool(cells.take(np.flatnonzero(suspects)).matching(r"0[0-9]+|-?[0-9]{16,}").any())


def _in_unit(numbers: Numbers, stated: str, target: str) -> Floats:
    """NaN where a cell's unit can't be turned into the target."""
    if not numbers.units and stated in ("", target):
        return numbers.values
    values = numbers.values.copy()
    plain = ~np.any([np.isnan(values), *numbers.units.values()], axis=0)
    for unit, where in (*numbers.units.items(), (stated or target, plain)):
        if unit != target:
            found = converted(values[where], unit, target) if target else None
            values[where] = np.nan if found is None else found
    return values


def _respelled(cells: Cells, numbers: Numbers, stated: str, target: str) -> pa.Array:
    """The result may mix files, so no cell in it may depend on its own file's decimal mark or header."""
    texts = as_text(cells)
    foreign = stated if stated != target else ""
    rows = np.flatnonzero(
        ~np.isnan(numbers.values) & (mask(pc.match_substring_regex(texts, "[.,]")) | bool(foreign))
    )
    written = texts.to_numpy(zero_copy_only=False)
    for row in rows.tolist():
        bound = re.match(r"'?([<>≤≥＜＞]?=?)", written[row])
        unit = next((unit for unit, where in numbers.units.items() if where[row]), foreign)
        written[row] = f"{bound[1] if bound else ''}{figure(numbers.values[row])} {unit}".strip()
    return pa.array(written, pa.string())
