"""DRBoost (Song, He and Wu, 2025): trees for each group of raw materials, joined by ridge weights."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from setpoint.arrays import Floats, Ints
from setpoint.scenarios import Scenario
from setpoint.scenarios.values import Keys
from setpoint.surrogates.estimators.base import Estimator, Fitted, Sample, SearchRange
from setpoint.surrogates.estimators.encoding import plain_encoding
from setpoint.surrogates.estimators.linear import with_standard_error
from setpoint.surrogates.estimators.published.samples import inner_folds, narrowed, out_of_fold, reading
from setpoint.surrogates.estimators.trees import MOST_TREES, Forest
from setpoint.surrogates.predictors import Explained, Predictor, Sum, constant

_PENALTIES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
# A lone name stands for a list of one.
Members = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class DRBoost(Estimator):
    """`gain` and `penalty` apply to the standardised outcome. Inputs in no group make one more group."""

    groups: dict[str, Members] = Field(default_factory=dict)
    level: Literal["tree", "forest", "weighted"] = "weighted"
    trees: int = Field(default=8, ge=1, le=MOST_TREES)
    depth: int = Field(default=31, ge=1, le=1000)
    leaf: int = Field(default=16, ge=1, le=10**9)
    gain: float = Field(default=0.001, ge=0, le=1)
    penalty: float | None = Field(default=None, gt=0)  # Left out, it is chosen by validation error.

    space: ClassVar[Mapping[str, SearchRange]] = {
        "trees": SearchRange(2, 20),
        "depth": SearchRange(5, 50),
        "leaf": SearchRange(5, 30),
        "gain": SearchRange(1e-5, 1e-2, log=True),
    }

    def columns(self) -> dict[Keys, str]:
        groups = self.groups.items()
        return {("groups", group, at): name for group, names in groups for at, name in enumerate(names)}

    def check(self, scenario: Scenario, outcome: str) -> None:
        owner: dict[str, str] = {}
        for group, names in self.groups.items():
            for index, name in enumerate(names):
                if name in owner:
                    problem = f"'{name}' is already in the group '{owner[name]}'. List each input once."
                    raise scenario.error(("outcomes", outcome, "model", "groups", group, index), problem)
                owner[name] = group

    def fit(self, sample: Sample, seed: int) -> Fitted:
        level, scale = float(sample.y.mean()), float(sample.y.std())
        standard = replace(sample, y=(sample.y - level) / scale)
        members = self._members(sample.names)
        fitters = [partial(self._fit_group, columns=columns, seed=seed) for columns in members.values()]
        weights, penalty = np.full(len(members), 1 / len(members)), None
        if self.level == "weighted":
            folds = inner_folds(sample, seed)
            unseen = np.column_stack([out_of_fold(fit, standard, folds) for fit in fitters])
            penalty = self.penalty or min(
                _PENALTIES, key=partial(_validation_error, unseen, standard.y, folds)
            )
            weights = ridge_weights(unseen, standard.y, penalty)
        parts = tuple(fit(standard) for fit in fitters)
        terms = tuple(Sum((part,), np.array([w * scale])) for part, w in zip(parts, weights, strict=True))
        total = with_standard_error(Sum(parts, weights * scale, level), sample)
        predictor = Explained(total, tuple(members), terms)
        sizes = {group: float(values.std()) for group, values in predictor.explain(sample.x).items()}
        groups = {
            group: {
                "inputs": [sample.names[c] for c in columns],
                "weight": weight,
                "contribution": sizes[group],
            }
            for (group, columns), weight in zip(members.items(), weights.tolist(), strict=True)
        }
        listed = ", ".join(
            f"{group} {size:.2g}" for group, size in sorted(sizes.items(), key=lambda s: -s[1])
        )
        notes = (f"Each group's contribution, as a standard deviation over history: {listed}.",)
        details = {"level": self.level, "mean": level, "penalty": penalty, "groups": groups}
        return Fitted(predictor, details, notes if len(members) > 1 else ())

    def _members(self, names: tuple[str, ...]) -> dict[str, list[int]]:
        """Each group's columns."""
        rest = "other" if self.groups else "all"
        owner = {name: group for group, listed in self.groups.items() for name in listed}
        members: dict[str, list[int]] = {group: [] for group in (*self.groups, rest)}
        for column, name in enumerate(names):
            members[owner.get(name, rest)].append(column)
        return {group: columns for group, columns in members.items() if columns}

    def _fit_group(self, sample: Sample, columns: list[int], seed: int) -> Predictor:
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.tree import DecisionTreeRegressor

        own = narrowed(sample, columns)
        if not len(plain_encoding(own).source):
            return constant(0.0)
        bagged = partial(RandomForestRegressor, n_estimators=self.trees)
        regressor = DecisionTreeRegressor if self.level == "tree" else bagged
        grower = Forest(depth=self.depth, leaf=self.leaf)
        return reading(columns, grower.grow(regressor, own, seed, min_impurity_decrease=self.gain))


def ridge_weights(predictions: Floats, y: Floats, penalty: float) -> Floats:
    """Where the study's gradient descent on mean (y - w'p)² + penalty |w|² converges."""
    curvature = predictions.T @ predictions / len(y) + penalty * np.eye(predictions.shape[1])
    return np.asarray(np.linalg.solve(curvature, predictions.T @ y / len(y)), dtype=np.float64)


def _validation_error(predictions: Floats, y: Floats, folds: Ints, penalty: float) -> float:
    total = 0.0
    for fold in np.unique(folds):
        kept = folds != fold
        total += np.sum(
            (predictions[~kept] @ ridge_weights(predictions[kept], y[kept], penalty) - y[~kept]) ** 2
        )
    return total
