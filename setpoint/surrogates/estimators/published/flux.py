"""The flux study's forests, each with one more input that comes from converter practice."""

from abc import abstractmethod
from collections.abc import Mapping
from math import prod
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from setpoint.scenarios import Scenario
from setpoint.scenarios.values import Keys
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.exporters import export_forest
from setpoint.surrogates.estimators.published.basicity import SlagBalance
from setpoint.surrogates.estimators.published.options import number_column, refuse_baseline
from setpoint.surrogates.estimators.published.samples import reading, widened
from setpoint.surrogates.estimators.trees import MOST_LEAVES, MOST_TREES
from setpoint.surrogates.predictors import Dense, Explained, Polynomial, Predictor, Stacked, Sum


class _EnhancedForest(Estimator):
    trees: int = Field(default=1000, ge=1, le=MOST_TREES)
    leaf: int = Field(default=2, ge=1, le=10**9)
    features: float = Field(default=1 / 3, gt=0, le=1)

    space: ClassVar[Mapping[str, SearchRange]] = {
        "leaf": SearchRange(1, 20, log=True),
        "features": SearchRange(0.2, 1.0),
    }
    general = False
    # Advice comes before the blow, when another flux is itself only a prediction.
    learns_from_predictions = True

    @abstractmethod
    def _knowledge(self, sample: Sample) -> tuple[dict[str, Predictor], dict[str, Any]]:
        """Named terms, of which the first is the forest's added input, and what to record of them."""

    def fit(self, sample: Sample, seed: int) -> Fitted:
        terms, details = self._knowledge(sample)
        label, feature = next(iter(terms.items()))
        forest, diagnostics = self._forest(widened(sample, f"({label})", feature.predict(sample.x)[0]), seed)
        predictor = Explained(
            Stacked((feature, forest), np.array([0.0, 1.0])), tuple(terms), tuple(terms.values())
        )
        return Fitted(
            predictor, details | diagnostics, rivals=lambda: {"base": self._forest(sample, seed)[0]}
        )

    def _forest(self, sample: Sample, seed: int) -> tuple[Predictor, dict[str, Any]]:
        from sklearn.ensemble import RandomForestRegressor

        encoding = plain_encoding(sample)
        model = RandomForestRegressor(
            self.trees,
            min_samples_leaf=self.leaf,
            max_features=self.features,
            max_leaf_nodes=MOST_LEAVES if len(sample.y) // self.leaf > 2 * MOST_LEAVES else None,
            oob_score=True,
            random_state=seed,
        ).fit(encoding(sample.x), sample.y)
        importances = np.bincount(encoding.source, model.feature_importances_, len(sample.names))
        return encoding.around(export_forest(model)), {
            "out_of_bag_rmse": float(np.sqrt(np.mean((model.oob_prediction_ - sample.y) ** 2))),
            "importances": dict(zip(sample.names, importances.tolist(), strict=True)),
        }

    def describe(self, comparison: Mapping[str, Mapping[str, float]]) -> str:
        def told(score: Mapping[str, float]) -> str:
            return (
                f"RMSE {score['rmse']:.4g}, MBE {score['mbe']:+.3g}, "
                f"{score['within_5']:.0%} of rows within 5% and {score['within_10']:.0%} within 10%"
            )

        return f"Enhanced forest: {told(comparison['model'])}. Base forest: {told(comparison['base'])}."


class Dolomite(_EnhancedForest):
    """The added input is a cubic in the hot metal's mass. Its band is two residual SDs either side."""

    hot_metal: str

    def columns(self) -> dict[Keys, str]:
        return {("hot_metal",): self.hot_metal}

    def check(self, scenario: Scenario, outcome: str) -> None:
        refuse_baseline(scenario, outcome)

    def _knowledge(self, sample: Sample) -> tuple[dict[str, Predictor], dict[str, Any]]:
        column = number_column(sample, self.hot_metal)
        known = sample.take(~np.isnan(sample.x[:, column]))
        mass = known.x[:, column]
        centre, scale = float(mass.mean()), float(mass.std()) or 1.0
        degree = min(3, len(np.unique(mass)) - 1)
        coefficients = np.polynomial.polynomial.polyfit((mass - centre) / scale, known.y, degree)
        standardise = Dense.linear(np.array([1 / scale]), -centre / scale)
        cubic = Polynomial.of((c, [1] * power) for power, c in enumerate(coefficients))
        curve = reading([column], Stacked((standardise, cubic), np.array([0.0, 1.0])))
        residuals = known.y - curve.predict(known.x)[0]
        band = 2 * float(np.sqrt(residuals @ residuals / max(len(mass) - degree - 1, 1)))
        terms = {
            "curve": curve,
            "band_low": Sum((curve,), np.ones(1), -band),
            "band_high": Sum((curve,), np.ones(1), band),
        }
        fit = {"centre": centre, "scale": scale, "coefficients": coefficients.tolist(), "band": band}
        return terms, {"curve": fit}


class Lime(_EnhancedForest, SlagBalance):
    """The added input is the lime that the slag balance asks for."""

    def columns(self) -> dict[Keys, str]:
        options = "hot_metal", "silicon", "scrap", "scrap_silicon", "dolomite"
        return {(option,): name for option in options if isinstance(name := getattr(self, option), str)}

    def check(self, scenario: Scenario, outcome: str) -> None:
        if self.compositions.lime.surplus(self.basicity) <= 0:
            problem = (
                f"the lime is itself no more basic than {self.basicity:g}, so no amount of it would do. "
                "Lower `basicity`, or correct `compositions.lime`."
            )
            raise scenario.error(("outcomes", outcome, "model"), problem)
        refuse_baseline(scenario, outcome)

    def _knowledge(self, sample: Sample) -> tuple[dict[str, Predictor], dict[str, Any]]:
        products = [
            (
                per_unit * prod(factor for factor in factors if not isinstance(factor, str)),
                [number_column(sample, factor) for factor in factors if isinstance(factor, str)],
            )
            for per_unit, factors in self.terms()
        ]
        return {"balance": Polynomial.of(products, floored=True)}, {}
