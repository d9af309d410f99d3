import numpy as np
import pandas as pd
import pytest

import setpoint
from setpoint.data import load_history
from setpoint.data.audit.serious import serious_warnings
from setpoint.errors import SetpointError

FIVE = [7, 50, 90, 200, 333]
AT_LEAST, AT_MOST = {"strength": {"min": 250}}, {"strength": {"max": 450}}


def set_aside(history):
    return {(each.column, each.value) for each in history.set_aside}


def assert_only_these_go(column, value, rows, mill, scenario, **keys):
    mill.loc[rows, column] = value
    history = load_history(scenario(**keys), mill)
    assert set_aside(history) == {(column, value)}
    assert np.flatnonzero(np.isnan(history.columns[column])).tolist() == rows
    assert f"{value} in row 8" in history.notes[0]
    assert not load_history(scenario(data={"trust": column}, **keys), mill).set_aside


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("discharge_c", 11660),
        ("discharge_c", 116),
        ("discharge_c", 0),
        ("soak", 0),
        ("soak", -94),
        ("soak", 9999),
        ("plate_mm", 450),
        ("C", 15),
        ("strength", -999),
    ],
)
@pytest.mark.parametrize("rows", [[7], FIVE])
def test_recording_errors_are_set_aside_and_their_rows_stay(column, value, rows, mill, scenario):
    assert_only_these_go(column, value, rows, mill, scenario)


@pytest.mark.parametrize("value", [3331, 33.31, 0, 9999])
@pytest.mark.parametrize("limits", [{}, AT_LEAST, AT_MOST])
def test_a_lone_slip_in_a_result_is_set_aside(value, limits, mill, scenario):
    assert_only_these_go("strength", value, [7], mill, scenario, limits=limits, units={"strength": "MPa"})


@pytest.mark.parametrize(("value", "limits"), [(3331, AT_LEAST), (33.3, AT_MOST), (0, AT_MOST)])
def test_several_slips_go_if_they_flatter_the_plant(value, limits, mill, scenario):
    assert_only_these_go("strength", value, FIVE, mill, scenario, limits=limits)


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        ([7], 33.3),
        ([7], 7.25),
        (FIVE, 0),
        (FIVE, [31.11, 32.22, 33.33, 34.44, 35.55]),
        (range(0, 400, 10), np.linspace(25, 40, 40)),
    ],
)
@pytest.mark.parametrize("limits", [{}, AT_LEAST])
def test_what_may_be_a_failure_stays_and_is_pointed_out(rows, values, limits, mill, scenario):
    mill.loc[rows, "strength"] = values
    built = scenario(limits=limits)
    history = load_history(built, mill)
    np.testing.assert_array_equal(history.columns["strength"], mill.strength)
    (warning,) = serious_warnings(built, history)
    assert warning.startswith(f"strength has {len(rows)} value")


def test_failures_in_a_corner_stay_though_they_look_like_slips(mill, scenario):
    mill.loc[mill.soak.nsmallest(3).index, "strength"] /= 10
    assert not load_history(scenario(limits=AT_LEAST), mill).set_aside


def test_a_lone_failure_stays_where_anything_would_look_like_a_slip(mill, scenario):
    mill["strength"] = np.random.default_rng(1).lognormal(0, 0.4, 400)
    mill.loc[7, "strength"] = 14
    assert not load_history(scenario(limits={"strength": {"max": 3}}), mill).set_aside


def test_censored_results_and_a_declared_floor_stay(mill, scenario):
    frame = mill.astype(object)
    frame.loc[7, "strength"], frame.loc[FIVE[1:], "strength"] = ">3000", 0
    assert not load_history(scenario(outcomes={"strength": {"min": 0}}, limits=AT_MOST), frame).set_aside


@pytest.mark.parametrize("role", ["context", "setpoints"])
@pytest.mark.parametrize(
    ("share", "effect", "unit"), [(0.03, 0.2, ""), (0.05, 0, "kg"), (0.2, 0, ""), (0.6, 0, "")]
)
def test_none_added_is_zero(role, share, effect, unit, mill, scenario):
    rng = np.random.default_rng(1)
    mill["flux"] = np.where(rng.random(400) < share, 0, rng.normal(300, 20, 400))
    mill["strength"] += effect * mill.flux
    built = scenario(**{role: [*getattr(scenario(), role), "flux"]}, units={"flux": unit} if unit else {})
    history = load_history(built, mill)
    assert not history.set_aside
    assert not serious_warnings(built, history)


@pytest.mark.parametrize("every", [2, 5, 20])
def test_a_dead_sensor_shows_in_results_that_ignored_it(every, mill, scenario):
    mill.loc[::every, "discharge_c"] = 0
    history = load_history(scenario(), mill)
    assert np.isnan(history.columns["discharge_c"]).sum() == 400 // every
    assert history.zero_is_blank == {"discharge_c"}


@pytest.mark.parametrize(
    ("column", "convert"),
    [
        ("soak", lambda values: values * 1000),
        ("soak", lambda values: values / 10),
        ("C", lambda values: values / 100),
        ("plate_mm", lambda values: values / 25.4),
        ("discharge_c", lambda values: values * 1.8 + 32),
        ("discharge_c", lambda values: values + 273),
        ("strength", lambda values: values * 1000),
    ],
)
@pytest.mark.parametrize("rows", [60, 200, 340])
def test_two_scales_are_refused(column, convert, rows, mill, scenario):
    mill.loc[: rows - 1, column] = convert(mill[column][:rows])
    with pytest.raises(SetpointError, match=f"{column} seems to hold two scales") as raised:
        load_history(scenario(), mill)
    assert f" {rows} values from" in str(raised.value)
    assert f" {400 - rows} values from" in str(raised.value)


@pytest.mark.parametrize(
    ("column", "code", "rows"),
    [
        ("discharge_c", 248, 60),
        ("discharge_c", 9999, 300),
        ("soak", -1, 100),
        ("C", 8888, 60),
        ("strength", 9999, 8),
        ("strength", -5, 40),
    ],
)
def test_a_block_of_status_codes_is_refused_until_declared(column, code, rows, mill, scenario):
    mill.loc[: rows - 1, column] = code
    with pytest.raises(SetpointError, match=f"status codes.*{rows} values of {code}.*data.missing"):
        load_history(scenario(limits=AT_MOST), mill)
    assert np.isnan(load_history(scenario(data={"missing": [code]}), mill).columns[column]).sum() == rows


def test_a_minimum_of_zero_excuses_no_second_scale(mill, scenario):
    mill.loc[:99, "soak"] /= 1000
    with pytest.raises(SetpointError, match="two scales"):
        load_history(scenario(setpoints={"soak": {"min": 0}}), mill)


def test_a_thermocouple_that_read_the_room_is_refused(mill, scenario):
    mill.loc[:59, "discharge_c"] = np.linspace(18, 31, 60)
    with pytest.raises(SetpointError, match=r"dead sensor.*60 values from 18 to 31"):
        load_history(scenario(), mill)


def test_sensors_that_fail_together_do_not_vouch_for_each_other(mill, scenario):
    mill.loc[:59, ["discharge_c", "C", "plate_mm"]] = 0
    assert set_aside(load_history(scenario(), mill)) >= {("discharge_c", 0), ("C", 0)}


def test_an_alloy_that_replaces_another_keeps_its_zeros(mill, scenario):
    dose, swapped = np.random.default_rng(1).normal(1500, 60, 400), mill.index < 16
    frame = mill.assign(usual=dose * ~swapped, spare=dose * swapped, strength=mill.strength + 0.1 * dose)
    assert not load_history(scenario(setpoints=["discharge_c", "usual", "spare"]), frame).set_aside


def test_two_families_of_product_are_not_two_scales(mill, scenario):
    mill["width"] = np.random.default_rng(1).uniform(100, 140, 400) * np.where(mill.index % 3, 1, 10)
    mill["strength"] -= 0.05 * mill.width
    assert not load_history(scenario(context=["C", "plate_mm", "width"]), mill).set_aside


def test_renaming_the_columns_changes_no_answer(mill):
    rng = np.random.default_rng(1)
    mill["flux"] = np.where(rng.random(400) < 0.4, 0, rng.uniform(200, 260, 400))
    mill["gas"] = mill.discharge_c + mill.soak + mill.flux + rng.normal(0, 9, 400)
    mill.loc[FIVE, "discharge_c"], mill.loc[9, "soak"] = 0, 1500
    mill.loc[10:19, "gas"] = mill.loc[20:29, "strength"] = np.nan

    def answer(*names):
        carbon, *setpoints, strength, gas = names
        scenario = {
            "context": [carbon],
            "setpoints": setpoints,
            "outcomes": {name: {"model": "linear"} for name in (strength, gas)},
            "minimize": gas,
            "limits": {strength: {"min": 300}},
        }
        table = mill[["C", "discharge_c", "soak", "flux", "strength", "gas"]].set_axis(names, axis=1)
        found = setpoint.run(scenario, pd.DataFrame({carbon: [0.15]}), data=table, explain=False, jobs=1)
        assert found.status[0] == "ok"
        return found[[*names[1:], "pass_probability"]].to_numpy()

    plain = answer("a", "b", "c", "d", "e", "f")
    np.testing.assert_allclose(answer("time", "lime_kg", "temp_c", "add_C", "温度", "soak_min"), plain)


def test_a_row_of_zeros_does_not_vouch_for_itself(mill, scenario):
    mill.loc[[3, 4, 5], ["discharge_c", "soak", "strength"]] = 0
    assert len(load_history(scenario(), mill).set_aside) == 9


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_distributions_lose_nothing(seed, scenario):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "normal": rng.normal(0, 1, 500),
            "skewed": rng.lognormal(0, 1, 500),
            "waiting": rng.exponential(5, 500),
            "counts": rng.poisson(3, 500),
            "flag": rng.random(500) < 0.97,
            "trace": rng.choice([0, 0.01, 0.02], 500, p=[0.05, 0.9, 0.05]),
            "slab": rng.choice([150, 250, 300], 500, p=[0.01, 0.98, 0.01]),
            "rare": np.where(rng.random(500) < 0.01, rng.uniform(20, 60, 500), 0),
            "often_none": np.where(rng.random(500) < 0.5, rng.normal(1500, 50, 500), 0),
        }
    ).astype(float)
    assert not load_history(scenario(context=[], setpoints=list(frame), outcomes=[]), frame).set_aside


def test_real_zeros_stay(mill, scenario):
    mill["alloy"] = np.where(mill.index % 20, mill.soak[::-1].to_numpy(), 0)
    assert not load_history(scenario(setpoints={"alloy": {"price": 3}}), mill).set_aside
    assert not load_history(scenario(setpoints={"alloy": {"unit": "kg"}}), mill).set_aside
    mill["strength"] += 0.2 * mill.alloy
    assert not load_history(scenario(setpoints=["discharge_c", "alloy"]), mill).set_aside


def test_a_main_charge_is_never_really_zero_though_a_result_may_be(mill, scenario):
    mill["hot_metal"] = mill.discharge_c[::-1].to_numpy() / 8
    mill["strength"] *= np.where(mill.grade == "S355", 6, 1)
    mill.loc[3, "hot_metal"] = mill.loc[8, "strength"] = 0
    history = load_history(scenario(setpoints={"hot_metal": {"price": 400}}), mill)
    assert set_aside(history) == {("hot_metal", 0)}


def test_a_rare_grade_keeps_its_values_while_a_typo_goes(mill, scenario):
    mill.loc[:2, ["grade", "C", "strength"]] = ["tool", 1.1, 1500]
    mill.loc[9, "C"] = 1.5
    assert set_aside(load_history(scenario(), mill)) == {("C", 1.5)}


def test_a_rare_alloy_and_its_effect_stay(mill, scenario):
    mill["Nb"] = np.where(mill.index < 4, 0.04, np.resize([0.001, 0.002, 0.001], 400))
    mill.loc[:3, "strength"] += 900
    assert not load_history(scenario(context=["C", "Nb"]), mill).set_aside
