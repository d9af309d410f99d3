"""How good the fitted models are, on rows that they did not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from setpoint.advice.advisor import Advisor
from setpoint.advice.estimates import intervals
from setpoint.advice.process import Process, State, root_names, stack

IMPORTANCE_ROWS = 300


@dataclass(frozen=True)
class Training:
    """`leaderboard` scores other models than the scenario's, where any were named."""

    advisor: Advisor
    notes: tuple[str, ...]
    leaderboard: pd.DataFrame | None = None

    @cached_property
    def table(self) -> pd.DataFrame:
        """`metrics.csv`."""
        if self.leaderboard is not None:
            return self.leaderboard
        rows = []
        for name, surrogate in self.advisor.surrogates.items():
            held_out = self.held_out(name)
            cover = held_out["measured"].between(held_out["low"], held_out["high"]).mean()
            rows.append({"outcome": name, "model": surrogate.model, **surrogate.metrics, "cover": cover})
        return pd.DataFrame(rows, columns=None if rows else ["outcome", "model", "rows", "rmse", "mae", "r2"])

    @cached_property
    def _process(self) -> Process:
        advisor = self.advisor
        return advisor.experience.process({}, root_names(advisor.scenario, advisor.history.columns))

    def held_out(self, outcome: str) -> pd.DataFrame:
        """Each usable row's measurement beside its out-of-fold prediction and interval."""
        history, held_out = self.advisor.history, self.advisor.surrogates[outcome].held_out
        state = State(history.rows, {**history.columns, outcome: held_out.mean}, {outcome: held_out.spread})
        low, high = intervals(self.advisor.experience.calibration, self._process, state, [outcome])[outcome]
        columns = {"measured": held_out.measured, "predicted": held_out.mean, "low": low, "high": high}
        return pd.DataFrame({"id": history.ids, **columns}).dropna().reset_index(drop=True)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Each input's share in the change of the predictions, when it alone takes another row's value."""
        history, process, outcomes = self.advisor.history, self._process, list(self.advisor.surrogates)
        sample = np.random.default_rng(0).permutation(history.rows)[:IMPORTANCE_ROWS]
        rows = stack(history.columns, process.free, sample)
        before = process(rows).matrix(outcomes)
        changes = np.zeros((len(process.free), len(outcomes)))
        for index in range(len(process.free)):
            swapped = rows.copy()
            swapped[:, index] = np.roll(rows[:, index], 1)
            change = np.nan_to_num(process(swapped).matrix(outcomes) - before, posinf=0, neginf=0)
            changes[index] = np.mean(change**2, axis=0)
        return pd.DataFrame(changes / changes.sum(axis=0).clip(1e-300), list(process.free), outcomes)
