"""Scenarios for the measured tables, which are not part of the project. Each takes their folder."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from setpoint.api import load_scenario
from setpoint.arrays import Bools, Ints
from setpoint.data import History, load_history
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import Data

_HERE = Path(__file__).parent
NAMES = tuple(sorted(path.stem for path in _HERE.glob("*.yaml")))
# The turbine's rows are hours with no date, and one hour is much like the next, so each week is a group.
ROWS_IN_A_GROUP = {"turbine": 168}


def load_plant(name: str, data_folder: Path | str) -> Scenario:
    return load_scenario(_HERE / f"{name}.yaml", folder=Path(data_folder))


@dataclass(frozen=True)
class Split:
    """`scenario` reads tables under its own names, such as `data` and `orders`."""

    scenario: Scenario
    training: History
    held_out: History

    @property
    def data(self) -> pd.DataFrame:
        """The training rows, to pass as a history."""
        return self.training.frame().assign(group=self.training.groups)

    @property
    def orders(self) -> pd.DataFrame:
        """The held-out rows: orders with their plans, or rows to predict."""
        return self.held_out.frame()


def split_plant(name: str, data_folder: Path | str, *, share: float = 0.25, seed: int = 0) -> Split:
    """Holds out whole groups, about `share` of them, so that no repeat of a held-out row is trained on."""
    scenario, history, shuffled = _shuffled_groups(name, data_folder, seed)
    return _split(scenario, history, np.isin(history.groups, shuffled[: round(share * len(shuffled))]))


def split_by_time(name: str, data_folder: Path | str, *, share: float = 0.25) -> Split:
    """Holds out the latest rows: by heat number if the table has one, or else as they stand in it."""
    scenario, history, _ = _shuffled_groups(name, data_folder, 0)
    order = pd.Series(history.ids if scenario.data.id else range(history.rows))
    places = order.rank(pct=True).to_numpy()
    return _split(scenario, history, places > 1 - share)


def fold_plant(name: str, data_folder: Path | str, *, folds: int, seed: int = 0) -> list[Split]:
    """Splits that between them hold out every group once."""
    scenario, history, shuffled = _shuffled_groups(name, data_folder, seed)
    return [
        _split(scenario, history, np.isin(history.groups, part)) for part in np.array_split(shuffled, folds)
    ]


def _shuffled_groups(name: str, data_folder: Path | str, seed: int) -> tuple[Scenario, History, Ints]:
    scenario = load_plant(name, data_folder)
    history = load_history(scenario)
    if name in ROWS_IN_A_GROUP:
        history = replace(history, groups=np.arange(history.rows) // ROWS_IN_A_GROUP[name])
    return scenario, history, np.random.default_rng(seed).permutation(int(history.groups.max()) + 1)


def _split(scenario: Scenario, history: History, held: Bools) -> Split:
    screened = scenario.model_copy(update={"data": Data(group=("group",), trust=scenario.names)})
    return Split(screened, history.take(np.flatnonzero(~held)), history.take(np.flatnonzero(held)))
