import numpy as np
import pytest

from setpoint import SetpointError
from tests import kiln


@pytest.fixture(scope="module")
def plant():
    plant = kiln.load()
    plant.train()
    return plant


def test_the_same_process_needs_no_retraining(plant):
    for seed in range(1, 6):
        tracking = plant.track(kiln.history(200, seed))
        assert not tracking.retrain
        assert not tracking.drift["drifted"].any()
        assert tracking.table.loc[0, "rmse"] == pytest.approx(kiln.SCATTER, rel=0.2)
        assert tracking.table.loc[0, "cover"] == pytest.approx(0.9, abs=0.07)


def test_a_bias_is_measured_and_calls_for_retraining(plant):
    rows = kiln.history(200, 1)
    tracking = plant.track(rows.assign(strength=rows["strength"] + 3))
    assert tracking.retrain
    assert tracking.table.loc[0, "mbe"] == pytest.approx(3, abs=0.4)


def test_inputs_beyond_history_are_named(plant):
    rows = kiln.history(200, 1)
    rows["size"] += 10
    tracking = plant.track(
        rows.assign(strength=kiln.strength(rows) + np.random.default_rng(0).normal(0, 2, 200))
    )
    assert tracking.retrain
    assert tracking.drift.query("drifted")["column"].tolist() == ["size"]


def test_rows_of_history_are_called_flattering(plant):
    assert any("50 of these rows" in note for note in plant.track(kiln.history().head(50)).notes)


def test_it_never_trains():
    with pytest.raises(SetpointError, match="setpoint train"):
        kiln.load().track(kiln.history(50, 1))
