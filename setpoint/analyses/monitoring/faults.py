"""Signs that a model no longer holds. Each must be both beyond chance and large enough to matter."""

from collections import Counter
from statistics import NormalDist

import numpy as np
import pandas as pd

from setpoint.analyses.monitoring.changes import dependence, standardised
from setpoint.arrays import Bools
from setpoint.data import History
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.uncertainty.intervals import COVER
from setpoint.wording import counted, number

FALSE_ALARMS = 0.01  # The chance, shared out over all of a report's tests, of one on a steady plant.
LARGER_ERROR, BIAS, LOW_COVER = 1.25, 0.3, 0.82
WILD = 0.01  # The share of the usual errors that count as wild.
FEWEST_ROWS = 5
SILENT_ROWS, LONGER_SILENCE = 50, 3
SET_ASIDE = 0.1


def model_faults(plant: FittedPlant, name: str, latest: pd.DataFrame, usual: pd.DataFrame) -> list[str]:
    """`latest` are the results to judge, and `usual` those that show how the model does as a rule."""
    parts = {"": latest}
    if latest["change"].any():
        since = latest.iloc[np.flatnonzero(latest["change"])[-1] :]
        parts[f" since {since['id'].iloc[0]}"] = since
    if usual["grade"].nunique() > 1:
        parts |= {f" of {grade!s}": rows for grade, rows in latest.groupby("grade") if grade}
    beyond_chance = NormalDist().inv_cdf(1 - FALSE_ALARMS / (2 * (len(parts) + 3) * len(plant.surrogates)))
    scores = usual["score"].to_numpy()
    standard = standardised(scores, scores)
    alike = dependence(standard)

    def by_chance(rows: pd.DataFrame) -> float:
        return float(beyond_chance * np.sqrt(alike * (1 / len(rows) + 1 / len(usual))))

    def unlikely(events: Bools, rate: float) -> bool:
        """By the binomial's own tail, which among few rows is far longer than the normal's."""
        from scipy.special import betainc  # SciPy is slow to import.

        tail = betainc(events.sum() / alike, (~events).sum() / alike + 1, rate)
        return bool(events.any() and tail < NormalDist().cdf(-beyond_chance))

    faults, unit = [], plant.scenario.unit(name)
    for which, rows in parts.items():
        bias = standardised(rows["score"].to_numpy(), scores).mean()
        # Holding rare failures to three standard deviations moves the mean that a sound model gives.
        bias -= standard.mean() if name in plant.history.pass_fail else 0.0
        if len(rows) >= FEWEST_ROWS and abs(bias) > max(BIAS, by_chance(rows)):
            faults.append(f"{name}: {_biased(plant, name, rows, which)}")
            break
    if name in plant.history.pass_fail:
        return faults
    old, new = (((rows["measured"] - rows["predicted"]) ** 2).to_numpy() for rows in (usual, latest))
    rmse, expected = np.sqrt(new.mean()), np.sqrt(old.mean())
    # Squares have a long tail, so ranks say what is beyond chance: errors are larger as a rule, or more of
    # them are wild, as beside a cliff.
    ranks = sum(np.searchsorted(np.sort(old), new, side) for side in ("left", "right")) / 2 / len(old)
    larger = np.mean(ranks) - 0.5 > by_chance(latest) / np.sqrt(12)
    wilder = unlikely(new > np.quantile(old, 1 - WILD), WILD + 1 / len(old))
    if rmse > LARGER_ERROR * expected and (larger or wilder):
        faults.append(f"{name}: the error is {number(rmse, unit)}, against {number(expected)} before.")
    if (cover := latest["inside"].mean()) < LOW_COVER and unlikely(
        latest["inside"].to_numpy() == 0, 1 - COVER
    ):
        faults.append(f"{name}: the 90% intervals hold only {cover:.0%} of the measurements.")
    return faults


def _biased(plant: FittedPlant, name: str, rows: pd.DataFrame, which: str) -> str:
    measured, predicted = rows["measured"].mean(), rows["predicted"].mean()
    if words := plant.history.pass_fail.get(name):
        return f"{measured:.0%} of the results{which} are {words[1]}, where {predicted:.0%} were expected."
    size, side = number(abs(measured - predicted), plant.scenario.unit(name)), measured > predicted
    return f"measurements{which} lie {size} {'above' if side else 'below'} the predictions on average."


def record_faults(history: History, names: list[str], latest: int) -> dict[str, str]:
    """By column: results that have stopped coming, and readings that cleaning hides. Rows are in order."""
    faults = {}
    for name in names:
        rows = np.flatnonzero(np.isfinite(history.columns[name]))
        silent = history.rows - 1 - rows.max(initial=-1)
        if silent >= max(SILENT_ROWS, LONGER_SILENCE * np.diff(rows).max(initial=0)):
            faults[name] = f"the last {counted(silent, 'row')} have no result. Check the lab's feed."
    recent = set(history.ids[-latest:])
    usual = Counter(each.column for each in history.set_aside if each.id not in recent)
    for name, count in Counter(each.column for each in history.set_aside if each.id in recent).items():
        share_before = usual[name] / max(history.rows - latest, 1)
        if count >= FEWEST_ROWS and count / latest > SET_ASIDE + 2 * share_before:
            faults[name] = f"{count} of the last {latest} readings were set aside. Check the instrument."
    return faults
