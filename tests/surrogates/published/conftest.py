import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.surrogates import fit_surrogates
from setpoint.workers import Workers


@pytest.fixture(scope="session")
def plant():
    """A scenario and its history, in which every column that is no outcome is a setpoint."""

    def load(frame, outcomes, **more):
        taken = {*outcomes, *more.get("context", ())}
        setpoints = [name for name in frame if name not in taken]
        scenario = load_scenario({"setpoints": setpoints, "outcomes": outcomes, **more})
        return scenario, load_history(scenario, frame)

    return load


@pytest.fixture(scope="session")
def train(plant):
    def fit(frame, outcomes, **more):
        return fit_surrogates(*plant(frame, outcomes, **more), store=None, workers=Workers(jobs=1))

    return fit
