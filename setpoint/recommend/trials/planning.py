"""A book with trials: draw each order's role, find what it could try, choose among that, and check."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data import Order
from setpoint.data.advice.earlier import Role
from setpoint.errors import SetpointError
from setpoint.recommend.answers import Answer, Outlook
from setpoint.recommend.book import with_faults
from setpoint.recommend.explain.describe import describe
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.order import guarded, settle
from setpoint.recommend.problem import USUAL_CONFIDENCE, OrderProblem, formulate
from setpoint.recommend.search import Found, Search
from setpoint.recommend.tidying.rounding import as_shown, passes_as_shown
from setpoint.recommend.trials.candidates import Candidates, candidates
from setpoint.recommend.trials.design import Design
from setpoint.recommend.trials.outlook import Prospect, outlook, prospect
from setpoint.recommend.trials.pace import Pace, Stride
from setpoint.recommend.trials.problem import TrialProblem, open_space, trial_problem
from setpoint.recommend.trials.ranges import Ranges
from setpoint.recommend.trials.sheets import describe_control, describe_trial
from setpoint.scenarios import Scenario
from setpoint.uncertainty.chance_constraints import rows_needed
from setpoint.uncertainty.verdicts import Verdicts
from setpoint.wording import counted, listed
from setpoint.workers import Workers

MOST_KEPT = 200
SURVEYED = 5  # The orders from which the saving that remains is estimated.
NO_TRIAL = "no new setting within a step passes with the trial's confidence"
NO_CONTROL = "the plan or usual practice breaks a rule, or is less sure to pass than a trial must be"


class TrialBook(NamedTuple):
    answers: list[Answer]
    outlook: Outlook | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Shared:
    plant: FittedPlant
    search: Search
    ranges: Ranges
    pace: Pace
    asked: float  # The trials' confidence.
    # A process keeps the problems that it has formulated, until the book has chosen their settings.
    kept: dict[str, tuple[OrderProblem, TrialProblem]] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[type["_Shared"], tuple[FittedPlant, Search, Ranges, Pace, float]]:
        return _Shared, (self.plant, self.search, self.ranges, self.pace, self.asked)


class _Task(NamedTuple):
    order: Order
    role: Role
    stride: Stride
    surveyed: bool


class _Offer(NamedTuple):
    """An order that is to be a trial, before the book has chosen its settings."""

    advice: Found
    candidates: Candidates


def check_triable(scenario: Scenario) -> None:
    """Refuses what trials can't serve, before any model is trained."""
    if not scenario.objectives:
        raise scenario.error(
            ("minimize",), "Trials look for a saving. Add `minimize: NAME` or `maximize: NAME`."
        )
    if len(scenario.objectives) > 1:
        raise scenario.error(
            ("minimize" if scenario.minimize else "maximize" if scenario.maximize else "target",),
            f"Trials serve one objective, and there are several: {listed(scenario.objectives)}. "
            "Join them in one formula, or put limits on all but one.",
        )
    if "role" in scenario.names:
        raise scenario.error(
            ("trial",), "setpoints.csv gets a column `role`, and the scenario uses that name. Rename yours."
        )
    if scenario.totals:
        raise scenario.error(
            ("totals",),
            "Trials and controls would draw on the totals outside the book's plan. "
            "Try them on a book that shares no stock, with a scenario that has no `totals`.",
        )
    if scenario.data.clean.outliers != "keep":
        raise scenario.error(
            ("data", "clean", "outliers"),
            "A trial's settings are outliers on purpose, and the models would never learn from them. "
            "Set this to `keep`, and rule out bad readings with `data.valid`.",
        )


def plan_trials(plant: FittedPlant, search: Search, orders: Sequence[Order], workers: Workers) -> TrialBook:
    scenario, ranges = plant.scenario, Ranges(plant)
    if not ranges.movable.any():
        raise scenario.error(
            ("setpoints",),
            "There is nothing to try. A trial moves setpoints that are numbers, that history logs, "
            "and that have room to move: give them a min and a max.",
        )
    stated = scenario.confidence if isinstance(scenario.confidence, float) else USUAL_CONFIDENCE[0]
    risk = 1 - (asked := scenario.trial.confidence or stated)
    ids = {order.id for order in orders}
    # An answer to one of this book's orders that has not been run is about to be replaced.
    pending = [
        each for each in plant.history.advice if each.pending and (each.id not in ids or each.row is not None)
    ]
    pace = Pace.after(Verdicts(scenario, plant.history), risk)
    shared = _Shared(plant, search, ranges, pace, asked)
    draws = [_draw(order, search.seed) for order in orders]
    roles = [_role(scenario, draw) for draw in draws]
    # In the order of their draws, so that nothing depends on how the rows are sorted.
    in_turn = sorted(range(len(orders)), key=draws.__getitem__)
    drawn = [at for at in in_turn if roles[at] == "trial"]
    awaited = sum(each.role == "trial" for each in pending)
    strides = dict(zip(drawn, pace.strides(len(drawn), asked, awaited), strict=True))
    surveyed = set(in_turn[:SURVEYED])
    tasks = [
        _Task(order, roles[at], strides.get(at, Stride(True, 0.0, shared.pace.step, asked)), at in surveyed)
        for at, order in enumerate(orders)
    ]
    results, prospects = map(list, zip(*workers.map(_first_answer, shared, tasks, "Orders"), strict=True))

    design, chosen = Design(plant, ranges, pending), {}
    for at in drawn:
        if isinstance(offer := results[at], _Offer):
            point = design.choose(offer.candidates, orders[at].context, offer.advice.point)
            chosen[at] = tasks[at], offer.advice, point
    for at, answer in zip(
        chosen, workers.map(_trial_answer, shared, list(chosen.values()), "Trials"), strict=True
    ):
        results[at] = answer
    answers = [replace(each, role=each.role or "advice") for each in with_faults(orders, results)]
    seen = [prospects[at] for at in in_turn if prospects[at]]
    return TrialBook(
        answers,
        outlook(scenario, seen, shared.pace, len(drawn)) if seen else None,
        tuple(_notes(plant, roles, answers)),
    )


def _draw(order: Order, seed: int) -> float:
    """Uniform from 0 to 1. The id counts, or else like orders would all get one role, for ever."""
    content = [seed, order.id, *(sorted(part.items()) for part in (order.shown, order.own_limits))]
    return int.from_bytes(hashlib.sha256(repr(content).encode()).digest()[:6]) / 2**48


def _role(scenario: Scenario, draw: float) -> Role:
    if draw < scenario.trial.share:
        return "trial"
    return "control" if draw >= 1 - scenario.trial.control else "advice"


def _first_answer(shared: _Shared, task: _Task) -> tuple[Answer | _Offer | SetpointError, Prospect | None]:
    def work() -> tuple[Answer | _Offer, Prospect | None]:
        if isinstance(settled := settle(shared.plant, task.order, shared.search), Answer):
            return settled, None
        problem, found = settled
        asked, seen = shared.asked, None
        if task.surveyed or task.role == "trial":
            trial = trial_problem(problem, found.point, shared.ranges, task.stride)
            seen = prospect(problem, trial, found.point) if task.surveyed else None
        if task.role == "trial":
            if len(shared.kept) < MOST_KEPT:
                shared.kept[repr(task)] = problem, trial
            return _Offer(found._replace(optimum=None), candidates(trial, asked)), seen
        if task.role == "control" and (control := _control(problem, asked)):
            return control, seen
        return describe(problem, found, shared.search.explain), seen

    done = guarded(task.order, work)
    return done if isinstance(done, tuple) else (done, None)


def _control(problem: OrderProblem, confidence: float) -> Answer | None:
    """A control is an `ok` like any other, so it has to keep the rules, and pass as surely as a trial."""
    reference, steps = problem.reference, problem.plant.settings.shown_steps
    if np.isnan(reference).any() or problem.chance.rows < rows_needed(confidence):
        return None
    space = open_space(problem, reference - steps, reference + steps)
    point = reference if space.contains(reference)[0] else space.repair(reference[None])[0][0]
    plain = replace(problem.within(space), confidence=confidence)
    point = as_shown(plain, point[None], point)[0]
    sure = plain.probabilities(point[None]).joint[0] >= confidence
    if not (sure and (np.abs(point - reference) <= steps).all() and passes_as_shown(plain, point)):
        return None
    return describe_control(plain, point)


def _trial_answer(shared: _Shared, chosen: tuple[_Task, Found, Floats | None]) -> Answer | SetpointError:
    task, advice, point = chosen

    def work() -> Answer:
        problem, trial = shared.kept.get(repr(task)) or formulated()
        # What is left to check is what the answer promises: the rules, the limits and the confidence asked.
        trial = replace(trial, confidence=shared.asked, stride=trial.stride._replace(reach=np.inf))
        if (
            point is None
            or problem.chance.rows < rows_needed(shared.asked)
            or not passes_as_shown(trial, point)
        ):
            return describe(problem, advice, shared.search.explain)
        return describe_trial(problem, trial, advice.point, point, shared.ranges)

    def formulated() -> tuple[OrderProblem, TrialProblem]:
        problem = formulate(shared.plant, task.order, shared.search.seed)
        assert isinstance(problem, OrderProblem), "The order has its advice, so it is not refused."
        return problem, trial_problem(problem, advice.point, shared.ranges, task.stride)

    return guarded(task.order, work)


def _notes(plant: FittedPlant, roles: Sequence[Role], answers: Sequence[Answer]) -> list[str]:
    notes = []
    for role, why in (("trial", NO_TRIAL), ("control", NO_CONTROL)):
        pairs = zip(roles, answers, strict=True)
        if count := sum(drawn == role != each.role and each.status == "ok" for drawn, each in pairs):
            notes.append(f"{counted(count, 'order')} drawn as a {role} got the advice instead: {why}.")
    if not plant.scenario.data.advice:
        notes.append(
            "The scenario has no `data.advice`, so the next book can't learn from these trials. "
            "Keep each book's setpoints.csv, and name the files there, as in shifts/*/setpoints.csv."
        )
    return notes
