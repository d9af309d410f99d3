"""The models that `auto` blends, fitted to one sample."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from setpoint.surrogates.estimators.auto.weights import LEAST_WEIGHT
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.boosting import XGBoost
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.linear import Ridge
from setpoint.surrogates.estimators.smooth.network import fit_networks
from setpoint.surrogates.estimators.smooth.sparse_gp import LearnedKernel, fit_sparse_gp, learn_kernel
from setpoint.surrogates.estimators.trees import ExtraTrees
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.predictors import Blend, Dense, Predictor, Sum

if TYPE_CHECKING:
    from setpoint.surrogates.estimators.auto.blend import Auto

MOST_EXTRA_TREES_ROWS = 20_000
# Processes of several shapes are averaged, at a cost in speed, if that saves this share of the squared error.
WORTH_AVERAGING = 0.01


class Members:
    def __init__(
        self,
        options: "Auto",
        sample: Sample,
        seed: int,
        trees: Collection[str],
        like: Sequence[LearnedKernel] = (),
    ) -> None:
        """`like` are the shapes that were learned from parts of this sample."""
        rng, growth = np.random.default_rng(seed), _growth(sample)
        centres, units = options.centres or round(300 + 300 * growth), options.units or round(10 + 8 * growth)
        self.gp = fit_sparse_gp(sample, learn_kernel(sample, rng, like), centres, rng)
        ridge = Ridge(sample)
        self.predictors = {
            "gp": self.gp.predictor(variance_share=0),
            "networks": fit_networks(sample, self.gp, options.networks, units, rng),
            "ridge": ridge.encoding.around(Dense.linear(ridge.slopes, ridge.level)),
        } | {name: TREES[name](sample, seed) for name in trees}
        # Few rows, or few groups, leave the length scales in doubt.
        self._variants = (
            []
            if growth
            else [fit_sparse_gp(sample, s, centres, rng).predictor(variance_share=0) for s in like]
        )
        self._disagreement = _disagreement([self.predictors["gp"], *self._variants], sample, rng)

    def blend(self, weights: Mapping[str, float], squared_error: float) -> tuple[Predictor, dict[str, float]]:
        """The blend and its weights. Its variance is the process's in full, plus the members' disagreement.

        So the process always keeps a little weight: only it knows where rows are few.
        """
        if "gp" not in weights:
            weights = {"gp": LEAST_WEIGHT} | {name: w * (1 - LEAST_WEIGHT) for name, w in weights.items()}
        gp = self.gp.predictor(variance_share=1 / weights["gp"])
        if weights["gp"] ** 2 * self._disagreement > WORTH_AVERAGING * squared_error:
            count = 1 + len(self._variants)
            with_variance = self.gp.predictor(variance_share=count**2 / weights["gp"])
            gp = Sum((with_variance, *self._variants), np.full(count, 1 / count))
        parts = tuple(gp if name == "gp" else self.predictors[name] for name in weights)
        return Blend(parts, np.array(list(weights.values()))), dict(weights)


def _disagreement(predictors: Sequence[Predictor], sample: Sample, rng: np.random.Generator) -> float:
    """The variance among the predictors, halfway between rows: at the rows themselves they agree."""
    first, second = sample.x[rng.integers(len(sample.y), size=(2, 256))]
    between = np.where((sample.levels > 0) | np.isnan(second), first, (first + second) / 2)
    return float(np.var([predictor.predict(between)[0] for predictor in predictors], axis=0).mean())


def _growth(sample: Sample) -> float:
    """0 up to 3,000 rows and 1 from 30,000: more rows can tell more detail from scatter."""
    return float(np.clip(np.log10(len(sample.y) / 3000), 0, 1))


def _boosted(sample: Sample, seed: int) -> Predictor:
    encoding = plain_encoding(sample)
    estimator = XGBoost(trees=250, rate=0.06, depth=4 + round(3 * _growth(sample)), features=0.3, leaf=3)
    return encoding.around(
        estimator.boost(encoding(sample.x), sample.y, seed, encoding.directions(sample), max_bin=64)
    )


def _extra_trees(sample: Sample, seed: int) -> Predictor:
    from sklearn.ensemble import ExtraTreesRegressor

    rows = some_rows(sample.groups, MOST_EXTRA_TREES_ROWS, np.random.default_rng(seed))
    estimator = ExtraTrees(depth=14, features=0.5)
    encoding, trees = estimator.grow_bare(ExtraTreesRegressor, sample.take(rows), seed, n_estimators=40)
    # As a sum they have no model variance of their own. Their disagreement is mostly the scatter of the rows.
    return encoding.around(replace(trees, value=trees.value / len(trees.roots), averaged=False))


TREES = {"boosted_trees": _boosted, "extra_trees": _extra_trees}
