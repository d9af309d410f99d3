"""Turns one order into a search problem."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from setpoint.advice.evidence import Evidence, evidence_for, hold
from setpoint.advice.experience import Experience
from setpoint.advice.judge import Judge, Odds
from setpoint.advice.likeness import Outside
from setpoint.advice.novelty import Novelty
from setpoint.advice.process import Process
from setpoint.advice.territory import Rules, Territory, territory_of
from setpoint.arrays import Bools, Floats
from setpoint.optim import Problem, Space
from setpoint.scenarios import Order

USUAL_CONFIDENCE = (0.90, 0.99)
SAMPLE = 200
MOST_STARTS = 2000
LEAST_SCALE = 0.005  # Of an outcome's spread in history, for one that is measured without error.


@dataclass(frozen=True)
class Posed:
    """An order as arrays. `rules` and `space` are the territory's, less what history can't vouch for.

    `leniency` moves each of the judge's edges outwards, to see what that would buy.
    """

    experience: Experience
    order: Order
    process: Process
    territory: Territory
    evidence: Evidence
    rules: Rules
    space: Space
    judge: Judge
    confidence: float | None
    starts: Floats
    seed: int
    leniency: Floats | float = 0.0

    @property
    def usual(self) -> Floats:
        """Usual practice, made to fit the space."""
        return self.space.repair(self.evidence.usual[None])[0].ravel()

    @cached_property
    def signs(self) -> Floats:
        """Multiplies each objective into one to minimize."""
        scenario = self.experience.scenario
        return np.array([-1.0 if name in scenario.maximize else 1.0 for name in scenario.objectives])

    @cached_property
    def _searched(self) -> Process:
        return self.process.only([*self.experience.scenario.objectives, *self.order.limits])

    @property
    def problem(self) -> Problem:
        scenario = self.experience.scenario
        weights = np.array([scenario.weights.get(name, 1.0) for name in scenario.objectives])
        maximize = tuple(bool(sign < 0) for sign in self.signs)
        return Problem(
            self.space, self.evaluate, maximize, self.starts, weights if scenario.weights else None
        )

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        state = self._searched(points)
        margins = self.judge.margins(state) + self.leniency
        objectives = state.matrix(self.experience.scenario.objectives)
        return objectives, self.judge.constraints(state, margins, self.confidence)

    def costs(self, points: Floats) -> tuple[Floats, Bools]:
        """The first objective, to be minimized, and whether each point meets the limits."""
        objectives, constraints = self.evaluate(points)
        passes = np.asarray((constraints <= 0).all(axis=1) & np.isfinite(objectives).all(axis=1))
        return objectives[:, 0] * self.signs[0], passes

    def odds(self, points: Floats) -> Odds:
        state = self.judge.process(points)
        return self.judge.odds(state, self.judge.margins(state) + self.leniency)

    def starting_at(self, point: Floats) -> "Posed":
        return replace(self, starts=point[None])


def pose(experience: Experience, order: Order, seed: int) -> Posed | Outside:
    process = experience.process(order.context)
    territory = territory_of(experience, order, process)
    if isinstance(territory, Outside):
        return territory
    evidence = evidence_for(experience, order, territory, process)
    asked = experience.scenario.confidence
    rules, space = (territory.rules, territory.space) if asked == "none" else hold(evidence, territory)
    starts = _starts(experience, territory, evidence, space)
    scales = _scales(experience, order, process, space, starts)
    shifts = experience.knowledge.practice.shift_to(order.context, experience.history, territory.like)
    novelty = Novelty(experience.scenario, experience.history, territory.like, shifts, evidence.learned)
    judge = Judge(process, experience.calibration, order.limits, scales, novelty)
    confidence = None if asked == "none" else asked
    if confidence == "usual":
        confidence = _usual_confidence(experience, order, territory, judge, novelty)
    seed = _seed(order, seed)
    return Posed(
        experience, order, process, territory, evidence, rules, space, judge, confidence, starts, seed
    )


def _starts(experience: Experience, territory: Territory, evidence: Evidence, space: Space) -> Floats:
    """The plan, usual practice, then the region's rows from the nearest on."""
    plan = territory.rules.plan
    known = np.array([np.where(np.isnan(plan), evidence.usual, plan), evidence.usual])
    known = space.repair(known[0 if np.isfinite(plan).any() else 1 :])[0]
    rows = territory.rows[: MOST_STARTS if experience.logged else 0]
    past = np.tile(known[-1], (len(rows), 1))
    past[:, experience.logged_at] = experience.settings[rows, : len(experience.logged)]
    return np.vstack([known, past])


def _scales(
    experience: Experience, order: Order, process: Process, space: Space, starts: Floats
) -> dict[str, float]:
    """A change that matters in each limited quantity: an outcome's error, or else half its usual spread."""
    calibration = experience.calibration
    scales = {
        name: max(float(rmse), LEAST_SCALE * float(np.nanstd(experience.history.columns[name])))
        for name, rmse in zip(calibration.outcomes, calibration.rmse, strict=True)
    }
    if others := [name for name in order.limits if name not in scales]:
        sample = starts[:32]
        if len(experience.logged) < len(experience.setpoints):
            sample = space.repair(np.random.default_rng(0).uniform(*space.box, size=(16, space.size)))[0]
        values = process.only(others)(sample).matrix(others)
        spreads = np.nan_to_num(values, posinf=0, neginf=0).std(axis=0) / 2
        matters = spreads > 1e-9 * np.abs(values[0])
        scales |= dict(zip(others, np.where(matters, spreads, 0.0).tolist(), strict=True))
    return scales


def _usual_confidence(
    experience: Experience, order: Order, territory: Territory, judge: Judge, novelty: Novelty
) -> float:
    """No worse than usual practice: the mean pass probability of the like rows' settings."""
    least, most = USUAL_CONFIDENCE
    if not judge.uncertain:
        return least
    if len(experience.logged) < len(experience.setpoints):
        logged = experience.logged + experience.derived
        process = experience.process(order.context, logged)
        judge = Judge(process, experience.calibration, order.limits, {}, novelty)
    state = judge.process(experience.settings[territory.like[:: -(-len(territory.like) // SAMPLE)]])
    usual = float(judge.odds(state, judge.margins(state)).joint.mean())
    supported = math.floor(1000 * 0.1 ** (1 / judge.rows)) / 1000
    return max(least, min(math.ceil(1000 * usual) / 1000, most, supported))


def _seed(order: Order, seed: int) -> int:
    """From the order's content alone, so that its answer depends on neither its id nor the other orders."""
    limits = sorted((name, limit.min, limit.max, limit.equals) for name, limit in order.limits.items())
    content = [seed, limits, *(sorted(part.items()) for part in (order.context, order.plan, order.bounds))]
    return int.from_bytes(hashlib.sha256(repr(content).encode()).digest()[:4])
