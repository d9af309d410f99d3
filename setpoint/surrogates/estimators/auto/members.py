"""The models that `auto` blends, fitted to one sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from setpoint.surrogates.estimators.auto.weights import LEAST_WEIGHT
from setpoint.surrogates.estimators.base import Sample
from setpoint.surrogates.estimators.boosting import XGBoost
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.linear import Ridge
from setpoint.surrogates.estimators.smooth.network import fit_networks
from setpoint.surrogates.estimators.smooth.sparse_gp import SparseGP, fit_sparse_gp, learn_kernel
from setpoint.surrogates.estimators.trees import ExtraTrees
from setpoint.surrogates.folds import some_rows
from setpoint.surrogates.predictors import Blend, Predictor, Sum

if TYPE_CHECKING:
    from setpoint.surrogates.estimators.auto.blend import Auto

MOST_EXTRA_TREES_ROWS = 20_000
# Processes of several shapes are averaged, at a cost in speed, if that saves this share of the squared error.
WORTH_AVERAGING = 0.01
# The ridge penalty of the plane under the boosted trees, in groups. Few groups show no slope.
PLANE_PENALTY = 15


class Members:
    def __init__(
        self,
        options: "Auto",
        sample: Sample,
        seed: int,
        trees: Mapping[str, float],
        like: Sequence[SparseGP] = (),
    ) -> None:
        """`trees` gives the weight of each kind to grow, or 0 where that is not yet known.

        `like` are processes that were fitted to parts of this sample.
        """
        rng, growth = np.random.default_rng(seed), _growth(sample)
        centres, units = options.centres or round(300 + 300 * growth), options.units or round(10 + 8 * growth)
        self.gp = fit_sparse_gp(sample, learn_kernel(sample, rng, [gp.learned for gp in like]), centres, rng)
        self.predictors = {
            "gp": self.gp.predictor(variance_share=0),
            "networks": fit_networks(sample, self.gp, options.networks, units, rng),
            "ridge": Ridge(sample).plane,
        } | {name: TREES[name](sample, self.gp, weight, seed) for name, weight in trees.items()}
        # Few rows, or few groups, leave the length scales in doubt.
        self._like, self._sample, self._centres, self._rng = () if growth else like, sample, centres, rng

    def blend(self, weights: Mapping[str, float], squared_error: float) -> tuple[Predictor, dict[str, float]]:
        """The blend and its weights. Its variance is the process's in full, plus the members' disagreement.

        So the process always keeps a little weight: only it knows where rows are few.
        """
        if "gp" not in weights:
            weights = {"gp": LEAST_WEIGHT} | {name: w * (1 - LEAST_WEIGHT) for name, w in weights.items()}
        gp = self.gp.predictor(variance_share=1 / weights["gp"])
        if variants := self._variants(WORTH_AVERAGING * squared_error / weights["gp"] ** 2):
            count = 1 + len(variants)
            with_variance = self.gp.predictor(variance_share=count**2 / weights["gp"])
            gp = Sum((with_variance, *variants), np.full(count, 1 / count))
        parts = tuple(gp if name == "gp" else self.predictors[name] for name in weights)
        return Blend(parts, np.array(list(weights.values()))), dict(weights)

    def _variants(self, least: float) -> list[Predictor]:
        """A process of all the rows for each part's shape, if they disagree by more than this variance."""

        def differ(others: Sequence[SparseGP]) -> bool:
            means = [gp.predictor(variance_share=0) for gp in (self.gp, *others)]
            return _disagreement(means, self._sample, self._rng) > least

        # The parts' own processes differ in their rows too. Where even they agree, nothing need be fitted.
        if not (self._like and differ(self._like)):
            return []
        variants = [fit_sparse_gp(self._sample, gp.learned, self._centres, self._rng) for gp in self._like]
        return [gp.predictor(variance_share=0) for gp in variants] if differ(variants) else []


def _disagreement(predictors: Sequence[Predictor], sample: Sample, rng: np.random.Generator) -> float:
    """The variance among the predictors, halfway between rows: at the rows themselves they agree."""
    first, second = sample.x[rng.integers(len(sample.y), size=(2, 256))]
    between = np.where((sample.levels > 0) | np.isnan(second), first, (first + second) / 2)
    return float(np.var([predictor.predict(between)[0] for predictor in predictors], axis=0).mean())


def _growth(sample: Sample) -> float:
    """0 up to 3,000 rows and 1 from 30,000: more rows can tell more detail from scatter."""
    return float(np.clip(np.log10(len(sample.y) / 3000), 0, 1))


def _boosted(sample: Sample, gp: SparseGP, weight: float, seed: int) -> Predictor:
    """Trees on top of a plane in the process's bent inputs, so that they spend no splits on the trend."""
    penalty = PLANE_PENALTY * len(sample.y) / len(np.unique(sample.groups))
    plane, encoding = Ridge(sample, penalty, gp.learned.encoding).plane, plain_encoding(sample)
    # Trees that carry most of the blend have more to find than scatter.
    count = max(120, round(400 * weight))
    estimator = XGBoost(trees=count, rate=0.1, depth=5 + round(2 * _growth(sample)), features=0.3, leaf=3)
    left = sample.y - plane.predict(sample.x)[0]
    trees = estimator.boost(encoding(sample.x), left, seed, encoding.directions(sample), max_bin=64)
    return Sum((plane, encoding.around(trees)), np.ones(2))


def _extra_trees(sample: Sample, _gp: SparseGP, _weight: float, seed: int) -> Predictor:
    from sklearn.ensemble import ExtraTreesRegressor

    rows = some_rows(sample.groups, MOST_EXTRA_TREES_ROWS, np.random.default_rng(seed))
    estimator = ExtraTrees(depth=14, features=0.5)
    encoding, trees = estimator.grow_bare(ExtraTreesRegressor, sample.take(rows), seed, n_estimators=30)
    # As a sum they have no model variance of their own. Their disagreement is mostly the scatter of the rows.
    return encoding.around(replace(trees, value=trees.value / len(trees.roots), averaged=False))


TREES = {"boosted_trees": _boosted, "extra_trees": _extra_trees}
