import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.lce import LocalCascades
from setpoint.surrogates.estimators.published.lce_layers import LocalLayers


def cascade(x, y, new, depth):
    """One tree of the published algorithm, fitted and applied by the libraries alone."""
    booster = XGBRegressor(n_estimators=4, max_depth=2, learning_rate=0.5, min_child_weight=5, n_jobs=1)
    booster.fit(x, (y - y.mean()) / (y.std() or 1))
    x, new = (
        np.column_stack([rows, y.mean() + y.std() * booster.predict(rows).astype(float)]) for rows in (x, new)
    )
    complete = ~np.isnan(x).any(axis=1)
    if depth == 0 or not len(new) or not complete.any() or np.ptp(y[complete]) == 0:
        return new[:, -1]
    stump = DecisionTreeRegressor(max_depth=1, random_state=0).fit(x[complete], y[complete])
    fits_exactly = [np.ptp(y[complete][stump.apply(x[complete]) == child]) == 0 for child in (1, 2)]
    for_blanks = 1 if fits_exactly[0] > fits_exactly[1] else 2
    side, new_side = (np.where(np.isnan(r).any(axis=1), for_blanks, stump.apply(r)) for r in (x, new))
    answer = np.empty(len(new))
    for child in 1, 2:
        here = new_side == child
        answer[here] = cascade(x[side == child], y[side == child], new[here], depth - 1)
    return answer


@pytest.mark.parametrize("case", ["complete", "new blanks", "blanks", "all incomplete", "constant child"])
def test_lce_matches_the_algorithm_run_on_the_libraries(case):
    rng = np.random.default_rng(3)
    x, new = rng.normal(size=(2, 160, 3))
    y = 5 * x[:, 0] + 3 * x[:, 1] * x[:, 2] + rng.normal(size=160)
    if case != "complete":
        new[::4, 1] = np.nan
    if case in ("blanks", "constant child"):
        x[::5, 1] = np.nan
    if case == "all incomplete":
        x[np.arange(160), np.arange(160) % 3] = np.nan
    if case == "constant child":
        y = np.where(x[:, 0] < 0, -40.0, y)
    estimator = LocalCascades(trees=3, booster_trees=4, booster_depth=2, booster_rate=0.5)

    mean, variance = estimator.fit(Sample.of(x, y), 7).predictor.predict(new)

    each = [cascade(x[r], y[r], new, 2) for r in np.random.default_rng(7).integers(160, size=(3, 160))]
    np.testing.assert_allclose(mean, np.mean(each, axis=0), atol=1e-4)
    np.testing.assert_allclose(variance, np.var(each, axis=0), atol=1e-3)


def clusters(sizes):
    rng = np.random.default_rng(0)
    x = np.vstack([rng.normal(20 * index, 1, (size, 2)) for index, size in enumerate(sizes)])
    return x, np.sin(x[:, 0]) + rng.normal(0, 0.3, len(x))


def test_one_layer_is_a_forest_for_each_k_means_region():
    x, y = clusters([40, 50, 60])
    scaled = StandardScaler().fit_transform(x)
    regions = KMeans(3, random_state=0).fit_predict(scaled)
    expected = np.empty(len(y))
    for rows in (regions == region for region in range(3)):
        forest = RandomForestRegressor(5, max_depth=10, random_state=0)
        expected[rows] = forest.fit(scaled[rows], y[rows]).predict(scaled[rows])

    predictor = LocalLayers(regions=3, layers=1, trees=5).fit(Sample.of(x, y), 0).predictor

    np.testing.assert_allclose(predictor.predict(x)[0], expected, atol=1e-9)


def test_a_small_region_joins_its_neighbour():
    fitted = LocalLayers(regions=3, layers=1, trees=2).fit(Sample.of(*clusters([40, 50, 6])), 0)
    assert sorted(fitted.details["region_rows"]) == [40, 56]


def test_later_layers_learn_from_predictions_out_of_fold():
    rng = np.random.default_rng(0)
    noise = Sample.of(rng.normal(size=(150, 4)), rng.normal(size=150))
    fitted = LocalLayers(regions=1, layers=2, trees=12, refit_weights=True).fit(noise, 0)

    # A first layer's in-sample answers would all but give the outcome away, and take every first split.
    forest = fitted.predictor.predictor.stages[1].branches[0].predictor
    assert np.mean(forest.slot[forest.roots] // 2 == 4) < 0.7
    assert sum(fitted.details["layer_weights"]) == pytest.approx(1)
    assert min(fitted.details["layer_weights"]) >= 0
