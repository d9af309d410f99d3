"""What depends on what in a scenario, worked out once so that no order pays for it."""

from collections.abc import Iterable

from setpoint.scenarios import Formula, Scenario


class Wiring:
    """`formulas` runs in evaluation order. An outcome's formula is its baseline, if it has one."""

    def __init__(self, scenario: Scenario) -> None:
        expressions = scenario.expressions
        self.outcomes = frozenset(scenario.outcomes)
        self.formulas: dict[str, Formula | None] = {
            name: scenario.outcomes[name].baseline if name in self.outcomes else expressions[name]
            for name in scenario.evaluation_order
        }
        self._behind = {name: scenario.depends_on(name) for name in self.formulas}

    def computed_from(self, name: str) -> set[str]:
        """This name, and the formulas and baselines that are arithmetic on it. A model ends the chain."""
        reached = {name}
        for each, formula in self.formulas.items():
            if formula and formula.names & reached:
                reached.add(each)
        return reached

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names and all that they follow from."""
        return {need for name in names for need in (name, *self._behind.get(name, ()))}
