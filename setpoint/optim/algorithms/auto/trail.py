"""One line of search, which keeps its own best point apart from the whole search's."""

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.quadratic import Goal, Measured, nudged, slopes
from setpoint.optim.space.piece import Piece


class Trail:
    """`waiting` points are scored along with the next batch, which costs less than one of their own."""

    def __init__(self, evaluator: Evaluator, start: Batch):
        self.evaluator, self.best = evaluator, start
        self.waiting = start.points[:0]

    @classmethod
    def at(cls, evaluator: Evaluator, point: Floats) -> "Trail":
        """From a point that is not yet scored."""
        trail = cls(
            evaluator, Batch(point[None], np.full((1, 1), np.inf), np.empty((1, 0)), np.full(1, np.inf))
        )
        trail.waiting = point[None]
        return trail

    def evaluate(self, points: Floats) -> Batch:
        waited = len(self.waiting)
        batch = self.evaluator.evaluate(np.concatenate([self.waiting, points]))
        self.best, self.waiting = self.best.or_better(batch), points[:0]
        return batch[waited:]

    def flush(self) -> None:
        if len(self.waiting):
            self.evaluate(self.waiting[:0])

    def propose(self, points: Floats) -> None:
        self.waiting = points

    def measure(self, goal: Goal, piece: Piece, point: Floats, moving: Bools) -> Measured:
        waited, probes = len(self.waiting), nudged(piece, point, moving)
        batch = self.evaluator.probe(probes, self.waiting if waited else None)
        if waited:
            self.best, self.waiting = self.best.or_better(batch[:waited]), probes[:0]
        return slopes(piece, batch.points[waited:], goal(batch)[waited:], moving)
