import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.stats import norm

from tests import kiln


def test_each_order_gets_its_own_status_and_only_ok_ones_carry_setpoints():
    orders = pd.DataFrame(
        {
            "grade": ["A", "Z", "A", "A", "A", "A", "A"],
            "size": [20, 20, 90, "thick", None, 20, 20],
            "strength.min": [None] * 5 + [400, None],
            "heat.min": [None] * 6 + [500],
        }
    )
    run = kiln.load().run(orders)
    outside, invalid = "outside_history", "invalid"
    assert run.table["status"].tolist() == ["ok", outside, outside, invalid, invalid, "unreachable", outside]
    assert run.table["heat"].notna().tolist() == [True] + [False] * 6
    assert [run.answers[index].distance.column for index in (1, 2, 6)] == ["grade", "size", "heat"]
    assert run.answers[2].distance.nearest == pytest.approx(30, abs=0.1)


def test_a_gap_inside_the_range_of_history_is_outside_it():
    data = kiln.history().query("size < 14 or size > 26")
    assert kiln.answer(data).status == "outside_history"
    assert kiln.answer(data, {"size": 13}).status == "ok"


def test_an_order_between_standard_sizes_is_inside():
    data = kiln.history()
    assert kiln.answer(data.assign(size=data["size"].round(-1)), {"size": 22}).status == "ok"


def test_a_narrow_window_gives_its_best_confidence_and_a_relaxation_that_works():
    found = kiln.answer(limits={"strength": {"min": 118, "max": 122}})
    shortfall = found.shortfall
    assert (shortfall.conflicts, shortfall.blame) == (["strength"], "limits")
    assert shortfall.best_confidence == pytest.approx(2 * norm.cdf(1) - 1, abs=0.04)
    relaxed = {"min": 118, "max": 122} | {each.side: each.relaxed for each in shortfall.relaxations}
    assert relaxed["max"] - relaxed["min"] == pytest.approx(2 * norm.ppf(0.95) * kiln.SCATTER, rel=0.12)
    assert kiln.answer(limits={"strength": relaxed}).status == "ok"


def test_conflicting_limits_are_named_and_idle_ones_are_not():
    limits = {"strength": {"min": 125}, "priced": {"max": 170}, "spare": {"max": 50}}
    found = kiln.answer(formulas={"spare": "2 * idle"}, limits=limits)
    assert set(found.shortfall.conflicts) == {"strength", "priced"}
    for each in found.shortfall.relaxations:
        limits[each.name][each.side] = each.relaxed
    assert kiln.answer(formulas={"spare": "2 * idle"}, limits=limits).status == "ok"


def test_conflicts_on_bare_predictions_name_both_sides():
    limits = {"strength": {"min": 125}, "priced": {"max": 170}, "spare": {"max": 50}}
    found = kiln.answer(formulas={"spare": "2 * idle"}, limits=limits, confidence="none")
    assert set(found.shortfall.conflicts) == {"strength", "priced"}


def test_history_is_to_blame_when_the_bounds_would_reach_the_limit():
    setpoints = {"heat": {"price": 1, "min": 100, "max": 400}, "additive": {"price": 3}, "idle": {}}
    assert kiln.answer(setpoints=setpoints, limits={"strength": {"min": 170}}).shortfall.blame == "history"
    assert kiln.answer(setpoints=setpoints, limits={"strength": {"min": 900}}).shortfall.blame == "limits"


def test_a_weak_optimizer_causes_no_refusal():
    run = kiln.load(limits={"strength": {"min": 116.5, "max": 123.5}}).run(optimizer="random", evaluations=1)
    assert run.answers[0].status == "ok"


def test_a_weak_optimizer_causes_no_refusal_on_bare_predictions_either():
    plant = kiln.load(limits={"strength": {"min": 141}}, confidence="none")
    assert plant.run(optimizer="random", evaluations=1).answers[0].status == "ok"


def test_the_literal_hull_keeps_to_the_orders_context():
    data = kiln.history()
    data = data[data["heat"] >= 100 + 4 * (data["size"] - 10)]
    found = kiln.answer(data, {"size": 25}, limits={}, region="hull", confidence="none")
    rows = data.query("grade == 'A'")
    cheapest = linprog(
        rows["heat"] + 3 * rows["additive"], A_eq=[rows["size"], np.ones(len(rows))], b_eq=[25, 1]
    )
    assert found.predicted["priced"].value == pytest.approx(cheapest.fun, abs=0.2)


def test_in_spec_keeps_only_rows_that_met_the_limits():
    found = kiln.answer(region={"kind": "hull", "in_spec": True}, confidence="none")
    assert np.min([row.values["strength"] for row in found.precedent]) >= 120


def test_the_least_relaxation_does_not_depend_on_how_far_off_the_limit_was():
    near, far = (
        kiln.answer(order={"strength.min": limit}).shortfall.relaxations[0].relaxed for limit in (150, 1000)
    )
    assert far == pytest.approx(near, abs=0.5)


def test_a_limit_that_can_be_met_is_no_conflict_of_one_that_never_can():
    outcomes = {"strength": {"model": "linear"}, "dust": {"model": "linear"}}
    limits = {"strength": {"min": 120}, "dust": {"max": 4}}
    found = kiln.answer(kiln.history().assign(dust=5.0), outcomes=outcomes, limits=limits)
    assert found.shortfall.conflicts == ["dust"]


def test_a_blank_that_a_baseline_needs_is_invalid():
    data = kiln.history()
    data.loc[:40, "size"] = np.nan
    assert kiln.answer(data, {"size": None}).status == "ok"
    outcomes = {"strength": {"model": "linear", "baseline": "1.5 * additive - 0.5 * size"}}
    found = kiln.answer(data, {"size": None}, outcomes=outcomes)
    assert found.status == "invalid"
    assert found.reason.startswith("size is blank, and strength is computed from it")


@pytest.mark.parametrize(
    ("formula", "limit"), [("heat * log(size - 15)", {"max": 900}), ("heat / (size - 12)", {"equals": 20})]
)
def test_a_formula_that_one_order_leaves_undefined_stops_no_other(formula, limit):
    plant = kiln.load(formulas={"odd": formula}, limits={"odd": limit})
    bad, good = plant.run(pd.DataFrame({"grade": "A", "size": [12, 20]})).answers
    assert good.status == "ok"
    assert bad.reason.startswith("odd can't be computed")


def test_bounds_that_leave_no_value_are_named():
    setpoints = {"heat": {"price": 1, "step": 10}, "additive": {"price": 3, "max": 15}, "idle": {}}
    orders = pd.DataFrame([{"heat.min": 151, "heat.max": 159}, {"additive.min": 16}]).assign(
        grade="A", size=20
    )
    assert kiln.load(setpoints=setpoints).run(orders).table["reason"].tolist() == [
        "heat has no step of 10 between 151 and 159.",
        "additive.min 16 is above additive.max 15. Correct one, in this row or in the scenario.",
    ]


def test_a_box_in_spec_spans_the_rows_that_met_the_limits():
    limits = {"strength": {"min": 145}}
    setpoints = {"heat": {}, "additive": {"max": 100}, "idle": {}}
    found = kiln.answer(
        setpoints=setpoints,
        minimize="heat",
        limits=limits,
        region={"kind": "box", "in_spec": True},
        confidence="none",
    )
    assert found.setpoints["heat"] == pytest.approx(
        kiln.history().query("strength >= 145")["heat"].min(), abs=0.01
    )
