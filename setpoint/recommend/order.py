"""One order, from start to finish: region, problem, search, tidy, check, explain."""

from setpoint.data import Order
from setpoint.errors import SetpointError
from setpoint.recommend.admission import refused
from setpoint.recommend.answers import Answer
from setpoint.recommend.explain.describe import describe, describe_short_history, describe_unreachable
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import formulate
from setpoint.recommend.rounding import shown_space
from setpoint.recommend.search import Search, find_settings
from setpoint.recommend.tidy import tidy
from setpoint.uncertainty.chance_constraints import rows_needed


def answer_or_fault(shared: tuple[FittedPlant, Search], order: Order) -> Answer | SetpointError:
    """One order's fault must not end its book."""
    plant, search = shared
    try:
        return answer_order(plant, order, search)
    except SetpointError as error:
        return error
    except Exception as error:
        return refused(
            order, f"This order could not be worked out ({type(error).__name__}: {error}). Check its values."
        )


def answer_order(plant: FittedPlant, order: Order, search: Search) -> Answer:
    problem = formulate(plant, order, search.seed)
    if isinstance(problem, Answer):
        return problem
    if problem.confidence is not None and problem.chance.rows < rows_needed(problem.confidence):
        return describe_short_history(problem, problem.confidence)
    found = find_settings(problem, search)
    if not found.passes:
        return describe_unreachable(problem, found, search.explain)
    tidied = tidy(problem, found)
    checked = problem.accepts(point := tidied.point) or problem.within(shown_space(problem, point)).accepts(
        point
    )
    return describe(problem, tidied if checked else found, search.explain)
