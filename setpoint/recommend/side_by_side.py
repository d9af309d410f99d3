"""Several scenarios' answers to one book."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from setpoint.recommend.book import Run
from setpoint.recommend.differences import differences
from setpoint.recommend.record import SideBySideRecord


@dataclass(frozen=True)
class SideBySide:
    """Several scenarios' answers, by the scenarios' labels. Orders are matched by id."""

    runs: dict[str, Run]

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs.values())

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for run in self.runs.values() for note in run.notes))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each order and scenario, with each objective's change against the first scenario."""
        table = self._joined("table")
        order = _order_numbers(table)
        first = table["scenario"] == next(iter(self.runs))
        for name in dict.fromkeys(name for run in self.runs.values() for name in run.scenario.objectives):
            if name in table:
                table[f"{name}.change"] = table[name] - table[name].where(first).groupby(order).transform(
                    "first"
                )
        return table.iloc[np.argsort(order.to_numpy(), kind="stable")].reset_index(drop=True)

    @cached_property
    def common(self) -> pd.DataFrame:
        """The rows of the orders that every scenario answers, leaving aside scenarios that answer none."""
        answered = self.table["status"] == "ok"
        times = answered.groupby(_order_numbers(self.table)).transform("sum")
        return self.table[answered & (times == self.table["scenario"][answered].nunique())]

    @cached_property
    def differences(self) -> dict[str, list[str]]:
        """For each key on which the scenarios disagree, its value in each."""
        return differences(list(self.runs.values()))

    @cached_property
    def front(self) -> pd.DataFrame:
        return self._joined("front")

    @cached_property
    def totals_table(self) -> pd.DataFrame:
        return self._joined("totals_table")

    def _joined(self, part: Literal["table", "front", "totals_table"]) -> pd.DataFrame:
        tables: dict[str, pd.DataFrame] = {label: getattr(run, part) for label, run in self.runs.items()}
        return pd.concat(tables, names=["scenario"]).reset_index(level=0).reset_index(drop=True)

    def record(self) -> SideBySideRecord:
        return SideBySideRecord(1, {label: run.record() for label, run in self.runs.items()})


def _order_numbers(table: pd.DataFrame) -> "pd.Series[int]":
    """An id may repeat within a book: its nth row in one scenario is its nth in the next."""
    return table.groupby(["id", table.groupby(["scenario", "id"]).cumcount()], sort=False).ngroup()


def side_by_side(runs: Sequence[Run]) -> SideBySide:
    """Label each run by its scenario's file, or else by its name."""
    scenarios = [run.scenario for run in runs]
    for labels in (
        [each.source.stem if each.source else each.name for each in scenarios],
        [str(each.source or each.name) for each in scenarios],
        [f"{number}: {each.name}" for number, each in enumerate(scenarios, 1)],
    ):
        if len(set(labels)) == len(runs):
            break
    return SideBySide(dict(zip(labels, runs, strict=True)))
