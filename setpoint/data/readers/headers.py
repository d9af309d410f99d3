"""Where a grid's header is: in one row, in two, or nowhere, and whether a row of units follows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, takewhile

import numpy as np

from setpoint.data.parsing.numbers import is_number
from setpoint.data.parsing.spelling import NO_NUMBER, RULE, STATUS, header_key, is_unit
from setpoint.data.parsing.units import split_header
from setpoint.data.readers.grid import Grid
from setpoint.errors import SetpointError
from setpoint.scenarios.data_sections import Layout

_HEADER_WITHIN = 60
_SAMPLE_ROWS = 20
_DESCRIBING_ROWS = 4
# Alone, these may be in a row of units.
_MINUTES = {"min", "мин"}
# Beside another header, these say which of its limits a column is.
_END = re.compile(
    r"(?:(?P<min>min(?:imum)?|>=?|≥|lsl|мин|下限|(?P<weak_min>low(?:er)?|from|von|от))"
    r"|max(?:imum)?|<=?|≤|usl|макс|上限|(?P<weak_max>high|upper|to|bis|до))\.?(?: ?(?P<unit>[(\[].*))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    # The grid's rows that hold the names, and the first that may hold data.
    rows: tuple[int, ...]
    start: int
    units: list[str]
    units_row: int | None = None


class Wanted:
    """The headers that a scenario looks for, as they are compared."""

    def __init__(self, headers: Sequence[str] = ()) -> None:
        self.keys = {header_key(header) for header in headers}
        self._stems = {header_key(split_header(header)[0]) for header in headers} - {""}

    def exactly(self, header: str) -> bool:
        return header_key(header) in self.keys

    def __contains__(self, header: str) -> bool:
        return bool(header) and (self.exactly(header) or header_key(split_header(header)[0]) in self._stems)

    def count(self, headers: Sequence[str]) -> int:
        return len({header_key(header) for header in set(headers) if header in self}) if self.keys else 0


def find_header(grid: Grid, layout: Layout, wanted: Wanted) -> Header:
    shown = _TopRows(grid, layout)
    if layout.header == "none":
        return Header([""] * len(grid.columns), (), shown.first_wide(), [])
    if layout.header:
        header = shown.header_at(shown.given, wanted)
    else:
        # The row with the most wanted headers, and failing that the one with the most words above the data.
        candidates = [shown.header_at(index, wanted) for index in shown.likely(wanted)]
        header = max(candidates, key=lambda each: (wanted.count(each.names), len(set(each.names))))
        if not wanted.count(header.names) and shown.is_data(first := shown.first_wide(), header.rows[0]):
            return Header([""] * len(grid.columns), (), first, [])
    if (found := shown.units_of(header)) is None:
        return header
    return replace(header, units=shown.rows[found], start=max(header.start, found + 1), units_row=found)


def joined_headers(upper: Sequence[str], lower: Sequence[str], wanted: Wanted) -> list[str]:
    """One header a column: whichever of the two, or of both together, the scenario looks for."""
    uppers, lowers = Counter(upper), Counter(lower)
    has_ends = any(_ends(row) for row in (upper, lower))

    def joined(above: str, below: str) -> str:
        if not above or not below or above == below:
            return above or below
        if wanted.exactly(both := f"{above} {below}"):
            return both
        for name, word in ((above, below), (below, above)) if has_ends else ():
            if (
                (end := _END.fullmatch(word))
                and not wanted.exactly(word)
                and (word == below or f"{name}.min" in wanted)
            ):
                stem, unit, _ = split_header(name)
                return (
                    f"{stem}.{'min' if end['min'] else 'max'} {end['unit'] or (unit and f'({unit})')}".strip()
                )
        if below in wanted:
            return below
        if above in wanted and uppers[above] == 1:
            return f"{above} ({below.strip('()[]')})" if is_unit(below) else above
        return both if lowers[below] > 1 or both in wanted else below

    return [joined(above, below) for above, below in zip(upper, lower, strict=True)]


def _ends(row: Iterable[str]) -> set[str]:
    """The row's words for a limit's end. Words such as from or high count only as a pair."""
    found = [end for cell in row if (end := _END.fullmatch(cell))]
    is_pair = len({bool(end["min"]) for end in found}) == 2
    return {
        end[0].lower().rstrip(".") for end in found if is_pair or not (end["weak_min"] or end["weak_max"])
    }


def _words(row: Sequence[str]) -> list[str]:
    return [
        cell for cell in row if not (NO_NUMBER.fullmatch(cell) or STATUS.fullmatch(cell) or is_number(cell))
    ]


def _looks_like_unit(word: str) -> bool:
    return (is_unit(word) and not re.fullmatch("[DGHLMST]", word)) or bool(
        re.fullmatch(r"\[.*\]|\(.*\)|(?i:units?:?|text|date|time|yyyy.*|dd\W.*|hh?:mm.*|mm:ss)", word)
    )


class _TopRows:
    """The filled rows in which a header may be, and a sample of those below, by their place in the grid."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self.grid = grid
        self.given = 0
        if isinstance(layout.header, int):
            if layout.header not in grid.row_numbers:
                raise SetpointError(f"{grid.place}: There is no row {layout.header} to take the header from.")
            self.given = int(np.searchsorted(grid.row_numbers, layout.header))
        near = np.flatnonzero(grid.counts[max(0, self.given - 1) :]) + max(0, self.given - 1)
        rows = {index: grid.row(index) for index in near[: _HEADER_WITHIN + _SAMPLE_ROWS].tolist()}
        self.rows = {
            i: row for i, row in rows.items() if not all(RULE.fullmatch(cell) for cell in row if cell)
        }
        self.rows = self.rows or rows
        if isinstance(layout.header, int):
            self.rows[self.given] = grid.row(self.given)
        self.numeric = {index: [is_number(cell) for cell in row] for index, row in self.rows.items()}

    def after(self, index: int) -> int | None:
        return min((each for each in self.rows if each > index), default=None)

    def first_wide(self) -> int:
        """The first row that isn't a title."""
        usual = np.median(self.grid.counts[list(self.rows)])
        return int(min(index for index in self.rows if self.grid.counts[index] > usual / 2))

    def likely(self, wanted: Wanted) -> list[int]:
        within = list(self.rows)[:_HEADER_WITHIN]
        counts = [wanted.count(self.rows[index]) for index in within]
        width = self.grid.counts[within].max()
        above = next((i for i, row in enumerate(within) if i and sum(self.numeric[row]) > width / 2), None)
        if max(counts):
            # A later export, pasted under the first, may have more columns.
            for index, count in zip(within[: counts.index(max(counts)) + 1], counts, strict=False):
                if count >= max(2, max(counts) / 2) and self._is_over_data(index):
                    return [index]
            return [index for index, count in zip(within, counts, strict=True) if count == max(counts)][:10]
        rows = within[:above]
        # A row of data with remarks in its cells may have more words than the header has.
        if (full := next((i for i in rows if self._names_every_column(i, width)), None)) is not None:
            rows = [i for i in rows if i <= full or not self._is_like_data(i)]
        return [max(rows, key=lambda i: len({w for w in _words(self.rows[i]) if not _looks_like_unit(w)}))]

    def _names_every_column(self, index: int, width: int) -> bool:
        return len(set(self.rows[index]) - {""}) == width and not any(self.numeric[index])

    def _is_like_data(self, index: int) -> bool:
        """It has a number, or a label that a row of numbers has in the same column."""
        below = [row for each, row in self.rows.items() if each > index and any(self.numeric[each])]
        shared = (
            cell and cell == other for row in below for cell, other in zip(self.rows[index], row, strict=True)
        )
        return any(self.numeric[index]) or any(shared)

    def _is_over_data(self, index: int) -> bool:
        below = self.after(index)
        if below is not None and self.is_units(below):
            below = self.after(below)
        return below is not None and any(self.numeric[below]) and not any(self.numeric[index])

    def numeric_below(self, index: int) -> list[bool]:
        """Which columns hold numbers further down."""
        below = [flags for each, flags in self.numeric.items() if each > index][:_SAMPLE_ROWS]
        return [any(flags[column] for flags in below) for column in range(len(self.grid.columns))]

    def is_data(self, index: int, likeliest: int) -> bool:
        """Whether the first row is like those below it, with numbers where they have numbers."""
        row, numeric = self.rows[index], self.numeric_below(index)
        if likeliest > index and not any(self.numeric[likeliest]):
            return False
        # Unnamed columns are often saved as 0, 1, 2 and so on.
        cells = [cell for cell in row if cell]
        counted = cells in [
            [str(first + n) for n in range(len(cells))] for first in range(1 + (len(cells) > 3))
        ]
        return any(self.numeric[index]) and not _words(list(compress(row, numeric))) and not counted

    def is_units(self, index: int) -> bool:
        """A row with no number, whose words over the numeric columns are units."""
        row, numeric = self.rows[index], self.numeric_below(index)
        if any(self.numeric[index]) or any(cell.startswith("=") for cell in row):
            return False
        words = _words(list(compress(row, numeric)))
        labels = _words([cell for cell, number in zip(row, numeric, strict=True) if not number])
        # A grade or an id beside them makes it a row of data with bad cells.
        if sum(not _looks_like_unit(label) for label in labels) > 1:
            return False
        return sum(map(_looks_like_unit, words)) > 0.3 * len(words) or len(set(words)) > 3

    def units_of(self, header: Header) -> int | None:
        """The row of units: under the header, perhaps past rows of descriptions, or else just above it."""
        below = list(
            takewhile(lambda i: not any(self.numeric[i]), (i for i in self.rows if i >= header.start))
        )
        above = [header.rows[0] - 1] if header.rows[0] - 1 in self.rows else []
        for index in (*below[:_DESCRIBING_ROWS], *above):
            cells = [cell for cell in compress(self.rows[index], self.numeric_below(index)) if cell]
            if self.is_units(index) and sum(map(is_unit, cells)) > len(cells) / 2:
                return index
        return below[0] if below and self.is_units(below[0]) else None

    def header_at(self, index: int, wanted: Wanted) -> Header:
        """The row, together with the one below or above it where that is a header too."""
        alone = Header(self.rows[index], (index,), index + 1, [])
        if (below := self.after(index)) is not None and not any(self.numeric[below]):
            pair, lower = self._pair(index, below, wanted), self.rows[below]
            ends = _ends(compress(lower, self.numeric_below(below)))
            if ends - _MINUTES or wanted.count(pair.names) > wanted.count(alone.names) + len(ends):
                return pair
            columns = zip(alone.names, lower, self.numeric_below(below), strict=True)
            if not self.is_units(below) and any(
                numeric and not a and _words([b]) for a, b, numeric in columns
            ):
                return pair
        if index - 1 in self.rows and not any(self.numeric[index - 1]):
            pair = self._pair(index - 1, index, wanted)
            if (
                wanted.count(pair.names) > wanted.count(alone.names)
                or self._completes(index - 1, index)
                or _ends(alone.names)
                or _ends(self.rows[index - 1]) - _MINUTES
            ):
                return pair
        return alone

    def _completes(self, upper: int, lower: int) -> bool:
        """Whether each row names columns of data that the other leaves blank."""
        below = [row for index, row in self.rows.items() if index > lower]
        used = [any(cells) for cells in zip(*below, strict=True)]
        named = {
            (bool(a), bool(b))
            for a, b in compress(zip(self.rows[upper], self.rows[lower], strict=True), used)
        }
        return {(True, False), (False, True)} <= named and self.grid.counts[upper] > 1

    def _pair(self, upper: int, lower: int, wanted: Wanted) -> Header:
        above, below = list(self.rows[upper]), self.rows[lower]
        # A header that spans several columns is saved in the first alone.
        for column in range(1, len(above)):
            if not above[column] and below[column] and below[column - 1]:
                above[column] = above[column - 1]
        return Header(joined_headers(above, below, wanted), (upper, lower), lower + 1, [])
