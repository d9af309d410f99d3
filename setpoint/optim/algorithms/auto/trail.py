"""One line of search, which keeps its own best point apart from the whole search's."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator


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

    def probe(self, probes: Floats) -> Batch:
        waited = len(self.waiting)
        batch = self.evaluator.probe(probes, self.waiting if waited else None)
        if waited:
            self.best, self.waiting = self.best.or_better(batch[:waited]), probes[:0]
        return batch[waited:]
