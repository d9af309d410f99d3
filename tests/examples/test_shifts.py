import pandas as pd
import pytest

import setpoint
from setpoint import SetpointError
from setpoint.examples import NAMES, plant


def answers(folder, name, **changes):
    """Usual practice for the present orders, with a refusal first."""
    orders = pd.read_csv(folder / "simulated-orders.csv")
    table = plant(name).usual(orders).assign(id=orders["id"], status="ok", **changes)
    table.loc[0, "status"] = "unreachable"
    table.to_csv(path := folder / f"answers-{orders['id'][0]}.csv", index=False)
    return path


@pytest.mark.parametrize("name", NAMES)
def test_any_example_gains_its_results_and_new_orders(name, tmp_path):
    scenario = setpoint.example(name, tmp_path)
    before = setpoint.load(scenario)
    made = [order.id for order in before.orders().orders]
    setpoint.play(name, tmp_path, answers(tmp_path, name))
    after = setpoint.load(scenario)
    assert after.history.ids == (*before.history.ids, *made)
    assert [order.id for order in after.orders().orders] == [
        f"order-{len(made) + 1 + n}" for n in range(len(made))
    ]


def test_results_follow_the_answers_and_a_second_play_changes_nothing(tmp_path):
    setpoint.example("annealing", tmp_path)
    first = answers(tmp_path, "annealing", speed=200)
    results = setpoint.play("annealing", tmp_path, first).results
    assert results["speed"][0] < 200
    assert 20 <= (results["speed"] == 200).sum() < 25
    truth = plant("annealing").truth(results)
    assert (results["yield_mpa"] - truth["yield_mpa"]).abs().max() < 20 < truth["yield_mpa"].std()
    setpoint.play("annealing", tmp_path, answers(tmp_path, "annealing"))
    saved = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "already" in setpoint.play("annealing", tmp_path, first).message
    assert saved == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_answers_to_other_orders_or_for_another_plant_are_refused(tmp_path):
    setpoint.example("annealing", tmp_path)
    path = answers(tmp_path, "annealing")
    with pytest.raises(SetpointError, match="which the simulator needs"):
        setpoint.play("plate", tmp_path, path)
    path.write_text(path.read_text().replace("order-2,", "order-99,"))
    with pytest.raises(SetpointError, match=r"not in .*simulated-orders\.csv: order-99"):
        setpoint.play("annealing", tmp_path, path)


def test_the_annealing_recipes_are_safe_narrow_and_wasteful():
    line = plant("annealing")
    history = line.history(1000, seed=1)
    assert (history["yield_mpa"] <= 232).mean() > 0.99
    assert (history.groupby("gauge_mm")["speed"].std() < 1).all()
    faster, much_faster = (line.truth(history.assign(speed=history["speed"] * f)) for f in (1.1, 1.4))
    assert (faster["yield_mpa"] < 226).all()
    assert (much_faster["yield_mpa"] > 232).all()
