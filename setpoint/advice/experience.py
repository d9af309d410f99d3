"""Everything that is known of a plant before any order comes."""

from collections.abc import Mapping, Sequence

import numpy as np

from setpoint.advice.answers import Value
from setpoint.advice.knowledge import Knowledge
from setpoint.advice.likeness import Likeness
from setpoint.advice.process import Process, root_names, stack
from setpoint.advice.wiring import Wiring
from setpoint.arrays import Floats
from setpoint.scenarios import History, Scenario
from setpoint.surrogates import Surrogate


class Experience:
    """History holds the `logged` setpoints, and the `derived` formulas in place of the others."""

    def __init__(
        self, scenario: Scenario, history: History, surrogates: Mapping[str, Surrogate], knowledge: Knowledge
    ) -> None:
        self.scenario, self.history, self.surrogates = scenario, history, dict(surrogates)
        self.knowledge, self.calibration = knowledge, knowledge.calibration
        self.likeness = Likeness(scenario, history, knowledge.context_influence)
        self.setpoints = list(scenario.setpoints)
        self.logged = [name for name in self.setpoints if name in history.columns]
        self.wiring = Wiring(scenario)
        learned_from = self.wiring.behind(scenario.outcomes)
        roots = root_names(scenario, history.columns)
        self.derived = [name for name in roots if name in scenario.expressions and name in learned_from]
        self.settings = stack(history.columns, self.logged + self.derived, np.arange(history.rows))

        self.reported = [*scenario.outcomes, *scenario.expressions]
        self.steps = np.array([setpoint.step or 0.0 for setpoint in scenario.setpoints.values()])
        options = [
            each.choices or history.categories.get(name, ()) for name, each in scenario.setpoints.items()
        ]
        self.choices = np.array(list(map(len, options)), dtype=np.int64)
        self.logged_at = np.array([self.setpoints.index(name) for name in self.logged], dtype=np.int64)
        # A row is no precedent if a setting is blank, or is a category that the scenario no longer offers.
        counts = np.append(self.choices[self.logged_at], np.zeros(len(self.derived)))
        self.complete = np.asarray((self.settings < np.where(counts > 0, counts, np.inf)).all(axis=1))

    def process(self, fixed: Mapping[str, float], free: Sequence[str] | None = None) -> Process:
        """The plant as a function of the `free` names, by default the setpoints."""
        return Process(self.wiring, self.surrogates, fixed, self.setpoints if free is None else free)

    def shown(self, name: str, value: float) -> Value:
        """A value as people read it: a category by its label, a blank as None."""
        if not np.isfinite(value):
            return None
        labels = self.history.categories.get(name)
        return labels[int(value)] if labels else float(value) + 0.0

    def named(self, point: Floats) -> dict[str, Value]:
        """A point's setpoints, without the blanks."""
        return {n: self.shown(n, v) for n, v in zip(self.setpoints, point, strict=True) if np.isfinite(v)}
