"""The latest results held against the models: does anything need a person?"""

from setpoint.analyses.monitoring.tracking import Tracking, track

__all__ = ["Tracking", "track"]
