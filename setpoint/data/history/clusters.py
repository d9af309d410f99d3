"""Cells that an empty stretch parts from the rest of their column. That alone makes none of them wrong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from setpoint.arrays import Bools, Floats

_FEWEST_VALUES = 10
_TAIL = 0.05
_PLACEHOLDERS = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 32767, 32768, 65535)

Kind = Literal["placeholder", "zero", "negative", "low", "high", "block"]


@dataclass(frozen=True, eq=False)
class Cluster:
    """`usual` holds the bulk of the column, and `readings` counts all of it."""

    name: str
    kind: Kind
    rows: Bools
    values: Floats
    usual: Floats
    readings: int

    @property
    def share(self) -> float:
        return len(self.values) / self.readings

    @property
    def is_high(self) -> bool:
        return bool(self.values.max() > self.usual.max())

    @property
    def is_lone(self) -> bool:
        return len(self.values) <= 1 + self.readings // 200

    @property
    def is_rare(self) -> bool:
        return self.is_lone or self.share <= _TAIL

    @property
    def is_run(self) -> bool:
        """The rows follow one another, as those of one export do."""
        return bool(np.ptp(np.flatnonzero(self.rows)) < 1.25 * len(self.values))

    @property
    def is_habit(self) -> bool:
        """So many zeros are a way of working."""
        return self.kind == "zero" and self.share > 0.25

    @property
    def is_repeated(self) -> bool:
        """A few values that recur, in a column of measurements."""
        return len(np.unique(self.values)) <= min(3, len(self.values) / 3) and _is_measured(self.usual)

    @property
    def clearance(self) -> float:
        """How far the usual values keep from zero, in their own widths."""
        low, high = np.quantile(self.usual, [_TAIL, 1 - _TAIL])
        return float(low / (high - low)) if high > low else 0.0

    @property
    def is_narrow(self) -> bool:
        """In a wider column, most far values would fit by chance with the decimal point moved."""
        return self.clearance > 2 / 3

    @property
    def slipped(self) -> Bools:
        """The cells that would be usual with the decimal point moved."""
        moved = self.values[:, None] * 10.0 ** np.arange(-6, 7)
        return np.asarray(((moved >= self.usual.min()) & (moved <= self.usual.max())).any(axis=1))

    @property
    def has_usual_decimals(self) -> bool:
        """Unrounded values were computed and not typed, so none of them has a decimal to spare."""
        for decimals in range(6 - int(np.log10(np.abs(self.usual).max()))):
            if np.allclose(self.usual, self.usual.round(decimals), rtol=1e-7, atol=0):
                return np.allclose(self.values, self.values.round(decimals), rtol=1e-7, atol=0)
        return True

    def is_scaled(self, factor: float, offset: float = 0) -> bool:
        """Whether this conversion gives the cluster and the rest the same level and spread."""
        small, large = sorted((self.values, self.usual), key=lambda each: abs(np.median(each)))
        (low, middle, high), (lower, centre, upper) = (
            np.quantile(each, [0.25, 0.5, 0.75]) for each in (small * factor + offset, large)
        )
        alike = 0.45 * (upper - lower) < high - low < 2.2 * (upper - lower)
        return bool(
            alike and abs(middle - centre) < upper - lower and _is_measured(small) and _is_measured(large)
        )


def find_clusters(name: str, values: Floats, explained: Callable[[Bools], Bools]) -> Iterator[Cluster]:
    """`explained` picks, from the far cells on one side, those that need no judging."""
    readings, placeholders = int(np.isfinite(values).sum()), _placeholders(values)
    rest = np.where(placeholders, np.nan, values)
    positive = rest[rest > 0]
    clear = len(positive) >= max(_FEWEST_VALUES, len(np.unique(rest[rest < 0]))) and _is_clear_of_zero(
        positive
    )
    # Zeros are judged apart, and a rare addition is compared only with its other uses.
    compared = rest > 0 if clear else np.abs(rest) > 0
    ordered = np.sort(rest[compared])
    if len(ordered) < _FEWEST_VALUES:
        return
    top = _last_before_gap(ordered)
    bottom = -_last_before_gap(-ordered[ordered <= top][::-1])
    usual = ordered[(ordered >= bottom) & (ordered <= top)]
    sides: dict[Kind, Bools] = {
        "placeholder": placeholders,
        "zero": clear & (rest == 0),
        "negative": clear & (rest < 0),
        "low": compared & (rest < bottom) & ((rest < 0) | clear | (rest != 0).all()),
        "high": compared & (rest > top),
    }
    for kind, far in sides.items():
        if far.any() and (rows := far & ~explained(far)).any():
            yield Cluster(name, kind, rows, values[rows], usual, readings)
    # Kelvin among Celsius is not far off, so a narrower gap counts if it has many rows on each side.
    cut = int(np.diff(usual).argmax()) + 1
    few, many = sorted((usual[:cut], usual[cut:]), key=len)
    if len(few) >= _FEWEST_VALUES and usual[cut] - usual[cut - 1] > 0.2 * np.ptp(many) and _is_measured(few):
        rows = compared & (rest >= few[0]) & (rest <= few[-1])
        yield Cluster(name, "block", rows, values[rows], many, readings)


def _placeholders(values: Floats) -> Bools:
    """Numbers such as 9999, where they are far from the others."""
    codes: Bools = np.isin(np.abs(values), _PLACEHOLDERS) | (values == -99)
    if not codes.any() or len(others := values[~codes & (np.abs(values) > 0)]) < _FEWEST_VALUES:
        return np.zeros(len(values), dtype=bool)
    low, high = np.quantile(others, [_TAIL, 1 - _TAIL])
    reach = 3 * max(high - low, 0.1 * abs(high))
    return np.asarray(codes & ((values < low - reach) | (values > high + reach)))


def _is_measured(values: Floats) -> bool:
    """Unlike a column of a few levels, or one that sits at a detection limit."""
    return len(np.unique(values.clip(*np.quantile(values, [0.25, 0.75])))) >= 5


def _is_clear_of_zero(positive: Floats) -> bool:
    """Counts, flags and traces read to 0.01 are not: zero is their next step down."""
    least, lower, upper = np.quantile(positive, [0.02, 0.25, 0.75])
    step = np.diff(np.unique(positive)).min(initial=least)
    return bool(least > max(min(0.35 * (upper - lower), 2 * (lower - least)), 3 * step))


def _last_before_gap(ordered: Floats) -> float:
    """Walks up from the middle of the sorted values until the next is out of proportion to all before it."""
    at = np.arange((len(ordered) - 1) // 2, len(ordered) - 1)
    start, here, following = ordered[np.ceil(_TAIL * at).astype(int)], ordered[at], ordered[at + 1]
    # In a nearly constant column any other value is many widths away, so size counts as well.
    parted = following - here > np.maximum(2 * (here - start), np.where(here > start, 0.25, 5) * np.abs(here))
    with np.errstate(invalid="ignore"):
        gap, width = np.abs(np.log(following / here)), np.abs(np.log(here / start))
    # By ratio, a dropped digit is far off, and a long tail is not. Many rows need less of a gap.
    needed = np.maximum(np.where(len(ordered) - at > _FEWEST_VALUES, 0.5, 1) * width, np.log(3))
    parted = (parted & ~(gap < 0.3 * width)) | ((gap > needed) & (here > start))
    return float(here[parted.argmax()]) if parted.any() else np.inf
