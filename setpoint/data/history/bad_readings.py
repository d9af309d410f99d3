"""Values that can't be believed: gross typos, and zeros that stand for "no reading".

A value is suspect when an empty stretch parts it from the rest of its column. It stays if the scenario
allows for it, or if the rest of its row bears it out: its grade is like that, or the outcomes moved with it.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Bools, Columns, Floats
from setpoint.data.design import with_intercept
from setpoint.data.history.table import History
from setpoint.data.parsing.spelling import normal
from setpoint.scenarios.scenario import Scenario

_FEWEST_VALUES = 10
# The core of a column leaves out this share at each end, so up to that many typos can't hide each other.
_TAIL = 0.05
# A gap parts a value from the rest if it is this many times as wide as all the rest.
_GAP = 2.0
# More zeros than this are a way of working, not a fault.
_MOST_ZEROS = 0.25
_RARE_ZEROS = 0.01
_MOST_COMPARED = 4000
_SENTINELS = (999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535)
_TEMPERATURE = re.compile(r"°[cfkс]|deg ?[cf]\b|temp(?!er(?!at))|温度|температур|_c\b", re.IGNORECASE)
_MASS = re.compile(r"(?<![^\W_])(?:kg|g|t|lb|кг|т)\b|公斤|千克")
_DURATION = re.compile(r"time|soak|dur|时间|врем|длит|(?<![^\W_])(?:s|sec|min|h)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Suspects:
    """The cells to set aside in one column."""

    no_reading: Bools
    far_out: Bools


def find_suspects(
    scenario: Scenario, numbers: Columns, labels: Columns, descriptions: Mapping[str, str]
) -> dict[str, Suspects]:
    """`descriptions` holds what the file says about each numeric column: its header and unit."""
    screened = {name: values for name, values in numbers.items() if name not in scenario.data.trust}
    words = {name: normal(f"{name} {scenario.unit(name)} {descriptions[name]}") for name in screened}
    hot = {name for name in screened if _TEMPERATURE.search(words[name])}
    additions = _additions(scenario, screened, words) - hot
    empty = {
        name: _no_readings(scenario, name, values, hot=name in hot, addition=name in additions)
        for name, values in screened.items()
    }
    far = {name: _far_out(scenario, name, np.where(empty[name], np.nan, screened[name])) for name in screened}
    # A placeholder is never real, and can vouch for nothing.
    sentinels = {name: far[name] & np.isin(np.abs(screened[name]), _SENTINELS) for name in screened}
    readings = {name: np.where(empty[name] | sentinels[name], np.nan, screened[name]) for name in screened}
    witnesses = _Witnesses(scenario, {**numbers, **readings}, labels)
    for name, values in screened.items():
        zeros = empty[name] & (values == 0)
        if zeros.any() and name not in hot:
            empty[name] &= ~witnesses.vouch(name, zeros)
        for cluster in _clusters(values, far[name] & ~sentinels[name]):
            far[name] &= ~(cluster if _is_rare_addition(values, cluster) else witnesses.vouch(name, cluster))
    return {name: Suspects(empty[name], far[name]) for name in screened}


def _additions(scenario: Scenario, numbers: Columns, words: Mapping[str, str]) -> set[str]:
    """The setpoints that look like materials: weighed, or among several that are often left out."""
    held = [name for name in scenario.setpoints if name in numbers]
    recipe = sum((numbers[name] == 0).mean() > _MOST_ZEROS for name in held) > 1
    return {
        name for name in held if _MASS.search(words[name]) or (recipe and not _DURATION.search(words[name]))
    }


def _declared_ends(scenario: Scenario, name: str) -> tuple[float, float]:
    """How low and how high the scenario itself says that the column goes."""
    ranges = [each for each in (scenario.setpoints.get(name), scenario.data.valid.get(name)) if each]
    return (
        min((each.min for each in ranges if each.min is not None), default=np.inf),
        max((each.max for each in ranges if each.max is not None), default=-np.inf),
    )


def _no_readings(scenario: Scenario, name: str, values: Floats, *, hot: bool, addition: bool) -> Bools:
    """Zeros and negatives in a column whose other values keep well clear of zero."""
    low: Bools = values <= 0
    nothing: Bools = np.zeros(len(values), dtype=bool)
    positive = values[values > 0] if low.any() else values[:0]
    if len(positive) < _FEWEST_VALUES:
        return nothing
    least, lower, upper = np.quantile(positive, [0.02, 0.25, 0.75])
    # Counts, flags and traces read to 0.01 have zero as their next step down.
    resolution = np.diff(np.unique(positive)).min(initial=least)
    clearance = 0.5 * (upper - lower)
    # An outcome of several grades is spread wide, but still ends sharply above zero.
    if name in scenario.outcomes:
        clearance = min(clearance, 2 * (lower - least))
    if least <= max(clearance, 3 * resolution):
        return nothing
    furnace = hot and least > 100
    if not furnace and low.sum() > _MOST_ZEROS * (low.sum() + len(positive)):
        return nothing
    # An addition may be left out, unless its bounds say otherwise or it hardly varies, like the main charge.
    optional = False
    if (setpoint := scenario.setpoints.get(name)) and not setpoint.min and not furnace:
        declared = setpoint.price is not None or setpoint.min_if_used is not None
        varied = least < 5 * (upper - lower)
        optional = (declared and (varied or low.mean() > _RARE_ZEROS)) or (addition and varied)
    floor = min(_declared_ends(scenario, name)[0], 0 if optional else np.inf)
    return np.asarray(low & (values < floor))


def _far_out(scenario: Scenario, name: str, values: Floats) -> Bools:
    # Zeros are judged apart, and a rare addition is compared only with its other uses.
    ordered = np.sort(values[np.abs(values) > 0])
    if len(ordered) < _FEWEST_VALUES:
        return np.zeros(len(values), dtype=bool)
    tail = max(1, int(_TAIL * len(ordered)))
    lowest, highest = _declared_ends(scenario, name)
    top = _last_before_gap(ordered, tail)
    bottom = -_last_before_gap(-ordered[::-1], tail)
    if ordered[tail] > 0 and not (values == 0).any():
        # A dropped digit is near zero on a straight scale, but far away by ratio.
        positive = ordered[ordered > 0]
        spans = np.log(ordered[-tail - 1] / positive[1 : tail + 1])
        gaps = np.flatnonzero(np.diff(np.log(positive[: tail + 1])) > np.maximum(1.5 * spans, np.log(3)))
        bottom = max(bottom, positive[gaps[-1] + 1] if len(gaps) else -np.inf)
    far: Bools = (values > max(top, highest)) | (values < min(bottom, lowest))
    return far & (np.abs(values) > 0)


def _last_before_gap(ordered: Floats, tail: int) -> float:
    """Walks up from the core of the sorted values until the next one is out of all proportion."""
    start, here, following = ordered[tail], ordered[-tail - 1 : -1], ordered[-tail:]
    # In a nearly constant column any other value is many spans away, so size counts as well.
    parted = following - here > np.maximum(_GAP * (here - start), 0.25 * np.abs(here))
    if start > 0:
        # A long tail thins out by ratio, and is no typo.
        parted &= np.log(following / here) > 0.3 * np.log(here / start)
    if start == here[0]:
        parted &= np.abs(following - here) > 0.8 * np.abs(here) * (1 if here[0] < 0 else 5)
    return float(here[parted.argmax()]) if parted.any() else np.inf


def _clusters(values: Floats, far: Bools) -> Iterator[Bools]:
    """The far values in sets of like size, so that a typo isn't judged together with a rare grade."""
    distinct = np.unique(values[far])
    breaks = np.diff(distinct) > 2 * np.minimum(np.abs(distinct[1:]), np.abs(distinct[:-1]))
    for part in np.split(distinct, np.flatnonzero(breaks) + 1):
        if len(part):
            yield far & (values >= part[0]) & (values <= part[-1])


def _is_rare_addition(values: Floats, cluster: Bools) -> bool:
    """An element that is a mere trace in most heats, and is at one level of its own in several."""
    low, middle, high = np.nanquantile(values[~cluster], [_TAIL, 0.5, 1 - _TAIL])
    least, most = values[cluster].min(), values[cluster].max()
    return bool(cluster.sum() >= 3 and 0 <= low < 0.3 * high and high < 1 and 12 * middle < least > most / 3)


class _Witnesses:
    """The other columns, asked whether some rows really are unlike the rest."""

    def __init__(self, scenario: Scenario, numbers: Columns, labels: Columns) -> None:
        self.scenario = scenario
        self.numbers = numbers
        # A label that nearly every row has to itself, such as a heat number, is no grade.
        self.labels = [codes for codes in labels.values() if len(np.unique(codes)) <= len(codes) / 5]

    def vouch(self, name: str, suspect: Bools) -> Bools:
        """Those of the suspect rows that the rest of the table bears out."""
        vouched = np.zeros(len(suspect), dtype=bool)
        read = suspect | ~np.isnan(self.numbers[name])
        for codes in self.labels:
            for code in np.unique(codes[suspect]):
                grade = (codes == code) & read
                if (grade & suspect).sum() > 0.5 * grade.sum():
                    vouched |= grade & suspect
        rest = suspect & ~vouched
        return suspect if rest.sum() > 1 and self.moved_with(name, rest) else vouched

    def moved_with(self, name: str, suspect: Bools) -> bool:
        rows = suspect.copy()
        rows[:: 1 + len(rows) // _MOST_COMPARED] = True
        outcomes = self.scenario.outcomes
        inputs = {
            each: values[rows]
            for each, values in self.numbers.items()
            if each != name and each not in outcomes
        }
        suspect = suspect[rows]
        # An outcome follows its inputs, and one addition stands in for another.
        if name in outcomes:
            return any(_is_shifted(values, suspect, 2.0) for values in inputs.values())
        setpoints = self.scenario.setpoints
        additions = [values for each, values in inputs.items() if each in setpoints and (values == 0).any()]
        if name in setpoints and any(_is_shifted(values, suspect, 2.0) for values in additions):
            return True
        grades = {f" {at}": codes[rows] for at, codes in enumerate(self.labels)}
        levels = {key: ("",) * int(np.nan_to_num(codes).max() + 1) for key, codes in grades.items()}
        columns = {each: _tamed(values) for each, values in inputs.items()} | grades
        design = with_intercept(
            History(columns, levels, ("",) * len(suspect), np.arange(len(suspect))), [*columns]
        )
        for outcome in outcomes.keys() & self.numbers.keys():
            measured = self.numbers[outcome][rows]
            usual = ~suspect & ~np.isnan(measured)
            if usual.sum() > design.shape[1] + _FEWEST_VALUES:
                target = np.clip(measured[usual], *np.quantile(measured[usual], [0.01, 0.99]))
                slopes = np.linalg.lstsq(design[usual], target, rcond=1e-8)[0]
                if _is_shifted(measured - design @ slopes, suspect, 0.5):
                    return True
        return False


def _tamed(values: Floats) -> Floats:
    """With its typos made harmless."""
    return values if np.isnan(values).all() else values.clip(*np.nanquantile(values, [0.02, 0.98]))


def _is_shifted(values: Floats, suspect: Bools, deviations: float) -> bool:
    """Whether most suspect rows lie to one side of the others, clearly and by more than chance."""
    known = ~np.isnan(values)
    these, others = values[suspect & known], values[~suspect & known]
    if len(these) < 2 or len(others) < _FEWEST_VALUES:
        return False
    others = np.clip(others, *np.quantile(others, [0.01, 0.99]))
    needed = max(deviations, 4.5 / np.sqrt(len(these))) * others.std() + 1e-9 * np.abs(others).max()
    shifts = these - others.mean()
    return bool(max((shifts > needed).mean(), (shifts < -needed).mean()) > 0.5)
