"""Fitted models as plain arrays. A predictor must be imported here to be loadable."""

from setpoint.surrogates.predictors.base import Moments, Predictor
from setpoint.surrogates.predictors.cascades import Cascades
from setpoint.surrogates.predictors.compositions import Blend, Sum, constant
from setpoint.surrogates.predictors.dense import Dense
from setpoint.surrogates.predictors.encoded import Encoded
from setpoint.surrogates.predictors.fenced import Fenced
from setpoint.surrogates.predictors.kernel import Kernel
from setpoint.surrogates.predictors.neighbours import Neighbours
from setpoint.surrogates.predictors.polynomial import Polynomial
from setpoint.surrogates.predictors.stages import Explained, Routed, Stacked
from setpoint.surrogates.predictors.trees import MedianTrees, Tree, Trees

__all__ = [
    "Blend",
    "Cascades",
    "Dense",
    "Encoded",
    "Explained",
    "Fenced",
    "Kernel",
    "MedianTrees",
    "Moments",
    "Neighbours",
    "Polynomial",
    "Predictor",
    "Routed",
    "Stacked",
    "Sum",
    "Tree",
    "Trees",
    "constant",
]
