"""One order as a search problem: its region, its objectives, and its limits as chance constraints."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import Order
from setpoint.data.history.clock import CLOCK, as_numbers
from setpoint.data.limits.resolution import OrderLimit
from setpoint.optim import Problem, Space
from setpoint.recommend.admission import miss_price, region_or_refusal
from setpoint.recommend.answers import Answer
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.objectives import objective_values
from setpoint.region.feasible import FeasibleRegion
from setpoint.region.holding import hold
from setpoint.region.identifiability import Identifiability, identifiability_of
from setpoint.region.practice import UsualPractice, filled_in
from setpoint.region.settings import LoggedSettings
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.chance_constraints import ChanceConstraints, PassProbabilities, Violations
from setpoint.uncertainty.distribution import Caution

USUAL_CONFIDENCE = (0.90, 0.99)
SAMPLE = 200
MOST_STARTS = 2000
LEAST_SCALE = 0.005  # Of an outcome's spread in history, for one that is measured without error.


@dataclass(frozen=True)
class OrderProblem:
    """`slack` moves each side of the limits outwards, to see what that would buy.

    `charges` are what the rest of the book loses for each unit of the scenario's totals that this order uses.
    """

    plant: FittedPlant
    order: Order
    model: PlantModel
    region: FeasibleRegion
    usual: UsualPractice
    shown: Identifiability
    caution: Caution
    chance: ChanceConstraints
    confidence: float | None
    starts: Floats  # The plan if there is one, usual practice, then the hull's rows from the nearest on.
    seed: int
    slack: Floats | float = 0.0
    charges: Floats | None = None

    @property
    def space(self) -> Space:
        return self.region.space

    @cached_property
    def reference(self) -> Floats:
        """What savings are measured from: the plan, filled in with usual practice. NaN if unknown."""
        return filled_in(self.space.plan, self.usual.point, self.space)

    @cached_property
    def allowed_usual(self) -> Floats:
        """The point of the space that is nearest to usual practice."""
        return self.space.repair(self.usual.point[None])[0].ravel()

    @cached_property
    def signs(self) -> Floats:
        """Multiplies each objective into one to minimize."""
        scenario = self.plant.scenario
        return np.array([-1.0 if name in scenario.maximize else 1.0 for name in scenario.objectives] or [1.0])

    @cached_property
    def _searched(self) -> PlantModel:
        scenario = self.plant.scenario
        return self.model.only([*scenario.objectives, *self.order.limits, *scenario.totals])

    @cached_property
    def miss_price(self) -> float:
        return miss_price(self.plant.scenario, self.model)

    @property
    def is_cautious(self) -> bool:
        """Whether the limits are judged by their chance, and not on bare predictions."""
        return self.plant.scenario.confidence != "none"

    @property
    def for_optimizer(self) -> Problem:
        scenario = self.plant.scenario
        weights = np.array([scenario.weights.get(name, 1.0) for name in scenario.objectives])
        given, rough = (
            weights if scenario.weights else None,
            not (self._searched.smooth and self.chance.smooth),
        )
        maximize = tuple(bool(sign < 0) for sign in self.signs)
        return Problem(self.space, self.evaluate, maximize, self.starts, given, rough)

    def score(self, points: Floats) -> tuple[Floats, Violations]:
        state = self._searched(points)
        objectives = objective_values(self.plant, self._searched, state)
        if self.miss_price:
            missed = 1 - self.chance.uncertain_chance(state, self.slack)
            objectives = (objectives.sum(axis=1) + self.signs[0] * self.miss_price * missed)[:, None]
        if self.charges is not None:
            objectives += self.signs[0] * (self._usage(state) @ self.charges)[:, None]
        return objectives, self.violations(state, self.slack)

    def violations(self, state: PlantState, slack: Floats | float) -> Violations:
        """Where a miss only has its price, just the certain limits can be violated."""
        violations = self.chance.violations(state, self.confidence, slack)
        if self.plant.scenario.is_soft:
            return violations._replace(uncertain=np.where(np.isnan(violations.uncertain), np.nan, -1.0))
        return violations

    def usage(self, points: Floats) -> Floats:
        """What each point adds to each of the scenario's totals."""
        return self._usage(self._searched(points))

    def _usage(self, state: PlantState) -> Floats:
        return state.matrix(list(self.plant.scenario.totals))

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        objectives, violations = self.score(points)
        return objectives, violations.all

    def costs(self, points: Floats) -> tuple[Floats, Bools]:
        """The first objective, to be minimized, and whether each point meets the limits."""
        objectives, violations = self.evaluate(points)
        passes = np.asarray((violations <= 0).all(axis=1) & np.isfinite(objectives).all(axis=1))
        return objectives[:, 0] * self.signs[0], passes

    def meets(self, points: Floats) -> Bools:
        """Whether each point meets the limits, whatever its objective."""
        return np.asarray((self.violations(self.chance.model(points), self.slack).all <= 0).all(axis=1))

    def accepts(self, point: Floats) -> bool:
        """The values as they will be printed, checked afresh against every rule and limit."""
        return bool(self.space.contains(point)[0] and self.costs(point[None])[1][0])

    def probabilities(self, points: Floats) -> PassProbabilities:
        return self.chance.probabilities(self.chance.model(points))

    def within(self, space: Space) -> "OrderProblem":
        return replace(self, region=replace(self.region, space=space))

    def with_limits(self, names: Iterable[str]) -> "OrderProblem":
        """The same problem, under only these of its limits."""
        return self._judged({name: self.order.limits[name] for name in names}, self.caution)

    def with_caution(self, caution: Caution) -> "OrderProblem":
        return self._judged(self.order.limits, caution)

    def _judged(self, limits: Mapping[str, OrderLimit], caution: Caution) -> "OrderProblem":
        scales = {side.name: side.scale for side in self.chance.sides}
        chance = ChanceConstraints(self.model, self.plant.calibration, limits, caution, scales)
        return replace(self, chance=chance, caution=caution)

    def starting_at(self, point: Floats) -> "OrderProblem":
        return replace(self, starts=point[None])


def formulate(plant: FittedPlant, order: Order, seed: int, *, holding: bool = True) -> OrderProblem | Answer:
    """The order's problem, or else its refusal. `holding` keeps at usual practice what history can't show."""
    practice, model, asked = plant.practice, plant.model(_given(order)), plant.scenario.confidence
    unskilled = [] if asked == "none" else plant.unskilled(order.limits)
    region = region_or_refusal(
        practice, order, model, [spot for spot in plant.blind_spots if spot.outcome in unskilled]
    )
    if isinstance(region, Answer):
        return region
    usual = practice.usual(order.context, region.like)
    point = practice.implied(usual.point, region.like, region.space)
    # Usual practice is what the sheet shows it as, unless rounding would break a sum.
    shown_as = np.array(list(map(round, point.tolist(), plant.settings.decimals.tolist())))
    usual = replace(usual, point=np.where(region.space.equalities[0].any(axis=0), point, shown_as))
    shown = identifiability_of(practice, plant.calibration, order, region, usual, model, unskilled)
    if holding and asked != "none":
        region = replace(region, space=hold(shown, usual, region.space))
    starts = _starts(plant.settings, region, usual.point)
    caution = plant.caution(model)
    scales = _scales(plant, order, model, region.space, starts)
    chance = ChanceConstraints(model, plant.calibration, order.limits, caution, scales)
    confidence = None if asked == "none" or plant.scenario.is_soft else asked
    if confidence == "usual":
        confidence = _usual_confidence(plant, order, region.like, chance)
    return OrderProblem(
        plant, order, model, region, usual, shown, caution, chance, confidence, starts, _seed(order, seed)
    )


def _given(order: Order) -> dict[str, float]:
    return order.context | ({} if order.time is None else {CLOCK: float(as_numbers(np.array(order.time)))})


def _starts(settings: LoggedSettings, region: FeasibleRegion, usual: Floats) -> Floats:
    plan = region.space.plan
    known = np.array([np.where(np.isnan(plan), usual, plan), usual])
    known = region.space.repair(known[0 if np.isfinite(plan).any() else 1 :])[0]
    return np.vstack(
        [known, settings.points(region.rows[: MOST_STARTS if settings.logged else 0], known[-1])]
    )


def _scales(
    plant: FittedPlant, order: Order, model: PlantModel, space: Space, starts: Floats
) -> dict[str, float]:
    """A change that matters: half a formula's usual spread, or the least for an outcome's error."""
    scales = {name: LEAST_SCALE * spread for name, spread in plant.outcome_spreads.items()}
    if others := [name for name in order.limits if name not in scales]:
        sample = starts[:32]
        if not plant.settings.is_logged.all():
            sample = space.repair(np.random.default_rng(0).uniform(*space.box, size=(16, space.size)))[0]
        values = model.only(others)(sample).matrix(others)
        spreads = np.nan_to_num(values, posinf=0, neginf=0).std(axis=0) / 2
        matters = spreads > 1e-9 * np.abs(values[0])
        scales |= dict(zip(others, np.where(matters, spreads, 0.0).tolist(), strict=True))
    return scales


def _usual_confidence(plant: FittedPlant, order: Order, like: Ints, chance: ChanceConstraints) -> float:
    """No worse than usual practice: the mean pass probability of the like rows' settings."""
    least, most = USUAL_CONFIDENCE
    if not chance.uncertain:
        return least
    usual = usual_chance(plant, order, like, chance)
    supported = math.floor(1000 * 0.1 ** (1 / chance.rows)) / 1000
    return max(least, min(math.ceil(1000 * usual) / 1000, most, supported))


def usual_chance(plant: FittedPlant, order: Order, like: Ints, chance: ChanceConstraints) -> float:
    """The mean pass probability of the like rows' settings, for this order."""
    if not plant.settings.is_logged.all():
        model = plant.model(_given(order), plant.settings.columns)
        chance = ChanceConstraints(model, plant.calibration, order.limits, plant.caution(model))
    state = chance.model(plant.settings.of(like[:: -(-len(like) // SAMPLE)]))
    return float(chance.probabilities(state).joint.mean())


def _seed(order: Order, seed: int) -> int:
    """From the order's content alone, so that its answer depends on neither its id nor the other orders."""
    limits = sorted((name, limit.min, limit.max, limit.equals) for name, limit in order.limits.items())
    content = [seed, limits, *(sorted(part.items()) for part in (order.context, order.plan, order.bounds))]
    return int.from_bytes(hashlib.sha256(repr(content).encode()).digest()[:4])
