"""What the sheet says beside the advice, and that what it shows can be typed back in."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from setpoint import SetpointError, reports
from setpoint.reports.content.order_sheet import OrderSheets
from setpoint.reports.content.run import verdict
from tests import kiln

ORDERS = pd.DataFrame({"grade": ["A", "B", "A"], "size": [20, 14, 27]})


@pytest.mark.parametrize("scatter", [2, 1e-4])
@pytest.mark.parametrize("model", ["linear", "tree"])
def test_the_values_as_shown_pass(model, scatter):
    data = kiln.history(600)
    data["strength"] = kiln.strength(data) + np.random.default_rng(1).normal(0, scatter, 600)
    window = {"max": 120.001} if (model, scatter) == ("linear", 1e-4) else {}
    plant = kiln.load(
        data, outcomes={"strength": {"model": model}}, limits={"strength": {"min": 120} | window}
    )
    run, names = plant.run(ORDERS, explain=False), ["heat", "additive", "idle"]
    sheets = OrderSheets(run)
    printed = [{name: sheets.setting(name, a.setpoints[name]).text for name in names} for a in run.answers]
    workbook = pd.read_excel(io.BytesIO(reports.files(run)["setpoints.xlsx"]), engine="openpyxl")[names]
    for shown in (pd.DataFrame(printed), workbook):
        assert (plant.predict(ORDERS.join(shown)).table["pass_probability"] >= 0.9).all()
    assert window or run.decimals["heat"] == 2


def test_the_plan_and_usual_practice_are_rated_beside_the_advice():
    found = kiln.answer(order={"heat": 160, "additive": 10, "idle": 5}, unlogged=0)
    assert found.plan_rating.pass_probability == pytest.approx(stats.norm.cdf(-0.5), abs=0.05)
    assert found.plan_rating.breaks == ["strength"]
    usual = kiln.strength(found.usual | found.context)
    assert found.usual_rating.pass_probability == pytest.approx(stats.norm.cdf(usual, 120, 2), abs=0.02)
    assert kiln.answer(limits={"strength": {"min": 100}}).usual_rating.breaks == []


def test_a_precedent_that_missed_the_limits_is_marked():
    rows = kiln.answer().precedent
    assert [row.missed for row in rows] == [["strength"] * (row.values["strength"] < 120) for row in rows]
    assert any(row.missed for row in rows)


@pytest.mark.parametrize(
    ("limits", "conflicts"),
    [
        ({"strength": {"min": 200}, "wear": {"max": 12}, "total": {"max": 130}}, {"strength"}),
        ({"strength": {"min": 130}, "wear": {"max": 14}, "total": {"max": 200}}, {"strength", "wear"}),
    ],
)
def test_a_refusal_names_the_fewest_limits_that_conflict(limits, conflicts):
    data = kiln.history()
    data["wear"] = 0.1 * data["heat"] + np.random.default_rng(1).normal(0, 0.3, len(data))
    outcomes = {"strength": {"model": "linear"}, "wear": {"model": "linear"}}
    found = kiln.answer(data, outcomes=outcomes, formulas={"total": "heat + additive"}, limits=limits)
    assert set(found.shortfall.conflicts) == conflicts


def test_a_refused_order_saves_nothing_in_the_summary():
    run = kiln.load().run(ORDERS[:2].assign(**{"strength.min": [100, 200]}))
    text = next(text for label, text in verdict(run).facts if label.startswith("Mean saving"))
    assert float(text.split()[0]) == pytest.approx(run.answers[0].saving / 2, rel=1e-3)


def test_one_orders_fault_does_not_end_the_book():
    def strength(rows):
        if (rows["size"] == 14).any():
            raise OverflowError("too hot")
        return kiln.strength(rows)

    plant = kiln.setpoint.load(kiln.scenario(), kiln.history(), models={"strength": strength}, jobs=1)
    assert list(plant.run(ORDERS).table["status"]) == ["ok", "invalid", "ok"]


def test_an_error_is_the_scenarios_only_if_every_order_meets_it():
    plant = kiln.load(formulas={"load": "heat * additive"})
    table = plant.run(ORDERS.assign(**{"load.equals": [np.nan, 2000, np.nan]})).table
    assert list(table["status"]) == ["ok", "invalid", "ok"]
    with pytest.raises(SetpointError, match="weighted sum"):
        plant.run(ORDERS.assign(**{"load.equals": 2000}))


def test_serious_warnings_lead_the_run(capsys):
    data = kiln.history()
    data["lab"] = data["strength"] + np.random.default_rng(2).normal(0, 0.05, len(data))
    run = kiln.load(data, context=["grade", "size", "lab"]).run(ORDERS[:1].assign(lab=125))
    reports.show(run)
    assert capsys.readouterr().out.split()[:3] == ["Read", "this", "first"]
    assert "lab" in run.notes[0]


def test_a_row_with_undecided_limits_gets_no_chance():
    plant = kiln.load(limits={}, specs=[{"when": {"grade": "A"}, "limits": {"strength": {"min": 120}}}])
    table = plant.predict(ORDERS.assign(heat=180, additive=10, idle=5)).table
    assert list(table["pass_probability"].isna()) == [False, True, False]
    assert table["strength"].notna().all()
    assert "No spec" in table["reason"][1]


def test_an_options_text_is_not_a_column():
    outcomes = {"strength": {"model": {"name": "svr", "kernel": "linear"}, "inputs": ["heat"]}}
    plant = kiln.load(kiln.history(60).assign(linear=1.0), context=["linear"], outcomes=outcomes)
    assert plant.scenario.graph.inputs["strength"] == ("heat",)
