"""Gradient-boosted trees, by XGBoost."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from setpoint.arrays import Floats, Ints
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.exporters import export_xgboost
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.estimators.trees import MOST_TREES
from setpoint.surrogates.predictors import Trees


class XGBoost(Estimator):
    trees: int = Field(default=100, ge=1, le=MOST_TREES)
    depth: int = Field(default=6, ge=1, le=30)
    rate: float = Field(default=0.1, gt=0, le=1)
    subsample: float = Field(default=0.8, gt=0, le=1)
    features: float = Field(default=1.0, gt=0, le=1)
    leaf: int = Field(default=1, ge=1, le=10**9)
    l2: float = Field(default=1.0, ge=0, le=1e9)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "trees": SearchRange(50, 600, log=True),
        "depth": SearchRange(2, 9),
        "rate": SearchRange(0.02, 0.3, log=True),
        "subsample": SearchRange(0.5, 1.0),
        "features": SearchRange(0.2, 1.0),
        "leaf": SearchRange(1, 30, log=True),
        "l2": SearchRange(0.1, 30.0, log=True),
    }
    monotone = True

    def fit(self, sample: Sample, seed: int) -> Fitted:
        encoding = plain_encoding(sample)
        trees = self.boost(encoding(sample.x), sample.y, seed, encoding.directions(sample))
        return Fitted(with_standard_error(encoding.around(trees), sample))

    def boost(
        self, features: Floats, y: Floats, seed: int, directions: Ints | None = None, **more: Any
    ) -> Trees:
        """Trees over numeric features, blanks allowed. `more` are XGBoost's own parameters."""
        import xgboost

        # XGBoost works in float32 and has absolute thresholds of gain, so it is given a standardised outcome.
        level, scale = float(y.mean()), float(y.std()) or 1.0
        settings = {
            "max_depth": self.depth,
            "eta": self.rate,
            "subsample": self.subsample,
            "colsample_bynode": self.features,
            "min_child_weight": self.leaf,
            "lambda": self.l2,
            "seed": seed,
            "nthread": 1,
            "verbosity": 0,
            **more,
        }
        if directions is not None and directions.any():
            settings["monotone_constraints"] = tuple(directions.tolist())
        rows = xgboost.DMatrix(features, (y - level) / scale, nthread=1)
        booster = xgboost.Booster(settings, [rows])
        for tree in range(self.trees):  # On few rows, `xgboost.train`'s callbacks cost as much as the trees.
            booster.update(rows, tree)
        trees = export_xgboost(booster)
        return replace(trees, value=trees.value * scale, offset=trees.offset * scale + level)
