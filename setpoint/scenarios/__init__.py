"""The scenario file, and the tables that it points to."""

from setpoint.scenarios.auditing import Audit, Finding, Williams, audit
from setpoint.scenarios.conditions import row_limits
from setpoint.scenarios.drafting import draft_scenario
from setpoint.scenarios.files import Upload
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.history import History
from setpoint.scenarios.json_schema import scenario_schema
from setpoint.scenarios.loading import load_scenario
from setpoint.scenarios.orders import Order, Orders, read_orders
from setpoint.scenarios.rows import Rows, read_rows
from setpoint.scenarios.scenario import Scenario
from setpoint.scenarios.screening import load_history
from setpoint.scenarios.sections import Clean, Limit, Method, Outcome, RegionChoice, Setpoint, Tune
from setpoint.scenarios.sources import TableSource

__all__ = [
    "Audit",
    "Clean",
    "Finding",
    "Formula",
    "History",
    "Limit",
    "Method",
    "Order",
    "Orders",
    "Outcome",
    "RegionChoice",
    "Rows",
    "Scenario",
    "Setpoint",
    "TableSource",
    "Tune",
    "Upload",
    "Williams",
    "audit",
    "draft_scenario",
    "load_history",
    "load_scenario",
    "read_orders",
    "read_rows",
    "row_limits",
    "scenario_schema",
]
