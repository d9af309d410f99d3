"""One line of search, which keeps its own best point apart from the whole search's."""

from setpoint.arrays import Floats
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator


class Trail:
    def __init__(self, evaluator: Evaluator, start: Batch):
        self.evaluator, self.best = evaluator, start
        self.jumped = False  # Whether it has crossed a jump, as between the leaves of a tree.

    def evaluate(self, points: Floats) -> Batch:
        batch = self.evaluator.evaluate(points)
        self.best = self.best.or_better(batch)
        return batch

    def probe(self, probes: Floats, points: Floats | None) -> Batch:
        """The scored probes. Any `points` are evaluated in the same call, which costs less than two."""
        batch = self.evaluator.probe(probes, points)
        if points is None:
            return batch
        self.best = self.best.or_better(batch[: len(points)])
        return batch[len(points) :]
