"""Cells as numbers, however they were spelled."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from setpoint import caps
from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import Cells, mask
from setpoint.data.parsing.spelling import NO_NUMBER, is_unit, normal

_SIMPLE = r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?"
_TWO_WAYS = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"
_DRESSED = re.compile(
    r"'?(?P<bound>[<>]=?|[≤≥])? ?(?P<sign>[-+−–])? ?(?P<currency>[$€£¥])? ?"
    r"(?P<digits>[0-9.,](?:[0-9.,'’ ]*[0-9.,])?)(?P<exponent>[eE][+-]?[0-9]+)?(?P<minus>-)? ?(?P<unit>.*)"
)
_DURATION = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[.,'’ ])(?:\d{2}(?P=mark))?\d{3}(?:(?P=mark)\d{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d*))?"
)

BLANK_MARK = "read as blank"
DECIMAL_COMMA = "read with a decimal comma"
THOUSANDS = "read without the thousands mark"
BOUND = "read as that number, and in an outcome as under or over it"
PERCENT = "read as the percentage shown"
MINUTES = "read as hours:minutes:seconds"
RESPELLED = "read as a plain number"


@dataclass(frozen=True)
class Numbers:
    """A column's values. `changes` says which cells were converted, and how."""

    values: Floats
    unreadable: Bools
    ambiguous: Bools
    changes: dict[str, Bools]
    # The cells that state each unit. Their values are still in it.
    units: dict[str, Bools]

    @property
    def usual_unit(self) -> str:
        """The commonest unit, if most numbers have one."""
        counts = {unit: int(where.sum()) for unit, where in self.units.items()}
        is_usual = 2 * sum(counts.values()) > np.isfinite(self.values).sum()
        return max(counts, key=lambda unit: counts[unit]) if is_usual else ""


def proven_mark(columns: Iterable[Cells]) -> str | None:
    """The decimal mark of nearly all the cells that can be read only one way."""
    votes = {".": 0, ",": 0}
    for cells in columns:
        for mark, other in (".,", ",."):
            fraction = rf"[0-9]*[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}})|(?:0?|[0-9]{{4,}})[{mark}][0-9]+"
            grouped = (
                rf"[0-9]{{1,3}}(?:(?:[{other}' ][0-9]{{3}})+[{mark}][0-9]+|(?:[{other}][0-9]{{3}}){{2,}})"
            )
            votes[mark] += int(cells.matching(rf"[<>+-]?(?:{fraction}|{grouped}) ?%?").sum())
    return next((mark for mark, count in votes.items() if count > 0.8 * sum(votes.values())), None)


def read_numbers(cells: Cells, decimal: Callable[[], str | None], typical: float | None = None) -> Numbers:
    """`decimal` is asked only about cells such as 1,234. `typical` is the size to expect, if known."""
    reading = _Reading(cells)
    reading.settle_marks(decimal, typical)
    values = reading.values
    reading.unreadable |= np.abs(values) > caps.MAGNITUDE
    values[reading.unreadable | reading.ambiguous] = np.nan
    read = ~np.isnan(values)
    changes = {how: where if how == BLANK_MARK else where & read for how, where in reading.changes.items()}
    units = {unit: where & read for unit, where in reading.units.items() if (where & read).any()}
    if "%" in units:
        changes[PERCENT] = units["%"]
    # Adding 0 turns -0 into 0, so that equal tables have equal bytes.
    return Numbers(values + 0.0, reading.unreadable, reading.ambiguous, changes, units)


def is_nearer(value: float, other: float, typical: float) -> bool:
    """Whether `value` is nearer than `other` to the typical size, by ratio."""
    return bool(value and other and abs(math.log(abs(value / typical))) < abs(math.log(abs(other / typical))))


class _Reading:
    """Plain cells are converted in bulk. Each distinct odd spelling is looked at once."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.values = cells.numbers.copy()
        self.unreadable = self.nowhere()
        self.ambiguous = self.nowhere()
        self.changes: defaultdict[str, Bools] = defaultdict(self.nowhere)
        self.units: defaultdict[str, Bools] = defaultdict(self.nowhere)
        # Cells such as 1,234, by their mark. They are read as decimals until that is settled.
        self.two_ways: defaultdict[str, Bools] = defaultdict(self.nowhere)
        self.plain = True
        if cells.units is not None:
            self.units.update({unit: cells.units == unit for unit in sorted(set(cells.units) - {""})})
        written = mask(pc.not_equal(cells.text, ""))
        odd = self.read_simple(written) if written.any() else written
        if odd.any():
            self.read_odd(odd)

    def nowhere(self) -> Bools:
        return np.zeros(len(self.cells), dtype=bool)

    def read_simple(self, written: Bools) -> Bools:
        """Reads what needs no more than a decimal comma replaced, and returns the other cells."""
        text = self.cells.text
        try:
            self.values[written] = pc.cast(text.filter(written), pa.float64()).to_numpy()
            return written & ~np.isfinite(self.values)
        except pa.ArrowInvalid:
            self.plain = False
        simple = self.cells.matching(_SIMPLE)
        self.values[simple] = pc.cast(
            pc.replace_substring(text.filter(simple), ",", "."), pa.float64()
        ).to_numpy()
        comma = simple & mask(pc.match_substring(text, ","))
        two_ways = self.cells.matching(_TWO_WAYS)
        self.changes[DECIMAL_COMMA] = comma
        self.two_ways.update({",": two_ways & comma, ".": two_ways & ~comma})
        return written & ~simple

    def read_odd(self, odd: Bools) -> None:
        rows = np.flatnonzero(odd)
        codes, texts = self.cells.take(rows).distinct()
        parsed = [_parse(text) for text in texts]
        self.values[rows] = np.array([each.value for each in parsed])[codes]
        self.unreadable[rows] = np.isnan(self.values[rows])
        for marks, keys in (
            (self.changes, [each.how for each in parsed]),
            (self.units, [each.unit for each in parsed]),
            (self.two_ways, [each.doubtful_mark for each in parsed]),
        ):
            for key in sorted(set(keys) - {""}):
                marks[key][rows] |= (np.array(keys) == key)[codes]
        self.unreadable &= ~self.changes[BLANK_MARK]

    def settle_marks(self, decimal: Callable[[], str | None], typical: float | None) -> None:
        if self.plain:
            if not (self.values > np.floor(self.values)).any() or decimal() == ".":
                return
            self.two_ways["."] = self.cells.matching(_TWO_WAYS)
        for mark, where in self.two_ways.items():
            if not where.any():
                continue
            settled = proven_mark([self.cells]) or decimal()
            if settled is None and typical:
                size = float(np.median(self.values[where]))
                settled = mark if is_nearer(size, 1000 * size, typical) else "thousands"
            if settled is None:
                self.ambiguous |= where
            elif settled != mark:
                self.values[where] = np.round(self.values[where] * 1000)
                self.changes[DECIMAL_COMMA] &= ~where
                self.changes[THOUSANDS] |= where


@dataclass(frozen=True)
class _Parsed:
    value: float = math.nan
    how: str = ""
    unit: str = ""
    doubtful_mark: str = ""


def _parse(written: str) -> _Parsed:
    # Normalising would make 10² into 102.
    if re.search(r"\d[⁰¹²³⁴-⁹]", written):
        return _Parsed()
    text = normal(written)
    if NO_NUMBER.fullmatch(text):
        return _Parsed(how=BLANK_MARK)
    if text.lower() in ("true", "false"):
        return _Parsed(float(text.lower() == "true"), RESPELLED)
    if clock := _DURATION.fullmatch(text):
        return _Parsed(60 * int(clock[1]) + int(clock[2]) + float(clock[3] or 0) / 60, MINUTES, "min")
    bracketed = text.startswith("(") and text.endswith(")")
    match = _DRESSED.fullmatch(f"-{text[1:-1]}" if bracketed else re.sub(r'^="(.*)"$', r"\1", text))
    if not match or (match["unit"] and not is_unit(match["unit"])):
        return _Parsed()
    digits, how, doubtful_mark = match["digits"], RESPELLED, ""
    if re.fullmatch(_TWO_WAYS, digits):
        doubtful_mark = "" if match["exponent"] else digits[-4]
    elif grouped := _GROUPED.fullmatch(digits):
        digits, how = f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['fraction'] or 0}", THOUSANDS
    if not re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits):
        return _Parsed()
    value = float(digits.replace(",", ".") + (match["exponent"] or ""))
    unit = (match["currency"] or "") + match["unit"]
    how = "" if unit and how == RESPELLED else how
    negative = match["minus"] or match["sign"] not in (None, "+")
    return _Parsed(-value if negative else value, BOUND if match["bound"] else how, unit, doubtful_mark)


def is_number(text: str) -> bool:
    return not math.isnan(_parse(text).value)
