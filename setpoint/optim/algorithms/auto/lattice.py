"""Searching the steps near the best point, with a local model to pick the few moves worth scoring."""

import math
from functools import cache

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.algorithms.auto.trail import Trail
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.quadratic import QuadraticModel
from setpoint.optim.space.piece import Piece

MOVES, DRAWN = 1000, 8000
HULL_ROUNDS = 4


def all_points(evaluator: Evaluator, most: int) -> Floats:
    """Every point of a space that has no more than `most` within its box. Of any other, none."""
    space = evaluator.space
    least, greatest = space.box
    if (space.steps[greatest > least] == 0).any():
        return np.empty((0, space.size))
    counts = np.where(greatest > least, np.rint((greatest - least) / space.steps) + 1, 1).tolist()
    if math.prod(counts) > most:
        return np.empty((0, space.size))
    places = np.arange(math.prod(counts))[:, None] // np.cumprod([1, *counts[:-1]]) % counts
    points = space.grid.nearest(least + places * space.steps)
    return points[space.contains(points)]


@cache
def _drawn_moves(size: int) -> tuple[Floats, ...]:
    """Short moves of a few variables, long ones of all, a jitter and some luck: dear to draw each time.

    A move is a column, since NumPy is several times slower along rows as short as a point.
    """
    rng, shape = np.random.default_rng(0), (DRAWN, size)
    chance, draw = rng.uniform(min(1.5 / size, 0.5), min(5 / size, 1), (DRAWN, 1)), rng.uniform(-1, 1, shape)
    few = np.sign(draw) * ((np.abs(draw) < chance) + 1.0 * (np.abs(draw) < chance / 5))
    far = rng.uniform(-1, 1, shape) * np.exp(rng.uniform(0, 2.5, (DRAWN, 1)))
    return few.T.copy(), far.T.copy(), rng.uniform(-0.6, 0.6, shape).T.copy(), rng.random(2 * DRAWN)


class Lattice:
    """Remembers the points of one piece that it has tried, and the faces of the hull that it has met.

    It proposes up to `scored` points at a time.
    """

    def __init__(self, evaluator: Evaluator, piece: Piece, rng: np.random.Generator, scored: int):
        self.piece, self.rng, self._scored = piece, rng, scored
        self._numeric_steps = piece.grid.stepped & (evaluator.space.choices == 0)
        self._seen: set[bytes] = set()
        self._normals, self._levels = np.empty((0, evaluator.size)), np.empty(0)

    def polish(self, trail: Trail, model: QuadraticModel) -> None:
        """Score the untried points around the model's own that it expects to beat the trail's best."""
        best, piece = trail.best, self.piece
        low, high = (
            np.minimum(np.maximum(end, piece.least), piece.most) for end in piece.bounds_at(model.point[None])
        )
        axes = self._numeric_steps & (low < high)[0]
        if not axes.any():
            return
        strides = np.diag(piece.grid.steps)[axes]
        whole, luck = self._moves(model, strides)
        points = np.minimum(np.maximum(model.point + (strides.T @ whole).T, low), high)
        points = piece.grid.balanced(points, low, high)
        moves = model.moves(points)
        # The Hessians are only roughly known, so each move takes its own chance on them.
        kept = self._may_be_inside(points)
        if best.violation[0] == 0:
            bend = (model.hessian[0] @ moves.T * moves.T).sum(axis=0) / 2
            gains = best.cost - (model.values[0] + moves @ model.gradient[0] + 1.5 * luck * bend)
            kept &= gains > 0
        rows = kept.nonzero()[0]
        points, across, luck = points[rows], moves.T.take(rows, axis=1), luck[rows]
        expected = model.values[:, None] + model.gradient @ across + 1.5 * luck * model.bending(across.T).T
        doubt = 0.05 * (1 - luck) * (np.abs(model.gradient) @ np.abs(across))
        violation = np.sqrt(np.square(np.maximum(expected - doubt, 0)[1:]).sum(axis=0))
        gains = gains[rows] * (violation == 0) if best.violation[0] == 0 else best.violation - violation
        hopeful = points[gains > 0][np.argsort(-gains[gains > 0], kind="stable")]
        chosen = self._first_inside(hopeful[piece.fits(hopeful, 1e-9)])
        if len(chosen):
            trail.evaluate(chosen)

    def _moves(self, model: QuadraticModel, strides: Floats) -> tuple[Floats, Floats]:
        """In steps: each single one, a few at a time, and long strides along the limits that bind.

        Each comes with its luck, from 0 to 1.
        """
        start = int(self.rng.integers(DRAWN - MOVES // 2))
        *drawn, luck = _drawn_moves(len(strides))
        few, far, jitter = (each[:, start : start + MOVES // 2] for each in drawn)
        gradient = model.gradient @ (strides / self.piece.polytope.scale).T
        binding = model.values > -2 * np.abs(gradient).max(axis=1)
        binding[0] = True
        normals = np.concatenate([gradient[binding], self.piece.sums[0] @ strides.T])
        normals /= np.maximum(np.hypot.reduce(normals, axis=1, keepdims=True), 1e-300)
        _, strengths, across = np.linalg.svd(normals, full_matrices=False)
        across, singles = across[strengths > 0.2 * strengths[0]], np.eye(len(strides))
        moves = np.concatenate([singles, -singles, few, (singles - across.T @ across) @ far + jitter], axis=1)
        return moves, luck.take(np.arange(moves.shape[1]) % MOVES + 2 * start)

    def _may_be_inside(self, points: Floats) -> Bools:
        return np.asarray((self._normals @ points.T >= self._levels[:, None]).all(axis=0))

    def _first_inside(self, points: Floats) -> Floats:
        """The first untried points in the hull. Each one outside yields a face that rules out many more."""
        chosen = points[:0]
        for _ in range(HULL_ROUNDS):
            rows: list[int] = []
            taken = 0
            for taken, key in enumerate(map(np.ndarray.tobytes, points), 1):
                if key not in self._seen:
                    self._seen.add(key)
                    rows.append(taken - 1)
                    if len(rows) + len(chosen) == self._scored:
                        break
            if not rows:
                break
            inside, normals, levels = self.piece.separate(points[rows])
            chosen = np.vstack([chosen, points[rows][inside]])
            if len(chosen) > self._scored // 2:
                break
            self._normals, self._levels = np.vstack([self._normals, normals]), np.append(self._levels, levels)
            points = points[taken:][self._may_be_inside(points[taken:])]
        return chosen
