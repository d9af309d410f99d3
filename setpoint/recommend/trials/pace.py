"""How long a step may be, and how sure of passing, given how the earlier trials turned out.

As in adaptive conformal inference, each result nudges the risk that is taken next. So the running off-spec
rate comes back to what was asked, whether or not the models are right.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.uncertainty.verdicts import Verdicts

# Steps are shares of the setpoints' ranges.
FIRST_STEP, SHORTEST_STEP, LONGEST_STEP = 0.1, 0.02, 0.5
LADDER = 0.75  # The probes' lengths run from a whole step down to little, and under 1 most are long.
SHORT = 0.4  # Of a step: how far the trials go that are not probes.
ROUND = 25  # Misses that are owed are made up over so many trials.
GROWTH = 1.5  # Of the step, over a round that misses just as often as was claimed.
SHRINK = 0.25  # What each further miss takes off the step's logarithm, and each one fewer adds.
LEAST_RISK = 0.1  # Of the risk that was asked for.
EAGER = 0.03  # The regret of a trial that is after the saving.


class Stride(NamedTuple):
    probe: bool  # Only a probe may go further towards a saving than what has been run or advised.
    reach: float
    step: float  # The longest reach of any.
    confidence: float
    # Of the range of its candidates' costs: giving up this much is as bad as learning e times less.
    regret: float = EAGER

    def at_most(self, step: float) -> "Stride":
        share = min(step / self.step, 1.0)
        return self._replace(reach=self.reach * share, step=self.step * share)


@dataclass(frozen=True)
class Pace:
    step: float = FIRST_STEP
    results: int = 0
    misses: int = 0
    owed: float = 0.0  # Misses beyond the rate that was asked. Under 0, it is a credit of up to one round's.

    @classmethod
    def after(cls, verdicts: Verdicts, risk: float) -> "Pace":
        pace = cls()
        for trial in sorted(verdicts.history.advice, key=lambda each: (each.book, each.id)):
            if trial.role != "trial" or not trial.followed or (row := trial.row) is None:
                continue
            if (missed := verdicts.missed(row, trial)) or verdicts.passed(row, trial) == 1:
                expected = 1 - (trial.pass_probability or 1 - risk)
                step = pace.step * math.exp(math.log(GROWTH) / ROUND - SHRINK * (missed - expected))
                pace = cls(
                    min(max(step, SHORTEST_STEP), LONGEST_STEP),
                    pace.results + 1,
                    pace.misses + missed,
                    max(pace.owed + missed - risk, -risk * ROUND),
                )
        return pace

    def strides(self, trials: int, asked: float, pending: int) -> list[Stride]:
        """What each of a book's trials may do.

        No model sees a cliff coming. So only as many probe ahead as could all miss within the rate asked,
        and they go different lengths, so that some land short of it. The rest fill in, at half the risk.
        The `pending` trials have had their share of probes.
        """
        rate = 1 - asked
        # A credit at most doubles a book's share of probes, and goes to the first book that can spend it.
        owed = max(self.owed, 0.0 if pending else -rate * trials)
        allowed, spent = (
            math.ceil(each - 1e-9) for each in (rate * (pending + trials) - owed, rate * pending)
        )
        probes = min(max(allowed - spent, 0), trials)
        risk = max(rate - max(owed, 0.0) / ROUND, LEAST_RISK * rate)
        ladder = (np.linspace(1, 0, probes, endpoint=False) ** LADDER).tolist()
        ahead = [Stride(True, self.step * share, self.step, max(1 - risk, asked)) for share in ladder]
        # Some confirm the best footholds. Others find what a dearer setting buys, which no saving leads to.
        regrets = max(ROUND / (ROUND + self.results), EAGER), EAGER
        behind = Stride(False, self.step * SHORT, self.step, 1 - risk / 2)
        return ahead + [behind._replace(regret=regrets[at % 2]) for at in range(trials - probes)]
