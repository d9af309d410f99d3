"""An order's problem as a trial sees it: free of the hull, but tied to settings that have been run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim import Space
from setpoint.recommend.problem import OrderProblem
from setpoint.recommend.trials.pace import FIRST_STEP, Stride
from setpoint.recommend.trials.ranges import Ranges
from setpoint.region.unmeasured import blind_spots
from setpoint.surrogates.plant_model import PlantState
from setpoint.uncertainty.distribution import Caution, Moves

LIKELY = 0.6  # The chance that a foothold passes the nearest cliff that the experiments allow.
STEP_BIAS = 0.6  # In an outcome's scatter: how wrong a model may be, a whole step beyond what has been run.
UNLOGGED = 0.5  # A step into the unknown keeps this allowance, even where history was an experiment.


class Footholds(NamedTuple):
    """The settings that a trial may step from: the advice, usual practice, and experiments carried here."""

    points: Floats
    unit: Floats
    usual: Floats  # No foothold itself, where the advice makes another choice.

    def distances(self, points: Floats) -> Floats:
        """A row for each point, and a column for each foothold."""
        here, there = ((each - self.points[0]) / self.unit for each in (points, self.points))
        squares = np.sum(here**2, axis=1)[:, None] + np.sum(there**2, axis=1) - 2 * here @ there.T
        return np.asarray(np.sqrt(squares.clip(0)))

    def step(self, points: Floats) -> Floats:
        return np.asarray(self.distances(points).min(axis=1))

    @property
    def proven(self) -> float:
        """How far from usual practice the experiments give this order a footing."""
        return float(self.distances(self.usual[None])[0, 1:].max(initial=0))


@dataclass(frozen=True, kw_only=True)
class TrialProblem(OrderProblem):
    footholds: Footholds
    stride: Stride
    least_cost: float = -np.inf

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        objectives, violations = super().evaluate(points)
        beyond = (self.footholds.step(points) - self.stride.reach) / FIRST_STEP - 1e-6
        ahead = np.sign(self.least_cost - objectives[:, 0] * self.signs[0])
        return objectives, np.column_stack([violations, beyond, ahead])


def open_space(problem: OrderProblem, low: Floats, high: Floats) -> Space:
    """Every rule but the hull and the holding. `low` and `high` stand in where the order has no bound."""
    space, scenario = problem.space, problem.plant.scenario
    given = np.array([problem.order.bounds.get(name, (None, None)) for name in scenario.setpoints], float).T
    lower, upper = np.where(np.isnan(given), [low, high], given)
    moves = np.array([each.max_move for each in scenario.setpoints.values()], float)
    lower, upper = np.fmax(lower, space.plan - moves), np.fmin(upper, space.plan + moves)
    chosen = space.choices > 0
    return space.replace(
        region=None, lower=np.where(chosen, 0, lower), upper=np.where(chosen, space.choices - 1, upper)
    )


def trial_problem(problem: OrderProblem, advice: Floats, ranges: Ranges, stride: Stride) -> TrialProblem:
    plant, footholds = problem.plant, _footholds(problem, advice, ranges, stride.probe)
    # Long steps were earned elsewhere if this grade or gauge is new to the trials.
    stride = stride.at_most(max(FIRST_STEP, 3 * footholds.proven))
    space = open_space(problem, np.minimum(ranges.low, advice), np.maximum(ranges.high, advice))
    # A confidence that is stated binds even where a miss has a price.
    trying = replace(
        plant,
        scenario=plant.scenario.model_copy(update={"confidence": stride.confidence}),
        calibration=ranges.calibration,
        surrogates=ranges.surrogates,
    )
    parts = {each.name: getattr(problem, each.name) for each in fields(OrderProblem)}
    parts |= {"plant": trying, "confidence": stride.confidence, "starts": advice[None]}
    if any(each.drift for each in plant.surrogates.values()):
        parts["model"] = trying.model(problem.model.fixed)
    parts["shown"] = replace(
        problem.shown, held=problem.shown.held & ~ranges.movable, combinations=problem.shown.combinations[:0]
    )
    trial = TrialProblem(**parts, footholds=footholds, stride=stride)
    judged = trial.within(space.pinned(advice, ~ranges.movable)).with_caution(
        _caution(problem, footholds, stride)
    )
    assert isinstance(judged, TrialProblem)
    return judged


def filling_in(problem: TrialProblem) -> TrialProblem:
    """It saves no more than the footholds do, in all or by any one setpoint: that is where cliffs lie."""
    (points, unit, _), space = problem.footholds, problem.space
    costs = problem.costs(points)[0]
    moves = np.diag(FIRST_STEP * unit)
    lowered, raised = (problem.costs(space.repair(points[0] + way * moves)[0])[0] for way in (-1, 1))
    lower = np.where(lowered < raised, points.min(axis=0), -np.inf)
    upper = np.where(lowered > raised, points.max(axis=0), np.inf)
    behind = space.replace(lower=np.fmax(space.lower, lower), upper=np.fmin(space.upper, upper))
    return replace(
        problem,
        region=replace(problem.region, space=behind),
        least_cost=float(np.nanmin(costs) - 1e-9 * abs(costs[0])),
    )


def _footholds(problem: OrderProblem, advice: Floats, ranges: Ranges, probe: bool) -> Footholds:
    practice, order, settings = problem.plant.practice, problem.order, problem.plant.settings
    usable = settings.complete.copy()
    for name in problem.chance.outcomes:
        usable &= np.isfinite(practice.history.columns[name])
    # What was run with another choice says nothing of this one.
    chosen = settings.is_logged & (settings.choices > 0)
    usable &= (practice.history.matrix(settings.categorical, np.arange(len(usable))) == advice[chosen]).all(
        axis=1
    )
    passed = practice.tried_like(order.context, usable)
    usual, shares = problem.usual.point, practice.shares_vouched(order.context, passed, LIKELY, carried=True)
    shares = np.sqrt(shares) if probe else shares  # A probe may miss, so it is drawn back half as far.
    vouched = usual + shares[:, None] * (practice.carried(order.context, passed) - usual)
    points = np.vstack([advice, *[usual] * bool((usual == advice)[chosen].all()), vouched])
    return Footholds(
        np.where(ranges.movable, points, advice), ranges.unit, np.where(ranges.movable, usual, advice)
    )


def _caution(problem: OrderProblem, footholds: Footholds, stride: Stride) -> Caution:
    """That of a foothold, and more for the step from it. In the operators' narrow terms, no step is safe."""
    plant, usual, names = problem.plant, problem.caution, problem.plant.settings.names
    outcomes, unlogged = list(plant.surrogates), max(usual.unlogged, UNLOGGED)
    there = usual.moves(problem.model(footholds.points), outcomes)

    def moves(state: PlantState, wanted: Sequence[str]) -> Moves:
        own, rows = usual.moves(state, wanted), [outcomes.index(name) for name in wanted]
        biases = STEP_BIAS * footholds.distances(state.matrix(names)) / stride.step
        squares = there.unexplained[rows, None] ** 2 * bool(usual.unlogged) + biases**2
        return own._replace(
            squared=np.minimum(own.squared, np.maximum(there.squared[rows, :1], 1.0)),
            unexplained=np.minimum(own.unexplained, np.sqrt(squares.min(axis=2))),
        )

    # A model with no skill is blind beyond history's range, which is just where a trial has to go.
    spots = [
        spot
        for spot in plant.blind_spots
        if plant.surrogates[spot.outcome].skilled or spot.column not in names
    ]
    for name in plant.unskilled(problem.order.limits):
        spots += blind_spots(plant.practice, name, True)
    # Only results at a cliff's edge can place it.
    cliffs = [each.for_probes() if stride.probe else each for each in plant.cliffs]
    return replace(usual, moves=moves, unlogged=unlogged, blind_spots=[*spots, *cliffs])
