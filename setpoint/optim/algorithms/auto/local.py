"""From one starting point to a local optimum that lies on the steps and meets the recipes."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.algorithms.auto.descent import FIRST_RADIUS, descend
from setpoint.optim.algorithms.auto.lattice import Lattice
from setpoint.optim.algorithms.auto.model import Model, first_objective, measure
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.algorithms.auto.variants import held, other_recipes, other_steps
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.piece import Piece


class LocalSearch:
    """`sample` is any scored points: what varies among them but has no slope must be terraced."""

    def __init__(self, evaluator: Evaluator, rng: np.random.Generator, sample: Batch, *, brief: bool):
        self.evaluator, self.rng = evaluator, rng
        self.rough = False
        self._varies = np.ptp(first_objective(sample), axis=0) > 0
        self._iterations = 8 if brief else 20 + 2 * evaluator.size
        self._tolerance = 1e-5 if brief else 1e-9
        self._patience = 1 if brief else 2
        space = evaluator.space
        self._moving = (evaluator.span > 0) & (space.choices == 0)
        self._stepped = bool((self._moving & space.grid.stepped).any())
        self._continuous = bool((self._moving & ~space.grid.stepped).any())
        self._optima: list[Floats] = []
        self._tried: set[bytes] = set()
        self._lattice = cache(lambda piece: Lattice(evaluator, piece, rng))

    def improve(self, start: Batch, *, again: bool = False) -> None:
        """Descend with the start's choices, free of steps and recipes, and then settle on those.

        A descent that leads to an optimum already met goes no further, unless asked to look `again`.
        """
        if not self._moving.any():
            return
        trail, piece = Trail(self.evaluator, start), self.evaluator.space.piece_at(start.points[0])
        low, high = held(piece.lower, piece.upper, start.points[0], ~self._moving)
        point = piece.relaxed(start.points[0], low, high)
        model = self._descend(
            trail, self._first_model(piece, point), low, high, [] if again else self._optima
        )
        is_new = not model.lies_near(self._optima)
        if is_new:
            self._optima.append(model.point)
        if not again and (not is_new or self._is_outclassed(model)):
            return
        if piece.recipes.apply or self._stepped:
            self._settle(trail, model)

    @property
    def rugged(self) -> bool:
        """Whether descents with the same choices have ended in three different places."""
        return max(Counter(point[~self._moving].tobytes() for point in self._optima).values(), default=0) >= 3

    def overlook(self, start: Batch) -> None:
        """Follow the broad trend from `start`, heedless of small hollows, and then descend closely."""
        trail, piece = Trail(self.evaluator, start), self.evaluator.space.piece_at(start.points[0])
        low, high = held(piece.lower, piece.upper, start.points[0], ~self._moving)
        point = piece.relaxed(start.points[0], low, high)
        values, slopes = measure(
            self.evaluator, first_objective, piece, point, self._moving, FIRST_RADIUS / 2
        )
        descend(
            trail,
            Model.first(piece, point, values, slopes),
            low,
            high,
            iterations=10,
            tolerance=1e-4,
            wide=True,
        )
        if trail.best is not start:
            self.improve(trail.best)

    def _first_model(self, piece: Piece, point: Floats) -> Model:
        model = Model.first(piece, point, *self._measure(piece, point, self._moving))
        flat = self._varies & ~model.slopes.any(axis=1)
        levels, broken = model.values[1:], model.values[1:] > 0
        # A limit that is far out may be flat without harm, if another still shows the way.
        stuck = flat[0] or flat[1:][np.abs(levels) < 1].any() or (broken.any() and flat[1:][broken].all())
        if stuck and not self.rough:
            self.rough = True
            return self._first_model(piece, point)
        return model

    def _is_outclassed(self, model: Model) -> bool:
        """Whether the best point so far beats this optimum by more than rounding could make up."""
        best = first_objective(self.evaluator.best)[0]
        rounding = (
            np.abs(model.slopes[0]) @ (model.piece.grid.steps / model.piece.polytope.scale) / model.unit
        )
        return bool(model.merit(model.values, 20.0) > model.merit(best, 20.0) + rounding + 1e-3)

    def _settle(self, trail: Trail, model: Model) -> None:
        """Try the recipes and steps around the trail's best point until they bring no more."""
        piece, failures = model.piece, 0
        if piece.recipes.apply:
            self._descend_within(trail, model, *other_recipes(piece, model.point, self.rng))
        for _ in range(5 * self._patience):
            best = trail.best
            if not failures:
                values, slopes = self._measure(piece, best.points[0], self._moving, 1 / 3)
                model = replace(model, point=best.points[0], values=values, slopes=slopes)
                if not np.isfinite(values).all():
                    return
                if piece.recipes.apply:
                    self._descend_within(trail, model, *other_recipes(piece, model.point, self.rng))
                if self._stepped and self._continuous and trail.best is best:
                    self._descend_within(
                        trail, model, *other_steps(piece, model.point, self._moving, self.rng)
                    )
            if self._stepped and trail.best is best:
                self._lattice(piece).polish(trail, model)
            failures = 0 if trail.best.gains_on(best, 1e-7 * model.unit) else failures + 1
            if failures >= (self._patience if self._stepped else 1):
                return

    def _descend_within(self, trail: Trail, model: Model, lows: Floats, highs: Floats) -> None:
        """Score the model's optimum within several bounds, and descend within the most promising."""
        lows, highs = held(lows, highs, model.point, ~self._moving)
        keys = [bounds.tobytes() for bounds in np.hstack([lows, highs])]
        fresh = np.flatnonzero([key not in self._tried for key in keys])
        if not len(fresh):
            return
        lows, highs = lows[fresh], highs[fresh]
        ends, _, misses = model.best_within(lows, highs, np.full((1, len(model.values) - 1), 1e-5))
        hopeful = np.lexsort((model.expected_merit(model.moves(ends), 20.0), misses > 1e-3))[
            : 4 * self._patience
        ]
        merits = model.merit(first_objective(trail.evaluate(ends[hopeful])), 3.0)
        for row in hopeful[np.argsort(merits, kind="stable")[: self._patience]]:
            self._tried.add(keys[fresh[row]])
            if misses[row] <= 1e-3:
                values, slopes = self._measure(model.piece, ends[row], lows[row] < highs[row])
                start = replace(model, point=ends[row], values=values, slopes=slopes)
                reached = self._descend(trail, start, lows[row], highs[row], [])
                if (model.piece.grid.stepped & (lows[row] < highs[row])).any():
                    self._lattice(model.piece).polish(trail, reached)

    def _measure(
        self, piece: Piece, point: Floats, moving: Bools, reach: float = 1.0
    ) -> tuple[Floats, Floats]:
        width = reach * FIRST_RADIUS / 2 if self.rough else 0.0
        return measure(self.evaluator, first_objective, piece, point, moving, width)

    def _descend(self, trail: Trail, model: Model, low: Floats, high: Floats, known: list[Floats]) -> Model:
        # Precision finer than a step would only be rounded away.
        coarse = self.rough or bool((model.piece.grid.stepped & (low < high)).any())
        return descend(
            trail,
            model,
            low,
            high,
            iterations=min(self._iterations, 12) if self.rough else self._iterations,
            tolerance=1e-4 if coarse else self._tolerance,
            wide=self.rough,
            known=known,
        )
