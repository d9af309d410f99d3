"""From one starting point to a local optimum that lies on the steps and meets the cardinality rules."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.descent import descend
from setpoint.optim.algorithms.auto.lattice import Lattice
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.algorithms.auto.variants import held, other_steps, other_supports
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.quadratic import QuadraticModel, first_objective

# What a unit of violation weighs against a cost of one range's worth of slope.
PENALTY = 20.0
# A variant that the model expects to be worse than the best by more than this is not descended.
HOPELESS = 0.05


class LocalSearch:
    """`brief` spends little on the last digits."""

    def __init__(self, evaluator: Evaluator, rng: np.random.Generator, *, brief: bool):
        self.evaluator, self.rng = evaluator, rng
        self._iterations = 8 if brief else 20 + 2 * evaluator.size
        self._tolerance = 1e-5 if brief else 1e-9
        self._patience = 1 if brief else 2
        space = evaluator.space
        self._moving = (evaluator.span > 0) & (space.choices == 0)
        self._stepped = bool((self._moving & space.grid.stepped).any())
        self._continuous = bool((self._moving & ~space.grid.stepped).any())
        self._optima: list[Floats] = []
        self._depths: dict[bytes, list[Floats]] = defaultdict(list)
        self._tried: set[bytes] = set()
        self._lattice = cache(lambda piece: Lattice(evaluator, piece, rng, 6 if brief else 16))

    @property
    def basins(self) -> int:
        """How many different values descents with the same choices have ended at."""
        return max(map(len, self._depths.values()), default=0)

    def improve(self, start: Batch | Floats, *, again: bool = False) -> QuadraticModel | None:
        """Descend with the start's choices, free of steps and cardinality rules, and then settle on those.

        A descent that leads to an optimum already met goes no further, unless asked to look `again`.
        Gives the model at the start, if anything can move.
        """
        trail = Trail(self.evaluator, start) if isinstance(start, Batch) else Trail.at(self.evaluator, start)
        if not self._moving.any():
            trail.flush()
            return None
        point = trail.best.points[0]
        piece = self.evaluator.space.piece_at(point)
        low, high = held(piece.lower, piece.upper, point, ~self._moving)
        point = piece.relaxed(point, low, high, off_steps=self.evaluator.problem.rough)
        first = QuadraticModel.first(
            piece, point, *trail.measure(first_objective, piece, point, self._moving)
        )
        model = self._descend(trail, first, low, high, [] if again else self._optima)
        self.evaluator.note_optimum(model)
        is_new = not model.lies_near(self._optima)
        if is_new:
            self._optima.append(model.point)
            depths = self._depths[model.point[~self._moving].tobytes()]
            if all(abs(model.merit(depth, 1.0) - model.merit(model.values, 1.0)) > 2e-3 for depth in depths):
                depths.append(model.values)
        if (piece.cardinality.apply or self._stepped) and (again or (is_new and self._may_win(model))):
            self._settle(trail, model)
        trail.flush()
        return first

    def _may_win(self, model: QuadraticModel) -> bool:
        """Whether rounding could make up for all that this optimum lacks against the best point so far."""
        best = first_objective(self.evaluator.best)[0]
        price = min(model.force, PENALTY)  # Of the violation that is left.
        return bool(model.merit(model.values, price) <= model.merit(best, PENALTY) + model.rounding + 1e-3)

    def _settle(self, trail: Trail, model: QuadraticModel) -> None:
        """Try the cardinality rules and steps around the trail's best point until they bring no more."""
        piece, failures = model.piece, 0
        if piece.cardinality.apply and not piece.cardinality.hold(piece.grid.nearest(model.point[None]))[0]:
            self._descend_within(trail, model, *other_supports(piece, model.point, self.rng))
        patience = self._patience if self._stepped else 1
        if not (self._continuous or piece.cardinality.apply or self.evaluator.problem.rough):
            self._lattice(piece).polish(trail, model)
            trail.flush()
            # Where the steps cost nothing against the optimum between them, little is left to find.
            if not trail.best.violation[0] and trail.best.cost[0] <= model.values[0]:
                patience -= 1
        trail.flush()
        for _ in range(5 * self._patience if patience else 0):
            best = trail.best
            if not failures:
                model = self._at_best(trail, model)
                if not np.isfinite(model.values).all():
                    return
                if piece.cardinality.apply:
                    self._descend_within(trail, model, *other_supports(piece, model.point, self.rng))
                if self._stepped and self._continuous and trail.best is best:
                    self._descend_within(
                        trail, model, *other_steps(piece, model.point, self._moving, self.rng)
                    )
            if self._stepped and trail.best is best:
                self._lattice(piece).polish(trail, model)
            failures = 0 if trail.best.gains_on(best, 1e-7 * model.unit) else failures + 1
            if failures >= patience:
                return

    def _descend_within(self, trail: Trail, model: QuadraticModel, lows: Floats, highs: Floats) -> None:
        """Score the model's optimum within several bounds, and descend within the most promising."""
        lows, highs = held(lows, highs, model.point, ~self._moving)
        keys = [bounds.tobytes() for bounds in np.hstack([lows, highs])]
        fresh = np.flatnonzero([key not in self._tried for key in keys])
        if not len(fresh):
            return
        lows, highs = lows[fresh], highs[fresh]
        ends, _, misses = model.best_within(lows, highs, np.full((1, len(model.multipliers)), 1e-5))
        expected = model.expected_merit(model.moves(ends), PENALTY)
        hopeful = np.lexsort((expected, misses > 1e-3))[: 4 * self._patience]
        # A slight violation is easily descended away, so here it weighs little.
        merits = model.merit(first_objective(trail.evaluate(ends[hopeful])), 3.0)
        for row in hopeful[np.argsort(merits, kind="stable")[: self._patience]]:
            self._tried.add(keys[fresh[row]])
            if (
                misses[row] > 1e-3
                or expected[row] > model.merit(first_objective(trail.best)[0], PENALTY) + HOPELESS
            ):
                continue
            reached = self._descend(trail, self._moved(trail, model, ends[row]), lows[row], highs[row])
            if (model.piece.grid.stepped & (lows[row] < highs[row])).any():
                self._lattice(model.piece).polish(trail, reached)
            trail.flush()

    def _at_best(self, trail: Trail, model: QuadraticModel) -> QuadraticModel:
        """Close by on a smooth landscape, the slopes need no measuring."""
        point = trail.best.points[0]
        if self.evaluator.problem.rough or trail.best.violation[0] or not model.lies_near([point]):
            return self._moved(trail, model, point)
        return model.at(point, first_objective(trail.best)[0], model.gradient_at(point))

    def _moved(self, trail: Trail, model: QuadraticModel, point: Floats) -> QuadraticModel:
        """Fresh values and gradients, with the Hessian already learnt."""
        return model.at(point, *trail.measure(first_objective, model.piece, point, self._moving))

    def _descend(
        self, trail: Trail, model: QuadraticModel, low: Floats, high: Floats, known: Sequence[Floats] = ()
    ) -> QuadraticModel:
        tolerance = self._tolerance
        if (model.piece.grid.stepped & (low < high)).any():
            # Precision finer than a step would only be rounded away.
            tolerance = min(max(0.1 * model.rounding, 1e-4), 1e-3)
        return descend(trail, model, low, high, iterations=self._iterations, tolerance=tolerance, known=known)
