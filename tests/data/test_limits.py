"""No limit vanishes: each is decided and of the right size, or the order is refused."""

import re

import numpy as np
import pandas as pd
import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders, read_rows
from setpoint.data.limits.resolution import OrderLimit
from setpoint.errors import SetpointError
from setpoint.examples import write_example
from setpoint.files.reading import Upload

SPECS = [
    {"when": {"grade": "S355", "plate_mm": {"max": 20}}, "limits": {"strength": {"min": 350}}},
    {"when": {"grade": "S355", "plate_mm": {"min": 21}}, "limits": {"strength": {"min": 330, "max": 450}}},
]
SUM = {"formulas": {"total": "discharge_c + soak"}, "limits": {"total": {"equals": 1350}}}
SURFACE = {"outcomes": ["strength", "surface"], "limits": {"surface": {"equals": "OK"}}}


@pytest.fixture
def order_of(mill, scenario):
    """Reads one order, an S355 plate of 15 mm unless `cells` says otherwise, from a CSV file."""
    mill.loc[0, "plate_mm"] = np.nan
    mill["surface"] = np.where(mill.index % 5, "OK", "NG")

    def read(cells=(), **keys):
        built = scenario(**keys)
        frame = pd.DataFrame([{"grade": "S355", "C": 0.15, "plate_mm": 15} | dict(cells)])
        upload = Upload("orders.csv", frame.to_csv(index=False).encode())
        return read_orders(built, load_history(built, mill), upload).orders[0]

    return read


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"plate_mm": 20.5}, "No spec gives a limit on strength for grade S355 and plate_mm 20.5"),
        ({"grade": "S235"}, "`strength: none`"),
        ({"grade": "S356"}, "Did you mean 'S355'?"),
        ({"grade": "S235", "strength.min": None}, "No spec"),
        ({"grade": "S235", "strength.min": "None"}, "No spec"),
        ({"plate_mm": None}, "plate_mm is blank, so spec 1 may"),
        ({"strength.min": 0}, "would lift the limit of 350"),
        ({"strength.max": 340}, "strength.min 350 is above strength.max 340"),
        ({"strength.min": "?"}, "is not a number"),
        ({"strength.min": "unknown"}, "is not a number"),
        ({"strength.min": "FALSE"}, "is not a number"),
        ({"strength.min": "360-400"}, "'360-400'"),
        ({"strength.min": "<360"}, "wrong way"),
        ({"grade": "S235", "strength.min": 0}, "No spec"),
        ({"strength.min": -999}, "far from the scale of strength"),
        ({"strength.min": 3.6}, "far from the scale of strength"),
        ({"strength.max": 65000}, "far from the scale of strength"),
        ({"soak.max": 9000}, "far from the scale of soak"),
        ({"discharge_c.min": 1.18}, "far from the scale of discharge_c"),
        ({"discharge_c": 1.18}, "far from the scale of discharge_c"),
    ],
)
def test_an_order_with_a_doubtful_limit_is_refused(cells, problem, order_of):
    assert problem in order_of(cells, specs=SPECS).problem


@pytest.mark.parametrize(
    ("cells", "keys", "limit"),
    [
        ({"grade": "S235"}, {"limits": {"strength": "none"}}, None),
        ({}, {"limits": {"strength": "none"}}, (350, None)),
        ({"grade": "S235"}, {"limits": {"strength": {"min": 300}}}, (300, None)),
        ({"grade": "S235", "plate_mm": None}, {"limits": {"strength": {"min": 300}}}, (300, None)),
        ({"grade": "S235", "strength.min": 310}, {}, (310, None)),
        ({"grade": "S235", "strength.min": "none"}, {}, None),
        ({"plate_mm": 30, "strength.max": "none"}, {}, (330, None)),
        ({}, {"specs": [*SPECS, {"when": {"C": {"min": 0.12}}, "limits": {"strength": "none"}}]}, None),
        ({"strength.min": "-", "strength.max": "n/a"}, {}, (350, None)),
        ({"strength.min": "None"}, {}, (350, None)),
        ({"strength.min": "≥360"}, {}, (360, None)),
        ({"strength.min": 30, "strength.max": 4000}, {}, (30, 4000)),
    ],
)
def test_what_decides_a_limit(cells, keys, limit, order_of):
    order = order_of(cells, **{"specs": SPECS} | keys)
    assert order.problem is None
    assert order.limits.get("strength") == (limit and OrderLimit(*limit))


def test_an_empty_limit_or_the_other_end_decides_nothing(order_of):
    assert "No spec" in order_of({"grade": "S235"}, specs=SPECS, limits={"strength": None}).problem
    assert "No spec" in order_of({"grade": "S235", "strength.max": 500}, specs=SPECS[:1]).problem


def test_a_blank_hides_a_spec_even_where_limits_has_a_default(order_of):
    specs = [{"when": {"size": {"min": 4}}, "limits": {"strength": {"min": 350}}}]
    keys = {"formulas": {"size": "C * plate_mm"}, "limits": {"strength": {"min": 300}}, "specs": specs}
    assert "size is blank" in order_of({"plate_mm": None}, **keys).problem


def test_rounding_does_not_put_an_order_outside_a_spec(order_of):
    specs = [{"when": {"sum": {"max": 0.3}}, "limits": {"strength": {"min": 350}}}]
    order = order_of({"C": 0.1}, formulas={"sum": "C + 0.2"}, limits={"strength": "none"}, specs=specs)
    assert order.limits["strength"].min == 350


def test_a_setpoints_own_bounds_decide_it(order_of):
    specs = [{"when": {"grade": "S235"}, "limits": {"soak": {"min": 150}}}]
    assert "No spec" in order_of(specs=specs).problem
    keys = {"specs": specs, "setpoints": {"soak": {"min": 110}}}
    assert (order_of(**keys).problem, order_of(**keys).bounds["soak"]) == (None, (110, None))
    assert order_of({"grade": "S235", "soak.min": "none"}, **keys).bounds["soak"] == (110, None)
    assert "soak.min 150 is above" in order_of({"grade": "S235", "soak.max": 0}, **keys).problem


def test_an_orders_range_leaves_an_exact_value(order_of):
    assert order_of({"total.min": 1300}, **SUM).limits["total"] == OrderLimit(equals=1350)
    assert order_of({"total.equals": 1400}, **SUM).limits["total"] == OrderLimit(equals=1400)
    assert "total.equals 1350 is above total.max 1300" in order_of({"total.max": 1300}, **SUM).problem
    assert order_of({"soak.max": 200}, limits={"soak": {"equals": 150}}).bounds["soak"] == (150, 150)
    specs = [{"when": {"grade": "S355"}, "limits": {"total": {"min": 1300}}}]
    assert order_of(specs=specs, **SUM).limits["total"] == OrderLimit(1300, 1350)


def test_an_order_asks_for_a_pass_or_fail_result(order_of):
    assert order_of({"surface.equals": None}, **SURFACE).limits["surface"] == OrderLimit(1, 1)
    other = order_of({"surface.equals": "ng"}, **SURFACE)
    assert (other.limits["surface"], other.own_limits) == (OrderLimit(0, 0), {"surface.equals": "NG"})
    assert "surface" not in order_of({"surface.equals": "none"}, **SURFACE).limits
    assert "Write NG or OK" in order_of({"surface.equals": "good"}, **SURFACE).problem
    with pytest.raises(SetpointError, match=r"use 'surface\.equals'"):
        order_of({"surface.min": 0}, **SURFACE)


def test_none_in_an_inline_order(mill, scenario):
    built = scenario(specs=SPECS, orders=[{"grade": "S355", "C": 0.1, "plate_mm": 30, "strength": "none"}])
    (order,) = read_orders(built, load_history(built, mill)).orders
    assert (order.problem, order.limits) == (None, {})


@pytest.mark.parametrize(
    "header",
    re.split(
        ";",
        "strength_min;Strength Max (MPa);MinStrength;strengthmax;max. strength;strength LSL;strength.mim;"
        "strenght_min;strength ≥;strength.min.1;strength lower limit;strength.low;required strength;"
        "strength下限;min tensile strength;Rm.min;discharge max;plate_mm.max",
    ),
)
def test_a_header_that_may_mean_a_limit_is_not_ignored(header, order_of):
    with pytest.raises(SetpointError, match="looks like a limit") as error:
        order_of({header: 400})
    assert header in str(error.value)


@pytest.mark.parametrize("cell", ["≥360", "360-400", "min 360"])
def test_a_limit_under_the_bare_name_is_not_ignored(cell, order_of):
    with pytest.raises(SetpointError, match="looks like a limit"):
        order_of({"strength": cell})


def test_a_unit_does_not_settle_a_thousands_mark(order_of):
    order = order_of({"discharge_c.min": "1.200 °C"}, units={"discharge_c": "°C"})
    assert order.problem or order.bounds["discharge_c"][0] == 1200
    for cell in ("(360)", "3.6e0"):
        assert order_of({"strength.min": cell}, units={"strength": "MPa"}).problem


def test_a_reading_near_zero_is_plausible_where_history_comes_near(mill, scenario):
    mill["C"] = np.linspace(0.5, 30, len(mill))
    built = scenario()
    assert not read_rows(built, load_history(built, mill), mill[:1].assign(C=0.02)).problems


def test_other_headers_are_ignored(order_of):
    others = ("furnace_min", "speed (m/min)", "strength", "strength.low", "strength.high", "strength.mean")
    assert order_of(dict.fromkeys([*others, "max load", "admin", "soak pit high level"], 400)).limits == {}
    assert order_of({"strength_min": None}).limits == {}


def test_data_columns_says_what_a_header_is(order_of, mill):
    mill["strength_min"] = 340
    given = {"strength_min": 360}
    assert order_of(given, data={"columns": {"weakest": "strength_min"}}).limits == {}
    assert order_of(given, data={"columns": {"strength.min": "strength_min"}}).limits["strength"].min == 360


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"limits": {"strength": {"min": 0.35}}}, "limits.strength.min: 0.35 is far"),
        ({"setpoints": {"discharge_c": {"min": 1.15}}}, "setpoints.discharge_c.min: 1.15 is far"),
        ({"specs": [{"when": {"grade": "NA"}, "limits": {"strength": {"max": 45000}}}]}, "45000 is far"),
        ({"specs": [{"when": {"plate_mm": {"max": 0.02}}, "limits": {}}]}, "when.plate_mm.max: 0.02 is far"),
        ({"specs": [{"when": {"grade": "S 355"}, "limits": {}}]}, "History spells 'S 355' as 'S355'"),
        ({"limits": {"strength": 350}}, "Give a limit such as"),
    ],
)
def test_a_scenario_with_a_doubtful_limit_is_refused(keys, problem, order_of):
    with pytest.raises(SetpointError, match=problem):
        order_of(**keys)


def test_a_far_limit_can_be_meant(order_of):
    limits = {"strength": {"max": 40000, "as_written": True}}
    assert order_of({"strength.max": 30000}, limits=limits).problem is None
    assert order_of({"strength.max": "30000 MPa"}, units={"strength": "MPa"}).problem is None
    specs = [{"when": {"plate_mm": {"min": 12, "max": 9999}}, "limits": {"strength": {"max": 1e9}}}]
    assert order_of(specs=specs).problem is None


def test_orders_and_rows_obey_valid_ranges(order_of, mill, scenario):
    keys = {"data": {"valid": {"C": {"max": 0.25}, "total": {"max": 1500}}}, "formulas": SUM["formulas"]}
    assert "C is 0.3, outside data.valid (max 0.25)" in order_of({"C": 0.3}, **keys).problem
    frame = mill[1:5].assign(C=[0.1, 0.3, 0.1, 0.1], soak=[150, 150, 450, 150])
    built = scenario(**keys)
    assert list(read_rows(built, load_history(built, mill), frame).problems) == [1, 2]


@pytest.mark.parametrize("measured", [False, True])
def test_a_row_with_undecided_limits_can_still_be_predicted(measured, mill, scenario):
    built = scenario(specs=SPECS)
    frame = mill[:3].assign(grade=["S355", "S235", "S355"], plate_mm=15, **{"strength.min": ["", "", "?"]})
    rows = read_rows(built, load_history(built, mill), frame, measured=measured)
    assert (list(rows.undecided), rows.problems) == ([1, 2], {})


@pytest.mark.parametrize("name", ["plate", "alloying", "flux", "sinter", "coke"])
def test_the_examples_decide_every_limit(name, tmp_path):
    for path in write_example(name, tmp_path).parent.glob("*.yaml"):
        built = load_scenario(path)
        assert not [each.problem for each in read_orders(built, load_history(built)).orders if each.problem]
