"""Scenarios for the measured tables, which are not part of the project. Each takes their folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from setpoint.scenarios import History, Scenario, load_history, load_scenario

_HERE = Path(__file__).parent
NAMES = tuple(sorted(path.stem for path in _HERE.glob("*.yaml")))


def load_plant(name: str, data_folder: Path | str) -> Scenario:
    return load_scenario(_HERE / f"{name}.yaml", folder=Path(data_folder))


@dataclass(frozen=True)
class Split:
    scenario: Scenario
    training: History
    held_out: History

    @property
    def orders(self) -> pd.DataFrame:
        """The held-out rows under the scenario's names: orders with their plans, or rows to predict."""
        return self.held_out.frame()


def split_plant(name: str, data_folder: Path | str, *, share: float = 0.25, seed: int = 0) -> Split:
    """Holds out whole groups, about `share` of them, so that no repeat of a held-out row is trained on."""
    scenario = load_plant(name, data_folder)
    history = load_history(scenario)
    count = int(history.groups.max()) + 1
    held = np.isin(history.groups, np.random.default_rng(seed).permutation(count)[: round(share * count)])
    return Split(scenario, history.take(np.flatnonzero(~held)), history.take(np.flatnonzero(held)))
