"""Judging repeated runs of optimizers. A run's gap is the share of the possible gain that it left."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.problem import Trace

SIGNIFICANCE = 0.05
# Runs whose gaps differ by less than this found the same answer.
SAME_GAP = 1e-4


@dataclass(frozen=True)
class GapScale:
    """`best` is the best known objective. `gain` leads from it to usual practice, so it has a sign."""

    best: float
    gain: float

    @classmethod
    def between(cls, found: Floats, usual: float, others: Floats, maximize: bool) -> "GapScale":
        """`found` are the runs' feasible results. Where usual practice is about as good as the best of them,
        a tenth of the spread among `others` stands in for the gain."""
        best = float(found.max() if maximize else found.min())
        known = others[np.isfinite(others)]
        gain = float(np.fmax(abs(usual - best), 0.1 * known.std() if len(known) else 0.0)) or 1.0
        return cls(best, -gain if maximize else gain)

    def gaps(self, objectives: Floats) -> Floats:
        """NaN, which stands for no feasible point, has an infinite gap."""
        return np.where(np.isnan(objectives), np.inf, (objectives - self.best) / self.gain + 0.0)

    def evaluations_to(self, trace: Trace, gap: float) -> float:
        """How many evaluations a run took to come within `gap`; infinite if it never did."""
        reached = trace.evaluations[self.gaps(trace.objectives) <= gap]
        return float(reached[0]) if len(reached) else np.inf


@dataclass(frozen=True)
class PairwiseTest:
    """Two optimizers over the same runs. `winner` is None for a tie, and `p_value` is corrected."""

    first: str
    second: str
    wins: int
    losses: int
    p_value: float
    winner: str | None


def rank_test(gaps: Mapping[str, Floats]) -> list[PairwiseTest]:
    """Wilcoxon's signed-rank test on each pair's matched runs, with Holm's correction over all the pairs."""
    from scipy.stats import rankdata, wilcoxon

    everything = np.concatenate(list(gaps.values()))
    failed = 2 * everything[np.isfinite(everything)].max(initial=0) + 1
    pairs, leads, chances = list(combinations(gaps, 2)), [], []
    for first, second in pairs:
        lead = np.minimum(gaps[second], failed) - np.minimum(gaps[first], failed)
        leads.append(lead := lead[np.abs(lead) > SAME_GAP])
        # Equal differences are common on steps. Numbering them in turn keeps the exact test usable.
        ranks = np.sign(lead) * rankdata(np.abs(lead), method="ordinal")
        chances.append(float(wilcoxon(ranks).pvalue) if len(lead) else 1.0)
    tests = []
    for (first, second), lead, chance in zip(pairs, leads, holm(np.array(chances)), strict=True):
        ahead = first if np.sign(lead) @ rankdata(np.abs(lead)) > 0 else second
        wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
        tests.append(
            PairwiseTest(first, second, wins, losses, float(chance), ahead if chance < SIGNIFICANCE else None)
        )
    return tests


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)[np.argsort(order)]


def runs_needed(optimizers: int) -> int:
    """The fewest matched runs with which the rank test can call a winner among so many optimizers."""
    return int(np.log2(optimizers * (optimizers - 1) / SIGNIFICANCE)) + 1


def quartiles(values: Floats) -> Floats:
    """The lower quartile, median and upper quartile down the rows. Each is a value that occurred, so
    infinite ones do no harm."""
    return np.quantile(values, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
