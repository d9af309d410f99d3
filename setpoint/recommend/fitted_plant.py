"""Everything that is known of a plant before any order comes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from setpoint.data import History
from setpoint.region.experiments.falls import Cliff
from setpoint.region.novelty import Novelty
from setpoint.region.practice import Practice
from setpoint.region.settings import LoggedSettings
from setpoint.region.unmeasured import blind_spots, missing_by_setting
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.distribution import BlindSpot, Caution
from setpoint.uncertainty.error_model import Calibration
from setpoint.wording import in_streaks, no_skill


@dataclass(frozen=True, eq=False)
class FittedPlant:
    scenario: Scenario
    history: History
    surrogates: dict[str, Surrogate]
    practice: Practice
    calibration: Calibration
    cliffs: Sequence[Cliff] = ()

    @property
    def settings(self) -> LoggedSettings:
        return self.practice.settings

    @cached_property
    def novelty(self) -> Novelty:
        with threadpool_limits(1):
            return Novelty(self.practice, self.surrogates, self.calibration)

    @cached_property
    def blind_spots(self) -> list[BlindSpot]:
        return [
            spot
            for name, each in self.surrogates.items()
            for spot in blind_spots(self.practice, name, each.skilled)
        ]

    @cached_property
    def outcome_spreads(self) -> dict[str, float]:
        return {name: float(np.nanstd(self.history.columns[name])) for name in self.surrogates}

    def caution(self, model: PlantModel) -> Caution:
        return Caution(self.novelty.moves(model), self.scenario.unlogged, [*self.blind_spots, *self.cliffs])

    @cached_property
    def warnings(self) -> dict[str, list[str]]:
        """For each outcome, what anyone who relies on it must know."""
        return {
            name: [
                *[no_skill(name)] * (not surrogate.skilled),
                *(surrogate.constants.warnings if surrogate.constants else ()),
                *missing_by_setting(self.practice, name),
                *(spot.reason for spot in self.blind_spots if spot.outcome == name and surrogate.skilled),
                *(cliff.reason for cliff in self.cliffs if cliff.outcome == name),
                *[in_streaks(name)] * (surrogate.streaks > 1),
            ]
            for name, surrogate in self.surrogates.items()
        }

    def unskilled(self, names: Iterable[str]) -> list[str]:
        """The outcomes behind these names whose models do no better than the mean."""
        behind = self.scenario.graph.behind(names)
        return [
            name for name, surrogate in self.surrogates.items() if name in behind and not surrogate.skilled
        ]

    def model(self, fixed: Mapping[str, float], free: Sequence[str] | None = None) -> PlantModel:
        """The plant as a function of the `free` names, by default the setpoints."""
        return PlantModel(
            self.scenario.graph, self.surrogates, fixed, self.settings.names if free is None else free
        )
