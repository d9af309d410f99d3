import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from setpoint.errors import SetpointError
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.published.drboost import DRBoost, ridge_weights

RNG = np.random.default_rng(0)
X = RNG.uniform(size=(400, 4))
SULFUR = 0.013 + 0.004 * X[:, 0] - 0.002 * X[:, 2] + RNG.normal(0, 0.0002, 400)
FRAME = pd.DataFrame(X, columns=["scrap", "pig", "coke", "ore"]).assign(S=SULFUR)
GROUPS = {"iron": ["scrap", "pig"], "carbon": "coke"}


@pytest.mark.parametrize(
    ("level", "model"), [("tree", DecisionTreeRegressor()), ("forest", RandomForestRegressor(8))]
)
def test_the_lower_levels_average_one_model_for_each_group(level, model):
    model.set_params(max_depth=31, min_samples_leaf=16, min_impurity_decrease=0.001, random_state=0)
    standard = (SULFUR - SULFUR.mean()) / SULFUR.std()
    each = [model.fit(part, standard).predict(part) for part in (X[:, :2], X[:, 2:])]

    predictor = DRBoost(groups={"a": ["x0", "x1"]}, level=level).fit(Sample.of(X, SULFUR), 0).predictor

    np.testing.assert_allclose(predictor.predict(X)[0], SULFUR.mean() + SULFUR.std() * np.mean(each, axis=0))


def test_the_weights_are_where_the_studys_descent_ends():
    p, y = X - 0.5, (SULFUR - SULFUR.mean()) / SULFUR.std()
    weights = np.full(4, 0.2)
    rate = 1 / (2 * np.linalg.eigvalsh(p.T @ p / 400).max() + 0.02)
    for _ in range(1000):
        weights += 2 * rate * (p.T @ (y - p @ weights) / 400 - 0.01 * weights)
    np.testing.assert_allclose(ridge_weights(p, y, 0.01), weights, atol=1e-9)


def test_weights_are_learned_out_of_fold():
    # With leaves of one row, the idle group's trees reproduce the training rows as well as any.
    fitted = DRBoost(groups={"idle": ["x1", "x3"]}, leaf=1, gain=0).fit(Sample.of(X, SULFUR), 0)
    weights = {name: group["weight"] for name, group in fitted.details["groups"].items()}
    assert weights == pytest.approx({"idle": 0, "other": 1}, abs=0.06)


def test_contributions_recover_each_groups_effect_on_a_small_outcome(train):
    model = train(FRAME, {"S": {"model": {"name": "drboost", "groups": GROUPS}}})["S"]
    columns = {name: FRAME[name].to_numpy() for name in model.inputs}
    terms = model.terms(columns)

    assert list(terms) == ["iron", "carbon", "other"]
    np.testing.assert_allclose(model.details["mean"] + sum(terms.values()), model.predict(columns)[0])
    assert np.std(terms["iron"] - 0.004 * X[:, 0]) < 0.0003
    assert np.std(terms["carbon"] + 0.002 * X[:, 2]) < 0.0003
    assert model.metrics["r2"] > 0.85


def test_a_group_that_varies_only_by_rounding_contributes_nothing():
    x = np.column_stack([X[:, 0], np.where(X[:, 1] > 0.5, 0.1 + 0.2, 0.3)])
    fitted = DRBoost(groups={"still": ["x1"]}, trees=2).fit(Sample.of(x, SULFUR), 0)
    assert fitted.details["groups"]["still"]["contribution"] == 0


def test_groups_do_not_undo_a_baseline(train):
    outcome = {"model": {"name": "drboost", "groups": GROUPS, "level": "tree"}, "baseline": "0.004 * scrap"}
    assert train(FRAME, {"S": outcome})["S"].details["groups"]["iron"]["inputs"] == ["pig"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [({"a": ["scrapp"]}, "Did you mean 'scrap'"), ({"a": ["pig"], "b": ["pig"]}, "already in the group 'a'")],
)
def test_bad_groups_are_explained(train, groups, message):
    with pytest.raises(SetpointError, match=message):
        train(FRAME, {"S": {"model": {"name": "drboost", "groups": groups}}})
