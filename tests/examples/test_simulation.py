import numpy as np
import pandas as pd
import pytest
from scipy.stats import kurtosis

from setpoint.errors import SetpointError
from setpoint.examples import NAMES, VARIANTS, plant


def residuals(name, variant, rows=6000):
    simulated = plant(name, variant)
    history = simulated.history(rows, seed=3)
    truth = simulated.truth(history)
    return history, history[truth.columns] - truth


@pytest.mark.parametrize("name", NAMES)
def test_a_history_repeats_from_its_seed(name):
    history = plant(name).history(50, seed=0)
    pd.testing.assert_frame_equal(history, plant(name).history(50, seed=0))
    assert not history.equals(plant(name).history(50, seed=1))


@pytest.mark.parametrize("variant", [None, *VARIANTS])
@pytest.mark.parametrize("name", NAMES)
def test_even_the_rare_rows_of_a_long_history_are_physical(name, variant):
    numbers = plant(name, variant).history(50_000, seed=0).select_dtypes("number")
    assert (np.isfinite(numbers) & (numbers >= 0)).all(axis=None)


@pytest.mark.parametrize("name", NAMES)
def test_history_scatters_around_the_truth_as_new_measurements_do(name):
    history, errors = residuals(name, None)
    again = plant(name).measure(history, np.random.default_rng(0)) - plant(name).truth(history)
    assert (errors.mean().abs() < 0.06 * errors.std()).all()
    np.testing.assert_allclose(again.std(), errors.std(), rtol=0.06)


def test_strengths_scatter_together():
    _, errors = residuals("plate", None)
    assert errors["yield_mpa"].corr(errors["tensile_mpa"]) > 0.6


def test_only_the_uneven_variant_scatters_more_from_a_cold_furnace():
    def cold_against_hot(variant):
        history, errors = residuals("plate", variant)
        spread = errors["yield_mpa"].groupby(history["discharge_c"] < 1200).std()
        return spread[True] / spread[False]

    assert cold_against_hot(None) == pytest.approx(1, abs=0.06)
    assert cold_against_hot("uneven") > 1.5


def test_only_the_heavy_tailed_variant_has_heavy_tails():
    assert abs(kurtosis(residuals("plate", None)[1]["yield_mpa"])) < 0.3
    assert kurtosis(residuals("plate", "heavy_tails")[1]["yield_mpa"]) > 3


def test_operators_who_react_to_something_hidden_confound_history():
    def confounding(variant):
        history, errors = residuals("plate", variant)
        straying = history["cooling_c_s"] - plant("plate").usual(history)["cooling_c_s"]
        return straying.corr(errors["yield_mpa"])

    assert abs(confounding(None)) < 0.05
    assert confounding("hidden") < -0.25


def test_unknown_names_get_a_suggestion():
    with pytest.raises(SetpointError, match="Did you mean 'plate'"):
        plant("plates")
    with pytest.raises(SetpointError, match="Did you mean 'heavy_tails'"):
        plant("plate", "heavy")
