"""Files in which a limit, a unit or a failure could go unseen, and ordinary ones that look like them."""

import numpy as np
import pytest
import yaml

from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders
from setpoint.data.audit.serious import serious_warnings
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload
from setpoint.scenarios.data_sections import Layout

TOP = "id,grade,plate_mm,"
AT_LEAST = {"strength": {"min": 250}}


def problems(orders):
    return [bool(order.problem) for order in orders]


@pytest.mark.parametrize(
    ("rows", "refused"),
    [
        ("A,S355,20,1800,340\nB,S355,20,340\n", [False, True]),
        ("A,S355,20,1800,\nB,S355,20,1800\nC,S355,20\n", [False, True, True]),
        ("A,S355,20,1800,340\nB,S355,20,1800\nC,S355,20\n", [False, False, False]),
    ],
)
def test_an_order_cut_short_is_refused_unless_the_file_drops_its_empty_cells(rows, refused, book):
    assert problems(book(f"{TOP}width,strength.min\n{rows}")) == refused


def test_a_short_order_that_holds_its_limits_is_read(book):
    orders = book(f"{TOP}strength.min,remark\nA,S355,20,340,rush\nB,S355,20,350\n")
    assert [(order.problem, order.limits["strength"].min) for order in orders] == [(None, 340), (None, 350)]


def test_a_second_header_in_other_words_is_an_error(book, history_of, mill):
    with pytest.raises(SetpointError, match="row 3: This looks like a header in other words"):
        book(f"{TOP}strength.min\nA,S355,20,340\nOrdre,Nuance,Epaisseur,Allongement\nB,S355,20,22\n")
    second = mill[200:].set_axis(["Sorte", "Kohle", "Dicke", "Dauer", "Ofen", "Festigkeit"], axis=1)
    with pytest.raises(SetpointError, match="row 202: This looks like a header"):
        history_of(mill[:200].to_csv(index=False) + second.to_csv(index=False))


def test_an_order_full_of_words_spoils_only_itself(book):
    orders = book(f"{TOP}strength.min\nA,S355,20,340\nB7,Plain,thick,ask\nC,S355,20,340\n")
    assert problems(orders) == [False, True, False]


@pytest.mark.parametrize("cell", ["340 min", "360±20", "340+", "≥340", "340-400"])
def test_a_range_in_an_orders_column_of_results_is_refused(cell, book):
    assert problems(book(f"{TOP}strength\nA,S355,20,351\nB,S355,20,{cell}\n")) == [False, True]


def test_only_a_labs_own_bound_passes_for_a_censored_result(book, mill):
    history = mill.astype({"strength": object})
    history.loc[mill.strength < 280, "strength"] = "<280"
    orders = book(f"{TOP}strength\nA,S355,20,<280\nB,S355,20,<400\n", history)
    assert problems(orders) == [False, True]


@pytest.mark.parametrize(("header", "cell"), [("Re min", 340), ("Yield LSL (ksi)", 50), ("strength_from", 5)])
def test_a_limit_under_another_name_is_an_error(header, cell, book):
    with pytest.raises(SetpointError, match=r"Did you mean 'strength\.min'"):
        book(f"{TOP}{header}\nA,S355,20,{cell}\n", minimize="soak")


def test_a_size_that_agrees_by_chance_is_no_limit(book):
    orders = book(f"{TOP}Weight max\nA,S355,20,340\n", minimize="soak", limits=AT_LEAST)
    assert problems(orders) == [False]


def test_a_plain_limit_that_fits_only_in_ksi_is_refused(book):
    orders = book(f"{TOP}strength.min\nA,S355,20,50\nB,S355,20,185\nC,S355,20,50 MPa\n")
    assert problems(orders) == [True, False, False]
    assert problems(book(f"{TOP}strength.min (MPa)\nA,S355,20,50\n")) == [False]


def test_a_plan_that_history_has_run_is_no_slip(book, mill):
    mill.loc[7, "soak"] = 1.5
    orders = book(f"{TOP}soak\nA,S355,20,1.5\nB,S355,20,1.2\n", data={"trust": "soak"})
    assert problems(orders) == [False, True]


@pytest.mark.parametrize("column", [("Width min", 1800), ("Width max (mm)", 340), ("Ship to", 340)])
def test_other_columns_of_ends_are_ignored(column, book):
    assert problems(book(f"{TOP}{column[0]}\nA,S355,20,{column[1]}\n", minimize="soak")) == [False]


@pytest.mark.parametrize(("grade", "page"), [("40Х", "cp1251"), ("钢20", "gb18030"), ("Sınıf 2", "cp1254")])
def test_a_scenario_in_a_code_page_keeps_its_spec_or_names_the_encoding(grade, page, mill, tmp_path):
    keys = {
        "data": "history.csv",
        "context": ["grade"],
        "setpoints": ["soak"],
        "outcomes": ["strength"],
        "limits": AT_LEAST,
        "specs": [{"when": {"grade": grade}, "limits": {"strength": {"min": 340}}}],
    }
    (tmp_path / "mill.yaml").write_bytes(yaml.safe_dump(keys, allow_unicode=True).encode(page))
    built, table = load_scenario(tmp_path / "mill.yaml"), mill.assign(grade=grade)
    try:
        assert (
            read_orders(built, load_history(built, table), table[:1]).orders[0].limits["strength"].min == 340
        )
    except SetpointError as error:
        assert "encoding" in str(error)


@pytest.mark.parametrize(
    ("header", "factor"),
    [
        ("Re (avg ksi)", 6.894757),
        ("Re (daN/mm2)", 10),
        ("Re (kN/mm2)", 1000),
        ("Re (at 20 °C)", 1),
        ("Re (L)", 1),
    ],
)
def test_a_unit_among_other_words_is_converted(header, factor, mill, scenario):
    built = scenario(data={"columns": {"strength": header}}, units={"strength": "MPa"})
    history = load_history(built, mill.assign(**{header: mill.pop("strength") / factor}))
    assert np.median(history.columns["strength"]) == pytest.approx(325, abs=15)


@pytest.mark.parametrize("header", ["Re (tsi)", "Re (x10 MPa)", "Re [1000 psi]", "Re (0.1 MPa)"])
def test_a_unit_that_cant_be_converted_is_not_dropped(header, mill, scenario):
    built = scenario(data={"columns": {"strength": header}}, units={"strength": "MPa"})
    with pytest.raises(SetpointError, match="can't be turned into MPa"):
        load_history(built, mill.rename(columns={"strength": header}))


def test_failures_written_as_words_are_not_left_out_unasked(mill, scenario):
    mill = mill.astype({"strength": object})
    mill.loc[::20, "strength"] = "Cracked"
    with pytest.raises(SetpointError, match="leaving out 20 such cells"):
        load_history(scenario(limits=AT_LEAST), mill)
    history = load_history(scenario(limits=AT_LEAST, data={"missing": ["cracked"]}), mill)
    assert np.isnan(history.columns["strength"]).sum() == 20


@pytest.mark.parametrize(
    ("unit", "failures"), [("%", [0, 0, 0]), ("J", [9.31415926, 9.52718281, 9.41421356])]
)
def test_a_few_failures_that_look_like_errors_stay(unit, failures, mill, scenario):
    mill["strength"] = np.random.default_rng(0).normal(94, 1.5, len(mill))
    mill.loc[[7, 90, 333], "strength"] = failures
    history = load_history(scenario(limits={"strength": {"min": 80}}, units={"strength": unit}), mill)
    assert history.columns["strength"][[7, 90, 333]].tolist() == failures


def test_a_run_of_results_in_another_unit_is_an_error(mill, scenario):
    mill.loc[300:, "strength"] = (mill.strength / 6.895).round(1)
    with pytest.raises(SetpointError, match="two scales: 300 values"):
        load_history(scenario(limits=AT_LEAST), mill)


def test_a_row_of_standard_deviations_is_no_data(history_of, mill):
    assert history_of(mill.to_csv(index=False) + "Std dev,0.03,15,40,35,31\n").rows == len(mill)


@pytest.mark.parametrize(("units", "warned"), [({}, True), ({"C": "°C"}, False)])
def test_a_lone_negative_is_warned_of_unless_its_unit_allows_for_one(units, warned, mill, scenario):
    mill["C"] = np.random.default_rng(0).uniform(0.01, 0.4, len(mill)).round(3)
    mill.loc[7, "C"] = -0.015
    built = scenario(units=units)
    assert (
        any("C is negative" in each for each in serious_warnings(built, load_history(built, mill))) == warned
    )


def test_decimal_commas_do_not_outvote_the_semicolons_of_a_table_of_words():
    text = "heat;began;material;kwh\n" + "H01;2026-01-20 06:03:00;lime;1310,5\n" * 50
    (table,) = read_tables(Upload("a.csv", text.encode()), Layout(), ["heat", "kwh"])
    assert list(table.headers) == ["heat", "began", "material", "kwh"]
