"""The Python API, which is all that the command line and the server call."""

from setpoint.api.drafting import init
from setpoint.api.plant import Plant, load, load_scenario
from setpoint.api.verbs import (
    backtest,
    check,
    compare,
    demo,
    example,
    inputs_of,
    play,
    predict,
    run,
    track,
    train,
    trial,
)
from setpoint.recommend.side_by_side import side_by_side

__all__ = [
    "Plant",
    "backtest",
    "check",
    "compare",
    "demo",
    "example",
    "init",
    "inputs_of",
    "load",
    "load_scenario",
    "play",
    "predict",
    "run",
    "side_by_side",
    "track",
    "train",
    "trial",
]
