"""Rows without a result. A batch that was too bad to test does not vouch for its settings."""

from collections.abc import Callable, Iterable

import numpy as np

from setpoint.arrays import Bools, Ints
from setpoint.region.practice import Practice
from setpoint.wording import number

FEWEST_ROWS = 20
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
    name, seen = names[worst], logged[~missing, worst]
    return [
        f"{outcome} is missing mostly where {name} was {'high' if scores[worst] > 0 else 'low'}. "
        f"Under a limit on it, answers keep to settings where it was measured ({name} "
        f"{number(seen.min())} to "
        f"{number(seen.max(), practice.scenario.unit(name))}). If the missing ones failed, enter "
        "them as failures."
    ]
