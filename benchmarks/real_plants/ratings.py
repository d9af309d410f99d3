"""Do intervals and pass probabilities hold on held-out rows, even for the rows that a cost-cutter picks?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import setpoint
from benchmarks.plants import Split
from setpoint.data.limits.resolution import resolve_limits
from setpoint.scenarios import Limit, Scenario

RATED = 0.9
LIKE_ROWS = 30
DRAWS = 200
FAILING_SHARES = (0.2, 0.5)  # of the training rows, under the limits that are tried beside the scenario's


def cover(split: Split, store: Path) -> dict[str, float]:
    """For each outcome, the share of held-out measurements inside their 90% interval."""
    rows = split.orders
    predicted = setpoint.load(split.scenario, split.data, store=store, jobs=1).predict(rows).table
    shares = {}
    for name in split.scenario.outcomes:
        scored = rows[name].notna() & predicted[name].notna()
        shares[name] = rows[name].between(predicted[f"{name}.low"], predicted[f"{name}.high"])[scored].mean()
    return shares


def picks(split: Split, store: Path) -> pd.DataFrame:
    """From each draw of like rows, the cheapest that is rated at 90% or more, and whether it passed."""
    rows, (objective,) = split.orders, split.scenario.minimize
    picked = []
    for trial, scenario in enumerate(_with_other_limits(split)):
        predicted = setpoint.load(scenario, split.data, store=store, jobs=1).predict(rows).table
        rating = predicted["pass_probability"].to_numpy()
        cost = (predicted if objective in predicted else rows)[objective].to_numpy()
        held_out = split.held_out
        limits = resolve_limits(scenario, held_out, held_out.columns, held_out.rows, {}).limits
        measured = rows[list(limits)].notna().all(axis=1).to_numpy()
        passed = np.all([rows[name].between(ends.low, ends.high) for name, ends in limits.items()], axis=0)
        for like in _draws(rows[measured], scenario.context):
            rated = like[(rating[like] >= RATED) & np.isfinite(cost[like])]
            if len(rated):
                row = rated[cost[rated].argmin()]
                picked.append((trial, row, rating[row], passed[row]))
    return pd.DataFrame(picked, columns=["limits", "row", "rating", "passed"])


def _with_other_limits(split: Split) -> Iterator[Scenario]:
    """The scenario, then each limited outcome alone under limits that many rows miss."""
    yield split.scenario
    for name, limit in split.scenario.limits.items():
        for share in FAILING_SHARES:
            low, high = np.nanquantile(split.training.columns[name], [share, 1 - share])
            tighter = Limit(max=high) if limit.min is None else Limit(min=low)
            yield split.scenario.model_copy(update={"limits": {name: tighter}, "specs": ()})


def _draws(rows: pd.DataFrame, context: tuple[str, ...]) -> Iterator[np.ndarray]:
    """The rows nearest in context to a random row. Ties, as when there is no context, fall at random."""
    rng = np.random.default_rng(0)
    numbers = pd.get_dummies(rows[list(context)], dtype=float) if context else rows[[]]
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    for anchor in rng.integers(len(rows), size=DRAWS):
        distances = ((scaled - scaled[anchor]) ** 2).sum(axis=1)
        yield rows.index.to_numpy()[np.lexsort((rng.random(len(rows)), distances))[:LIKE_ROWS]]
