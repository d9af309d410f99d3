"""What depends on what in a scenario, and the one loop that evaluates its formulas."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.scenarios.formulas import Formula
from setpoint.scenarios.sections import Outcome

Values = dict[str, Floats | float]


class ModelColumns(NamedTuple):
    """The columns that a model's options name. With `only`, it learns from nothing else."""

    names: tuple[str, ...] = ()
    only: bool = False


class DependencyGraph:
    """`formulas` holds every expression and outcome, each after what it needs.

    An outcome's formula is its baseline, or None. Raises `graphlib.CycleError` if there is no such order.
    """

    def __init__(
        self,
        context: tuple[str, ...],
        setpoints: tuple[str, ...],
        expressions: Mapping[str, Formula],
        outcomes: Mapping[str, Outcome],
        named: Mapping[str, ModelColumns],
    ) -> None:
        self._given, self._setpoints = (*context, *setpoints), frozenset(setpoints)
        self._expressions, self._outcomes = expressions, outcomes
        self._behind: dict[str, set[str]] = {}
        # What each outcome's model learns from.
        self.inputs = {name: self._inputs(outcome, named[name]) for name, outcome in outcomes.items()}
        formulas = {**{name: outcome.baseline for name, outcome in outcomes.items()}, **expressions}
        # What each name is directly computed from.
        self.needs = {
            name: (*self.inputs.get(name, ()), *sorted(formula.names if formula else ()))
            for name, formula in formulas.items()
        }
        order = TopologicalSorter(self.needs).static_order()
        self.formulas = {name: formulas[name] for name in order if name in formulas}
        # The outcomes, and the formulas of them.
        self.predicted = frozenset(self.computed_from(outcomes))

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names and all that they follow from."""
        found: set[str] = set()
        for name in names:
            if name not in self._behind:
                self._behind[name] = _reached([name], lambda each: self.needs.get(each, ()))
            found |= self._behind[name]
        return found

    def terms_of(self, names: Iterable[str]) -> set[str]:
        """These names and all that their formulas use, without looking behind outcomes."""
        return _reached(names, lambda name: each.names if (each := self._expressions.get(name)) else ())

    def computed_from(self, names: Iterable[str]) -> set[str]:
        """These names, and the formulas and baselines that are arithmetic on them. A model ends the chain."""
        reached = set(names)
        for name, formula in self.formulas.items():
            if formula and not formula.names.isdisjoint(reached):
                reached.add(name)
        return reached

    def computable(self, given: Iterable[str], modelled: Mapping[str, Iterable[str]]) -> list[str]:
        """In order, the formulas and the `modelled` outcomes that follow from these names."""
        known, found = set(given), []
        for name, formula in self.formulas.items():
            needs = (*(formula.names if formula else ()), *modelled.get(name, ()))
            if (name in modelled or name in self._expressions) and known.issuperset(needs):
                known.add(name)
                found.append(name)
        return found

    def roots(self, held: Container[str]) -> list[str]:
        """What to predict from: context, setpoints, and formulas that stand in for their terms."""
        roots = [name for name in self._given if name in held]
        known = set(roots)
        for name, formula in self.formulas.items():
            if formula and name not in self.predicted and (formula.names <= known or name in held):
                roots += [] if formula.names <= known else [name]
                known.add(name)
        return roots

    def missing(self, names: Iterable[str], held: Container[str]) -> list[str]:
        """The context and setpoints that a table lacks for these names. A formula's own column will do."""
        needed = _reached(
            names, lambda n: self.needs.get(n, ()) if n in self._outcomes or n not in held else ()
        )
        return [name for name in self._given if name in needed and name not in held]

    def evaluate(
        self, names: Iterable[str], values: Values, finish: Callable[[str, Floats | float], Floats | float]
    ) -> None:
        """Add each name to `values` in turn, as `finish(name, its formula's value)`."""
        with np.errstate(all="ignore"):
            for name in names:
                formula = self.formulas[name]
                values[name] = finish(name, formula(values) if formula else 0.0)

    def with_formulas(self, columns: Columns, rows: int) -> dict[str, Floats]:
        """A table, with each formula that follows from it. A formula's own column comes first."""

        def own_first(name: str, computed: Floats | float) -> Floats:
            own = columns.get(name, np.full(rows, np.nan))
            return np.where(np.isnan(own) & np.isfinite(computed), computed, own)

        values: Values = dict(columns)
        self.evaluate(self.computable(columns, {}), values, own_first)
        return {name: np.asarray(column) for name, column in values.items()}

    def _inputs(self, outcome: Outcome, named: ModelColumns) -> tuple[str, ...]:
        listed = () if named.only else self._given if outcome.inputs is None else outcome.inputs
        physics: set[str] = set()
        if outcome.baseline:
            physics |= self.terms_of(outcome.baseline.names) & self._setpoints
            if outcome.inputs is None:
                physics |= self._scales(outcome.baseline) - set(named.names)
        return tuple(name for name in dict.fromkeys([*listed, *named.names]) if name not in physics)

    def _scales(self, baseline: Formula) -> set[str]:
        """The names that multiply or divide a setpoint, such as a heat's weight.

        Where the dose follows the weight, a model given the weight learns to cancel the dilution.
        """
        behind = self.terms_of(baseline.names) & self._expressions.keys()
        scales: set[str] = set()
        for formula in (baseline, *(self._expressions[name] for name in behind)):
            for left, right in formula.factors():
                for dose, scale in ((left, right), (right, left)):
                    if not dose.isdisjoint(self._doses):
                        scales |= scale
        return self.terms_of(scales)

    @cached_property
    def _doses(self) -> set[str]:
        """The setpoints, and the formulas that use one."""
        users = defaultdict(list)
        for name, formula in self._expressions.items():
            for term in formula.names:
                users[term].append(name)
        return _reached(self._setpoints, users.__getitem__)


def _reached(names: Iterable[str], links: Callable[[str], Iterable[str]]) -> set[str]:
    seen: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += links(name)
    return seen
