"""Checking the options that name a scenario's columns."""

import numpy as np

from setpoint.errors import SetpointError
from setpoint.scenarios import Scenario
from setpoint.surrogates.estimators.base import Sample


def refuse_baseline(scenario: Scenario, outcome: str) -> None:
    declared = scenario.outcomes[outcome]
    if declared.baseline is not None:
        problem = (
            f"'{declared.model.name}' brings its own physics for the whole outcome. Remove the baseline."
        )
        raise scenario.error(("outcomes", outcome, "baseline"), problem)


def number_column(sample: Sample, name: str) -> int:
    """The index of a column that an option names as a quantity."""
    if name not in sample.names or np.isnan(sample.column(name)).all():
        problem = "history holds too few values of it"
    elif sample.levels[sample.names.index(name)]:
        problem = "it holds categories"
    else:
        return sample.names.index(name)
    raise SetpointError(f"A model's option names '{name}', but {problem}. Name a column of numbers.")
