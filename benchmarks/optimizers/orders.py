"""Orders of the simulated examples and of the measured tables, posed as `setpoint run` poses them."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import setpoint
from benchmarks.optimizers.standard import Instance
from benchmarks.plants import split_plant
from setpoint.data import Order, read_orders
from setpoint.optim import solve
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.fitting import fit_plant
from setpoint.recommend.problem import OrderProblem, formulate
from setpoint.workers import Workers

MEASURED = ("plate-mill", "alloying", "concrete")
ORDERS = 3
LONG_RUN = 12_000


def example(name: str) -> list[Instance]:
    """An example that asks for a front keeps only its first maximised objective."""
    with TemporaryDirectory() as folder:
        plant = setpoint.load(setpoint.example(name, folder), store=False, jobs=1)
        if len(plant.scenario.objectives) > 1:
            single = {"minimize": (), "maximize": plant.scenario.maximize[:1], "weights": {}}
            plant = setpoint.load(plant.scenario.model_copy(update=single), store=False, jobs=1)
        return _solvable(plant.fitted, plant.orders().orders)


def measured(name: str, data_folder: Path) -> list[Instance]:
    """Held-out rows are the orders, without their plans."""
    split = split_plant(name, data_folder)
    scenario, history = split.scenario, split.training
    fitted = fit_plant(scenario, history, None, Workers(1), {})
    table = split.orders.drop(columns=list(scenario.setpoints)).drop_duplicates(list(scenario.context))
    return _solvable(fitted, read_orders(scenario, history, table).orders)


def _solvable(fitted: FittedPlant, orders: Iterable[Order]) -> list[Instance]:
    """The first orders with room to move for which `de` meets the limits, so that `auto` has no say."""
    instances = []
    for problem in (formulate(fitted, order, fitted.scenario.seed) for order in orders):
        if not isinstance(problem, OrderProblem) or (problem.space.box[0] == problem.space.box[1]).all():
            continue
        if solve(problem.for_optimizer, "de", seed=0, evaluations=1000).feasible:
            usual = float(problem.evaluate(problem.allowed_usual[None])[0][0, 0])
            instances.append(Instance(problem.for_optimizer, usual, _best_known(problem)))
        if len(instances) == ORDERS:
            break
    return instances


def _best_known(problem: OrderProblem) -> float | None:
    """From long runs, so that the best of the race does not close the gap by definition."""
    runs = [solve(problem.for_optimizer, name, seed=1000, evaluations=LONG_RUN) for name in ("auto", "de")]
    found = [float(run.objectives[0]) for run in runs if run.feasible]
    return min(found, key=lambda value: value * problem.signs[0], default=None)
