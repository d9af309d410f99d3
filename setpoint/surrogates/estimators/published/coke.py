"""The two models of the coke study that no library supplies: its network and its ensemble."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import standard_encoding
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.estimators.published.convolution import ConvNet, train
from setpoint.surrogates.estimators.published.samples import inner_folds
from setpoint.surrogates.estimators.scaled import NearestNeighbours, in_outcome_units, standard_outcome
from setpoint.surrogates.estimators.trees import MOST_TREES, AdaBoost, DecisionTree, Forest
from setpoint.surrogates.predictors import Blend


class Convolutional(Estimator):
    """Training stops when a fifth of the groups, held aside, no longer gains from it."""

    filters: int = Field(default=32, ge=1, le=256)
    width: int = Field(default=3, ge=1, le=100)
    units: int = Field(default=32, ge=1, le=1024)
    rate: float = Field(default=0.003, gt=0, le=1)
    epochs: int = Field(default=300, ge=1, le=100_000)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "filters": SearchRange(4, 64, log=True),
        "width": SearchRange(2, 5),
        "units": SearchRange(8, 64, log=True),
        "rate": SearchRange(3e-4, 1e-2, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = standard_encoding(sample)
        x, y = encoding(sample.x), standard_outcome(sample)
        rng = np.random.default_rng(seed)
        aside = inner_folds(sample, seed) == 0
        start = ConvNet.random(x.shape[1], self.filters, self.width, self.units, rng)
        network = train(start, (x[~aside], y[~aside]), (x[aside], y[aside]), self.epochs, self.rate, rng)
        predictor = in_outcome_units(encoding.around(network.unrolled()), sample)
        return Fitted(with_standard_error(predictor, sample))


class Ensemble(Estimator):
    """The plain mean of a tree, AdaBoost, a forest and nearest neighbours."""

    tree_depth: int = Field(default=13, ge=1, le=1000)
    adaboost_trees: int = Field(default=71, ge=1, le=MOST_TREES)
    forest_trees: int = Field(default=100, ge=1, le=MOST_TREES)
    forest_depth: int = Field(default=16, ge=1, le=1000)
    neighbours: int = Field(default=2, ge=1, le=1000)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "tree_depth": SearchRange(2, 20),
        "adaboost_trees": SearchRange(20, 150),
        "forest_depth": SearchRange(4, 24),
        "neighbours": SearchRange(1, 30, log=True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        members = (
            DecisionTree(depth=self.tree_depth, leaf=1),
            AdaBoost(trees=self.adaboost_trees),
            Forest(trees=self.forest_trees, depth=self.forest_depth),
            NearestNeighbours(neighbours=self.neighbours),
        )
        parts = tuple(member.fit(sample, seed).predictor for member in members)
        return Fitted(Blend(parts, np.full(len(parts), 1 / len(parts))))
