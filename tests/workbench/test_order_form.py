"""An order on the page gets the command's answer, whatever its file holds."""

from functools import cache

import pandas as pd
import pytest

import setpoint
from setpoint.workbench import panels
from setpoint.workbench.order_form import order_form
from tests import kiln

ORDER = {"grade": "A", "size": 20}
OWN = [
    {},
    {"strength.min": 130, "heat": 150, "additive": 10, "idle": 5},
    {"load.equals": 170},
    {"strength.min": "none", "additive.max": 0},
    {"strength.min": "13O"},
    {"strength.min": "<130"},
    {"strength.min": 0},
    {"heat": "hot"},
    {"size": "?"},
]


def cells_of(answer):
    return answer.status, answer.setpoints, answer.pass_probability, answer.limits


@cache
def plant():
    orders = [ORDER | {"id": f"n{at}"} | own for at, own in enumerate(OWN)]
    return kiln.load(kiln.history(300), formulas={"load": "heat + additive"}, orders=orders)


@cache
def commands():
    return plant().run(explain=False).answers


@pytest.mark.parametrize("at", range(len(OWN)))
def test_a_listed_order_keeps_its_answer_even_once_edited(at):
    form, expected = order_form(plant()), commands()[at]
    cells = form.fields()["orders"][at]
    assert plant().run(form.book(cells), explain=False).answers == [expected]
    (renamed,) = plant().run(form.book(cells | {"id": "other"}), explain=False).answers
    assert cells_of(renamed) == cells_of(expected)
    assert (expected.status == "invalid") == (at > 3)
    (rated,) = plant().assess(form.trying(cells, {n: str(v) for n, v in expected.setpoints.items()}))
    assert (rated.status, rated.usual) == (expected.status, expected.usual)
    assert rated.pass_probability == pytest.approx(expected.pass_probability)


@pytest.mark.parametrize("column", [{"scale": 2}, {"unit": "cm"}])
def test_a_typed_value_is_in_the_scenarios_unit(column):
    data = {"columns": {"size": column}, "decimal": ","}
    own = setpoint.load(kiln.scenario(data=data, units={"size": "mm"}), kiln.history(100))
    (order,) = order_form(own).book({"grade": "A", "size": "40.125"}).orders
    assert order.context["size"] == 40.125


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"heat": 155, "additive": 10}, "load adds up to 165, not 170."),
        ({"heat": 168, "additive": 2}, "additive is 2, but must be 0 or at least 5."),
    ],
)
def test_settings_that_cannot_be_run_get_no_figures(settings, reason):
    setpoints = {"heat": {"price": 1}, "additive": {"price": 3, "min_if_used": 5}}
    own = kiln.load(
        kiln.history(300),
        setpoints=setpoints,
        formulas={"load": "heat + additive"},
        limits={"load": {"equals": 170}},
    )
    (rated,) = own.assess(pd.DataFrame([ORDER | settings]))
    assert (rated.inside, rated.reason) == (False, reason)
    assert "priced" not in panels.what_if(own.scenario, rated)


@pytest.mark.parametrize(
    ("settings", "lead"),
    [
        ({"additive": 16}, "Out of bounds. additive is 16, above its max of 15."),
        ({"heat": 140, "heat.min": 145}, "Out of bounds. heat is 140, below its min of 145."),
        ({"heat": 250}, "Outside history."),
    ],
)
def test_a_broken_bound_is_named_and_not_laid_to_history(settings, lead):
    own = kiln.load(kiln.history(300))
    (rated,) = own.assess(pd.DataFrame([ORDER | settings]))
    assert not rated.inside and lead in panels.what_if(own.scenario, rated)


def test_a_blend_has_one_usual_practice(tmp_path):
    path = setpoint.example("coke", tmp_path)
    path.write_text(path.read_text().replace("    tolerance: 2\n", "    model: linear\n"))
    coke = setpoint.load(path, jobs=1, store=False)
    form = order_form(coke)
    cells = form.fields()["orders"][0]
    (rated,) = coke.assess(form.trying(cells, {}))
    assert rated.usual == coke.run(form.book(cells), explain=False, evaluations=200).answers[0].usual
    assert rated.possible and sum(rated.setpoints.values()) == pytest.approx(100)
