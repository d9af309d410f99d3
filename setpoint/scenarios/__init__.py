"""The scenario file: its schema, loader, formulas, specs and dependency graph."""

from setpoint.scenarios.data_sections import Clean
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.json_schema import scenario_schema
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.sections import Method, Outcome, RegionChoice, Setpoint, Tune
from setpoint.scenarios.specs import Limit

__all__ = [
    "Clean",
    "Formula",
    "Limit",
    "Method",
    "Outcome",
    "RegionChoice",
    "Scenario",
    "Setpoint",
    "Tune",
    "scenario_schema",
]
