"""The held-out plants for trials: practice is safe, and shows little of the saving within the bounds."""

import numpy as np
import pytest
from ruamel.yaml import YAML

from benchmarks.trials.held_out import HELD_OUT
from benchmarks.trials.recipe_plants import RECIPE_PLANTS
from benchmarks.truth.process import TrueProcess
from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders

PLANTS = RECIPE_PLANTS | HELD_OUT


@pytest.mark.parametrize("name", PLANTS)
def test_practice_passes_and_holds_little_of_the_saving(name, tmp_path):
    plant = PLANTS[name]()
    history, order = plant.history(300, seed=0), plant.orders(1, seed=0)
    history.to_csv(tmp_path / "simulated-history.csv", index=False)
    order.to_csv(tmp_path / "orders.csv", index=False)
    YAML().dump(YAML(typ="safe").load(plant.scenario) | {"orders": "orders.csv"}, tmp_path / "plant.yaml")
    scenario = load_scenario(tmp_path / "plant.yaml")
    (read,) = read_orders(scenario, load_history(scenario)).orders
    process, names = TrueProcess(plant, scenario, read.context, read.limits), list(scenario.setpoints)
    shocks = process.shocks(500, seed=0)

    usual = plant.usual(order)[names].to_numpy()[0]
    practice = history.loc[history[plant.product] == order[plant.product][0], names].to_numpy()
    low, high = np.array([(each.min, each.max) for each in scenario.setpoints.values()]).T
    assert ((low <= practice) & (practice <= high)).all()
    assert process.pass_rates(practice, shocks).min() > 0.9

    points = np.random.default_rng(0).uniform(low, high, (1000, len(names)))
    if "total" in read.limits:
        points *= read.limits["total"].equals / points.sum(axis=1, keepdims=True)
    points = points[((low <= points) & (points <= high)).all(axis=1)]
    passing = points[process.pass_rates(points, shocks) >= 0.9]
    cost, practised, best = (process.loss(process.values(x)).min() for x in (usual[None], practice, passing))
    assert best < 0.85 * cost
    assert cost - practised < 0.1 * (cost - best)
