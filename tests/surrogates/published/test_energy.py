import numpy as np
import pandas as pd
import pytest

from setpoint.errors import SetpointError
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.energy import TotalEnergy


def test_a_worked_example():
    # Remainders 1 and 2: alpha = (8 + 20) / (64 + 100), beta = (1 + 4) / (1 + 4). Row 3 lacks a meter.
    sample = Sample.of(np.array([[8.0, 1.0], [10.0, 2.0], [9.0, np.nan]]), np.array([10.0, 14.0, 99.0]))
    fitted = TotalEnergy(gas="x0", electricity="x1", weight=0.25).fit(sample, 0)

    assert fitted.details == pytest.approx({"alpha": 28 / 164, "beta": 1.0, "weight": 0.25})
    totals = fitted.predictor.predict(np.array([[12.0, 3.0], [12.0, np.nan]]))[0]
    assert totals == pytest.approx(12 * (1 + 7 / 164) + np.array([3, 1.5]) * 1.75)


def mill():
    rng = np.random.default_rng(0)
    heat = rng.uniform(1100, 1250, 200)
    gas, power = heat / 1000 + rng.normal(0, 0.05, 200), rng.normal(0.2, 0.002, 200)
    return pd.DataFrame({"heat": heat, "gas": gas, "power": power, "total": 1.1 * (gas + power)})


def outcomes(**options):
    model = {"name": "total_energy", "gas": "gas", "electricity": "power", **options}
    return {"gas": {"model": "linear"}, "power": {"model": "linear"}, "total": {"model": model}}


def test_it_is_scored_on_predicted_gas_and_not_on_the_meter(train):
    assert train(mill(), outcomes())["total"].metrics["rmse"] == pytest.approx(1.1 * 0.05, rel=0.15)


def test_parts_in_another_unit_are_pointed_out(train):
    assert "check their units" in train(mill().eval("power = 278 * power"), outcomes())["total"].notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"gas": "gass"}, "Did you mean 'gas'"), ({"gas": "power"}, "both gas and"), ({"weight": 2}, "weight")],
)
def test_bad_options_are_explained(train, options, message):
    with pytest.raises(SetpointError, match=message):
        train(mill(), outcomes(**options))
