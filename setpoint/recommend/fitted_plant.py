"""Everything that is known of a plant before any order comes."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from threadpoolctl import threadpool_limits

from setpoint.data import History
from setpoint.data.design import DesignMatrix
from setpoint.region.additive_fit import OperatorModel
from setpoint.region.novelty import Novelty
from setpoint.region.practice import Practice, PracticeFit
from setpoint.region.settings import LoggedSettings
from setpoint.region.unmeasured import missing_by_setting
from setpoint.scenarios import Scenario
from setpoint.surrogates import Store, Surrogate
from setpoint.surrogates.plant_model import PlantModel
from setpoint.uncertainty.error_model import Calibration
from setpoint.wording import no_skill

# Raise this when the same history would give another calibration or practice: stored ones are then refitted.
METHOD = 3


@dataclass(frozen=True, eq=False)
class FittedPlant:
    scenario: Scenario
    history: History
    surrogates: dict[str, Surrogate]
    practice: Practice
    calibration: Calibration

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        history: History,
        surrogates: dict[str, Surrogate],
        store: Store | None = None,
    ) -> "FittedPlant":
        """Learns the practice and the calibration, unless the store has them."""
        models = [
            (name, surrogate.key, repr(surrogate.measurement)) for name, surrogate in surrogates.items()
        ]
        subject = [METHOD, history.digest, scenario.context, list(scenario.setpoints), models]
        key = hashlib.sha256(json.dumps(subject).encode()).hexdigest()
        if store and (stored := store.load_as(key, _restored)):
            return cls(scenario, history, surrogates, Practice(scenario, history, stored[0]), stored[1])
        # SciPy is slow to import, and stored models skip it.
        from setpoint.uncertainty.fitting import calibrate

        with threadpool_limits(1):  # Sums on several threads differ in their last digits.
            practice = Practice(scenario, history, fit := PracticeFit.of(scenario, history))
            calibration = calibrate(scenario, history, surrogates)
        if store:
            parts = {"calibration": asdict(calibration), "practice": asdict(fit.operators)}
            store.save(key, parts | {"context_influence": fit.influence, "usual_gap": fit.usual_gap})
        return cls(scenario, history, surrogates, practice, calibration)

    @property
    def settings(self) -> LoggedSettings:
        return self.practice.settings

    @cached_property
    def novelty(self) -> Novelty:
        with threadpool_limits(1):
            return Novelty(self.practice, self.surrogates, self.calibration)

    @cached_property
    def warnings(self) -> dict[str, list[str]]:
        """For each outcome, what anyone who relies on it must know."""
        return {
            name: [*[no_skill(name)] * (not surrogate.skilled), *missing_by_setting(self.practice, name)]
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


def _restored(stored: dict[str, Any]) -> tuple[PracticeFit, Calibration]:
    def with_designs(part: dict[str, Any], *keys: str) -> dict[str, Any]:
        return part | {key: DesignMatrix(**part[key]) for key in keys}

    operators = OperatorModel(**with_designs(stored["practice"], "context", "setpoints"))
    calibration = Calibration(**with_designs(stored["calibration"], "design"))
    return PracticeFit(operators, stored["context_influence"], stored["usual_gap"]), calibration
