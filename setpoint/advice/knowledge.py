"""What is learned from history besides the surrogates. It is stored with them, since it takes seconds."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from setpoint.advice.calibration import Calibration
from setpoint.advice.design import Design
from setpoint.advice.likeness import Likeness
from setpoint.advice.practice import Practice, context_influence
from setpoint.arrays import Floats
from setpoint.scenarios import History, Scenario
from setpoint.surrogates import Store, Surrogate

METHOD = 2  # Raise when the same history would give other knowledge: what was stored is then learned again.


@dataclass(frozen=True)
class Knowledge:
    calibration: Calibration
    practice: Practice
    context_influence: Floats
    usual_gap: float


def knowledge_of(
    scenario: Scenario, history: History, surrogates: Mapping[str, Surrogate], store: Store | None
) -> Knowledge:
    models = [(name, surrogate.key) for name, surrogate in surrogates.items()]
    subject = [METHOD, history.digest, scenario.context, list(scenario.setpoints), models]
    key = hashlib.sha256(json.dumps(subject).encode()).hexdigest()
    if store and (stored := store.load_as(key, _restore)):
        return stored
    with threadpool_limits(1):  # Sums on several threads differ in their last digits.
        knowledge = _learn(scenario, history, surrogates)
    if store:
        store.save(key, asdict(knowledge))
    return knowledge


def _restore(stored: dict[str, Any]) -> Knowledge:
    calibration, practice = stored["calibration"], stored["practice"]
    designs = {name: Design(**practice[name]) for name in ("context", "setpoints")}
    parts = {
        "calibration": Calibration(**{**calibration, "design": Design(**calibration["design"])}),
        "practice": Practice(**{**practice, **designs}),
    }
    return Knowledge(**{**stored, **parts})


def _learn(scenario: Scenario, history: History, surrogates: Mapping[str, Surrogate]) -> Knowledge:
    from setpoint.advice.calibrating import calibrate  # SciPy is slow to import, and stored models skip it.

    influence = context_influence(scenario, history)
    gap = Likeness(scenario, history, influence).usual_gap()
    practice = Practice.fit(scenario, history)
    return Knowledge(calibrate(scenario, history, surrogates, practice), practice, influence, gap)
