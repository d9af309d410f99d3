"""How good the fitted models are, on rows that they did not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from setpoint.data import History
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.scenarios import Scenario
from setpoint.surrogates import Surrogate
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.intervals import intervals

IMPORTANCE_ROWS = 300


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
            cover = held_out["measured"].between(held_out["low"], held_out["high"]).mean()
            rows.append({"outcome": name, "model": surrogate.model, **surrogate.metrics, "cover": cover})
        return pd.DataFrame(rows, columns=None if rows else ["outcome", "model", "rows", "rmse", "mae", "r2"])

    @cached_property
    def _model(self) -> PlantModel:
        return self._plant.model({}, self.scenario.graph.roots(self.history.columns))

    def held_out(self, outcome: str) -> pd.DataFrame:
        """Each usable row's measurement beside its out-of-fold prediction and interval."""
        history, held_out = self.history, self.models[outcome].held_out
        state = PlantState(
            history.rows, {**history.columns, outcome: held_out.mean}, {outcome: held_out.spread}
        )
        low, high = intervals(self._plant.calibration, self._model, state, [outcome])[outcome]
        columns = {"measured": held_out.measured, "predicted": held_out.mean, "low": low, "high": high}
        return pd.DataFrame({"id": history.ids, **columns}).dropna().reset_index(drop=True)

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
