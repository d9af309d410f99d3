"""The Python API, which is all that the command line and the server call."""

from setpoint.api.plant import Plant, load, side_by_side
from setpoint.api.verbs import check, compare, demo, example, init, inputs_of, predict, run, track, train

__all__ = [
    "Plant",
    "check",
    "compare",
    "demo",
    "example",
    "init",
    "inputs_of",
    "load",
    "predict",
    "run",
    "side_by_side",
    "track",
    "train",
]
