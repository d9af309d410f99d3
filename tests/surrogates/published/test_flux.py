import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from setpoint.errors import SetpointError
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.flux import Dolomite, Lime

pytestmark = pytest.mark.filterwarnings("ignore:.*OOB")


def balance(heat, **options):
    estimator = Lime(hot_metal="x0", scrap="x1", silicon="x2", dolomite="x3", trees=1, **options)
    predictor = estimator.fit(Sample.of(np.arange(8.0).reshape(2, 4), np.arange(2.0)), 0).predictor
    return predictor.explain(np.array([heat]))["balance"][0]


def test_the_studys_heat_as_it_states_it():
    assert balance([138.5, 38.3, 0.591, 2910]) == pytest.approx(5305.20, abs=0.005)


def test_the_studys_heat_as_it_tabulates_it():
    lime = balance([138.5, 33.2, 0.619, 2910], compositions={"dolomite": {"Al2O3": 1.4}})
    assert lime == pytest.approx(5662.49, abs=0.005)


def test_the_lime_brings_the_slag_to_the_basicity():
    options = {"basicity": 2.8, "wear": 0.5, "utilisation": 0.8, "scrap_silicon": 0.1}
    dissolved = 0.8 * balance([150, 30, 0.45, 2000], **options)
    lining, silica = 750, (150_000 * 0.0045 + 30_000 * 0.001) * 60 / 28
    basic = dissolved * 0.908 + 2000 * 0.9175 + lining * 0.8
    acid = dissolved * 0.038 + 2000 * 0.0225 + lining * 0.044 + silica
    assert basic / acid == pytest.approx(2.8)


def test_a_slag_that_is_basic_enough_needs_no_lime():
    assert balance([138.5, 0, 0.01, 9000]) == 0


def heats(rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"metal": rng.normal(141, 7, rows), "si": rng.uniform(0.3, 0.9, rows)})
    frame["dolomite"] = 2400 + 0.05 * (frame.metal - 141) ** 3 + rng.normal(0, 300, rows)
    frame["lime"] = 100 * frame.metal * frame.si - 1.2 * frame.dolomite + 1000 + rng.normal(0, 20, rows)
    return frame


def test_dolomite_is_a_forest_on_the_inputs_and_a_cubic_with_its_band():
    frame = heats()
    x, y = frame[["metal", "si"]].to_numpy(), frame.dolomite.to_numpy()
    predictor = Dolomite(hot_metal="x0", trees=10).fit(Sample.of(x, y), 0).predictor

    cubic = np.polynomial.Polynomial.fit(x[:, 0], y, 3)(x[:, 0])
    terms = predictor.explain(np.ascontiguousarray(x))
    np.testing.assert_allclose(terms["curve"], cubic)
    np.testing.assert_allclose(terms["band_high"], cubic + 2 * np.std(y - cubic, ddof=4))
    np.testing.assert_allclose(terms["band_low"], cubic - 2 * np.std(y - cubic, ddof=4))
    forest = RandomForestRegressor(10, min_samples_leaf=2, max_features=1 / 3, random_state=0)
    wide = np.column_stack([x, cubic])
    np.testing.assert_allclose(
        predictor.predict(np.ascontiguousarray(x))[0], forest.fit(wide, y).predict(wide)
    )


def outcomes(**options):
    lime = {"name": "lime", "hot_metal": "metal", "silicon": "si", "dolomite": "dolomite", "trees": 15}
    return {
        "dolomite": {"model": {"name": "dolomite", "hot_metal": "metal", "trees": 15}},
        "lime": {"model": lime | options},
    }


@pytest.fixture(scope="module")
def fitted(train):
    return train(heats(), outcomes())


def test_lime_never_sees_the_dolomite_that_was_charged(fitted):
    # Operators' whims with dolomite move lime by 360 kg, which only a look at the answer could explain.
    assert fitted["lime"].metrics["rmse"] > 340
    assert fitted["lime"].details["importances"]["dolomite"] < 0.15


def test_base_and_enhanced_are_compared_on_unseen_rows(fitted):
    lime = fitted["lime"]
    error = lime.held_out.measured - lime.held_out.mean
    enhanced, base = lime.details["comparison"]["model"], lime.details["comparison"]["base"]
    assert enhanced["mbe"] == pytest.approx(error.mean())
    assert enhanced["within_5"] == pytest.approx(np.mean(abs(error) <= 0.05 * lime.held_out.measured))
    assert enhanced["within_10"] == pytest.approx(np.mean(abs(error) <= 0.1 * lime.held_out.measured))
    assert enhanced["rmse"] < base["rmse"]
    assert f"Base forest: RMSE {base['rmse']:.4g}" in lime.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"silicon": "Si"}, "Did you mean 'si'"),
        ({"basicity": 30}, "no amount of it"),
        ({"scrap_silicon": -1}, "scrap_silicon: Give a column's name, or a percentage"),
        ({"compositions": {"lime": {"CaO": 0.9, "SiO2": 0.02, "MgO": 0.03, "Al2O3": 0.01}}}, "in percent"),
        ({"compositions": {"lime": {"Cao": 90}}}, "Cao"),
    ],
)
def test_bad_options_are_explained(train, options, message):
    with pytest.raises(SetpointError, match=message):
        train(heats(30), outcomes(**options))
