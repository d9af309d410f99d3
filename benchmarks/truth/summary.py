"""The benchmark's figures, for each case, pooled, and against the targets."""

import numpy as np
import pandas as pd

from benchmarks.truth.targets import TARGETS

FAILURES_TOLERATED = 1.7  # times the share of failures that the confidence allows


def by_case(orders: pd.DataFrame) -> pd.DataFrame:
    return orders.groupby(["method", "case"], sort=False)[orders.columns].apply(_figures)


def pooled(orders: pd.DataFrame) -> pd.DataFrame:
    """By confidence and length of history, then by confidence alone."""
    everything = pd.concat([orders, orders.assign(rows="all")])
    return everything.groupby(["method", "confidence", "rows"], sort=False)[orders.columns].apply(_figures)


def by_target(orders: pd.DataFrame) -> pd.DataFrame:
    """Setpoint's figures for each target that the cases bear on, beside what the target asks."""
    table = {}
    for label, target in TARGETS.items():
        chosen = orders[(orders["method"] == "setpoint") & (orders["target"] == label)]
        if chosen.empty:
            continue
        figures = _figures(chosen)
        lowest = by_case(chosen)["true pass"].min()
        passes = (lowest if target.every_plant else figures["true pass"]) >= target.true_pass
        saves = target.saving_kept is None or figures["saving kept"] >= target.saving_kept
        table[label] = {
            **figures[["orders", "refused", "claimed", "true pass"]],
            "lowest case": lowest,
            "pass asked": target.true_pass,
            "saving kept": figures["saving kept"],
            "saving asked": target.saving_kept or np.nan,
            "met": "yes" if passes and saves else "no",
        }
    return pd.DataFrame.from_dict(table, orient="index")


def outcomes_of(orders: pd.DataFrame) -> dict[str, float]:
    answered = orders[orders["status"] == "ok"]
    return {
        "orders": len(orders),
        "refused": 1 - len(answered) / len(orders),
        "unattainable": orders["attainable"].isna().sum(),
        "claimed": answered["claimed"].mean(),
        "true pass": answered["true_pass"].mean(),
        "worst": answered["true_pass"].min(),
        # Cases save in different units, so each counts equally.
        "saving kept": np.mean([saving_kept(case) for _, case in orders.groupby("case")]),
    }


def _figures(orders: pd.DataFrame) -> pd.Series:
    answered = orders[orders["status"] == "ok"]
    within = 1 - answered["true_pass"] <= FAILURES_TOLERATED * (1 - answered["confidence"])
    return pd.Series(
        outcomes_of(orders) | {"within 1.7x": within.mean(), "CPU s an order": orders["seconds"].mean()}
    )


def saving_kept(orders: pd.DataFrame) -> float:
    attainable = orders.dropna(subset="attainable")
    # A refusal saves nothing. Nor does it gain where reaching the confidence costs more than usual practice.
    saved = attainable["saving"].fillna(attainable["attainable"].clip(upper=0))
    total = attainable["attainable"].sum()
    return saved.sum() / total if total > 0 else np.nan
