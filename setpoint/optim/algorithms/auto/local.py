"""From one starting point to a local optimum that lies on the steps and meets the recipes."""

from dataclasses import replace

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.algorithms.auto.descent import (
    FIRST_RADIUS,
    Model,
    descend,
    first_model,
    first_objective,
    measure,
)
from setpoint.optim.algorithms.auto.lattice import polish
from setpoint.optim.algorithms.auto.variants import held, other_recipes, other_steps
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator


class LocalSearch:
    """`sample` is any scored points: what varies among them but has no slope must be terraced."""

    def __init__(self, evaluator: Evaluator, rng: np.random.Generator, sample: Batch, *, brief: bool):
        self.evaluator, self.rng = evaluator, rng
        self.rough = False
        self._varies = np.ptp(first_objective(sample), axis=0) > 0
        self._iterations = 8 if brief else 20 + 2 * evaluator.size
        self._tolerance = 1e-5 if brief else 1e-8
        self._patience = 1 if brief else 3
        space = evaluator.space
        self._chosen = space.choices > 0
        self._moving = (evaluator.span > 0) & ~self._chosen
        self._stepped = bool((self._moving & space.grid.stepped).any())
        self._continuous = bool((self._moving & ~space.grid.stepped).any())
        self._optima: list[Floats] = []
        self._seen: set[bytes] = set()
        self._model: Model | None = None

    def descend_from(self, start: Floats) -> None:
        """Descend with the start's choices: first free of the recipes, then within the nearest one."""
        piece = self.evaluator.space.piece_at(start)
        low, high = held(piece.lower, piece.upper, start, ~self._moving)
        point = np.clip(piece.polytope.project(start[None], low[None], high[None])[0][0], low, high)
        model = first_model(self.evaluator, first_objective, piece, point, self._moving, self._width)
        terraced = self._varies & ~model.slopes.any(axis=1) & (model.values > -1)
        terraced[0] = self._varies[0] and not model.slopes[0].any()
        if terraced.any() and self._moving.any() and not self.rough:
            self.rough = True
            model = first_model(self.evaluator, first_objective, piece, point, self._moving, self._width)
        best = self.evaluator.best
        model = self._descend(model, low, high, self._optima)
        self._optima.append(model.point)
        if piece.recipes.apply:
            bounds = piece.bounds_at(piece.repair(model.point[None]))
            model = self._descend_within(model, *held(*bounds, start, ~self._moving))
        if self.evaluator.best is not best or self._model is None:
            self._model = model

    def refine(self) -> None:
        """Try the steps and recipes around the best point until they bring no more."""
        recipes, failures = self.evaluator.space.recipes.apply, 0
        if not (recipes or self._stepped) or not self._moving.any():
            return
        model = None
        for _ in range(6 * self._patience):
            best = self.evaluator.best
            if model is None or not failures:
                model = self._model_at(best.points[0])
            if not np.isfinite(model.values).all():
                return
            if recipes and not failures:
                bounds = other_recipes(model.piece, model.point, self.rng)
                self._descend_within(model, *held(*bounds, model.point, ~self._moving))
            if self._stepped and self.evaluator.best is best:
                if self._continuous and not failures:
                    self._descend_within(
                        model, *other_steps(model.piece, model.point, ~self._moving, self.rng)
                    )
                if self.evaluator.best is best:
                    polish(self.evaluator, model, self.rng, self._seen)
            failures = 0 if self.evaluator.best.gains_on(best, 1e-7 * model.unit) else failures + 1
            if failures >= (self._patience if self._stepped else 1):
                return

    @property
    def _width(self) -> float:
        return FIRST_RADIUS / 2 if self.rough else 0.0

    def _model_at(self, point: Floats) -> Model:
        """Fresh slopes, with the curvature that the best descent learnt."""
        assert self._model is not None
        piece = self.evaluator.space.piece_at(point)
        values, slopes = measure(self.evaluator, first_objective, piece, point, self._moving, self._width / 3)
        return replace(self._model, piece=piece, point=point, values=values, slopes=slopes)

    def _descend_within(self, model: Model, lows: Floats, highs: Floats) -> Model:
        """Score the model's optimum within several bounds, and descend within the most promising."""
        ends, _ = model.best_within(lows, highs, np.full((1, len(model.values) - 1), 1e-5))
        merits = model.expected_merit(ends, 20.0)
        merits[model.piece.polytope.distance(ends, model.piece.slack) > 1e-4] = np.inf
        hopeful = np.argsort(merits, kind="stable")[: 4 * self._patience]
        scored = self.evaluator.evaluate(ends[hopeful])
        fresh = [
            row
            for row in hopeful[np.argsort(model.merit(first_objective(scored), 3.0), kind="stable")]
            if lows[row].tobytes() + highs[row].tobytes() not in self._seen and merits[row] < np.inf
        ]
        reached = model
        for row in fresh[: min(2, self._patience)][::-1]:
            self._seen.add(lows[row].tobytes() + highs[row].tobytes())
            moving = lows[row] < highs[row]
            values, slopes = measure(
                self.evaluator, first_objective, model.piece, ends[row], moving, self._width
            )
            start = replace(model, point=ends[row], values=values, slopes=slopes)
            reached = self._descend(start, lows[row], highs[row], [])
        return reached

    def _descend(self, model: Model, low: Floats, high: Floats, known: list[Floats]) -> Model:
        # Precision finer than a step would only be rounded away.
        coarse = self.rough or bool((model.piece.grid.stepped & (low < high)).any())
        return descend(
            self.evaluator,
            model,
            low,
            high,
            iterations=min(self._iterations, 12) if self.rough else self._iterations,
            tolerance=1e-4 if coarse else self._tolerance,
            wide=self.rough,
            known=known,
        )
