"""History's last rows, each advised from earlier rows only, and set against what was really run."""

from setpoint.analyses.backtest.delay import DelaySource
from setpoint.analyses.backtest.result import Backtest, backtest

__all__ = ["Backtest", "DelaySource", "backtest"]
