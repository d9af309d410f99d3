"""How the rate at which rows passed stands against a claim."""

from dataclasses import dataclass

import numpy as np

from setpoint.arrays import Floats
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
