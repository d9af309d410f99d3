import math

import numpy as np
import pandas as pd
import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders, read_rows
from setpoint.data.limits.resolution import resolve_limits
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload

LIMITED = {
    "setpoints": {"discharge_c": {"min": 1130, "max": 1250}, "soak": {"min": 100}},
    "limits": {"strength": {"min": 300, "max": 420}},
    "specs": [
        {"when": {"grade": "s355"}, "limits": {"strength": {"min": 355}}},
        {
            "when": {"grade": "S355", "plate_mm": {"min": 40}},
            "limits": {"strength": {"min": 335}, "discharge_c": {"min": 1180}},
        },
    ],
}


@pytest.fixture
def orders_of(mill, scenario):
    def read(text, **keys):
        built = scenario(**LIMITED | keys)
        return read_orders(built, load_history(built, mill), Upload("orders.csv", text.encode())).orders

    return read


def test_limits_come_from_scenario_then_specs_then_the_order(orders_of):
    orders = orders_of(
        "id,grade,C,plate_mm,strength.min,soak.max,discharge_c\n"
        "007,NA,0.1,50,,,\n,S355,0.1,20,,0,1200\nc,S355,0.1,40,,150,\nd,S355,0.1,40,500,,\n"
    )
    assert [order.id for order in orders] == ["007", "2", "c", "d"]
    assert [(order.limits["strength"].min, order.limits["strength"].max) for order in orders] == [
        (300, 420),
        (355, 420),
        (335, 420),
        (500, 420),
    ]
    assert [order.bounds["soak"] for order in orders[:3]] == [(100, None), (0, 0), (100, 150)]
    assert orders[2].bounds["discharge_c"] == (1180, 1250)
    assert [order.plan for order in orders[:2]] == [{}, {"discharge_c": 1200}]
    assert not any(order.problem for order in orders[:3])
    assert "strength.min 500 is above strength.max 420" in orders[3].problem


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("S355,abc,20,,", "orders.csv, row 2, column 'C': 'abc' is not a number"),
        ("S355,,20,,", "C is blank"),
        ("S355,0.1,20,400,350", "strength.min 400 is above"),
        ("S355,0.1,20,#REF!,", "'#REF!' is not a number"),
        ("S355,0,1,20,300,400", "more cells than the header"),
        ("S355,low,thick,,", "'low' is not a number"),
    ],
)
def test_a_bad_cell_spoils_only_its_order(row, problem, orders_of):
    bad, good = orders_of(f"grade,C,plate_mm,strength.min,strength.max\n{row}\nS235,0.1,20,,\n")
    assert problem in bad.problem
    assert good.problem is None


def test_unknown_category(orders_of):
    new, known = orders_of("grade,C,plate_mm\nX70,0.1,20\n s235,0.1,20\n")
    assert new.unknown == {"grade": "X70"}
    assert math.isnan(new.context["grade"])
    assert (known.shown["grade"], known.context["grade"]) == ("S235", 1)


def test_history_settles_an_ambiguous_number(orders_of):
    (order,) = orders_of("grade;C;plate_mm;discharge_c\nS235;1;12,500;1,200\n")
    assert (order.context["plate_mm"], order.plan["discharge_c"]) == (12.5, 1200)


def test_a_mistyped_limit_is_not_ignored(orders_of):
    with pytest.raises(SetpointError, match=r"Did you mean 'strength.min'"):
        orders_of("grade,C,plate_mm,strenght.min\nS235,0.1,20,300\n")


@pytest.mark.parametrize(
    ("header", "given"),
    [("Carbon", {"Carbon": 0.15}), ("Carbon", {"C": 15}), ("C", {"C": 0.15}), ("C", {"C": 15})],
)
def test_a_scale_is_applied_once(header, given, mill, scenario):
    built = scenario(context=["C"], data={"columns": {"C": {"header": header, "scale": 100}}})
    history = load_history(built, mill.rename(columns={"C": header}))
    assert read_orders(built, history, pd.DataFrame([given])).orders[0].context == {"C": 15}


def test_inline_orders(mill, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "data: h.csv\ncontext: [grade, C]\nsetpoints: [soak]\noutcomes: [strength]\norders:\n"
        "  - {id: 007, grade: NA, C: 0.125, strength: {min: 355}}\n"
        "  - {grade: S355, C: 1e-1, soak.max: 150}\n"
    )
    built = load_scenario(tmp_path / "s.yaml")
    first, second = read_orders(built, load_history(built, mill)).orders
    assert (first.id, first.shown, first.limits["strength"].min) == ("007", {"grade": "NA", "C": 0.125}, 355)
    assert (second.id, second.context["C"], second.bounds["soak"]) == ("2", 0.1, (None, 150))


def test_orders_may_be_left_out_only_without_context(mill, scenario):
    free, bound = scenario(context=[]), scenario()
    assert [order.id for order in read_orders(free, load_history(free, mill)).orders] == ["1"]
    with pytest.raises(SetpointError, match="no orders"):
        read_orders(bound, load_history(bound, mill))


def test_row_limits(mill, scenario):
    built = scenario(**LIMITED)
    history = load_history(built, mill)
    ends = resolve_limits(built, history, history.columns, history.rows, {}).limits["strength"]
    low, high = ends.low, ends.high
    np.testing.assert_array_equal(
        low, np.where(mill.grade == "S355", np.where(mill.plate_mm >= 40, 335, 355), 300)
    )
    assert (high == 420).all()


def test_rows_are_never_dropped(mill, scenario):
    mill.loc[9, "discharge_c"] = 0
    history = load_history(scenario(), mill)
    frame = mill[:10].astype(object)
    frame.loc[1, "grade"], frame.loc[2, "soak"], frame.loc[3, "strength"] = "X70", "long", "broke"
    rows = read_rows(scenario(), history, frame, measured=True)
    assert list(rows.problems) == [1, 2]
    assert np.isnan([rows.columns["strength"][3], rows.columns["discharge_c"][9]]).all()
    with pytest.raises(SetpointError, match="no column 'soak'"):
        read_rows(scenario(), history, frame.drop(columns="soak"))
