"""Setpoint's two loops, and what is recorded of any method's campaign."""

import time
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.trials.campaign import CONFIDENCE, SHIFT, Campaign
from setpoint.arrays import Floats


@dataclass
class Record:
    """`savings` and `passes` are of the method's recommendations, after each shift."""

    trials: list[float] = field(default_factory=list)  # Each trial's true pass rate.
    claims: list[float] = field(default_factory=list)
    savings: list[float] = field(default_factory=list)
    passes: list[float] = field(default_factory=list)
    slowdowns: list[float] = field(default_factory=list)  # The CPU time of `trial` over that of `run`.

    def judge(self, campaign: Campaign, points: Floats) -> None:
        rates = campaign.pass_rates(campaign.judged, points)
        self.savings.append(campaign.saving(points))
        self.passes.append(float(np.nanmean(rates)) if np.isfinite(rates).any() else np.nan)

    def orders_to(self, saving: float) -> int | None:
        """How many it took to recommend this saving, at a true pass rate within 0.02 of the confidence."""
        there = (np.array(self.savings) >= saving) & (np.array(self.passes) >= CONFIDENCE - 0.02)
        return SHIFT * (int(there.argmax()) + 1) if there.any() else None


def _points(campaign: Campaign, table: pd.DataFrame) -> Floats:
    return table[campaign.names].to_numpy(float, na_value=np.nan)


def with_trials(campaign: Campaign, shifts: int) -> Record:
    record, plant = Record(), campaign.load()
    for shift in range(shifts):
        orders = campaign.orders(shift)
        _ = plant.fitted.novelty  # Neither command is charged for training.
        if not shift:  # Nor for loading code.
            plant.trial(orders[:2], explain=False)
        started = time.process_time()
        table = plant.trial(orders, explain=False).table
        planned = time.process_time()
        if shift in (0, shifts - 1):
            _ = plant.run(orders, explain=False).table
            record.slowdowns.append((planned - started) / (time.process_time() - planned))
        points, tried = _points(campaign, table), (table["role"] == "trial").to_numpy()
        record.trials += campaign.pass_rates(orders, points)[tried].tolist()
        record.claims += table["pass_probability"][tried].tolist()
        campaign.keep(shift, table)
        campaign.make(orders, points)
        plant = campaign.load()
        record.judge(campaign, _points(campaign, plant.run(campaign.judged, explain=False).table))
    return record


def following_advice(campaign: Campaign, shifts: int) -> Floats:
    """Plain `run`, shift after shift: each order's true pass rate, blank where it was refused."""
    rates = []
    for shift in range(shifts):
        orders = campaign.orders(shift)
        table = campaign.load().run(orders, explain=False).table
        rates.append(campaign.pass_rates(orders, _points(campaign, table)))
        campaign.keep(shift, table)
        campaign.make(orders, _points(campaign, table))
    return np.concatenate(rates)
