"""Models of each outcome: fitted with libraries, scored out of fold, and kept as plain arrays."""

from setpoint.surrogates.leaderboard import leaderboard
from setpoint.surrogates.registry import check_models
from setpoint.surrogates.scoring import scores
from setpoint.surrogates.store import Store
from setpoint.surrogates.surrogate import Bound, HeldOut, Surrogate
from setpoint.surrogates.training import fit_surrogates, stored_surrogates

__all__ = [
    "Bound",
    "HeldOut",
    "Store",
    "Surrogate",
    "check_models",
    "fit_surrogates",
    "leaderboard",
    "scores",
    "stored_surrogates",
]
