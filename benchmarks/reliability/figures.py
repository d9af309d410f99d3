"""The benchmark's figures, from a table of claims."""

import numpy as np
import pandas as pd

TOLERATED = 0.05


def fifths(claims: pd.DataFrame, method: str = "setpoint") -> pd.DataFrame:
    """Claimed and measured pass rates in each fifth of the claims. A gap over 0 is cautious."""
    fifth = pd.qcut(claims[method].rank(method="first"), 5, labels=range(1, 6)).rename("fifth")
    return claims.groupby(fifth).apply(_calibration, method)


def scores(claims: pd.DataFrame) -> pd.Series:
    ours, theirs = ((claims[method] - claims["passed"]) ** 2 for method in ("setpoint", "crepes"))
    gap, peers_gap = (fifths(claims, method)["gap"].abs().max() for method in ("setpoint", "crepes"))
    return pd.Series(
        {
            "groups": claims["group"].nunique(),
            "worst gap": round(gap, 3),
            "crepes's": round(peers_gap, 3),
            "Brier": round(ours.mean(), 4),
            "crepes's Brier": round(theirs.mean(), 4),
            "error of difference": round(standard_error(ours - theirs, claims["group"]), 4),
            "within 5 points": "yes" if gap <= TOLERATED else "no",
            "no worse": "yes" if ours.mean() <= theirs.mean() else "no",
        }
    )


def standard_error(values: pd.Series, groups: pd.Series) -> float:
    """Of the mean, where values of one group may be alike (the cluster-robust error)."""
    totals = (values - values.mean()).groupby(groups.to_numpy()).sum()
    return float(np.sqrt(totals.var() * len(totals)) / len(values))


def _calibration(claims: pd.DataFrame, method: str) -> pd.Series:
    gaps = claims["passed"] - claims[method]
    return pd.Series(
        {
            "claimed": claims[method].mean(),
            "measured": claims["passed"].mean(),
            "gap": gaps.mean(),
            "error": standard_error(gaps, claims["group"]),
        }
    )
