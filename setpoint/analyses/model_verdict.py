"""Whether a model is good enough: its error against guessing the mean, and against the room in its limits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from setpoint.wording import figure, number, percent

Grade = Literal["good", "weak", "too rough", "out of reach", "no skill"]

WEAK_R2 = 0.5
BEST_SHARE = 0.05  # A search can count on the room that this share of history had.
FEWEST_ROWS = 20  # A limit that fewer rows had is judged together with the other rare ones.


@dataclass(frozen=True)
class Room:
    """The limit that the model can least often vouch for, and how history's rows lay within it."""

    limit: str
    size: float  # How far inside it the best rows were predicted to lie. NaN for pass or fail.
    cleared: float  # The share of its rows whose chance of meeting it reached `confidence`.
    confidence: float


@dataclass(frozen=True)
class ModelVerdict:
    """`error` is the RMSE on unseen rows, and `guess_error` that of the mean. `text` says it all in words."""

    outcome: str
    grade: Grade
    error: float
    guess_error: float
    room: Room | None
    text: str

    @property
    def usable(self) -> bool:
        return self.grade in ("good", "weak")


def tightest_room(rows: pd.DataFrame, confidence: float, words: tuple[str, str] | None) -> Room | None:
    """`rows` has each one's `predicted` value, its limit's `min` and `max`, and its `chance` of passing."""
    rows = rows.loc[np.isfinite(rows["min"]) | np.isfinite(rows["max"])]
    if not len(rows):
        return None
    limit = rows.groupby(["min", "max"]).ngroup()
    groups = [
        each for _, each in rows.groupby(limit.where(limit.map(limit.value_counts()) >= FEWEST_ROWS, -1))
    ]
    rooms = []
    for group in [each for each in groups if len(each) >= FEWEST_ROWS] or [rows]:
        inside = np.minimum(group["predicted"] - group["min"], group["max"] - group["predicted"])
        size = np.nan if words else float(np.quantile(inside, 1 - BEST_SHARE))
        rooms.append(
            Room(_limit(group, words), size, float((group["chance"] >= confidence).mean()), confidence)
        )
    return min(rooms, key=lambda room: (room.cleared, room.size))


def _limit(rows: pd.DataFrame, words: tuple[str, str] | None) -> str:
    (low, high), *others = rows[["min", "max"]].drop_duplicates().to_numpy().tolist()
    if others:
        return "each row's own"
    if words:
        return words[low > 0]
    if np.isfinite([low, high]).all():
        return f"{figure(low)} to {figure(high)}"
    return f"at least {figure(low)}" if np.isfinite(low) else f"at most {figure(high)}"


def judge(
    outcome: str, unit: str, error: float, guess_error: float, skilled: bool, room: Room | None
) -> ModelVerdict:
    grade: Grade
    if not skilled or error >= guess_error:
        grade, verdict = "no skill", f"Nothing was learned of {outcome}."
        advice = "Add history, or the columns that drive it."
    elif room and room.cleared < BEST_SHARE and room.size <= 0:
        grade, verdict = "out of reach", f"History hardly ever meets the limit on {outcome}."
        advice = "Expect refusals. Check the limit and its unit."
    elif room and room.cleared < BEST_SHARE:
        grade, verdict = "too rough", f"The model of {outcome} is too rough for its limit."
        advice = "Expect refusals. Add the columns that drive it, widen the limit or ask for less confidence."
    elif error**2 > (1 - WEAK_R2) * guess_error**2:
        grade, verdict = "weak", f"The model of {outcome} explains less than half of its variation."
        advice = "It can be used, but more of the columns that drive it would save more."
    else:
        grade, advice = "good", ""
        verdict = f"The model of {outcome} is {'good enough for its limits' if room else 'good'}."
    errors = f"It errs by about {rough(error, unit)}, and guessing the mean by {rough(guess_error, unit)}."
    text = " ".join([verdict, errors, _room(room, unit), advice]).strip()
    return ModelVerdict(outcome, grade, error, guess_error, room, text)


def _room(room: Room | None, unit: str) -> str:
    if room is None:
        return "The scenario sets no limit on it."
    left = "" if np.isnan(room.size) else f" leaves {rough(room.size, unit) if room.size > 0 else 'no'}"
    left += " of room, and" if room.size > 0 else " room, and" if left else ":"
    return (
        f"Its tightest limit ({room.limit}){left} {room.cleared:.0%} of the rows under it would pass with "
        f"{percent(room.confidence)} confidence."
    )


def rough(value: float, unit: str = "") -> str:
    """An error is known to three figures at best."""
    return number(float(f"{value:.3g}"), unit)
