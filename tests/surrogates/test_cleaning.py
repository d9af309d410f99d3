"""`data.clean` is learned inside each fold, and travels with the stored model."""

import numpy as np
import pandas as pd
import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.surrogates import Store, fit_surrogates, stored_surrogates
from setpoint.workers import Workers


def plant(clean, **outcome):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"carbon": rng.uniform(1, 2, 200), "fuel": rng.uniform(1, 2, 200)})
    frame["gas"] = 10 * frame.fuel + frame.carbon
    frame.loc[:4, "fuel"] += 2
    frame.loc[5:9, "carbon"] = np.nan
    keys = {"context": ["carbon"], "setpoints": ["fuel"], "outcomes": {"gas": {"model": "linear"} | outcome}}
    scenario = load_scenario(keys | {"data": {"clean": clean, "trust": "fuel"}})
    return scenario, load_history(scenario, frame)


def fitted(scenario, history, store=None):
    return fit_surrogates(scenario, history, store=store, workers=Workers())["gas"]


@pytest.mark.parametrize("outcome", [{}, {"tune": 2}])
def test_dropped_rows_do_not_train_but_are_scored(outcome):
    raw, model = fitted(*plant({})), fitted(*plant({"outliers": "drop", "blanks": "drop"}, **outcome))
    point = {"carbon": np.array([1.5]), "fuel": np.array([1.9])}
    assert model.predict(point)[0] == pytest.approx(20.5, abs=0.05)
    assert raw.predict(point)[0] != pytest.approx(20.5, abs=0.5)
    assert model.metrics["rows"] == 200
    assert model.key != raw.key


def test_stored_and_bound_models_apply_the_rules(tmp_path):
    scenario, history = plant({"outliers": "median", "blanks": "median"})
    fitted(scenario, history, Store(tmp_path))
    model = stored_surrogates(scenario, history, Store(tmp_path))["gas"]
    middle = {name: np.nanmedian(history.columns[name], keepdims=True) for name in ("carbon", "fuel")}
    assert model.bind({"carbon": np.nan})(np.array([[50.0]]))[0] == pytest.approx(model.predict(middle)[0])
