"""The local cascade ensemble of Fauvel et al. (2022): bagged trees with a booster in every node."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Bools, Floats
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.boosting import XGBoost
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.predictors import Cascades, Tree, Trees
from setpoint.surrogates.predictors.cascades import Node


class LocalCascades(Estimator):
    """The boosters' settings are fixed, at about the middle of the grid that the reference searches."""

    trees: int = Field(default=10, ge=1, le=200)
    depth: int = Field(default=2, ge=0, le=6)
    leaf: int = Field(default=1, ge=1, le=10**9)
    booster_trees: int = Field(default=50, ge=1, le=2000)
    booster_depth: int = Field(default=6, ge=1, le=30)
    booster_rate: float = Field(default=0.1, gt=0, le=1)
    booster_leaf: int = Field(default=5, ge=1, le=10**9)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "depth": SearchRange(1, 3),
        "booster_trees": SearchRange(10, 100, log=True),
        "booster_depth": SearchRange(3, 9),
        "booster_rate": SearchRange(0.01, 0.5, log=True),
        "booster_leaf": SearchRange(1, 100, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = plain_encoding(sample)
        features, rows = encoding(sample.x), len(sample.y)
        bootstraps = np.random.default_rng(seed).integers(rows, size=(self.trees, rows))
        roots = [self._grow(features[drawn], sample.y[drawn], self.depth) for drawn in bootstraps]
        return Fitted(encoding.around(Cascades.of(roots)))

    def _grow(self, x: Floats, y: Floats, levels_left: int) -> Node:
        from sklearn.tree import DecisionTreeRegressor

        settings = XGBoost(
            trees=self.booster_trees,
            depth=self.booster_depth,
            rate=self.booster_rate,
            leaf=self.booster_leaf,
            subsample=1.0,
        )
        booster = settings.boost(x, y, seed=0)  # Without subsampling it draws no random numbers.
        complete = ~np.isnan(x).any(axis=1)
        if not levels_left or not complete.any() or np.ptp(y) == 0:
            return Node(booster)
        x = np.column_stack([x, booster.predict(x)[0]])
        split = DecisionTreeRegressor(max_depth=1, random_state=0).fit(x[complete], y[complete]).tree_
        if split.node_count == 1:
            return Node(booster)
        sides = np.array([0.0, 0.0, 1.0])
        stump = Tree(
            split.children_left, split.children_right, split.feature, split.threshold, sides > 1, sides
        )
        router = Trees.of([stump], x.shape[1], averaged=False)
        right = router.predict(x)[0] == 1
        blank_child = _child_for_blanks(y[complete], right[complete])
        right[~complete] = blank_child
        if min(right.sum(), (~right).sum()) < self.leaf:
            return Node(booster)
        children = tuple(self._grow(x[rows], y[rows], levels_left - 1) for rows in (~right, right))
        return Node(booster, router, children, blank_child)


def _child_for_blanks(y: Floats, right: Bools) -> int:
    """A child of one row, else the child where the stump's R² is higher, else the right one.

    A stump predicts each child's own mean, so its R² there is 1 if the child is constant and 0 if not.
    """
    left_rank, right_rank = ((len(side) == 1, bool(np.ptp(side) == 0)) for side in (y[~right], y[right]))
    return int(right_rank >= left_rank)
