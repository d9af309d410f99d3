"""A column as its owner knows it."""

from setpoint.scenarios.scenario import Scenario
from setpoint.wording import shown


def label(scenario: Scenario, name: str) -> str:
    """The file's own header, followed by the scenario's name for it where that differs."""
    column = scenario.data.columns.get(name)
    if column and column.position:
        return f"column {column.position} ({name})"
    return f"{shown(column.header)} ({name})" if column and column.header and column.header != name else name
