"""Each method's pass probability for held-out rows under many limits, beside what was measured."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

import setpoint
from benchmarks.plants import Split
from benchmarks.reliability.peer import conformal_chances
from setpoint.arrays import Bools, Floats

FEWEST, MOST = 0.1, 0.8  # of the rows meet a limit
SHARES = np.linspace(FEWEST, MOST, 8)
WINDOWS = ((0.1, 0.5), (0.35, 0.65), (0.2, 0.8), (0.5, 0.9))  # as quantiles


def limits_for(measured: Floats) -> Floats:
    """Rows of `min` and `max`. The ends are results that occur, so some rows lie exactly on them."""
    measured = measured[~np.isnan(measured)]

    def at(share: float) -> float:
        return np.quantile(measured, share, method="nearest")

    limits = [(-np.inf, at(share)) for share in SHARES] + [(at(1 - share), np.inf) for share in SHARES]
    limits += [(at(low), at(high)) for low, high in WINDOWS if at(low) < at(high)]
    distinct = np.unique(limits, axis=0)
    # Where many results are equal, far more rows can meet a limit than its quantile says.
    met = _meets(measured[:, None], *distinct.T).mean(axis=0).round(2)
    return distinct[(met >= FEWEST) & (met <= MOST)]


def claims(split: Split, work: Path, unlogged: float | None = None) -> pd.DataFrame:
    """A row for each outcome, limit and held-out row with a result."""
    scenario, training, held_out = split.scenario, split.training, split.held_out
    declared = {} if unlogged is None else {"unlogged": unlogged}
    unlimited = scenario.model_copy(update={"limits": {}, "specs": ()} | declared)
    plant = setpoint.load(unlimited, split.data, store=work, jobs=1)
    given = split.orders[[*scenario.context, *scenario.setpoints]]
    # The peer gets the formulas too, since Setpoint's baselines use them.
    inputs = [
        name for name in scenario.names if name in training.columns and name not in scenario.graph.predicted
    ]
    peer = Memory(work / "crepes", verbose=0).cache(conformal_chances)
    parts = []
    for outcome in scenario.outcomes:
        known, scored = (np.flatnonzero(~np.isnan(each.columns[outcome])) for each in (training, held_out))
        results = training.columns[outcome][known]
        limits = limits_for(results)
        rows, (low, high) = np.tile(scored, len(limits)), np.repeat(limits, len(scored), axis=0).T
        ends = pd.DataFrame({f"{outcome}.min": low, f"{outcome}.max": high}).replace(
            [-np.inf, np.inf], np.nan
        )
        predicted = plant.predict(given.iloc[rows].reset_index(drop=True).join(ends)).table
        x, new = training.matrix(inputs, known), held_out.matrix(inputs, scored)
        part = {
            "outcome": outcome,
            "group": held_out.groups[rows],
            "min": low,
            "max": high,
            "passed": _meets(held_out.columns[outcome][rows], low, high),
            "setpoint": predicted["pass_probability"].to_numpy(float),
            "crepes": peer(x, results, training.groups[known], new, limits).ravel(),
        }
        parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


def _meets(values: Floats, low: Floats, high: Floats) -> Bools:
    return (values >= low) & (values <= high)
