"""Running one optimizer on one problem."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from setpoint.errors import SetpointError
from setpoint.optim.evaluator import BudgetSpent, Evaluator
from setpoint.optim.problem import Problem, Solution
from setpoint.optim.registry import Optimizer, check_optimizer, find_optimizer


def solve(
    problem: Problem,
    optimizer: str | Optimizer = "auto",
    options: Mapping[str, Any] | None = None,
    *,
    seed: int,
    evaluations: int | None = None,
) -> Solution:
    """Search the problem. `evaluations`, given here or as an option, are spent in full."""
    settings = dict(options or {})
    if evaluations is not None:
        settings["evaluations"] = evaluations
    found = find_optimizer(optimizer)
    check_optimizer(found, settings, len(problem.maximize))
    if problem.space.empty:
        raise SetpointError("The bounds, steps, sums and region leave no point to search. Widen the bounds.")
    asked = settings.pop("evaluations", None)
    evaluator = Evaluator(problem, asked or found.evaluations, exhaustive=asked is not None)
    with suppress(BudgetSpent), np.errstate(all="ignore"):
        found.search(evaluator, np.random.default_rng(seed), **settings)
    return evaluator.solution()
