"""Fitted models as plain arrays, each with one predictor. A form must be imported here to be loadable."""

from setpoint.surrogates.forms.base import Form, Moments
from setpoint.surrogates.forms.cascades import Cascades
from setpoint.surrogates.forms.compositions import Blend, Sum, constant
from setpoint.surrogates.forms.dense import Dense
from setpoint.surrogates.forms.encoded import Encoded
from setpoint.surrogates.forms.fenced import Fenced
from setpoint.surrogates.forms.kernel import Kernel
from setpoint.surrogates.forms.neighbours import Neighbours
from setpoint.surrogates.forms.polynomial import Polynomial
from setpoint.surrogates.forms.stages import Explained, Routed, Stacked
from setpoint.surrogates.forms.trees import MedianTrees, Tree, Trees

__all__ = [
    "Blend",
    "Cascades",
    "Dense",
    "Encoded",
    "Explained",
    "Fenced",
    "Form",
    "Kernel",
    "MedianTrees",
    "Moments",
    "Neighbours",
    "Polynomial",
    "Routed",
    "Stacked",
    "Sum",
    "Tree",
    "Trees",
    "constant",
]
