"""Search over arrays: spaces, problems and optimizers. Nothing here knows of plants."""

from setpoint.optim.algorithms.auto.easing import gains_between_steps
from setpoint.optim.batch import Batch
from setpoint.optim.evaluator import Evaluator
from setpoint.optim.problem import Problem, Solution, Trace
from setpoint.optim.registry import (
    MAX_EVALUATIONS,
    Optimizer,
    check_optimizer,
    find_optimizer,
    optimizer_names,
    register_optimizer,
)
from setpoint.optim.solving import solve
from setpoint.optim.space.hull import Region
from setpoint.optim.space.space import Space

__all__ = [
    "MAX_EVALUATIONS",
    "Batch",
    "Evaluator",
    "Optimizer",
    "Problem",
    "Region",
    "Solution",
    "Space",
    "Trace",
    "check_optimizer",
    "find_optimizer",
    "gains_between_steps",
    "optimizer_names",
    "register_optimizer",
    "solve",
]
