"""A column's numbers in one unit. A unit that is stated is converted or refused, and never dropped."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.data.parsing.cells import Cells
from setpoint.data.parsing.labels import CODE
from setpoint.data.parsing.numbers import Numbers, is_nearer
from setpoint.data.parsing.spelling import unit_expression
from setpoint.data.parsing.units import converted, rounded, same_unit

# Units that plants confuse differ by more than this: °F and °C by about 1.8, and pounds and kilograms by 2.2.
_SAME_SIZE = 1.6
_CLOSE_UNITS = ("degC", "degF", "kelvin", "kg", "lb", "J", "ftlbf")
# Other units are further apart, so a range this narrow tells them.
_NARROW = 20.0
# A percentage this many times from both of its readings could be either.
_CLEAR = 5.0


def size_of(values: Floats) -> float | None:
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.median(sizes)) if len(sizes) else None


def may_be_in_another_unit(size: float, expected: float, unit: str, target: str, *, declared: bool) -> bool:
    """Whether a file that states no unit seems not to be in `target`, beside one that states `unit`."""
    if not declared:
        most = _SAME_SIZE if unit_expression(unit) in _CLOSE_UNITS else _CLEAR
        return not 1 / most < size / expected < most
    other = _otherwise(np.array([size]), unit, target)
    return other is not None and is_nearer(float(other[0]), size, expected)


def _otherwise(values: Floats, unit: str, target: str) -> Floats | None:
    """What plain numbers would come to if they too were in `unit`, or among percentages were fractions."""
    return 100 * values if unit == target == "%" else converted(values, unit, target)


class Conversion:
    """`stated` is the unit of cells with none of their own. `past` holds history's values, if any."""

    def __init__(
        self, name: str, cells: Cells, numbers: Numbers, stated: str, target: str, past: Floats
    ) -> None:
        self.name, self.cells, self.target, self.past = name, cells, target, past
        self.typical = size_of(past)
        self.values = numbers.values.copy()
        self.changes: dict[str, Bools] = {}
        # The cells that can't be read, by what to say of them.
        self.refused: dict[str, Bools] = {}
        self.plain = np.isfinite(self.values) & ~np.logical_or.reduce(
            [*numbers.units.values()], initial=False
        )
        units = dict(numbers.units)
        if stated and self.plain.any():
            units[stated] = units.get(stated, False) | self.plain
        for unit, where in units.items():
            if target:
                self._convert(unit, where)
            elif unit == "%":
                self._settle_percentages(where)
            else:
                self._compare_sizes(unit, where)
        # A header's % doesn't vouch for a cell that lost its percent format.
        for unit, where in numbers.units.items() if target and self.plain.any() else ():
            if not stated or unit == "%":
                self._doubt_plain_cells(unit, where)
        for where in self.refused.values():
            self.values[where] = np.nan

    def _convert(self, unit: str, where: Bools) -> None:
        if (values := converted(self.values[where], unit, self.target)) is None:
            problem = f"is in {unit}, which can't be turned into {self.target}, the unit of {self.name}."
            self.refused[f"{problem} Give it in {self.target}."] = where
        elif same_unit(unit, self.target):
            if unit != "%":
                self.changes[f"read in the unit shown, {unit}"] = where & ~self.plain
        else:
            self.values[where] = values
            self.changes[f"turned from {unit} into {self.target}"] = where

    def _expected(self, where: Bools) -> float | None:
        return self.typical or size_of(self.values[self.plain & ~where])

    def _compare_sizes(self, unit: str, where: Bools) -> None:
        """With no unit to compare with, only the usual size shows that a number is in the usual unit."""
        size, expected = size_of(self.values[where]), self._expected(where)
        is_alike = not size or (expected and 1 / _SAME_SIZE < size / expected < _SAME_SIZE)
        sizes = np.abs(self.past[np.abs(self.past) > 0])
        if size and len(sizes) and unit_expression(unit) not in _CLOSE_UNITS:
            is_alike = is_alike or sizes.min() <= size <= sizes.max() < _NARROW * sizes.min()
        doubtful = where & self.cells.matching(CODE) if is_alike else where
        self.changes[f"taken to be in history's unit, as {unit} fits its size"] = where & ~doubtful
        problem = f"is in {unit}, and nothing says what unit {self.name} is in."
        self.refused[f"{problem} Give it in the scenario, as in `units: {{{self.name}: ...}}`."] = doubtful

    def _settle_percentages(self, where: Bools) -> None:
        """Among fractions of 1, 22% is 0.22."""
        size, expected = size_of(self.values[where]), self._expected(where)
        if not size or not expected or expected > 1 or size < _CLEAR * expected:
            return
        if size / 100 > expected / _CLEAR:
            self.values[where] = rounded(self.values[where] / 100)
            self.changes["read as a fraction of 1"] = where
        else:
            problem = f"may be a percentage or a fraction of 1, and nothing says which {self.name} is."
            self.refused[f"{problem} Give its unit in the scenario."] = where

    def _doubt_plain_cells(self, unit: str, where: Bools) -> None:
        """Under 52 ksi, a plain 50 is hardly in MPa. Nor is 0.25 a percentage, under 22%."""
        expected, plain = self.typical or size_of(self.values[where]), self.values[self.plain]
        other = _otherwise(plain, unit, self.target)
        if not expected or other is None or np.array_equal(other, plain):
            return
        # History is judged as a whole, since its own values may vary widely.
        pairs = zip(other, plain, strict=True) if self.typical else [(size_of(other), size_of(plain))]
        doubtful = np.zeros(len(self.values), dtype=bool)
        doubtful[self.plain] = [bool(a and b and is_nearer(a, b, expected)) for a, b in pairs]
        guess = "a fraction of 1" if unit == self.target else f"in {unit}"
        self.refused[f"has no unit, and may be {guess}. Write its unit after it."] = doubtful & (
            self.values != 0
        )
