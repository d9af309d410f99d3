import numpy as np
import pandas as pd
import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history, read_orders
from setpoint.data.limits.resolution import resolve_limits
from setpoint.errors import SetpointError
from setpoint.examples import NAMES, plant, write_example
from setpoint.examples.ladle_logs import true_heats


@pytest.mark.parametrize("name", NAMES)
def test_every_scenario_loads_with_all_its_rows_and_orders(name, tmp_path):
    write_example(name, tmp_path)
    rows = len(pd.read_csv(tmp_path / "simulated-history.csv"))
    for path in tmp_path.glob("*.yaml"):
        scenario = load_scenario(path)
        history = load_history(scenario)
        assert scenario.name.startswith("Simulated")
        assert history.rows == rows
        assert all(np.isfinite(history.columns[outcome]).all() for outcome in scenario.outcomes)
        assert {order.problem for order in read_orders(scenario, history).orders} == {None}


@pytest.mark.parametrize("name", [name for name in NAMES if name != "annealing"])
def test_operators_meet_the_limits_mostly_but_not_always(name, tmp_path):
    scenario = load_scenario(write_example(name, tmp_path))
    history = load_history(scenario)
    limits = resolve_limits(scenario, history, history.columns, history.rows, {}).limits
    met = [
        (ends.low <= history.columns[limited]) & (history.columns[limited] <= ends.high)
        for limited, ends in limits.items()
        if limited not in ("charge_t", "total_pct")
    ]
    assert 0.7 < np.all(met, axis=0).mean() < 0.98


def test_the_coke_scenario_describes_the_simulators_coals(tmp_path):
    scenario = load_scenario(write_example("coke", tmp_path))
    orders = plant("coke").orders(20, seed=0)
    shares = plant("coke").usual(orders)
    analysis = {name: formula(shares) for name, formula in scenario.formulas.items() if name != "cost"}
    by_shares, by_analysis = (
        plant("coke").truth(rows) for rows in (orders.join(shares), orders.assign(**analysis))
    )
    pd.testing.assert_frame_equal(by_shares, by_analysis)


def test_the_logs_join_to_the_heats_that_were_simulated(tmp_path):
    write_example("logs", tmp_path)
    scenario = load_scenario(write_example("logs", tmp_path))
    history, true = load_history(scenario), true_heats(np.random.default_rng(0))[:600]
    assert history.ids == tuple(true.heat)
    for name in ("tonnes", "arrival_c", "minutes", "lime", "FeMn", "kwh", "departure_c", "argon"):
        np.testing.assert_allclose(history.columns[name], true[name], atol=15 * (name == "argon"))
    assert [order.problem for order in read_orders(scenario, history).orders] == [None] * 4


def test_writing_again_restores_what_is_missing(tmp_path):
    path = write_example("coke", tmp_path)
    written = path.read_bytes()
    path.unlink()
    assert write_example("coke", tmp_path).read_bytes() == written


def test_an_edited_file_is_never_overwritten(tmp_path):
    (tmp_path / "scenario.yaml").write_text("name: Mine")
    with pytest.raises(SetpointError, match=r"scenario\.yaml: exists and differs"):
        write_example("coke", tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("scenario.yaml", "name: Mine")]


def test_a_file_in_place_of_the_folder_is_bad_input(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SetpointError, match="Choose another folder"):
        write_example("coke", tmp_path / "taken")
