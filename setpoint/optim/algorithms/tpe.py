"""Optuna's tree-structured Parzen estimator. Each proposal costs milliseconds, so it suits small budgets."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from setpoint.optim.algorithms.options import Count
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator


def tpe(
    evaluator: Evaluator, rng: np.random.Generator, *, startup: Count = 20, population: Count = 1
) -> None:
    """Scores `startup` starting points, then proposes `population` points at a time."""
    choices = evaluator.space.choices
    shapes: dict[str, BaseDistribution] = {
        str(index): CategoricalDistribution(range(count)) if count else FloatDistribution(0, 1)
        for index, count in enumerate(choices.tolist())
    }

    def tell(batch: Batch) -> None:
        """The sampler learns from the points as they were repaired."""
        values = np.where(choices > 0, batch.points, evaluator.to_unit(batch.points))
        for row, cost, violation in zip(values.tolist(), batch.cost, batch.violation, strict=True):
            trial = optuna.trial.create_trial(
                params=dict(zip(shapes, row, strict=True)),
                distributions=shapes,
                value=float(cost),
                constraints={"violation": float(violation)},
            )
            study.add_trial(trial)

    with _quiet():
        sampler = optuna.samplers.TPESampler(n_startup_trials=startup, seed=int(rng.integers(2**31)))
        study = optuna.create_study(sampler=sampler)
        tell(evaluator.evaluate(evaluator.initial(startup, rng)))
        while True:
            trials = [study.ask(shapes) for _ in range(population)]
            values = np.array([[trial.params[name] for name in shapes] for trial in trials], float)
            for trial in trials:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
            tell(evaluator.evaluate(np.where(choices > 0, values, evaluator.from_unit(values))))


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
