"""Searching the steps near the best point, with a local model to pick the few moves worth scoring."""

import math

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.algorithms.auto.model import QuadraticModel
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.space.piece import Piece

MOVES = 1000
SCORED = 16
HULL_ROUNDS = 4


def all_points(evaluator: Evaluator, most: int) -> Floats | None:
    """Every point of a space that has no more than `most` within its box."""
    space = evaluator.space
    least, greatest = space.box
    if (space.steps[greatest > least] == 0).any():
        return None
    counts = np.where(greatest > least, np.rint((greatest - least) / space.steps) + 1, 1).tolist()
    if math.prod(counts) > most:
        return None
    places = np.arange(math.prod(counts))[:, None] // np.cumprod([1, *counts[:-1]]) % counts
    points = space.grid.nearest(least + places * space.steps)
    return points[space.contains(points)]


class Lattice:
    """Remembers the points of one piece that it has tried, and the faces of the hull that it has met."""

    def __init__(self, evaluator: Evaluator, piece: Piece, rng: np.random.Generator):
        self.piece, self.rng = piece, rng
        self._numeric_steps = piece.grid.stepped & (evaluator.space.choices == 0)
        self._seen: set[bytes] = set()
        self._normals, self._levels = np.empty((0, evaluator.size)), np.empty(0)

    def polish(self, trail: Trail, model: QuadraticModel) -> None:
        """Score the untried points around the model's own that it expects to beat the trail's best."""
        best, piece = trail.best, self.piece
        low, high = (np.clip(end, piece.least, piece.most) for end in piece.bounds_at(model.point[None]))
        axes = self._numeric_steps & (low < high)[0]
        if not axes.any():
            return
        strides = np.diag(piece.grid.steps)[axes]
        points = piece.grid.balanced(
            np.clip(model.point + self._moves(model, strides) @ strides, low, high), low, high
        )
        points = points[self._may_be_inside(points)]
        moves = model.moves(points)
        # The Hessian are only roughly known, so each move takes its own chance on them.
        luck = self.rng.random((len(points), 1))
        expected = model.values + moves @ model.gradient.T + 1.5 * luck * model.bending(moves)
        doubt = 0.05 * (1 - luck) * (np.abs(moves) @ np.abs(model.gradient[1:]).T)
        violation = np.sqrt((np.maximum(expected[:, 1:] - doubt, 0) ** 2).sum(axis=1))
        if best.violation[0] == 0:
            gains = np.where(violation == 0, (best.cost - expected[:, 0]) / model.unit, 0.0)
        else:
            gains = best.violation - violation
        hopeful = points[gains > 0][np.argsort(-gains[gains > 0], kind="stable")]
        chosen = self._first_inside(hopeful[piece.fits(hopeful, 1e-9)])
        if len(chosen):
            trail.evaluate(chosen)

    def _moves(self, model: QuadraticModel, strides: Floats) -> Floats:
        """Whole steps: each single one, a few at a time, and long strides along the limits that bind."""
        size, half = len(strides), MOVES // 2
        chance = self.rng.uniform(min(1.5 / size, 0.5), min(5 / size, 1), (half, 1))
        luck = self.rng.uniform(-1, 1, (half, size))
        few = np.sign(luck) * ((np.abs(luck) < chance) + 1.0 * (np.abs(luck) < chance / 5))
        gradient = model.gradient @ (strides / self.piece.polytope.scale).T
        binding = np.concatenate([[True], model.values[1:] > -2 * np.abs(gradient[1:]).max(axis=1)])
        normals = np.vstack([gradient[binding], self.piece.sums[0] @ strides.T])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        far = self.rng.uniform(-1, 1, (half, size)) * np.exp(self.rng.uniform(0, 2.5, (half, 1)))
        far -= far @ np.linalg.pinv(normals, rcond=0.2) @ normals
        far += self.rng.uniform(-0.6, 0.6, far.shape)
        return np.vstack([np.eye(size), -np.eye(size), few, far])

    def _may_be_inside(self, points: Floats) -> Bools:
        return np.asarray((points @ self._normals.T >= self._levels).all(axis=1))

    def _first_inside(self, points: Floats) -> Floats:
        """The first untried points in the hull. Each one outside yields a face that rules out many more."""
        chosen = points[:0]
        for _ in range(HULL_ROUNDS):
            rows: list[int] = []
            taken = 0
            for taken, point in enumerate(points, 1):
                if point.tobytes() not in self._seen:
                    self._seen.add(point.tobytes())
                    rows.append(taken - 1)
                    if len(rows) + len(chosen) == SCORED:
                        break
            if not rows:
                break
            inside, normals, levels = self.piece.polytope.separate(points[rows], self.piece.slack)
            chosen = np.vstack([chosen, points[rows][inside]])
            if len(chosen) > SCORED // 2:
                break
            self._normals, self._levels = np.vstack([self._normals, normals]), np.append(self._levels, levels)
            points = points[taken:][self._may_be_inside(points[taken:])]
        return chosen
