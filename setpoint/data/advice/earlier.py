"""An answer that was given earlier, and what became of it."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["trial", "control", "advice"]
# An answer with no row is `replaced` by another to the same order, or has `lapsed` as later books were made.
Fate = Literal["followed", "overridden", "other_order", "waiting", "replaced", "lapsed", "ambiguous"]
Values = dict[str, float | str | None]


@dataclass(frozen=True)
class Mark:
    """How far history had got when an answer was given. Rows that it held then can't have come of it."""

    rows: int
    namesakes: int  # The rows that had the order's id already.
    time: float | None = None  # The latest row's, as a number.
    latest_namesakes: int = 0  # Those of the namesakes that had that time.


@dataclass(frozen=True)
class Given:
    """What was said of one order. A category is its label. Without a receipt, much is unknown."""

    id: str
    role: Role
    setpoints: Values
    pass_probability: float | None = None
    context: Values = field(default_factory=dict)
    reference: Values = field(default_factory=dict)  # The order's plan, or else usual practice.
    baselines: dict[str, float] = field(default_factory=dict)  # Each objective, as predicted there.
    limits: dict[str, tuple[float | None, float | None]] | None = None
    is_plan: bool = False  # The settings were the plant's own choice.
    mark: Mark | None = None


@dataclass(frozen=True, kw_only=True)
class EarlierAnswer(Given):
    """An `ok` row of a file under `data.advice`."""

    file: str
    book: int  # Which book of orders, counting from 0 in the order that they were answered.
    fate: Fate = "waiting"
    row: int | None = None  # In the history that holds this answer; None if that has no such row.
    overridden: tuple[str, ...] = ()  # The setpoints that were run otherwise, or not logged.
    pending: bool = True  # Its results are still to come.

    @property
    def followed(self) -> bool:
        return self.fate == "followed"
