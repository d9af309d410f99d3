"""How good the fitted models are, on rows that they did not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from setpoint.analyses.model_verdict import ModelVerdict, judge, tightest_room
from setpoint.data import History
from setpoint.data.limits.resolution import OrderLimit, resolve_limits
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.scenarios.graph import Values
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.surrogates.scoring import pass_fail_scores
from setpoint.uncertainty.chance_constraints import ChanceConstraints
from setpoint.uncertainty.intervals import inside, intervals

IMPORTANCE_ROWS = 300
USUAL_CONFIDENCE = 0.9  # For a verdict, where the scenario states no number.


@dataclass(frozen=True)
class Training:
    """`leaderboard` scores other models than the scenario's, where any were named."""

    _plant: FittedPlant
    notes: tuple[str, ...]
    leaderboard: pd.DataFrame | None = None

    @property
    def scenario(self) -> Scenario:
        return self._plant.scenario

    @property
    def history(self) -> History:
        return self._plant.history

    @property
    def models(self) -> dict[str, Surrogate]:
        return self._plant.surrogates

    @cached_property
    def table(self) -> pd.DataFrame:
        """`metrics.csv`."""
        if self.leaderboard is not None:
            return self.leaderboard
        rows = []
        for name, surrogate in self.models.items():
            held_out = self.held_out(name)
            row = {
                "outcome": name,
                "model": surrogate.model,
                **surrogate.metrics,
                "cover": held_out["inside"].mean(),
            }
            row["kind"] = str(surrogate.measurement)
            if surrogate.measurement.pass_fail:
                row |= {"cover": np.nan} | pass_fail_scores(*held_out[["measured", "predicted"]].to_numpy().T)
            rows.append(row)
        return pd.DataFrame(rows, columns=None if rows else ["outcome", "model", "rows", "rmse", "mae", "r2"])

    @cached_property
    def verdicts(self) -> dict[str, ModelVerdict]:
        """Whether each of the scenario's own models is good enough for its limits."""
        asked, verdicts = self.scenario.confidence, {}
        for name, surrogate in self.models.items():
            rows, words = self.held_out(name), self.history.pass_fail.get(name)
            measured = surrogate.held_out.measured
            if not surrogate.skilled:  # The mean stands in for it.
                rows = rows.assign(predicted=np.nanmean(measured))
            room = tightest_room(rows, asked if isinstance(asked, float) else USUAL_CONFIDENCE, words)
            errors = surrogate.metrics["rmse"], float(np.nanstd(measured))
            verdicts[name] = judge(name, self.scenario.unit(name), *errors, surrogate.skilled, room)
        return verdicts

    @cached_property
    def _model(self) -> PlantModel:
        return self._plant.model({}, self.scenario.graph.roots(self.history.columns))

    def held_out(self, outcome: str) -> pd.DataFrame:
        """Each usable row's measurement beside its prediction and interval, from folds that did not hold it.

        `inside` says if the interval holds the measurement. A pass-or-fail outcome's prediction is its chance
        of 1. `min` and `max` are the row's limit, and `chance` is that of meeting it.
        """
        return self._held_out[outcome]

    @cached_property
    def _held_out(self) -> dict[str, pd.DataFrame]:
        from setpoint.uncertainty.fitting import calibrate  # SciPy is slow to import.

        history, frames = self.history, {}
        limits = resolve_limits(self.scenario, history, history.columns, history.rows, {}).limits
        for name, surrogate in self.models.items():
            held_out, measurement = surrogate.held_out, surrogate.measurement
            predicted, (low, high, passing) = held_out.mean.copy(), np.full((3, history.rows), np.nan)
            ends = np.full((history.rows, 2), [-np.inf, np.inf])
            if name in limits:
                ends = np.column_stack(
                    [np.fmax(limits[name].min, -np.inf), np.fmin(limits[name].max, np.inf)]
                )
            for fold in np.unique(held_out.fold[held_out.fold >= 0]):
                rows = np.flatnonzero(held_out.fold == fold)
                calibration = calibrate(self.scenario, history, {name: surrogate}, held_out.fold != fold)
                values: Values = {each: column[rows] for each, column in history.columns.items()}
                state = PlantState(
                    len(rows),
                    values,
                    {name: held_out.latent[rows]},
                    {name: held_out.spread[rows]},
                    {name: held_out.inflation[rows]},
                    {},
                )
                low[rows], high[rows] = intervals(calibration, self._model, state, [name])[name]
                # Only which sides exist is fixed here: each row brings its own values.
                sides = np.isfinite(ends).any(axis=0)
                some = OrderLimit(*(0.0 if side else None for side in sides))
                chance = ChanceConstraints(self._model, calibration, {name: some}, None)
                passing[rows] = (
                    chance.probabilities(state, ends[rows][:, sides]).joint if sides.any() else 1.0
                )
                if measurement.pass_fail:
                    chance = ChanceConstraints(self._model, calibration, {name: OrderLimit(min=1.0)}, None)
                    predicted[rows] = chance.probabilities(state).joint
            columns = {"measured": held_out.measured, "predicted": predicted, "low": low, "high": high}
            columns["inside"] = inside(held_out.measured, history.censoring.get(name), low, high)
            columns |= {"min": ends[:, 0], "max": ends[:, 1], "chance": passing}
            frames[name] = pd.DataFrame({"id": history.ids, **columns}).dropna().reset_index(drop=True)
        return frames

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Each input's share in the change of the predictions, when it alone takes another row's value."""
        history, model, outcomes = self.history, self._model, list(self.models)
        sample = np.random.default_rng(0).permutation(history.rows)[:IMPORTANCE_ROWS]
        rows = history.matrix(model.free, sample)
        before = model(rows).matrix(outcomes)
        changes = np.zeros((len(model.free), len(outcomes)))
        for index in range(len(model.free)):
            swapped = rows.copy()
            swapped[:, index] = np.roll(rows[:, index], 1)
            change = np.nan_to_num(model(swapped).matrix(outcomes) - before, posinf=0, neginf=0)
            changes[index] = np.mean(change**2, axis=0)
        return pd.DataFrame(changes / changes.sum(axis=0).clip(1e-300), list(model.free), outcomes)
