"""The benchmark's figures, for each case and pooled."""

import numpy as np
import pandas as pd

FAILURES_TOLERATED = 1.7  # times the share of failures that the confidence allows


def by_case(orders: pd.DataFrame) -> pd.DataFrame:
    return orders.groupby(["method", "case"], sort=False)[orders.columns].apply(_figures)


def pooled(orders: pd.DataFrame) -> pd.DataFrame:
    """By confidence and length of history, then by confidence alone."""
    everything = pd.concat([orders, orders.assign(rows="all")])
    return everything.groupby(["method", "confidence", "rows"], sort=False)[orders.columns].apply(_figures)


def _figures(orders: pd.DataFrame) -> pd.Series:
    answered = orders[orders["status"] == "ok"]
    allowed = FAILURES_TOLERATED * (1 - answered["confidence"])
    return pd.Series(
        {
            "orders": len(orders),
            "refused": len(orders) - len(answered),
            "unattainable": orders["attainable"].isna().sum(),
            "claimed": answered["claimed"].mean(),
            "true pass": answered["true_pass"].mean(),
            "worst": answered["true_pass"].min(),
            "within 1.7x": (1 - answered["true_pass"] <= allowed).mean(),
            # Cases save in different units, so each counts equally.
            "saving kept": np.mean([_saving_kept(case) for _, case in orders.groupby("case")]),
            "CPU s an order": orders["seconds"].mean(),
        }
    )


def _saving_kept(orders: pd.DataFrame) -> float:
    attainable = orders.dropna(subset="attainable")
    # A refusal saves nothing. Nor does it gain where reaching the confidence costs more than usual practice.
    saved = attainable["saving"].fillna(attainable["attainable"].clip(upper=0))
    total = attainable["attainable"].sum()
    return saved.sum() / total if total > 0 else np.nan
