"""Setpoints from a plant's own history."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from setpoint.errors import SetpointError

if TYPE_CHECKING:
    from setpoint.api import (
        Plant,
        backtest,
        check,
        compare,
        demo,
        example,
        init,
        load,
        play,
        predict,
        run,
        track,
        train,
        trial,
    )
    from setpoint.optim import register_optimizer
    from setpoint.recommend.record import read_result

__all__ = [
    "Plant",
    "SetpointError",
    "backtest",
    "check",
    "compare",
    "demo",
    "example",
    "init",
    "load",
    "play",
    "predict",
    "read_result",
    "register_optimizer",
    "run",
    "track",
    "train",
    "trial",
]

_HOMES = {"read_result": "recommend.record", "register_optimizer": "optim"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `setpoint --help` loads nothing heavy."""
    if name not in __all__:
        raise AttributeError(f"module 'setpoint' has no attribute '{name}'")
    return getattr(import_module(f"setpoint.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
