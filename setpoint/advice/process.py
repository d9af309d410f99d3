"""The scenario's formulas and surrogates, joined into one function of the inputs."""

from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from setpoint.advice.wiring import Wiring
from setpoint.arrays import Columns, Floats, Ints
from setpoint.scenarios import Formula, Scenario
from setpoint.surrogates import Bound, Surrogate

Values = dict[str, Floats | float]


class State(NamedTuple):
    """Every quantity at a batch of points, and each surrogate's spread there."""

    size: int
    values: Values
    spreads: dict[str, Floats]

    def column(self, name: str) -> Floats:
        return np.broadcast_to(self.values[name], self.size)

    def matrix(self, names: Sequence[str]) -> Floats:
        matrix = np.empty((self.size, len(names)))
        for index, name in enumerate(names):
            matrix[:, index] = self.values[name]
        return matrix


@dataclass(frozen=True)
class _Step:
    name: str
    formula: Formula | None  # An outcome's formula is its baseline.
    model: Bound | None


class Process:
    """Predicts the `wanted` names from the `free` ones, with the `fixed` ones folded in once.

    A name that can't be reached from what is given is left out of `known`.
    """

    def __init__(
        self,
        wiring: Wiring,
        surrogates: Mapping[str, Surrogate],
        fixed: Mapping[str, float],
        free: Sequence[str],
    ) -> None:
        self.free = tuple(free)
        self.fixed = dict(fixed)
        self.known = {*fixed, *free}
        self._wiring = wiring
        self._steps: list[_Step] = []
        # The outcomes whose errors reach each name. A chained outcome's own errors include its parents'.
        self.sources: dict[str, frozenset[str]] = {}
        for name, formula in wiring.formulas.items():
            if name not in self.known and (name in surrogates or name not in wiring.outcomes):
                self._add(name, formula, surrogates.get(name))

    def _add(self, name: str, formula: Formula | None, surrogate: Surrogate | None) -> None:
        needs = {*(formula.names if formula else ()), *(surrogate.inputs if surrogate else ())}
        if not needs <= self.known:
            return
        self.known.add(name)
        if surrogate is not None:
            constants = {key: self.fixed[key] for key in surrogate.inputs if key in self.fixed}
            self._steps.append(_Step(name, formula, surrogate.bind(constants)))
            self.sources[name] = frozenset({name})
        elif formula is not None and needs <= self.fixed.keys():
            with np.errstate(all="ignore"):
                self.fixed[name] = float(formula(self.fixed))
        else:
            self._steps.append(_Step(name, formula, None))
            if sources := frozenset().union(*(self.sources.get(need, ()) for need in needs)):
                self.sources[name] = sources

    def only(self, wanted: Iterable[str]) -> "Process":
        """The same process, skipping whatever `wanted` does not need."""
        needed, part = self._wiring.behind(wanted), copy(self)
        part._steps = [step for step in self._steps if step.name in needed]
        return part

    def __call__(self, points: Floats) -> State:
        values: Values = {**self.fixed, **dict(zip(self.free, points.T, strict=True))}
        state = State(len(points), values, {})
        with np.errstate(all="ignore"):
            for step in self._steps:
                value = step.formula(values) if step.formula else None
                if step.model:
                    names = step.model.inputs
                    inputs = points if names == self.free else state.matrix(names)
                    mean, state.spreads[step.name] = step.model(inputs)
                    value = mean if value is None else value + mean
                if value is not None:
                    values[step.name] = value
        return state

    def disturbed(self, state: State, errors: Mapping[str, Floats]) -> Values:
        """Outcomes and formulas as they would be measured, given errors of shape (points, draws)."""
        values: Values = {
            name: value[:, None] if isinstance(value, np.ndarray) and value.ndim else value
            for name, value in state.values.items()
        }
        with np.errstate(all="ignore"):
            for step in self._steps:
                if step.name in errors:
                    values[step.name] = values[step.name] + errors[step.name]
                elif step.model is None and step.formula and step.name in self.sources:
                    values[step.name] = step.formula(values)
        return values


def root_names(scenario: Scenario, held: Container[str]) -> list[str]:
    """What to predict from, in a table that holds these columns.

    That is its context and setpoints, and any formula that it holds in place of the formula's own terms.
    """
    roots = [name for name in (*scenario.context, *scenario.setpoints) if name in held]
    known = set(roots)
    for name in scenario.evaluation_order:
        if name in scenario.outcomes or scenario.depends_on(name) & scenario.outcomes.keys():
            continue
        if scenario.expressions[name].names <= known:
            known.add(name)
        elif name in held:
            known.add(name)
            roots.append(name)
    return roots


def stack(columns: Columns, names: Sequence[str], rows: Ints) -> Floats:
    """These rows of these columns, as a matrix."""
    return State(len(rows), {name: columns[name][rows] for name in names}, {}).matrix(names)
