"""From one starting point to a local optimum that lies on the steps and meets the cardinality rules."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.descent import FIRST_RADIUS, descend
from setpoint.optim.algorithms.auto.lattice import Lattice
from setpoint.optim.algorithms.auto.model import QuadraticModel, first_objective, measure
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.algorithms.auto.variants import held, other_steps, other_supports
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator

# What a unit of violation weighs against a cost of one range's worth of slope.
PENALTY = 20.0
# A variant that the model expects to be worse than the best by more than this is not descended.
HOPELESS = 0.05


class LocalSearch:
    """`sample` is any scored points: what varies among them but has no slope must be terraced."""

    def __init__(self, evaluator: Evaluator, rng: np.random.Generator, sample: Batch | None, *, brief: bool):
        self.evaluator, self.rng = evaluator, rng
        self.terraced = False
        self._varies = np.ptp(first_objective(sample), axis=0) > 0 if sample else None
        self._iterations = 8 if brief else 20 + 2 * evaluator.size
        self._tolerance = 1e-5 if brief else 1e-9
        self._brief = brief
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

    def improve(self, start: Batch | Floats, *, again: bool = False) -> None:
        """Descend with the start's choices, free of steps and cardinality rules, and then settle on those.

        A descent that leads to an optimum already met goes no further, unless asked to look `again`.
        """
        trail = Trail(self.evaluator, start) if isinstance(start, Batch) else Trail.at(self.evaluator, start)
        if not self._moving.any():
            trail.flush()
            return
        known = [] if again else self._optima
        if not self.terraced:
            model, low, high = self._begin(trail, False)
            if not (stuck := self._is_stuck(model)):
                model = self._descend(trail, model, low, high, False, known, wary=True)
            self.terraced = stuck or trail.jumped
        if self.terraced:
            trail.flush()
            model = self._descend(trail, *self._begin(trail, True), True, known)
        is_new = not model.lies_near(self._optima)
        if is_new:
            self._optima.append(model.point)
            depths = self._depths[model.point[~self._moving].tobytes()]
            if all(abs(model.merit(depth, 1.0) - model.merit(model.values, 1.0)) > 2e-3 for depth in depths):
                depths.append(model.values)
        discrete = model.piece.cardinality.apply or (self._stepped and (self._brief or not self.terraced))
        if discrete and (again or (is_new and self._may_win(model))):
            self._settle(trail, model)
        trail.flush()

    def finish(self) -> None:
        """Descend closely from the best point, within its own terrace or hollow, and settle there."""
        if not self._moving.any():
            return
        trail = Trail(self.evaluator, self.evaluator.best)
        model = self._descend(trail, *self._begin(trail, False), False, wary=self._stepped)
        if self._stepped or model.piece.cardinality.apply:
            self._settle(trail, model)
        trail.flush()

    def _begin(self, trail: Trail, wide: bool) -> tuple[QuadraticModel, Floats, Floats]:
        """A first model at the trail's best point, and bounds that keep its choices."""
        start = trail.best.points[0]
        piece = self.evaluator.space.piece_at(start)
        low, high = held(piece.lower, piece.upper, start, ~self._moving)
        point = piece.relaxed(start, low, high)
        measured = measure(trail, first_objective, piece, point, self._moving, wide * FIRST_RADIUS / 2)
        return QuadraticModel.first(piece, point, *measured), low, high

    def _is_stuck(self, model: QuadraticModel) -> bool:
        """Whether something that matters has no slope. A far limit may be flat if another shows the way."""
        if self._varies is None:
            return False
        flat = self._varies & ~model.gradient.any(axis=1)
        near, broken = np.abs(model.values[1:]) < 1, model.values[1:] > 0
        return bool(flat[0] or flat[1:][near].any() or (broken.any() and flat[1:][broken].all()))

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
        if not (self._continuous or piece.cardinality.apply or self.terraced):
            self._lattice(piece).polish(trail, model)
            trail.flush()
            # Where the steps cost nothing against the optimum between them, little is left to find.
            if not trail.best.violation[0] and trail.best.cost[0] <= model.values[0]:
                patience -= 1
        trail.flush()
        for _ in range(5 * self._patience if patience else 0):
            best = trail.best
            if not failures:
                model = self._moved(trail, model, best.points[0])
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
            reached = self._descend(
                trail, self._moved(trail, model, ends[row]), lows[row], highs[row], self.terraced
            )
            if (model.piece.grid.stepped & (lows[row] < highs[row])).any():
                self._lattice(model.piece).polish(trail, reached)
            trail.flush()

    def _moved(self, trail: Trail, model: QuadraticModel, point: Floats) -> QuadraticModel:
        """Fresh values and gradients, with the Hessian already learnt."""
        width = self.terraced * FIRST_RADIUS / 6
        return model.at(point, *measure(trail, first_objective, model.piece, point, self._moving, width))

    def _descend(
        self,
        trail: Trail,
        model: QuadraticModel,
        low: Floats,
        high: Floats,
        wide: bool,
        known: Sequence[Floats] = (),
        wary: bool = False,
    ) -> QuadraticModel:
        # Precision finer than a step would only be rounded away.
        coarse = wide or bool((model.piece.grid.stepped & (low < high)).any())
        iterations = min(self._iterations, 6) if wide else self._iterations
        tolerance = self._tolerance if not coarse else 1e-4
        if coarse and not wide and self.evaluator.problem.smooth:
            tolerance = min(max(tolerance, 0.1 * model.rounding), 1e-3)
        return descend(
            trail,
            model,
            low,
            high,
            iterations=iterations,
            tolerance=tolerance,
            wide=wide,
            wary=wary,
            known=known,
        )
