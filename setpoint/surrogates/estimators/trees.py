"""scikit-learn's trees: alone, bagged and boosted."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import Encoding, plain_encoding
from setpoint.surrogates.estimators.exporters import export_adaboost, export_forest
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.predictors import Predictor, Trees

MOST_TREES = 10_000
# Enough for any tree to be accurate, and it keeps a forest of a very long history within memory.
MOST_LEAVES = 8192


class _Grown(Estimator):
    depth: int | None = Field(default=None, ge=1, le=1000)
    leaf: int = Field(default=1, ge=1, le=10**9)  # The fewest rows in a leaf.
    features: float = Field(default=1.0, gt=0, le=1)  # The share of the inputs that each split chooses from.

    monotone = True

    def grow(self, regressor: Any, sample: Sample, seed: int, **settings: Any) -> Predictor:
        encoding, trees = self.grow_bare(regressor, sample, seed, **settings)
        return encoding.around(trees)

    def grow_bare(self, regressor: Any, sample: Sample, seed: int, **settings: Any) -> tuple[Encoding, Trees]:
        constrained = bool(sample.directions.any())
        # scikit-learn can't keep a tree monotone across blanks.
        encoding = plain_encoding(sample, fill=constrained)
        few_leaves = min(len(sample.y) // self.leaf, 2 ** (self.depth or 64)) <= 2 * MOST_LEAVES
        model = regressor(
            max_depth=self.depth,
            min_samples_leaf=self.leaf,
            max_features=self.features,
            max_leaf_nodes=None if few_leaves else MOST_LEAVES,
            monotonic_cst=encoding.directions(sample) if constrained else None,
            random_state=seed,
            **settings,
        )
        return encoding, export_forest(model.fit(encoding(sample.x), sample.y))


class DecisionTree(_Grown):
    depth: int | None = Field(default=13, ge=1, le=1000)
    leaf: int = Field(default=5, ge=1, le=10**9)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "depth": SearchRange(2, 30),
        "leaf": SearchRange(1, 50, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.tree import DecisionTreeRegressor

        return Fitted(with_standard_error(self.grow(DecisionTreeRegressor, sample, seed), sample))


class Forest(_Grown):
    trees: int = Field(default=100, ge=1, le=MOST_TREES)
    depth: int | None = Field(default=10, ge=1, le=1000)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "depth": SearchRange(4, 24),
        "leaf": SearchRange(1, 20, log=True),
        "features": SearchRange(0.2, 1.0),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.ensemble import RandomForestRegressor

        return Fitted(self.grow(RandomForestRegressor, sample, seed, n_estimators=self.trees))


class ExtraTrees(Forest):
    depth: int | None = Field(default=16, ge=1, le=1000)
    leaf: int = Field(default=2, ge=1, le=10**9)

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.ensemble import ExtraTreesRegressor

        return Fitted(self.grow(ExtraTreesRegressor, sample, seed, n_estimators=self.trees))


class AdaBoost(Estimator):
    trees: int = Field(default=71, ge=1, le=MOST_TREES)
    depth: int = Field(default=13, ge=1, le=1000)
    rate: float = Field(default=1.0, gt=0, le=10)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "trees": SearchRange(20, 150),
        "depth": SearchRange(3, 16),
        "rate": SearchRange(0.05, 2.0, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        from sklearn.ensemble import AdaBoostRegressor
        from sklearn.tree import DecisionTreeRegressor

        encoding = plain_encoding(sample, fill=True)
        tree = DecisionTreeRegressor(max_depth=self.depth)
        model = AdaBoostRegressor(tree, n_estimators=self.trees, learning_rate=self.rate, random_state=seed)
        return Fitted(encoding.around(export_adaboost(model.fit(encoding(sample.x), sample.y))))
