"""One order on the true process: what given settings really cost, and how often they really pass."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setpoint.arrays import Floats
from setpoint.examples import SimulatedPlant
from setpoint.scenarios import Formula, Limit, Scenario

RUNS = 100_000
ROUNDING = 1e-7  # settings that land exactly on a limit meet it


@dataclass(frozen=True)
class TrueProcess:
    """Points are rows of the scenario's setpoints, in its order."""

    plant: SimulatedPlant
    scenario: Scenario
    context: Mapping[str, float]
    limits: Mapping[str, Limit]

    @cached_property
    def formulas(self) -> list[tuple[str, Formula]]:
        expressions = self.scenario.expressions
        return [(name, expressions[name]) for name in self.scenario.graph.formulas if name in expressions]

    def shocks(self, runs: int, seed: int) -> Floats:
        return self.plant.shocks(runs, np.random.default_rng(seed))

    def values(self, points: Floats, shocks: Floats | None = None) -> dict[str, Floats]:
        """Every name, as a row a point and a column a run. What doesn't scatter has one column."""
        values = dict(self.context) | dict(zip(self.scenario.setpoints, points.T[:, :, None], strict=True))
        values |= self.plant.equations(values) if shocks is None else self.plant.measured(values, shocks)
        for name, formula in self.formulas:
            values[name] = formula(values)
        return values

    def loss(self, values: Mapping[str, Floats]) -> Floats:
        """The objective, signed so that less is better, from values without scatter."""
        (objective,) = self.scenario.objectives
        return values[objective][:, 0] * (1 if self.scenario.minimize else -1)

    def slacks(self, values: Mapping[str, Floats]) -> list[Floats]:
        """How far inside each `min` and `max` the values lie."""
        lows = [values[name] - limit.min for name, limit in self.limits.items() if limit.min is not None]
        highs = [limit.max - values[name] for name, limit in self.limits.items() if limit.max is not None]
        return lows + highs

    def misses(self, values: Mapping[str, Floats]) -> list[Floats]:
        """How far from each `equals` the values lie."""
        limits = self.limits.items()
        return [values[name] - limit.equals for name, limit in limits if limit.equals is not None]

    def saving(self, point: Floats, usual: Floats) -> float:
        before, after = self.loss(self.values(np.array([usual, point])))
        return float(before - after)

    def pass_rate(self, point: Floats) -> float:
        """The share of simulated runs at these settings that meet every limit."""
        return float(self.pass_rates(point[None], self.shocks(RUNS, seed=0))[0])

    def pass_rates(self, points: Floats, shocks: Floats) -> Floats:
        values = self.values(points, shocks)
        passed = np.ones((len(points), len(shocks)), dtype=bool)
        for slack in self.slacks(values) + [-abs(miss) for miss in self.misses(values)]:
            passed &= slack >= -ROUNDING
        return passed.mean(axis=1)
