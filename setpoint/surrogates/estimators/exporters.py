"""Fitted scikit-learn and XGBoost models, as predictors that predict the same values."""

import json
from typing import Any

import numpy as np

from setpoint.surrogates.predictors import Dense, Kernel, MedianTrees, Predictor, Tree, Trees


def export_forest(model: Any) -> Trees:
    """A decision tree, a random forest or extra trees."""
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    # Leaves are held relative to the mean, so that the trees' variance loses no digits.
    centre = float(trees[0].value[0, 0, 0])
    plain = (
        Tree(
            tree.children_left,
            tree.children_right,
            tree.feature,
            tree.threshold,
            tree.missing_go_to_left.astype(bool),
            tree.value[:, 0, 0] - centre,
        )
        for tree in trees
    )
    return Trees.of(plain, model.n_features_in_, offset=centre, averaged=True)


def export_adaboost(model: Any) -> MedianTrees:
    return MedianTrees(export_forest(model), model.estimator_weights_[: len(model.estimators_)].copy())


def export_xgboost(booster: Any) -> Trees:
    """An `xgboost.Booster` of trees, with an objective that needs no link function."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    settings = learner["learner_model_param"]
    trees = map(_xgboost_tree, learner["gradient_booster"]["model"]["trees"])
    offset = float(np.float32(settings["base_score"].strip("[]")))
    return Trees.of(trees, int(settings["num_feature"]), offset=offset, averaged=False)


def _xgboost_tree(tree: dict[str, Any]) -> Tree:
    # One list holds the splits' thresholds and the leaves' values. A row goes left when strictly below.
    numbers = np.array(tree["split_conditions"], dtype=np.float32)
    return Tree(
        np.array(tree["left_children"]),
        np.array(tree["right_children"]),
        np.array(tree["split_indices"]),
        np.nextafter(numbers, np.float32(-np.inf)).astype(np.float64),
        np.array(tree["default_left"], dtype=bool),
        numbers.astype(np.float64),
    )


def export_svr(model: Any) -> Predictor:
    """An `SVR` with the linear kernel, or with the RBF kernel and a numeric `gamma`."""
    if model.kernel == "linear":
        return Dense.linear(model.coef_[0], model.intercept_[0])
    weights = np.hstack([model.dual_coef_, np.zeros((1, model.n_features_in_))])
    return Kernel.of(model.support_vectors_, model.gamma, weights, model.intercept_, "gaussian")


def export_mlp(model: Any) -> Dense:
    weights = tuple(np.ascontiguousarray(layer.T, dtype=np.float64) for layer in model.coefs_)
    return Dense(weights, tuple(bias.astype(np.float64) for bias in model.intercepts_), model.activation)
