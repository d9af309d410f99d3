"""What the page needs to draw its form: the fields, and the scenario's orders as rows to fill it with."""

from typing import Any

import pandas as pd

from setpoint.api import Plant
from setpoint.data import History, Order
from setpoint.data.history.pass_fail import DIGITS
from setpoint.data.history.table import Value
from setpoint.data.precision import setpoint_decimals
from setpoint.errors import SetpointError
from setpoint.reports.cells import labelled
from setpoint.scenarios import Scenario
from setpoint.web.bodies import Row, frame_of, json_time
from setpoint.wording import counted, first_few

MOST_ORDERS = 2000


def form_of(plant: Plant) -> dict[str, Any]:
    scenario, history = plant.scenario, plant.history
    decimals = setpoint_decimals(scenario, history)
    bounded = [*scenario.results, *scenario.setpoints]
    worded = {*history.categories, *(name for name, words in history.pass_fail.items() if words != DIGITS)}
    notes = [plant.problem] if plant.problem else []
    try:
        orders = plant.orders().orders if scenario.orders is not None else ()
    except SetpointError as error:
        orders = ()
        notes.append(str(error))
    # As a row again, an order would lose its bad cell, and be answered without it.
    if invalid := [order for order in orders if order.problem]:
        ids = first_few(order.id for order in invalid)
        notes.append(
            f"The list leaves out {counted(len(invalid), 'invalid order')}: {ids}. {invalid[0].problem}"
        )
        orders = tuple(order for order in orders if not order.problem)
    if len(orders) > MOST_ORDERS:
        notes.append(f"The list holds the first {MOST_ORDERS:,} of {len(orders):,} orders.")

    def field(name: str) -> dict[str, Any]:
        allowed = scenario.setpoints[name].choices if name in scenario.setpoints else None
        choices = allowed or history.categories.get(name)
        return {"name": name, "label": labelled(scenario, name), "choices": choices}

    return {
        "name": scenario.name,
        "context": [field(name) for name in scenario.context],
        "setpoints": [
            field(name)
            | {"min": setpoint.min, "max": setpoint.max, "step": setpoint.step, "decimals": decimals[name]}
            for name, setpoint in scenario.setpoints.items()
        ],
        "bounded": [field(name) for name in bounded if name not in worded],
        "objective": bool(scenario.objectives),
        "orders": [_row_of(scenario, history, order) for order in orders[:MOST_ORDERS]],
        "answerable": bool(scenario.objectives or scenario.limits or scenario.specs),
        "latest": {name: history.shown(name, history.columns[name][-1]) for name in scenario.context},
        "notes": notes,
    }


def as_filed(scenario: Scenario, order: Row) -> pd.DataFrame:
    """The page works in the scenario's units, but a column headed as in history is read in its file's."""
    frame = frame_of([order])
    for name, column in scenario.data.columns.items():
        if name in frame and column.header in (None, name) and isinstance(value := frame[name][0], float):
            frame[name] = (value - column.offset) / column.scale
    return frame


def _row_of(scenario: Scenario, history: History, order: Order) -> dict[str, Value]:
    """The order as a row again. Of its limits only its own are kept, so that specs follow a changed grade."""
    plan = {name: history.shown(name, code) for name, code in order.plan.items()}
    time = (
        {scenario.data.time: json_time(order.time)} if scenario.data.time and order.time is not None else {}
    )
    return {"id": order.id, **time, **order.groups, **order.shown, **plan, **order.own_limits}
