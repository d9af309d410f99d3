"""How far settings lie from what operators do in their context, or from experiments if those are nearer.

It rests on one fit of all history, not on an order's like rows, so that a whole table is rated at once and
gets the very figures that one order does.
"""

from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints, stack_rows
from setpoint.data.additive_fit import ridge
from setpoint.data.design import DesignMatrix
from setpoint.region.experiments.coverage import Coverage, misfit
from setpoint.region.practice import Practice
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.surrogates.training import with_predictions
from setpoint.uncertainty.distribution import Moves
from setpoint.uncertainty.error_model import Calibration
from setpoint.uncertainty.unlogged import possible_biases, shared_odds

# Of many settings, one is unusual by chance. So each counts only beyond what this share of rows keep within.
ORDINARY = 0.9
SOONER = 0.55  # In deviations: how much sooner a setting risks a bias on its saving side.
LEAST_SPREAD = 0.03  # Of each column's own: neither rounding nor a held direction counts as a move.
POOLED_ROWS = 10  # A category's own rows are weighed against this many like those of all history.
SLIGHT_SAVING = 0.05  # Of the objective's variance: settings that move it less have no saving to speak of.
NO_SAVING = 0.01  # Of the objective's deviation: what a setting with no price may seem to save.
ROWS_PER_TERM = 15  # With fewer rows, a category's own effects are too unsure to count.
MOST_ROWS = 10_000


class _Habit(NamedTuple):
    """What operators do for one combination of categories, beyond the fit of all history."""

    centre: Floats
    slopes: Floats
    departures: Floats
    covariance: Floats


class _Directions(NamedTuple):
    """The ways to leave usual practice: up or down each setting, towards each objective's saving, and the
    way in which saving moves the outcome fastest."""

    weights: Floats  # From departures to standard deviations, a column a direction.
    offsets: Floats  # Where a move starts to count.
    bias_offsets: Floats  # Where it starts to risk a bias.
    far_bias: Floats  # The squared bias for each unit of a squared move beyond that.
    near_bias: Floats  # The same, but only as far as one deviation.


class Novelty:
    def __init__(
        self, practice: Practice, surrogates: Mapping[str, Surrogate], calibration: Calibration
    ) -> None:
        scenario, history, settings = practice.scenario, practice.history, practice.settings
        self._scenario, self._operators = scenario, practice.fit.operators
        self._names, self._slots = list(self._operators.numeric), list(self._operators.numeric.values())
        self._categorical = [*practice.neighbours.categorical, *settings.categorical]
        self._context = self._operators.context.part(
            self._operators.context.slots(practice.neighbours.numeric)
        )
        rows = np.random.default_rng(0).permutation(np.flatnonzero(practice.operated))[:MOST_ROWS]
        logged = {name: history.columns[name][rows] for name in scenario.context}
        self._inputs, gaps, self._kinds = self._rows(practice, rows)
        if practice.trend:
            gaps -= stack_rows(practice.trend, self._names, rows)
        self._centre = np.nanmean(gaps, axis=0)
        self._departures = np.nan_to_num(gaps - self._centre)
        tried = np.flatnonzero(practice.tried)
        self._tried = self._rows(practice, tried)
        self._measured = {name: np.isfinite(history.columns[name][tried]) for name in surrogates}
        self._misfits = {name: misfit(each, practice.tried) for name, each in surrogates.items()}
        self._uncorrected = {
            name: 0 if each.deconfounded else int((each.held_out.fold[~history.experiments] >= 0).sum())
            for name, each in surrogates.items()
        }
        self._spread = self._operators.setpoints.scale[self._slots]
        steps = dict(zip(settings.names, settings.steps, strict=True))
        self._least = np.diag(
            (LEAST_SPREAD * self._spread) ** 2 + [steps.get(n, 0.0) ** 2 / 4 for n in self._names]
        )
        self._pooled = self._departures.T @ self._departures / len(rows)
        context = self._operators.context.matrix(logged, len(rows))
        choices = DesignMatrix.of(history, settings.categorical)
        self._flags = choices.matrix({name: history.columns[name][rows] for name in choices.names}, len(rows))
        self._owners, self._context_kinds = (
            [choices.names[owner] for owner in choices.owner],
            len(practice.neighbours.categorical),
        )
        self._scale = np.append(self._spread, choices.scale)
        self._terms = np.column_stack(
            [self._departures / self._spread, self._flags, context, np.ones(len(rows))]
        )

        def gradient(column: Floats | None) -> Floats:
            if column is None or not (known := np.isfinite(column[rows])).any():
                return np.zeros(len(self._scale))
            return self._gradient(column[rows], known)

        gains = [
            gradient(history.columns.get(n)) * (1 if n in scenario.maximize else -1)
            for n in scenario.objectives
        ]
        self._gains = np.reshape(gains, (len(gains), len(self._scale))).T
        # A target may lie either way, as may a cost that history can't give, or what limits alone ask for.
        logged_costs = [name in history.columns for name in scenario.objectives]
        self._either_way = bool(scenario.target) or not logged_costs or not all(logged_costs)
        errors = dict(zip(calibration.outcomes, calibration.typical_errors, strict=True))
        self._effects = {
            name: gradient(each.held_out.latent) / errors[name] for name, each in surrogates.items()
        }
        self._views = _views(practice, surrogates, rows)
        self._learned = {name: self._learned_columns(name) for name in scenario.outcomes}
        owners = np.array([*self._names, *self._owners])
        self._shared = {name: self._shared_odds(name) for name in surrogates}
        self._counts = {name: max(len(set(owners[self._learned[name]])), 1) for name in surrogates}
        self._habits: dict[tuple[float, ...], _Habit] = {}
        self._directions: dict[tuple[tuple[float, ...], str], _Directions] = {}
        self._joined: dict[tuple[tuple[float, ...], tuple[str, ...]], tuple[_Directions, Floats]] = {}
        self._coverage: dict[tuple[tuple[float, ...], str], Coverage | None] = {}

    def _gradient(self, values: Floats, among: Bools) -> Floats:
        """How these rows' values change with each setting and then each choice, in the same context."""
        slopes = np.linalg.lstsq(self._terms[among], values[among], rcond=1e-4)[0]
        return np.asarray(slopes[: len(self._scale)] / self._scale)

    def _rows(self, practice: Practice, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """These rows' numeric context, their settings less what it calls for, and their categories."""
        history = practice.history
        context = {name: history.columns[name][rows] for name in self._scenario.context}
        inputs, expected = self._in_context(context, len(rows))
        kinds = np.nan_to_num(history.matrix(self._categorical, rows), nan=-1)
        return inputs, history.matrix(self._names, rows) - expected, kinds

    def moves(self, model: PlantModel) -> Callable[[PlantState, Sequence[str]], Moves]:
        fixed = model.fixed.keys() >= set(self._scenario.context)
        known = self._in_context(model.fixed, 1) if fixed else None
        return lambda state, outcomes: self._moves(state, outcomes, known)

    def _learned_columns(self, outcome: str) -> Bools:
        """The settings whose effect on the outcome is learned from history, not stated by a baseline."""
        graph = self._scenario.graph
        models = graph.behind([outcome]) & graph.inputs.keys()
        inputs = graph.behind(
            name for model in models for name in (*graph.inputs[model], *self._scenario.fitted_terms(model))
        )
        return np.array([name in inputs for name in (*self._names, *self._owners)], dtype=bool)

    def _shared_odds(self, outcome: str) -> float:
        count = len(self._names)
        directions = np.column_stack([self._gains, self._effects[outcome]]) * self._learned[outcome][:, None]
        return shared_odds(self._pooled + self._least, directions[:count])

    def _in_context(self, values: Mapping[str, Floats | float], size: int) -> tuple[Floats, Floats]:
        context = {name: values.get(name, np.nan) for name in self._scenario.context}
        return self._context.matrix(context, size), self._operators.expected(context, size)[:, self._slots]

    def _moves(
        self, state: PlantState, outcomes: Sequence[str], known: tuple[Floats, Floats] | None
    ) -> Moves:
        inputs, expected = known or self._in_context(state.values, state.size)
        gaps = state.matrix(self._names) - expected
        moves = np.empty((2 * len(outcomes), state.size))
        for kind, rows in self._by_kind(state) if outcomes else ():
            habit = self._habit(kind)
            context = inputs if known else inputs[rows]
            departures = gaps[rows] - (habit.centre + context @ habit.slopes)
            departures[~np.isfinite(departures)] = 0.0
            directions, owners = self._all_directions(kind, tuple(outcomes))
            along = departures @ directions.weights
            # A norm of the fourth power is near the largest move, and has no kinks to slow a search.
            squares = np.square(np.maximum(along - directions.offsets, 0))
            biased = np.square(np.maximum(along - directions.bias_offsets, 0))
            biases = directions.far_bias * biased + directions.near_bias * np.minimum(biased, 1.0)
            own = np.sqrt(np.vstack([owners @ (squares * squares).T, np.sqrt(owners @ (biases * biases).T)]))
            for index, outcome in enumerate(outcomes):
                if coverage := self._coverage_for(kind, outcome):
                    both, learned = own[index :: len(outcomes)], self._learned[outcome][: len(self._names)]
                    np.minimum(both, coverage.moves(departures[:, learned], context), out=both)
            moves[:, rows] = own
        counts = np.array([self._counts[outcome] / self._shared[outcome] for outcome in outcomes])[:, None]
        return Moves(moves[: len(outcomes)], moves[len(outcomes) :], counts)

    def _all_directions(
        self, kind: tuple[float, ...], outcomes: tuple[str, ...]
    ) -> tuple[_Directions, Floats]:
        """The outcomes' directions side by side, and a row for each outcome that marks its own."""
        if (kind, outcomes) not in self._joined:
            each = [self._directions_for(kind, outcome) for outcome in outcomes]
            owners = np.repeat(np.eye(len(each)), [len(part.offsets) for part in each], axis=1)
            self._joined[kind, outcomes] = _Directions(*map(np.hstack, zip(*each, strict=True))), owners
        return self._joined[kind, outcomes]

    def _by_kind(self, state: PlantState) -> list[tuple[tuple[float, ...], slice | Ints]]:
        codes = [state.values.get(name, np.nan) for name in self._categorical]
        if all(isinstance(code, float) for code in codes):
            return [(tuple(-1.0 if code != code else float(code) for code in codes), slice(None))]
        kinds, kind = np.unique(
            np.nan_to_num(state.matrix(self._categorical), nan=-1), axis=0, return_inverse=True
        )
        return [(tuple(each), np.flatnonzero(kind == index)) for index, each in enumerate(kinds.tolist())]

    def _habit(self, kind: tuple[float, ...]) -> _Habit:
        if kind not in self._habits:
            own = (self._kinds == kind).all(axis=1)
            own |= not own.any()
            inputs, departures = self._inputs[own], self._departures[own]
            middle, centre = inputs.mean(axis=0), departures.mean(axis=0)
            slopes = ridge(inputs - middle, (departures - centre) / self._spread) * self._spread
            departures = departures - centre - (inputs - middle) @ slopes
            covariance = (departures.T @ departures + POOLED_ROWS * self._pooled) / (own.sum() + POOLED_ROWS)
            self._habits[kind] = _Habit(
                self._centre + centre - middle @ slopes, slopes, departures, covariance + self._least
            )
        return self._habits[kind]

    def _coverage_for(self, kind: tuple[float, ...], outcome: str) -> Coverage | None:
        """Only experiments of the same categories count."""
        if (kind, outcome) not in self._coverage:
            (inputs, gaps, kinds), habit = self._tried, self._habit(kind)
            learned = self._learned[outcome][: len(self._names)]
            departures = (gaps - habit.centre - inputs @ habit.slopes)[:, learned]
            own = (kinds == kind).all(axis=1) & self._measured[outcome] & np.isfinite(departures).all(axis=1)
            covariance = habit.covariance[np.ix_(learned, learned)]
            self._coverage[kind, outcome] = (
                Coverage.of(
                    departures[own],
                    inputs[own],
                    covariance,
                    self._uncorrected[outcome],
                    self._misfits[outcome],
                )
                if own.any()
                else None
            )
        return self._coverage[kind, outcome]

    def _directions_for(self, kind: tuple[float, ...], outcome: str) -> _Directions:
        if (kind, outcome) not in self._directions:
            self._directions[kind, outcome] = self._new_directions(kind, outcome)
        return self._directions[kind, outcome]

    def _new_directions(self, kind: tuple[float, ...], outcome: str) -> _Directions:
        habit, learned, count = self._habit(kind), self._learned[outcome], len(self._names)
        chosen, among_choices = self._choice(kind)
        covariance = np.pad(habit.covariance, (0, len(chosen))) + np.pad(among_choices, (count, 0))
        numeric = np.arange(len(learned)) < count
        alone = np.eye(len(learned))[:, learned & numeric]
        alone = np.hstack([alone, -alone])
        savings = [self._gains * (learned & part)[:, None] for part in (numeric, ~numeric) if part.any()]
        # A saving may be slight beside the cost's other variation, and yet move the outcome far.
        effect = self._effects[outcome] * learned * numeric
        sides = [1.0, -1.0] if self._either_way else [np.sign(effect @ covariance @ self._gains.sum(axis=1))]
        weights, singles = np.hstack([alone, *savings, np.outer(effect, sides)]), alone.shape[1]
        variances, whole = (np.sum(each * (covariance @ each), axis=0) for each in (weights, self._gains))
        saving = slice(singles, -len(sides))
        variances[saving] = np.maximum(variances[saving], SLIGHT_SAVING * np.tile(whole, len(savings)))
        weights /= np.sqrt(variances.clip(1e-300))
        ordinary, offsets = ORDINARY ** (1 / max(singles, 1)), -chosen @ weights[count:]
        reached = np.quantile(habit.departures @ weights[:count, :singles], ordinary, axis=0)
        offsets[:singles] = reached.clip(NormalDist().inv_cdf(ordinary)) - 1
        # A search takes a setting to its saving side by design, and to the other only by chance.
        saves = (alone.T @ self._gains) * np.sqrt(variances[:singles, None]) > NO_SAVING * np.sqrt(whole)
        bias_offsets = offsets.copy()
        bias_offsets[:singles][saves.any(axis=1) | self._either_way] -= SOONER
        # An effect is clear only if it is so in these categories, and in each formula that may be limited.
        effects = np.abs(self._effects_in(kind, outcome) @ covariance @ weights).min(axis=0)
        # A cheaper choice among categories is a move of one setting, too.
        joint = (np.arange(len(effects)) >= singles) & ~weights[count:].any(axis=0)
        settings, shared = self._counts[outcome], self._shared[outcome]
        biases = possible_biases(effects, joint, settings, shared, self._scenario.unlogged)
        return _Directions(weights[:count], offsets, bias_offsets, *biases)

    def _effects_in(self, kind: tuple[float, ...], outcome: str) -> Floats:
        """A row for the outcome in all history, and one for each view of it in this kind's own rows."""
        own = (self._kinds == kind)[:, : self._context_kinds].all(axis=1)
        effects = [self._effects[outcome]]
        for view, errors in self._views[outcome][int(own.all()) :]:
            if (known := own & np.isfinite(errors)).sum() >= ROWS_PER_TERM * (len(self._scale) + 1):
                scatter = np.quantile(np.abs(errors[known]), 0.8) / 1.28
                effects.append(self._gradient(view, known) / max(scatter, 1e-300))
        return np.array(effects)

    def _choice(self, kind: tuple[float, ...]) -> tuple[Floats, Floats]:
        """How this kind's choices depart from those made in its context, and how those vary."""
        same = self._kinds == kind
        alike, chosen = same[:, : self._context_kinds].all(axis=1), same[:, self._context_kinds :].all(axis=1)
        alike |= not alike.any()
        flags = self._flags - self._flags[alike].mean(axis=0)
        # One imagined row of every kind keeps a choice that this context never had at a finite distance.
        covariance = (flags[alike].T @ flags[alike] + flags.T @ flags / len(flags)) / (alike.sum() + 1)
        return flags[chosen][:1].sum(axis=0), covariance


def _views(
    practice: Practice, surrogates: Mapping[str, Surrogate], rows: Ints
) -> dict[str, list[tuple[Floats, Floats]]]:
    """For each outcome, results and their errors: its own, then each formula's that joins it with another."""
    scenario, history, views = practice.scenario, practice.history, {}
    for name, each in surrogates.items():
        results = (
            each.held_out.latent.clip(*each.held_out.span)
            if each.measurement.scatter
            else each.measurement.latent(each.held_out.measured)
        )
        views[name] = [(results[rows], (results - each.held_out.latent)[rows])]
    sources = {name: scenario.graph.terms_of([name]) & surrogates.keys() for name in scenario.formulas}
    joined = [
        n for n in sources if len(sources[n]) > 1 and n in history.columns and n not in scenario.objectives
    ]
    means = {name: each.held_out.mean for name, each in surrogates.items()}
    predicted = with_predictions(scenario, history, means) if joined else {}
    for name in joined:
        for outcome in sources[name]:
            views[outcome].append(
                (history.columns[name][rows], (history.columns[name] - predicted[name])[rows])
            )
    return views
