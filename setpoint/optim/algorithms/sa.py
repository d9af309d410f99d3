"""Simulated annealing with the plate study's settings, on several chains so that batches stay cheap."""

import numpy as np

from setpoint.optim.algorithms.options import Count, Positive, Share
from setpoint.optim.evaluator import Evaluator


def sa(
    evaluator: Evaluator,
    rng: np.random.Generator,
    *,
    chains: Count = 10,
    temperature: Positive = 100.0,
    cooling: Share = 0.95,
    levels: Count = 600,
) -> None:
    """The `levels` of temperature share the budget. A degree is 1% of the first points' range of cost."""
    first = evaluator.evaluate(evaluator.initial(max(chains, 20), rng))
    current, degree = first.best(chains), first.cost_range() / 100
    reach = np.full((chains, 1), 0.2)
    while True:
        moves = reach * evaluator.span + evaluator.space.steps / 3
        trial = evaluator.evaluate(current.points + moves * rng.standard_normal(current.points.shape))
        rise = np.where(
            trial.violation == current.violation,
            (trial.cost - current.cost) / degree,
            100 * (trial.violation - current.violation),
        )
        heat = temperature * cooling ** int(levels * evaluator.progress)
        taken = trial.beats(current) | (rng.random(chains) < np.exp(-rise / heat))
        current.update(taken, trial)
        # Steps settle where about a fifth of the moves are taken.
        reach = np.clip(reach * np.where(taken, 1.2, 0.955)[:, None], 1e-9, 0.5)
