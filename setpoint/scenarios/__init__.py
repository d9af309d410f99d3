"""The scenario file, and the tables that it points to."""

from setpoint.scenarios.files import Upload
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.loading import load_scenario
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Limit, Method, Outcome, RegionChoice, Setpoint, Tune

__all__ = [
    "Formula",
    "Limit",
    "Method",
    "Outcome",
    "RegionChoice",
    "Scenario",
    "Setpoint",
    "Tune",
    "Upload",
    "load_scenario",
]
