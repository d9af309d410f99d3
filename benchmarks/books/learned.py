"""Coke blends under a learned model and two short stocks: the plan against first come, first served."""

import time

import setpoint
from benchmarks.truth.cases import Case

SHORT = {"semi_soft_pct": 0.6, "local_pct": 0.7}  # Of what the orders would use alone.


def measure(count):
    case = Case("coke", 600)
    history, orders = case.plant.history(case.rows, 0), case.plant.orders(int(count), 0)
    scenario = case.scenario("setpoint") | {"data": {}, "orders": None}
    free = setpoint.load(scenario, history, jobs=1)
    alone, seconds_alone = _timed(free, orders)
    stocks = {name: round(share * alone.table[name].sum()) for name, share in SHORT.items()}
    totals = {name: {"max": stock} for name, stock in stocks.items()}
    planned, seconds = _timed(setpoint.load(scenario | {"totals": totals}, history, jobs=1), orders)
    queued = []
    for row in range(len(orders)):
        left = {
            f"{name}.max": min(stock, free.scenario.setpoints[name].max) for name, stock in stocks.items()
        }
        queued.append(answer := free.run(orders[row : row + 1].assign(**left), explain=False).answers[0])
        stocks = {name: stock - answer.setpoints.get(name, 0) for name, stock in stocks.items()}
    costs = [answer.predicted["cost"].value for answer in queued if answer.status == "ok"]
    cost = planned.table["cost"]
    return {
        "orders": len(orders),
        "answered": cost.count(),
        "answered first come": len(costs),
        "gain in mean cost %": 100 * (1 - cost.mean() * len(costs) / sum(costs)),
        "gap to bound %": None if planned.gap is None else 100 * planned.gap / cost.sum(),
        "times as long": seconds / seconds_alone,
    }


def _timed(plant, orders):
    plant.run(orders[:1])  # Compiles and trains.
    started = time.process_time()
    return plant.run(orders), time.process_time() - started
