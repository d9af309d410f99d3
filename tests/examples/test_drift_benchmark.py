"""The drift benchmark's plants move as their cases say, and its score is the textbook's."""

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from benchmarks.drift.cases import SUITES, Case, drifted
from benchmarks.drift.turbine import interval_score
from benchmarks.truth.small_plants import SMALL_PLANTS


@pytest.mark.parametrize("text", [text for suite in SUITES.values() for text in suite])
def test_a_history_ends_on_the_plant_that_advice_is_judged_by(text):
    case = Case.parse(text)
    unmoving = case.now.history(case.rows, 0)
    assert str(case) == text
    pd.testing.assert_frame_equal(case.history(0)[unmoving.columns].tail(1), unmoving.tail(1))
    assert case.history(0)[unmoving.columns].equals(unmoving) == (case.shape == "steady")


def test_a_pyrometer_steps_by_the_operators_straying():
    case = Case.parse("annealing:step:sensor")
    change = case.history(0)["yield_mpa"] - SMALL_PLANTS["annealing"]().history(1000, 0)["yield_mpa"]
    # 6 °C to either side, at 0.5 MPa a degree.
    assert change.to_numpy() == pytest.approx(np.repeat([-3, 3], [970, 30]), abs=0.11)


@pytest.mark.parametrize("site", ["outcome", "sensor"])
@pytest.mark.parametrize("name", SMALL_PLANTS)
def test_more_drift_misses_more_often(name, site):
    scenario = YAML(typ="safe").load(SMALL_PLANTS[name].scenario)
    limited, limit = next(iter(scenario["limits"].items()))

    def passing(drift):
        rows = drifted(name, site, drift).history(4000, 0)
        values = rows[limited] if limited in rows else rows.eval(scenario["formulas"][limited])
        low = 1 if "equals" in limit else limit.get("min", -np.inf)
        return values.between(low - 1e-9, limit.get("max", np.inf) + 1e-9).mean()

    assert passing(0.5) < passing(-0.5)


def test_the_interval_score_charges_twenty_times_a_miss():
    rows = pd.DataFrame({"measured": [5.0, 0.0, 9.0], "low": 2.0, "high": 6.0})
    assert interval_score(rows).tolist() == pytest.approx([4, 44, 64])
