"""How much saving may remain, about how many orders it would take to find out, and when to stop."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.answers import Outlook
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.search import polish
from setpoint.recommend.trials.pace import GROWTH, LONGEST_STEP, ROUND, Pace
from setpoint.recommend.trials.problem import TrialProblem
from setpoint.scenarios import Scenario

WORTHWHILE = 0.15  # Of the whole saving. The caution of `run` holds back about so much for good.
SETTLING_ROUNDS = 2  # To make sure of the best settings, once steps have reached them.


class Prospect(NamedTuple):
    """For one order, in the objective's units; and the step from what has been run to where the rest lies."""

    found: float
    remaining: float
    step: float


def prospect(problem: OrderProblem, trial: TrialProblem, advice: Floats) -> Prospect:
    """What the advice would gain if the models held all the way to the bounds."""
    exact = replace(trial.caution, unlogged=0.0, model_variance=False)
    best, cost = polish(replace(problem, model=trial.model).within(trial.space).with_caution(exact), advice)
    now, before = problem.costs(np.array([advice, problem.reference]))[0]
    found = float(before - now) if math.isfinite(before - now) else 0.0
    if not cost < now:
        return Prospect(found, 0.0, 0.0)
    return Prospect(found, float(now - cost), float(trial.footholds.step(best[None])[0]))


def outlook(scenario: Scenario, prospects: Sequence[Prospect], pace: Pace, per_book: int) -> Outlook:
    """`per_book` trials go into one book, and none of them learns from another."""
    found, remaining, distance = map(fmean, zip(*prospects, strict=True))
    worthwhile = WORTHWHILE * (abs(found) + remaining)
    done = pace.results >= SETTLING_ROUNDS * ROUND and remaining <= worthwhile
    trials, step, per_book = SETTLING_ROUNDS * ROUND, pace.step, max(per_book, 1)
    while distance > 0:
        trials, distance = trials + per_book, distance - step
        step = min(step * GROWTH ** min(per_book / ROUND, 9), LONGEST_STEP)
    orders = (
        None
        if not scenario.trial.share
        else 0
        if done
        else 10 * math.ceil(trials / scenario.trial.share / 10)
    )
    return Outlook(
        scenario.objectives[0],
        found,
        remaining,
        worthwhile,
        orders,
        done,
        pace.results,
        pace.misses,
        pace.step,
    )
