"""The scenario's formulas and surrogates, joined into one function of the inputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.history.clock import CLOCK
from setpoint.scenarios.graph import DependencyGraph, Values
from setpoint.surrogates import Surrogate


class PlantState(NamedTuple):
    """Every quantity at a batch of points, and each outcome's latent value and its spread there."""

    size: int
    values: Values
    latent: dict[str, Floats]
    spreads: dict[str, Floats]
    inflation: Values  # The factor that drift puts on the variance of each outcome's errors.
    steepness: dict[str, Callable[[], Floats]]  # A further factor, which is dear and often not needed.

    def column(self, name: str) -> Floats:
        return np.full(self.size, self.values[name], dtype=np.float64)

    def matrix(self, names: Sequence[str]) -> Floats:
        """A name that the state lacks is blank."""
        matrix = np.empty((self.size, len(names)))
        for index, name in enumerate(names):
            matrix[:, index] = self.values.get(name, np.nan)
        return matrix


class PlantModel:
    """Predicts from the `free` names, with the `fixed` ones folded in once.

    A name that can't be reached from what is given is left out of `known`.
    """

    def __init__(
        self,
        graph: DependencyGraph,
        surrogates: Mapping[str, Surrogate],
        fixed: Mapping[str, float],
        free: Sequence[str],
    ) -> None:
        self._graph, self._surrogates, self.free = graph, surrogates, tuple(free)
        self.constants = {name: each.constants for name, each in surrogates.items() if each.constants}
        constants: Values = dict(fixed)
        for fitted in self.constants.values():
            constants |= fitted.values
        graph.evaluate(
            [n for n in graph.computable(fixed, {}) if n not in free], constants, lambda _, value: value
        )
        self.fixed = {name: float(value) for name, value in constants.items()}
        given = {*self.fixed, *free}
        modelled = {name: surrogate.inputs for name, surrogate in surrogates.items()}
        self._steps = [name for name in graph.computable(given, modelled) if name not in given]
        self.known = {*given, *self._steps}
        self._models = {name: surrogates[name].bind(self.fixed) for name in self._steps if name in surrogates}
        self.measurements = {name: surrogates[name].measurement for name in self._models}
        # The outcomes whose errors reach each name. A chained outcome's own errors include its parents'.
        self.sources: dict[str, frozenset[str]] = {}
        for name in self._steps:
            behind = frozenset().union(*(self.sources.get(need, ()) for need in graph.needs[name]))
            if name in surrogates or behind:
                self.sources[name] = frozenset({name}) if name in surrogates else behind

    @property
    def smooth(self) -> bool:
        """Whether it is known to have no jumps. A formula can have none."""
        return all(self._surrogates[name].smooth for name in self._steps if name in self._models)

    def only(self, wanted: Iterable[str]) -> "PlantModel":
        """The same model, skipping whatever `wanted` does not need."""
        needed, part = self._graph.behind(wanted), copy(self)
        part._steps = [name for name in self._steps if name in needed]
        return part

    def __call__(self, points: Floats) -> PlantState:
        state = PlantState(
            len(points), {**self.fixed, **dict(zip(self.free, points.T, strict=True))}, {}, {}, {}, {}
        )

        def with_model(name: str, value: Floats | float) -> Floats | float:
            if (model := self._models.get(name)) is None:
                return value
            x, surrogate = (
                points if model.inputs == self.free else state.matrix(model.inputs),
                self._surrogates[name],
            )
            if drift := surrogate.drift:
                shifted, times = model.shifted(x, drift.setpoints), state.values.get(CLOCK, np.nan)
                mean, state.spreads[name], state.inflation[name] = drift(
                    shifted, state.matrix(drift.inputs), times
                )
            else:
                (mean, state.spreads[name]), state.inflation[name] = model(x), surrogate.streaks
            if surrogate.steepness:
                state.steepness[name] = partial(surrogate.steepness, model.predictor, model.inputs, x)
            state.latent[name] = latent = value + mean
            return self.measurements[name].mean(latent)

        self._graph.evaluate(self._steps, state.values, with_model)
        return state

    def given_results(self, state: PlantState, results: Mapping[str, Floats]) -> Values:
        """The formulas, were the outcomes to give these results, of shape (points, draws)."""
        values: Values = {
            name: value[:, None] if isinstance(value, np.ndarray) and value.ndim else value
            for name, value in state.values.items()
        }
        values |= results
        formulas = [name for name in self._steps if name in self.sources and name not in self._models]
        self._graph.evaluate(formulas, values, lambda _, value: value)
        return values


def model_terms(surrogates: Iterable[Surrogate], state: PlantState) -> dict[str, Floats]:
    """What some models say of their workings, such as each group's contribution, as NAME.terms.LABEL."""
    return {
        f"{model.outcome}.terms.{label}": values
        for model in surrogates
        if model.outcome in state.spreads
        for label, values in model.terms({name: state.column(name) for name in model.inputs}).items()
    }
