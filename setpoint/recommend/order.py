"""One order, from start to finish: region, problem, search, tidy, check, explain."""

from collections.abc import Callable
from typing import TypeVar

from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.recommend.admission import refused
from setpoint.recommend.answers import Answer
from setpoint.recommend.explain.describe import describe, describe_short_history, describe_unreachable
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.recommend.search import Found, Search, find_settings
from setpoint.recommend.tidying.rounding import passes_as_shown
from setpoint.recommend.tidying.tidy import tidy
from setpoint.uncertainty.chance_constraints import rows_needed

Done = TypeVar("Done")


def answer_or_fault(shared: tuple[FittedPlant, Search], order: Order) -> Answer | SetpointError:
    plant, search = shared
    return guarded(order, lambda: answer_order(plant, order, search))


def guarded(order: Order, work: Callable[[], Done]) -> Done | Answer | SetpointError:
    """One order's fault must not end its book."""
    try:
        return work()
    except SetpointError as error:
        return error
    except Exception as error:
        return refused(
            order, f"This order could not be worked out ({type(error).__name__}: {error}). Check its values."
        )


def answer_order(plant: FittedPlant, order: Order, search: Search) -> Answer:
    settled = settle(plant, order, search)
    return settled if isinstance(settled, Answer) else describe(*settled, search.explain)


def settle(plant: FittedPlant, order: Order, search: Search) -> tuple[OrderProblem, Found] | Answer:
    """The order's problem and its checked settings, or else its refusal."""
    problem = formulate(plant, order, search.seed)
    if isinstance(problem, Answer):
        return problem
    if problem.confidence is not None and problem.chance.rows < rows_needed(problem.confidence):
        return describe_short_history(problem, problem.confidence)
    found = find_settings(problem, search)
    if not found.passes:
        return describe_unreachable(problem, found, search.explain)
    tidied = tidy(problem, found)
    return problem, tidied if (tidied.point == found.point).all() or passes_as_shown(
        problem, tidied.point
    ) else found
