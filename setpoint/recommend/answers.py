"""What Setpoint says about one order. These records are `result.json`'s format, field for field."""

from dataclasses import dataclass, field
from typing import Literal

from setpoint.data.advice.earlier import Role
from setpoint.data.history.table import Value
from setpoint.region.identifiability import Verdict
from setpoint.region.neighbours import Distance
from setpoint.scenarios.specs import Side

Status = Literal["ok", "unreachable", "outside_history", "invalid"]


@dataclass(frozen=True)
class Estimate:
    """A predicted outcome or formula, with the interval that holds 90% of measurements."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class LimitCheck:
    """One limit in force for the order, and the chance of meeting it alone."""

    name: str
    min: float | None
    max: float | None
    equals: float | None
    pass_probability: float | None
    wanted: str | None = None  # The word for the result that a pass-or-fail outcome must have.


@dataclass(frozen=True)
class Rating:
    """How other settings than the advice would fare: the plan, or usual practice."""

    pass_probability: float
    breaks: list[str]  # The limits that keep it below the confidence.


@dataclass(frozen=True)
class Saving:
    """The gain in one objective (positive is better), with a 90% interval."""

    objective: str
    against: Literal["plan", "usual"]
    reference: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Precedent:
    """A row of history. `weight` is its share of the blend, or None where it only lies near."""

    id: str
    weight: float | None
    values: dict[str, Value]
    missed: list[str] = field(default_factory=list)  # This order's limits that its results did not meet.


@dataclass(frozen=True)
class Relaxation:
    """A limit or a setpoint's bound moved outwards, and what that saves where it was priced."""

    name: str
    side: Side
    limit: float
    relaxed: float
    saving: float | None = None


@dataclass(frozen=True)
class Leeway:
    """How far one setpoint can drift, the others held, and what history can show of its effect."""

    low: float | None
    high: float | None
    evidence: Verdict
    held: bool


@dataclass(frozen=True)
class Shortfall:
    """Why the limits can't be met."""

    conflicts: list[str]
    best_confidence: float | None
    blame: Literal["limits", "history"] | None
    relaxations: list[Relaxation] = field(default_factory=list)
    rows_needed: int | None = None


@dataclass(frozen=True)
class Closest:
    """The settings that come nearest to an unreachable order's limits. They are no recommendation."""

    setpoints: dict[str, Value]
    pass_probability: float
    predicted: dict[str, Estimate]
    limits: list[LimitCheck]


@dataclass(frozen=True)
class OffSpec:
    """The price of a miss, and the chance of one: as advised, and with the plan or usual practice."""

    price: float
    rate: float
    reference_rate: float


@dataclass(frozen=True)
class TotalUse:
    """A total over the book, or over the orders whose column `per` holds `group`."""

    name: str
    used: float
    min: float | None
    max: float | None
    shadow_price: float | None  # The objective's gain from a limit that is one unit higher.
    shortfall: float  # How far the limit would have to give to hold with every order answered.
    per: str | None = None
    group: str | None = None

    @property
    def label(self) -> str:
        return self.name if self.per is None else f"{self.name} for {self.per} {self.group}"


@dataclass(frozen=True)
class FrontPoint:
    setpoints: dict[str, Value]
    predicted: dict[str, float | None]
    pass_probability: float | None
    saving: float | None


@dataclass(frozen=True)
class Trial:
    """What a trial tests and costs, against the advice that the order would have got."""

    tests: list[str]  # The setpoints that differ from the advice, from the one that moves most.
    advice: dict[str, Value]
    advice_pass_probability: float
    step: float  # Beyond the nearest settings that were run or advised, as a share of the setpoints' ranges.
    expected_cost: float  # In the objective. It is negative where the trial is expected to save more.


@dataclass(frozen=True)
class Outlook:
    """Where the trials stand. The savings are for one order, and estimated from a few of the book's."""

    objective: str
    found: float
    remaining: float  # If the models hold all the way to the bounds.
    worthwhile: float  # Trials may stop once less than this remains.
    orders: int | None  # About how many more it takes to find out; None if no order is a trial.
    stop: bool
    results: int  # Of the earlier trials that were run as advised.
    misses: int
    step: float  # The longest that a trial may now take.


@dataclass(frozen=True)
class Answer:
    """One order's recommendation or refusal. Only an `ok` answer carries setpoints."""

    id: str
    status: Status
    reason: str = ""
    context: dict[str, Value] = field(default_factory=dict)
    confidence: float | None = None
    pass_probability: float | None = None
    setpoints: dict[str, Value] = field(default_factory=dict)
    usual: dict[str, Value] = field(default_factory=dict)
    plan: dict[str, Value] = field(default_factory=dict)
    plan_kept: bool = False
    predicted: dict[str, Estimate] = field(default_factory=dict)
    terms: dict[str, float | None] = field(default_factory=dict)
    limits: list[LimitCheck] = field(default_factory=list)
    savings: list[Saving] = field(default_factory=list)
    precedent: list[Precedent] = field(default_factory=list)
    binding: list[Relaxation] = field(default_factory=list)
    leeway: dict[str, Leeway] = field(default_factory=dict)
    front: list[FrontPoint] = field(default_factory=list)
    shortfall: Shortfall | None = None
    distance: Distance | None = None
    explanation: list[str] = field(default_factory=list)
    evaluations: int = 0
    plan_rating: Rating | None = None
    usual_rating: Rating | None = None
    held_back: float | None = None  # The saving that the allowance for unlogged causes forgoes.
    closest: Closest | None = None
    off_spec: OffSpec | None = None
    role: Role | None = None  # Only in a book with trials.
    trial: Trial | None = None

    @property
    def saving(self) -> float | None:
        """The gain in the first objective."""
        return self.savings[0].value if self.savings else None
