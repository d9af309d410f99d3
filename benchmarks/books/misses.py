"""With a price on a miss: the share of the attainable fall in true expected cost that the advice gets."""

import numpy as np

import setpoint
from benchmarks.truth.cases import Case
from benchmarks.truth.process import TrueProcess
from setpoint.optim import Problem, solve
from setpoint.recommend.problem import formulate

ROWS, ORDERS = 1000, 4
SEARCHED_RUNS, JUDGED_RUNS = 1500, 50_000


def measure(name):
    """Unless the example prices it, a miss costs as much as the objective usually is: the order is remade."""
    case = Case(name, ROWS, unlogged=0)
    history, orders = case.plant.history(ROWS, 0), case.plant.orders(ORDERS, 0)
    scenario = case.scenario("setpoint") | {"orders": None, "confidence": None}
    scenario["data"] = {key: value for key, value in scenario["data"].items() if key != "path"}
    if "off_spec_cost" not in scenario:
        read = setpoint.load(scenario, history)
        usual = orders.join(case.plant.usual(orders))
        columns = usual.join(case.plant.truth(usual)).select_dtypes("number").to_dict("series")
        objective = read.scenario.graph.with_formulas(columns, ORDERS)[read.scenario.objectives[0]]
        scenario["off_spec_cost"] = float(np.abs(objective).mean())
    plant = setpoint.load(scenario, history, jobs=1)
    run, usual = plant.run(orders, explain=False), case.plant.usual(orders)[list(plant.scenario.setpoints)]
    costs = [
        _true_costs(case, plant, order, answer, point)
        for order, answer, point in zip(run.orders, run.answers, usual.to_numpy(), strict=True)
        if answer.status == "ok"
    ]
    before, advised, best = np.sum(costs, axis=0)
    return {
        "plant": name,
        "answered": f"{len(costs)} of {ORDERS}",
        "fall %": 100 * (before - advised) / abs(before),
        "of attainable %": 100 * (before - advised) / (before - best),
    }


def _true_costs(case, plant, order, answer, usual):
    """Of the operators' rule, the advice, and the best that a search of the truth finds in the region."""
    context = {name: value for name, value in order.shown.items() if not isinstance(value, str)}
    process = TrueProcess(case.plant, plant.scenario, context, order.limits)
    problem = formulate(plant.fitted, order, 0, holding=False)

    def expected(points, shocks):
        missed = 1 - process.pass_rates(points, shocks)
        return process.loss(process.values(points)) + answer.off_spec.price * missed

    shocks, advised = process.shocks(SEARCHED_RUNS, 1), plant.fitted.settings.unnamed(answer.setpoints)
    truth = Problem(
        problem.space,
        lambda points: (expected(points, shocks)[:, None], problem.score(points)[1].certain),
        starts=np.vstack([advised, problem.starts]),
    )
    found = [solve(truth, name, seed=0, evaluations=2500) for name in ("auto", "cmaes")]
    points = np.array([usual, advised, *(each.point for each in found if each.feasible)])
    before, *others = expected(points, process.shocks(JUDGED_RUNS, 0))
    return before, others[0], min(others)
