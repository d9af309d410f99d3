"""Rows without a result. A batch that was too bad to test does not vouch for its settings."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from setpoint.arrays import Bools, Ints
from setpoint.region.practice import Practice
from setpoint.uncertainty.distribution import BlindSpot
from setpoint.wording import number

FEWEST_ROWS = 20
BY_CHANCE = 1e-3  # The chance of so long a run of missing results.
MARGIN = 1e-3  # Of a column's standard deviation.
BEYOND_CHANCE = 4.0  # In standard errors.


def measured_rows(
    practice: Practice, outcomes: Iterable[str], usable: Bools, choose: Callable[[Bools], Ints]
) -> Ints:
    """`choose` among the rows that measure all these outcomes.

    Where few do, as when each is tested on other rows, take each outcome's own rows, as far as the settings
    of every other outcome's rows reach.
    """
    masks = [usable & np.isfinite(practice.history.columns[name]) for name in outcomes]
    rows = choose(np.all([usable, *masks], axis=0))
    if len(rows) >= FEWEST_ROWS or len(masks) < 2:
        return rows
    parts = [choose(mask) for mask in masks]
    if not all(map(len, parts)):
        return rows
    rows = np.array(list(dict.fromkeys(np.concatenate([rows, *parts]).tolist())))
    settings, reaches = practice.settings.of(rows), map(practice.settings.of, parts)
    inside = [
        ((settings >= each.min(axis=0)) & (settings <= each.max(axis=0))).all(axis=1) for each in reaches
    ]
    return np.asarray(rows[np.all(inside, axis=0)])


def missing_by_setting(practice: Practice, outcome: str) -> list[str]:
    """A warning, if the outcome goes missing more at one end of a setting than the context explains."""
    history, operators, complete = practice.history, practice.fit.operators, practice.settings.complete
    missing = np.isnan(history.columns[outcome][complete])
    if not 0 < missing.sum() < len(missing) or not operators.numeric:
        return []
    rows, names = np.flatnonzero(complete), list(operators.numeric)
    context = {name: history.columns[name][rows] for name in practice.scenario.context}
    logged = history.matrix(names, rows)
    departures = logged - operators.expected(context, len(rows))[:, list(operators.numeric.values())]
    departures = (departures - departures.mean(axis=0)) / departures.std(axis=0).clip(1e-12)
    groups = len(np.unique(history.groups[rows]))
    scores = (missing - missing.mean()) @ departures / missing.std() * np.sqrt(groups) / len(rows)
    if abs(scores[worst := int(np.abs(scores).argmax())]) < BEYOND_CHANCE:
        return []
    return [
        f"{outcome} is missing mostly where {names[worst]} was {'high' if scores[worst] > 0 else 'low'}. "
        "Answers keep to settings where it was measured. If the missing ones failed, enter them as failures."
    ]


def blind_spots(practice: Practice, outcome: str, skilled: bool) -> Iterator[BlindSpot]:
    """Ranges of a setting that were run too often for the lack of any result to be chance.

    A model with no skill is also blind beyond the range of each input in which the outcome was measured.
    """
    history, behind = practice.history, practice.scenario.graph.behind([outcome])
    measured = np.isfinite(history.columns[outcome])
    groups = len(np.unique(history.groups))
    share = len(np.unique(history.groups[measured])) / groups
    settings = list(practice.fit.operators.numeric)
    for name in (*settings, *([] if skilled else practice.neighbours.numeric)):
        values = history.columns[name]
        if name not in behind or not len(seen := np.unique(values[measured & np.isfinite(values)])):
            continue
        lost = ~measured & np.isfinite(values) & ~np.isin(values, seen)
        gaps = np.unique(np.column_stack([np.searchsorted(seen, values[lost]), history.groups[lost]]), axis=0)
        blind = groups * (1 - share) ** np.bincount(gaps[:, 0], minlength=len(seen) + 1) < BY_CHANCE
        ends, margin = [-np.inf, *seen.tolist(), np.inf], MARGIN * (float(np.nanstd(values)) or 1.0)
        for gap in np.flatnonzero(blind & (name in settings)).tolist() + [0, len(seen)] * (not skilled):
            low, high = ends[gap : gap + 2]
            where = (
                f"under {number(high)}"
                if not gap
                else f"over {number(low)}"
                if high == np.inf
                else f"between {number(low)} and {number(high)}"
            )
            cause = "" if skilled else ", and its model does no better than guessing its mean"
            yield BlindSpot(
                outcome, name, low, high, margin, f"{outcome} has no result with {name} {where}{cause}."
            )
