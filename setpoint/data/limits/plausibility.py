"""Limits and readings that can't be what was meant: off history's scale, or outside `data.valid`."""

import re
from collections.abc import Iterator

import numpy as np

from setpoint.arrays import Bools, Columns, Floats
from setpoint.data.conditions import matching, outside
from setpoint.data.history.pass_fail import code_of
from setpoint.data.history.table import History
from setpoint.data.limits.resolution import ENDS
from setpoint.data.parsing.labels import LabelIndex
from setpoint.data.parsing.spelling import label_key, unit_expression
from setpoint.data.readers.later import LaterReader
from setpoint.files.reading import GARBLED_FIX, garbled_twin
from setpoint.scenarios import Scenario
from setpoint.scenarios.specs import Range
from setpoint.scenarios.values import Keys
from setpoint.wording import figure, number, shown

# The powers of ten by which a percentage, a thousands mark or ppm puts a number off. A tenfold gap is an
# ordinary loose limit, and a millionfold one is a way to write "no limit".
_SLIPS = (2, 3, 4)
# A value within this factor of the sizes that history holds is no slip, however far from the usual size.
_NEAR = 5.0
# A strength limit this far from every result is nearer to them in another unit, seven or ten times off.
_STRESS_GAPS = (3.5, 15)
_WITH_UNIT = r".*[0-9][\s\pZ]?[\pL\pS%‰](?:[^0-9+-].*)?"
_TWO_WAYS = r"[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9].*"
_LOOKALIKES = str.maketrans("авекмнорстух", "abekmhopctyx")


def _slipped(values: Floats, past: Floats, end: str = "") -> Bools:
    """Which values are about a hundred or a thousand times larger or smaller than those of the past."""
    past = past[np.isfinite(past)]
    if not past.any():
        return np.zeros(len(values), dtype=bool)
    least, usual, most = np.quantile(np.abs(past[past != 0]), [0.01, 0.5, 0.99])
    low, high = np.quantile(past, [0.01, 0.99])
    # Any small value is plausible where history comes near zero. But a small min would let anything through.
    if low < 0 < high or (end != "min" and min(abs(low), abs(high)) * _NEAR < usual):
        least = 0
    sizes = np.abs(values)
    with np.errstate(divide="ignore"):
        powers = np.round(np.abs(np.log10(sizes / usual)))
    far = (sizes * _NEAR < least) | (sizes > _NEAR * most)
    return np.asarray(far & np.isin(powers, _SLIPS))


def _slipped_limits(history: History, name: str, end: str, values: Floats, past: Floats) -> Bools:
    return (values < 0) | (values > 1) if name in history.pass_fail else _slipped(values, past, end)


def _declared(scenario: Scenario, name: str) -> Iterator[tuple[Keys, Range]]:
    if name in scenario.setpoints:
        yield ("setpoints", name), scenario.setpoints[name]
    yield from scenario.limits_on(name)


def _ends(given: Range) -> dict[str, float]:
    return {end: value for end in ENDS if isinstance(value := getattr(given, end, None), float)}


def _past(scenario: Scenario, history: History, name: str) -> Floats:
    """History's values, or for a name that history lacks, the scenario's bounds and limits."""
    if name in history.columns:
        return history.columns[name]
    return np.array([value for _, given in _declared(scenario, name) for value in _ends(given).values()])


def _off_scale(name: str, past: Floats) -> str:
    ends = np.quantile(past[np.isfinite(past)], [0.01, 0.99], method="nearest")
    return f"is far from the scale of {name}, which runs from {number(ends[0])} to {number(ends[1])}."


def check_limits(scenario: Scenario, history: History) -> None:
    """Refuse a scenario whose limits, bounds or specs can't mean what they say of this history."""
    limited = dict.fromkeys([*scenario.setpoints, *scenario.limits])
    limited |= {name: None for spec in scenario.specs for name in spec.limits}
    for name in limited:
        words = history.pass_fail.get(name)
        for keys, given in _declared(scenario, name):
            if words and getattr(given, "free", False) and code_of("none", words) is not None:
                problem = f"`none` lifts the limit, but is also a result of {name}."
                raise scenario.error(keys, f"{problem} Write {{equals: none}} to ask for that result.")
            _check_ends(scenario, history, keys, name, given)
    for index, spec in enumerate(scenario.specs):
        for name, condition in spec.when.items():
            keys = ("specs", index, "when", name)
            if name in history.categories:
                _check_spelling(scenario, keys, condition.one_of or (), history.categories[name])
            elif (past := history.columns.get(name)) is not None:
                # A range that divides history may end anywhere, as {min: 40, max: 9999} does.
                holds = matching(scenario, keys, condition, past[np.isfinite(past)], None)
                if holds.all() or not holds.any():
                    _check_ends(scenario, history, keys, name, condition)


def _check_ends(scenario: Scenario, history: History, keys: Keys, name: str, given: Range) -> None:
    if given.as_written or (past := history.columns.get(name)) is None:
        return
    for end, value in _ends(given).items():
        worded = end == "equals" and name in history.pass_fail
        if not worded and _slipped_limits(history, name, end, np.array([value]), past)[0]:
            raise scenario.error(
                (*keys, end),
                f"{figure(value)} {_off_scale(name, past)} Check its unit, and write it with no thousands "
                "mark. If it is meant, add `as_written: true` beside it.",
            )


def _check_spelling(scenario: Scenario, keys: Keys, wanted: tuple[str, ...], known: tuple[str, ...]) -> None:
    """A spec for S 355 would never apply to S355. One for a grade that was never made is fine."""

    def looks(label: str) -> str:
        return re.sub(r"(?<=.)[\s_-](?=.)", "", label_key(label)).translate(_LOOKALIKES)

    index, by_looks = LabelIndex(known), {looks(label): label for label in known}
    found = {known[code] for label in wanted if (code := index.find(label)) is not None}
    for label in (label for label in wanted if index.find(label) is None):
        if twin := garbled_twin(label, known):
            raise scenario.error(keys, f"History has {shown(twin)}, and not {shown(label)}. {GARBLED_FIX}")
        if (twin := by_looks.get(looks(label))) and twin not in found:
            raise scenario.error(
                keys,
                f"History spells {shown(label)} as {shown(twin)}, with other spaces, dashes or letters that "
                "look alike, so this spec would not apply to it. Copy history's spelling.",
            )


def refuse_slipped_limits(reader: LaterReader, name: str, end: str, values: Floats) -> None:
    """A row's own limits. One that is about the size of the scenario's is as good as those."""
    scenario, history = reader.scenario, reader.past
    past = _past(scenario, history, name)
    slipped = _slipped_limits(history, name, end, values, past)
    if not reader.stated_unit(f"{name}.{end}"):
        slipped |= _is_other_stress(history, name, end, values)
    for _, given in _declared(scenario, name):
        if size := abs(_ends(given).get(end, 0)):
            slipped &= (
                (np.abs(values) * _NEAR < size)
                | (np.abs(values) > _NEAR * size)
                | (name in history.pass_fail)
            )
    if (values < 0).any() and _is_clear_of_zero(history, name):
        slipped |= values < 0  # Such as -999 for an empty field, or (355) read as an accountant would.
    _refuse_off_scale(reader, name, f"{name}.{end}", slipped, past)


def _is_other_stress(history: History, name: str, end: str, values: Floats) -> Bools:
    """A min of 52 ksi or 36 kgf/mm² lets anything through if taken as MPa, as does a max in MPa as ksi."""
    unit = unit_expression(history.units.get(name, ""))
    if (unit, end) not in (("MPa", "min"), ("ksi", "max")) or name not in history.columns:
        return np.zeros(len(values), dtype=bool)
    low, high = np.nanquantile(history.columns[name], [0.01, 0.99])
    gap = low / np.where(values > 0, values, np.nan) if end == "min" else values / high
    # Further off still, it is a way to write "no limit".
    return np.asarray((gap > _STRESS_GAPS[0]) & (gap < _STRESS_GAPS[1]))


def _is_clear_of_zero(history: History, name: str) -> bool:
    past = history.columns.get(name, np.zeros(1))
    return bool(np.isfinite(past).any() and np.nanquantile(past, 0.01) * 2 > abs(np.nanmedian(past)))


def refuse_slips(reader: LaterReader, columns: Columns) -> None:
    for name, values in columns.items():
        if name not in reader.past.categories:
            past = _past(reader.scenario, reader.past, name)
            _refuse_off_scale(reader, name, name, _slipped(values, past) & ~np.isin(values, past), past)


def _refuse_off_scale(reader: LaterReader, name: str, column: str, slipped: Bools, past: Floats) -> None:
    if not slipped.any():
        return
    cells, fix = reader.cells(column), "Check its unit and its decimal mark."
    if unit := reader.past.units.get(name):
        # A cell that says its unit was converted, so only a mark as in 1.200 leaves its size in doubt.
        slipped = slipped & (~cells.matching(_WITH_UNIT) | cells.matching(_TWO_WAYS))
        fix += f" If it is meant, write {unit} after the number."
    problem = f"{_off_scale(name, past)} {fix}"
    for row in np.flatnonzero(slipped).tolist():
        reader.problems.setdefault(row, f"{reader.spot(column, row)}: {shown(cells[row])} {problem}")


def refuse_invalid(reader: LaterReader, columns: Columns) -> None:
    """Refuse each row with a reading, or a formula of readings, outside data.valid, as history does."""
    scenario = reader.scenario
    valid = {name: each for name, each in scenario.data.valid.items() if name not in scenario.graph.predicted}
    if not valid:
        return
    columns = scenario.graph.with_formulas(columns, reader.table.rows)
    for name, allowed in valid.items():
        if name not in columns and not reader.has(name):
            continue
        values = columns[name] if name in columns else reader.numbers(name, needed=False)
        for row in np.flatnonzero(outside(values, allowed)).tolist():
            place = f"{reader.table.place}, {reader.table.row_name(row)}"
            span = ", ".join(f"{end} {figure(value)}" for end, value in _ends(allowed).items())
            reader.problems.setdefault(
                row,
                f"{reader.spot(name, row) if reader.has(name) else place}: {name} is {number(values[row])}, "
                f"outside data.valid ({span}). Correct the reading.",
            )
