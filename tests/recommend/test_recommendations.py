"""Answers, against optima worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.stats import norm

import setpoint
from setpoint.recommend.problem import formulate
from tests import kiln

# With the additive at its bound of 15, heat makes up the rest of the limit and its margin.
BEST_HEAT = (120 + norm.ppf(0.9) * kiln.SCATTER - 40 - 1.5 * 15) / 0.4


@pytest.fixture(scope="module")
def found():
    return kiln.answer()


def test_the_known_optimum_is_found(found):
    assert found.status == "ok"
    assert found.setpoints["additive"] == pytest.approx(15, abs=0.1)
    assert found.setpoints["heat"] == pytest.approx(BEST_HEAT, abs=1.2)
    assert 0.9 <= found.pass_probability < 0.91


def test_a_setpoint_that_buys_nothing_stays_at_usual_practice(found):
    assert found.setpoints["idle"] == pytest.approx(found.usual["idle"])
    assert found.leeway["idle"].evidence == "flat"
    assert found.leeway["heat"].evidence == "shown"


def test_the_precedent_blends_into_the_answer(found):
    history = kiln.history()
    for name, value in found.setpoints.items():
        assert sum(row.weight * row.values[name] for row in found.precedent) == pytest.approx(value, abs=0.05)
    for row in found.precedent:
        assert row.values["grade"] == "A"
        assert (
            row.values["strength"]
            == history["strength"][np.isclose(history["heat"], row.values["heat"], 0)].item()
        )


def test_binding_limits_and_bounds_are_priced_in_plant_units(found):
    worth = {each.name: each.saving / abs(each.relaxed - each.limit) for each in found.binding}
    assert worth == pytest.approx({"strength": 1 / 0.4, "additive": 1.5 / 0.4 - 3}, rel=0.12)


def test_drift_ends_where_the_confidence_is_lost():
    window = {"strength": {"min": 120, "max": 135}}
    found = kiln.answer(limits=window)
    room = (15 - 2 * norm.ppf(0.9) * kiln.SCATTER) / 0.4
    assert found.leeway["heat"].low == pytest.approx(found.setpoints["heat"], abs=0.5)
    assert found.leeway["heat"].high == pytest.approx(found.setpoints["heat"] + room, abs=2)


def test_the_saving_is_against_the_plan():
    found = kiln.answer(order={"heat": 180, "additive": 12, "idle": 3})
    (saving,) = found.savings
    assert (saving.against, saving.reference) == ("plan", 216)
    assert saving.value == pytest.approx(216 - found.setpoints["heat"] - 3 * found.setpoints["additive"])
    assert found.setpoints["idle"] == 3


def test_the_savings_interval_holds_the_true_saving():
    covered = []
    for seed in range(10):
        data = kiln.history(300, seed)
        data["fuel"] = (
            data["heat"] + 3 * data["additive"] + np.random.default_rng(seed + 50).normal(0, 15, 300)
        )
        outcomes = {"strength": {"model": "linear"}, "fuel": {"model": "linear"}}
        found = kiln.answer(
            data, {"heat": 185, "additive": 12, "idle": 5}, outcomes=outcomes, minimize="fuel"
        )
        truth = 221 - found.setpoints["heat"] - 3 * found.setpoints["additive"]
        covered.append(found.savings[0].low <= truth <= found.savings[0].high)
        assert found.savings[0].high - found.savings[0].low < 20
    assert sum(covered) >= 8


def test_a_passing_plan_is_kept_when_the_gain_is_noise():
    data = kiln.history(300).assign(fuel=np.random.default_rng(8).normal(100, 15, 300))
    outcomes = {"strength": {"model": "linear"}, "fuel": {"model": "linear"}}
    plan = {"heat": 175.0, "additive": 12.0, "idle": 5.0}
    found = kiln.answer(data, plan, outcomes=outcomes, minimize="fuel")
    assert (found.setpoints, found.plan_kept, found.saving) == (plan, True, 0)
    assert "no reliable gain" in found.reason


def test_steps_sums_and_the_hull_hold_together():
    setpoints = {
        "heat": {"price": 1, "step": 0.1},
        "additive": {"price": 3, "step": 0.5},
        "idle": {"step": 0.1},
    }
    limits = {"strength": {"min": 120}, "total": {"equals": 21.3}}
    found = kiln.answer(setpoints=setpoints, formulas={"total": "additive + idle"}, limits=limits)
    point = np.array(list(found.setpoints.values()))
    assert all(value == round(value, 1) for value in point)
    assert point[1] + point[2] == pytest.approx(21.3)
    rows = kiln.history().query("grade == 'A'")[list(setpoints)].to_numpy().T
    half = np.array([0.05, 0.25, 0.05])
    ones = np.ones((1, rows.shape[1]))
    assert linprog(
        ones[0], np.vstack([rows, -rows]), np.append(point + half, half - point), ones, [1]
    ).success


def test_moves_and_changes_are_measured_from_the_plan():
    plan = {"heat": 185, "additive": 12, "idle": 5}
    setpoints = {"heat": {"price": 1, "max_move": 4}, "additive": {"price": 3}, "idle": {}}
    assert kiln.answer(order=plan, setpoints=setpoints).setpoints["heat"] == pytest.approx(181)
    changed = kiln.answer(order=plan, max_changes=1).setpoints
    assert [name for name in plan if changed[name] != plan[name]] == ["heat"]


def test_an_addition_is_left_out_or_reaches_its_least_amount():
    data = kiln.history()
    data.loc[::2, "additive"] = 0
    data["strength"] = kiln.strength(data) + np.random.default_rng(9).normal(0, 2, len(data))
    setpoints = {"heat": {"price": 1, "max": 180}, "additive": {"price": 30, "min_if_used": 8}, "idle": {}}
    amounts = [
        kiln.answer(data, setpoints=setpoints, limits={"strength": {"min": least}}).setpoints["additive"]
        for least in (100, 112)
    ]
    assert amounts == [0, pytest.approx(8)]
    assert kiln.answer(data, {"additive.max": 0}, setpoints=setpoints).status == "unreachable"


@pytest.mark.parametrize("declared", [{}, {"choices": ["air", "water"]}])
def test_a_choice_keeps_to_its_own_hull(declared):
    data = kiln.history()
    data["cooling"] = np.where(data["heat"] > 160, "water", "air")
    data["strength"] += 25 * (data["cooling"] == "water")
    setpoints = {"heat": {"price": 1}, "additive": {"price": 3}, "cooling": declared}
    found = kiln.answer(data, setpoints=setpoints)
    assert found.setpoints["cooling"] == "water"
    assert found.setpoints["heat"] >= 160


def test_a_choice_that_is_not_offered_is_not_made():
    data = kiln.history()
    data["cooling"] = np.resize(["air", "water", "oil"], len(data))
    data["strength"] += 20 * (data["cooling"] == "oil") + 10 * (data["cooling"] == "water")
    setpoints = {"heat": {"price": 1}, "additive": {"price": 3}, "cooling": {"choices": ["air", "water"]}}
    assert kiln.answer(data, setpoints=setpoints).setpoints["cooling"] == "water"


def test_the_hull_bounds_formulas_where_history_lacks_the_setpoints():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"ash": rng.uniform(8, 11, 400)})
    data["cri"] = 2 * data["ash"] + rng.normal(0, 0.1, 400)
    share = {"min": 0, "max": 100, "step": 1}
    scenario = {
        "data": {},
        "setpoints": {"clean": share | {"price": 3}, "dirty": share | {"price": 1}},
        "formulas": {"ash": "(5 * clean + 15 * dirty) / 100", "total": "clean + dirty"},
        "outcomes": {"cri": {"model": "linear", "inputs": ["ash"]}},
        "minimize": "priced",
        "limits": {"total": {"equals": 100}, "cri": {"max": 40}},
    }
    table = setpoint.run(scenario, data=data)
    assert table.loc[0, ["clean", "dirty"]].tolist() == [40, 60]
    assert table.loc[0, "saving"] == pytest.approx(2 * (60 - 45), abs=2)  # Usual ash, 9.5, implies 45 dirty.


def test_a_scenario_needs_no_outcomes():
    found = kiln.answer(outcomes={}, formulas={"dose": "heat + 5 * additive"}, limits={"dose": {"min": 200}})
    assert found.setpoints["heat"] == pytest.approx(125, abs=0.2)
    assert found.pass_probability == 1


def test_an_answer_depends_on_neither_the_other_orders_nor_its_id():
    plant = kiln.load()
    orders = pd.DataFrame({"id": list("abc"), "grade": ["A", "B", "A"], "size": [15, 20, 25]})
    forward = plant.run(orders, optimizer="pso", evaluations=300).table.drop(columns="id")
    alone = plant.run(orders.tail(1).assign(id="z"), optimizer="pso", evaluations=300).table.drop(
        columns="id"
    )
    pd.testing.assert_frame_equal(forward.tail(1).reset_index(drop=True), alone, check_exact=True)


def test_a_front_holds_its_compromise_and_only_passing_points():
    run = kiln.load(maximize="strength").run(evaluations=1500)
    front = run.front.sort_values("priced")
    assert len(front) > 10
    assert front["strength"].is_monotonic_increasing
    assert (front["pass_probability"] >= 0.9).all()
    assert run.table.loc[0, "heat"] in front["heat"].tolist()


def test_an_answer_steps_back_from_a_trees_split():
    data = kiln.history()
    data["strength"] = 100 + 30 * (data["heat"] > 150) + np.random.default_rng(1).normal(0, 2, len(data))
    found = kiln.answer(data, outcomes={"strength": {"model": {"name": "tree", "depth": 1}}})
    assert 150.7 < found.setpoints["heat"] < 155


@pytest.mark.parametrize(("limit", "heat"), [({"min": 120}, 143.75), ({"min": 130, "max": 130.01}, 168.75)])
def test_an_outcome_without_noise_is_run_right_to_its_limit(limit, heat):
    data = kiln.history()
    found = kiln.answer(data.assign(strength=kiln.strength(data)), limits={"strength": limit})
    assert (found.setpoints["heat"], found.setpoints["additive"]) == pytest.approx((heat, 15), abs=0.01)
    (eased,) = (each for each in found.binding if (each.name, each.side) == ("strength", "min"))
    assert eased.saving == pytest.approx((eased.limit - eased.relaxed) / 0.4, rel=0.05)
    assert kiln.true_strength(found) >= limit["min"]


def test_a_partial_plan_is_not_called_kept_when_the_rest_had_to_change():
    found = kiln.answer(order={"idle": 5})
    assert found.setpoints["idle"] == 5
    assert found.saving < 0
    assert (found.plan_kept, found.reason) == (False, "")


def test_a_front_leaves_a_setpoint_without_effect_at_its_plan():
    found = kiln.answer(order={"heat": 180, "additive": 12, "idle": 5}, maximize="strength")
    assert found.setpoints["idle"] == 5
    assert found.setpoints in [point.setpoints for point in found.front]


@pytest.mark.parametrize(("model", "rough"), [("linear", False), ("forest", True)])
def test_the_search_is_told_whether_the_models_jump(model, rough):
    plant = kiln.load(kiln.history(300), outcomes={"strength": {"model": model}})
    assert formulate(plant.fitted, plant.orders().orders[0], 0).for_optimizer.rough is rough
