"""The plate study's variant of the local cascade ensemble: layers of forests, each local to a region."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from setpoint.arrays import Floats
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange, fit_safely
from setpoint.surrogates.estimators.encoding import standard_encoding
from setpoint.surrogates.estimators.published.samples import inner_folds, out_of_fold, reading, widened
from setpoint.surrogates.estimators.trees import MOST_TREES, Forest
from setpoint.surrogates.predictors import Neighbours, Predictor, Routed, Stacked

_FEWEST_ROWS = 20  # in a region


class LocalLayers(Estimator):
    regions: int = Field(default=5, ge=1, le=100)
    layers: int = Field(default=3, ge=1, le=20)
    trees: int = Field(default=100, ge=1, le=MOST_TREES)
    depth: int = Field(default=10, ge=1, le=1000)
    refit_weights: bool = False  # Whether to weigh the layers by their out-of-fold errors, or equally.

    space: ClassVar[Mapping[str, SearchRange | tuple[bool, ...]]] = {
        "regions": SearchRange(1, 8),
        "layers": SearchRange(1, 4),
        "depth": SearchRange(4, 16),
        "refit_weights": (False, True),
    }

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = standard_encoding(sample)
        features = encoding(sample.x)
        centres = _centres(features, self.regions, seed)
        router = reading(range(features.shape[1]), _nearest(centres))
        route = np.rint(router.predict(features)[0])
        regions = [route == index for index in range(len(centres))]
        table = replace(Sample.of(features, sample.y), groups=sample.groups)

        def forest(rows: Sample, trees: int) -> Predictor:
            return fit_safely(Forest(trees=trees, depth=self.depth), rows, seed).predictor

        # The folds' forests are smaller, so that together they cost about as much as the region's own.
        fold_forest = partial(forest, trees=-(-self.trees // 4))
        layers = []
        for layer in range(self.layers):
            parts = [table.take(rows) for rows in regions]
            layers.append(Routed(router, tuple(forest(part, self.trees) for part in parts)))
            if layer + 1 < self.layers or self.refit_weights:
                predicted = np.empty(len(sample.y))
                for rows, part in zip(regions, parts, strict=True):
                    predicted[rows] = out_of_fold(fold_forest, part, inner_folds(part, seed))
                table = widened(table, f"layer {layer}", predicted)
        weights = np.full(self.layers, 1 / self.layers)
        if self.refit_weights:
            weights = _convex_weights((table.x[:, -self.layers :] - sample.y[:, None]) / sample.y.std())
        details = {"region_rows": [int(rows.sum()) for rows in regions], "layer_weights": weights.tolist()}
        return Fitted(encoding.around(Stacked(tuple(layers), weights)), details)


def _nearest(centres: Floats) -> Predictor:
    return Neighbours.of(centres, np.arange(len(centres), dtype=np.float64), 1)


def _centres(features: Floats, count: int, seed: int) -> Floats:
    """k-means centres, less those whose regions are too small. Their rows join the next nearest."""
    from sklearn.cluster import KMeans

    count = min(count, len(np.unique(features, axis=0)))
    centres: Floats = KMeans(count, n_init=3, random_state=seed).fit(features).cluster_centers_
    while True:
        route = np.rint(_nearest(centres).predict(features)[0]).astype(np.int64)
        sizes = np.bincount(route, minlength=len(centres))
        if len(centres) == 1 or sizes.min() >= _FEWEST_ROWS:
            return centres
        centres = np.delete(centres, sizes.argmin(), axis=0)


def _convex_weights(errors: Floats) -> Floats:
    """Non-negative weights that sum to 1 and give the columns of `errors` their least squared blend."""
    from scipy.optimize import nnls

    # Asking softly for a sum of 1 only shrinks the best weights, all by one factor.
    system = np.vstack([errors / np.sqrt(len(errors)), np.ones(errors.shape[1])])
    weights: Floats = nnls(system, np.append(np.zeros(len(errors)), 1.0))[0]
    return np.asarray(weights / weights.sum())
