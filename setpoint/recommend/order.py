"""One order, from start to finish: region, problem, search, tidy, check, explain."""

from setpoint.data import Order
from setpoint.recommend.answers import Answer
from setpoint.recommend.explain.describe import describe, describe_short_history, describe_unreachable
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.problem import formulate
from setpoint.recommend.search import Search, find_settings
from setpoint.recommend.tidy import tidy
from setpoint.uncertainty.chance_constraints import rows_needed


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
    return describe(problem, tidied if problem.accepts(tidied.point) else found, search.explain)
