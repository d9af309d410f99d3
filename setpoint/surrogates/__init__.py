"""Models of each outcome: fitted with libraries, scored out of fold, and kept as plain arrays."""

from setpoint.surrogates.estimators.registry import model_columns
from setpoint.surrogates.leaderboard import leaderboard
from setpoint.surrogates.scoring import scores
from setpoint.surrogates.store import Store
from setpoint.surrogates.surrogate import BoundSurrogate, HeldOut, Surrogate
from setpoint.surrogates.training import fit_surrogates, stored_surrogates

__all__ = [
    "BoundSurrogate",
    "HeldOut",
    "Store",
    "Surrogate",
    "fit_surrogates",
    "leaderboard",
    "model_columns",
    "scores",
    "stored_surrogates",
]
