"""Predictors that feed, choose between or annotate other predictors."""

from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools, Floats
from setpoint.surrogates.predictors.base import Moments, Predictor, require, require_array


@dataclass(frozen=True, eq=False)
class Stacked(Predictor, stored="Stacked stages weights"):
    """A weighted mean of stages, each of which reads the columns and then the earlier stages' means.

    A stage of weight 0 is only a feature for those after it.
    """

    stages: tuple[Predictor, ...]
    weights: Floats

    continuous = True

    def predict(self, x: Floats) -> Moments:
        mean, variance = np.zeros(len(x)), np.zeros(len(x))
        for stage, weight in zip(self.stages, self.weights.tolist(), strict=True):
            stage_mean, stage_variance = stage.predict(x)
            if weight:
                mean += weight * stage_mean
                variance += weight * stage_variance
            x = np.concatenate([x, stage_mean[:, None]], axis=1)
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        stages = []
        for stage in self.stages:
            stages.append(stage.bind(values, free))
            values, free = np.append(values, 0.0), np.append(free, True)
        return replace(self, stages=tuple(stages))

    def check(self, width: int) -> None:
        require_array(self.weights, np.float64, len(self.stages))
        require((self.weights >= 0).all(), "a stage's weight is negative")
        for earlier, stage in enumerate(self.stages):
            stage.check(width + earlier)


@dataclass(frozen=True, eq=False)
class Routed(Predictor, stored="Routed router branches"):
    """Each row is answered by one branch, whose index the router predicts."""

    router: Predictor
    branches: tuple[Predictor, ...]

    def predict(self, x: Floats) -> Moments:
        route = np.rint(self.router.predict(x)[0])
        mean, variance = np.full(len(x), np.nan), np.full(len(x), np.nan)
        for index, branch in enumerate(self.branches):
            rows = np.flatnonzero(route == index)
            if len(rows):
                mean[rows], variance[rows] = branch.predict(x[rows])
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        branches = tuple(branch.bind(values, free) for branch in self.branches)
        return Routed(self.router.bind(values, free), branches)

    def check(self, width: int) -> None:
        for predictor in self.router, *self.branches:
            predictor.check(width)


@dataclass(frozen=True, eq=False)
class Explained(Predictor, stored="Explained form labels terms"):
    """A predictor, with named terms over the same columns that show people how it came to its answer."""

    predictor: Predictor
    labels: tuple[str, ...]
    terms: tuple[Predictor, ...]

    continuous = True

    def predict(self, x: Floats) -> Moments:
        return self.predictor.predict(x)

    def explain(self, x: Floats) -> dict[str, Floats]:
        return {label: term.predict(x)[0] for label, term in zip(self.labels, self.terms, strict=True)}

    def bind(self, values: Floats, free: Bools) -> Predictor:
        return self.predictor.bind(values, free)

    def check(self, width: int) -> None:
        named = len(self.labels) == len(self.terms) and all(isinstance(label, str) for label in self.labels)
        require(named, "a term has no name")
        for predictor in self.predictor, *self.terms:
            predictor.check(width)
