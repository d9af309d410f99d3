"""Whether rows passed as measured, and how their rate stands against a claim."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
from setpoint.data import History
from setpoint.data.limits.resolution import OrderLimit
from setpoint.scenarios import Scenario
from setpoint.uncertainty.chance_constraints import meets
from setpoint.uncertainty.intervals import COVER

BY_CHANCE = 0.01


@dataclass(frozen=True)
class PassRate:
    """How many of some rows passed as measured, with a 90% interval, and the rate that was claimed."""

    rows: int
    passed: int
    low: float
    high: float
    claimed: float
    overclaimed: bool  # Fewer passed than chance can explain.

    @property
    def rate(self) -> float:
        return self.passed / self.rows


def pass_rate(passed: Floats, claimed: Floats, by_chance: float = BY_CHANCE) -> PassRate | None:
    from scipy import stats  # Slow to import, and every command imports this module for its report.

    if not (known := np.isfinite(passed + claimed)).any():
        return None
    count, claim = int(known.sum()), float(claimed[known].mean())
    passes = int(passed[known].sum())
    low, high = stats.binomtest(passes, count).proportion_ci(COVER, "wilson")
    overclaimed = stats.binom.cdf(passes, count, claim) < by_chance
    return PassRate(count, passes, float(low), float(high), claim, bool(overclaimed))


def has_passed(
    scenario: Scenario, record: History, row: int, limits: Mapping[str, OrderLimit]
) -> bool | None:
    """None unless every limited result is known: counting only known misses would inflate their rate."""
    verdicts = []
    for name, limit in limits.items():
        if name not in record.columns and name not in scenario.graph.predicted:
            continue
        value = record.columns[name][row] if name in record.columns else np.nan
        side = record.censoring[name][row] if name in record.censoring else 0.0
        if np.isnan(value):
            return None
        met = meets(value + 1e-6 * abs(value) * side, limit)
        # A result of <0.002 meets a max of 0.005, but says nothing of a max of 0.001.
        if side and any(end and (end - value) * side > 0 for end in (limit.min, limit.max)):
            return None
        verdicts.append(met)
    return all(verdicts) if verdicts else None
