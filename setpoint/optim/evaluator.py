"""The one gate between optimizers and a problem. Optimizers only propose."""

import math

import numpy as np

from setpoint.arrays import Floats
from setpoint.cancelling import checkpoint
from setpoint.errors import SetpointError
from setpoint.optim.batch import Batch
from setpoint.optim.fronts import compromise, non_dominated, thinned
from setpoint.optim.problem import Problem, Solution, Trace
from setpoint.optim.quadratic import QuadraticModel


class BudgetSpent(Exception):
    """Ends an optimizer once its evaluations are used up."""


class Evaluator:
    """Repairs and scores points, and keeps the budget, the best point and the trace.

    `lower` and `upper` are the box to search. `exhaustive` says that the budget was asked for in full.
    """

    def __init__(self, problem: Problem, budget: int, exhaustive: bool):
        self.problem, self.space = problem, problem.space
        self.budget, self.exhaustive = budget, exhaustive
        self.spent = 0
        least, most = self.space.box
        margin = np.where(most > least, self.space.steps / 2, 0.0)  # Gives the end steps their fair share.
        self.lower, self.upper = least - margin, most + margin
        self.span = self.upper - self.lower
        self.size = self.space.size
        self.objectives = len(problem.maximize)
        self.starts = np.array(problem.starts, float).reshape(-1, self.size)
        self._signs = np.where(problem.maximize, -1.0, 1.0)
        self._best: Batch | None = None
        self._gains: list[tuple[int, Floats]] = []
        self._feasible: list[Batch] = []
        self._optimum: QuadraticModel | None = None

    @property
    def best(self) -> Batch:
        """The best point so far, as a batch of one."""
        if self._best is None:
            raise SetpointError("The optimizer evaluated no point. It must call `evaluate` at least once.")
        return self._best

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.spent / self.budget

    def to_unit(self, points: Floats) -> Floats:
        """Points of the search box as shares of it, from 0 to 1."""
        return np.clip((points - self.lower) / np.where(self.span > 0, self.span, 1.0), 0.0, 1.0)

    def from_unit(self, shares: Floats) -> Floats:
        return self.lower + self.span * shares

    def uniform(self, count: int, rng: np.random.Generator) -> Floats:
        return self.from_unit(rng.random((count, self.size)))

    def initial(self, count: int, rng: np.random.Generator) -> Floats:
        """A first population: half the most promising starts, half other starts, else random points."""
        lead = (count + 1) // 2
        starts = np.vstack([self.starts[:lead], rng.permutation(self.starts[lead:])[: count - lead]])
        return np.vstack([starts, self.uniform(count - len(starts), rng)])

    def evaluate(self, points: Floats) -> Batch:
        """Move each point into the space and score it there. Raises `BudgetSpent` past the budget."""
        points = np.asarray(points, float)
        if points.ndim != 2 or points.shape[1] != self.size or not len(points):
            raise SetpointError(
                f"The optimizer proposed an array of shape {points.shape}. "
                f"It must have one row for each point and {self.size} columns."
            )
        return self._score(self.space.repair(points)[0], len(points))

    def probe(self, probes: Floats, points: Floats | None = None) -> Batch:
        """Score `probes` within the bounds but maybe off the steps or the region, to learn slopes.

        They cost evaluations and are never the answer. Any `points` are evaluated in the same call, and
        come first in the batch.
        """
        points = probes[:0] if points is None else self.space.repair(points)[0]
        probes = np.minimum(np.maximum(probes, self.space.lower), self.space.upper)
        return self._score(np.concatenate([points, probes]), len(points))

    def note_optimum(self, model: QuadraticModel) -> None:
        """Keep the model of the deepest descent, from which the limits can be priced."""
        if model.converged and (self._optimum is None or model.least_cost < self._optimum.least_cost):
            self._optimum = model

    def solution(self) -> Solution:
        answer, front = self.best, None
        if self.objectives > 1:
            front = self.front()
            if len(front):
                front = front[thinned(front.costs)]
                answer = front[compromise(front.costs, self.problem.weights)]
        return Solution(
            point=answer.points[0],
            objectives=answer.costs[0] * self._signs,
            constraints=answer.constraints[0],
            feasible=bool(answer.violation[0] == 0),
            evaluations=self.spent,
            trace=self._trace(),
            front_points=None if front is None else front.points,
            front_objectives=None if front is None else front.costs * self._signs,
            optimum=self._optimum,
        )

    def front(self) -> Batch:
        """Every feasible point so far that no other dominates."""
        feasible = Batch.join(*self._feasible)
        self._feasible = [feasible[non_dominated(feasible.costs)]]
        return self._feasible[0]

    def _score(self, points: Floats, real: int) -> Batch:
        """Score as many as the budget allows, and note the first `real` of them as possible answers."""
        checkpoint()
        left = self.budget - self.spent
        if not left:
            raise BudgetSpent
        batch = self._batch(points[:left])
        if real:
            self._note(batch if real == len(batch) else batch[:real])
        self.spent += len(batch)
        if left < len(points):
            raise BudgetSpent
        return batch

    def _note(self, batch: Batch) -> None:
        best = batch.best() if self._best is None else self._best.or_better(batch)
        if best is not self._best:
            self._best = best
            self._gains.append((self.spent, np.where(batch.violation == 0, batch.cost, np.inf)))
        if self.objectives > 1:
            self._feasible.append(batch[batch.violation == 0])

    def _batch(self, points: Floats) -> Batch:
        objectives, constraints = self.problem.evaluate(points)
        costs = objectives * self._signs
        over = np.maximum(constraints, 0.0)
        violation = np.hypot.reduce(over, axis=1, initial=0.0)
        if not math.isfinite(costs.sum() + violation.sum()):
            unknown = ~np.isfinite(costs)
            costs[unknown] = np.inf
            violation[unknown.any(axis=1) | np.isnan(violation)] = np.inf
        return Batch(points, costs, np.array(constraints, float), violation)

    def _trace(self) -> Trace:
        counts = np.concatenate([before + 1 + np.arange(len(costs)) for before, costs in self._gains])
        running = np.minimum.accumulate(np.concatenate([costs for _, costs in self._gains]))
        gained = running < np.concatenate([[np.inf], running[:-1]])
        return Trace(counts[gained], running[gained] * self._signs[0])
