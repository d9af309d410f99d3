"""The saving that was realised: what advised orders cost, against what they would have cost without advice.

Orders count by the role that they were given, whether or not it was followed, since operators choose what to
override. Each is measured from a baseline that the advice could not affect: the models' prediction for its
plan or for usual practice. That takes the mix of orders out of the scatter. Orders that had no advice then
show how far off the baseline is, so a wrong model widens the interval and does not move it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from setpoint.analyses.monitoring.proof.orders import MADE
from setpoint.analyses.predictions import usual_point
from setpoint.arrays import Floats, Ints, stack_rows
from setpoint.data import History
from setpoint.data.advice.earlier import EarlierAnswer
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.uncertainty.intervals import COVER
from setpoint.uncertainty.verdicts import Verdicts

FEWEST_ORDERS = 10
FEWEST_FREEDOM = 4  # Fewer controls than give this many degrees of freedom say too little of the scatter.
# Against history, each row's usual practice has to be worked out, so only the latest are taken.
LATEST_ORDERS, LATEST_UNADVISED, BATCHES = 1000, 400, 20

Against = Literal["controls", "history"]


@dataclass(frozen=True)
class RealisedSaving:
    """The mean gain an order, with a 90% interval. Positive is better, and a priced miss is counted."""

    objective: str
    role: Literal["all", "advice", "trial"]
    against: Against
    orders: int
    compared: int  # The controls, or the rows of history that had no advice.
    value: float
    low: float
    high: float
    without: float  # What the objective would have been, an order.


def realised_savings(
    plant: FittedPlant, history: History, verdicts: Verdicts, objective: str
) -> list[RealisedSaving]:
    """Against the controls for the books that have enough, and against history for the rest.

    `history` is in time order, and has the plant's codes for its categories.
    """
    if objective not in history.columns:
        return []
    ledger = _Ledger(plant, history, verdicts, objective)
    made = [each for each in history.advice if each.fate in MADE]
    controlled = {each.book for each in made if each.role == "control"}
    found = list(_against_controls(ledger, [each for each in made if each.book in controlled]))
    rest = [each for each in made if each.role != "control" and not (found and each.book in controlled)]
    return found + list(_against_history(ledger, rest[-LATEST_ORDERS:]))


@dataclass(frozen=True)
class _Ledger:
    plant: FittedPlant
    history: History
    verdicts: Verdicts
    objective: str

    @cached_property
    def sign(self) -> float:
        return -1.0 if self.objective in self.plant.scenario.maximize else 1.0

    @cached_property
    def prices(self) -> Floats:
        """The price of a miss, for each row."""
        formula, history = self.plant.scenario.off_spec_cost, self.history
        return formula.on_rows(history.columns, history.rows) if formula else np.zeros(history.rows)

    def entries(self, rows: Ints, answers: Sequence[EarlierAnswer | None]) -> pd.DataFrame:
        """`cost` is the objective as measured, turned so that less is better."""
        prices = self.prices[rows]
        pairs = zip(rows.tolist(), answers, prices, strict=True)
        missed = np.array(
            [1 - self.verdicts.passed(row, each) if price else 0.0 for row, each, price in pairs]
        )
        cost = self.sign * self.history.columns[self.objective][rows] + prices * missed
        table = pd.DataFrame({"row": rows, "cost": cost, "price": prices, "missed": missed})
        table["role"] = [each.role if each else "control" for each in answers]
        table["book"] = [each.book if each else 0 for each in answers]
        table["baseline"] = [
            self.sign * each.baselines.get(self.objective, np.nan) if each else np.nan for each in answers
        ]
        return table.iloc[np.flatnonzero(np.isfinite(cost))]

    def of_answers(self, answers: Sequence[EarlierAnswer]) -> pd.DataFrame:
        return self.entries(np.array([each.row for each in answers], dtype=np.int64), answers)

    def usual(self, rows: Ints) -> Floats:
        """The baseline by today's models, for rows that have none from the time."""
        plant, context = self.plant, list(self.plant.scenario.context)
        columns = self.history.columns
        contexts = np.nan_to_num(stack_rows(columns, context, rows), nan=np.inf)
        _, firsts, which = np.unique(contexts, axis=0, return_index=True, return_inverse=True)
        points = np.array([usual_point(plant.practice, columns, row) for row in rows[firsts].tolist()])
        model = plant.model({}, [*context, *plant.settings.names]).only([self.objective])
        state = model(np.hstack([stack_rows(columns, context, rows[firsts]), points]))
        values = self.sign * state.matrix([self.objective])[:, 0][which]
        # Any baseline is fair, so long as the role has no part in it.
        known = np.isfinite(values) & np.isfinite(points).all(axis=1)[which]
        return np.where(known, values, values[known].mean() if known.any() else 0.0)


def _against_controls(ledger: _Ledger, answers: Sequence[EarlierAnswer]) -> Iterator[RealisedSaving]:
    """Within each book, so that drift and the models' own changes cancel."""
    table = ledger.of_answers(answers)
    lacking = table["baseline"].isna().groupby(table["book"]).transform("any").to_numpy(dtype=bool)
    if lacking.any():
        table.loc[lacking, "baseline"] = ledger.usual(table["row"].to_numpy()[lacking])
    table["gain"] = table["baseline"] - table["cost"]
    controls = table[table["role"] == "control"]
    blocks = _blocks(controls["book"])
    if (freedom := len(controls) - blocks.nunique()) < FEWEST_FREEDOM:
        return
    scatter = controls["gain"] - controls["gain"].groupby(blocks).transform("mean")
    variance = max(float((scatter**2).sum()) / freedom, _variance_of_misses(controls))
    by_book = controls.groupby("book")["gain"].agg(["mean", "size"])
    for role, advised in _by_role(table[table["book"].isin(by_book.index)]):
        own = by_book.loc[advised["book"]]
        gain = float(advised["gain"].mean() - own["mean"].mean())
        # The orders' own costs are known. What they would have cost is not, and scatters as a control's does.
        shares = advised["book"].value_counts(normalize=True)
        error = variance * (1 / len(advised) + float((shares**2 / by_book["size"][shares.index]).sum()))
        yield _saving(ledger, role, "controls", advised, len(controls), gain, error, freedom)


def _blocks(books: "pd.Series[int]") -> "pd.Series[int]":
    """A lone control shows no scatter, so its book is joined to the next."""
    blocks, block, held = {}, 0, 0
    for book, count in books.value_counts().sort_index().items():
        blocks[book], held = block, held + count
        if held > 1:
            block, held = block + 1, 0
    return books.map(blocks).clip(upper=max(block - 1, 0))


def _against_history(ledger: _Ledger, answers: Sequence[EarlierAnswer]) -> Iterator[RealisedSaving]:
    """The latest rows that had no advice stand in for controls."""
    history, table = ledger.history, ledger.of_answers(answers)
    if len(table) < FEWEST_ORDERS:
        return
    free = ~history.experiments
    free[[each.row for each in history.advice if each.row is not None and each.role != "control"]] = False
    rows = np.flatnonzero(free & np.isfinite(history.columns[ledger.objective]))[-LATEST_UNADVISED:]
    others = ledger.entries(rows, [None] * len(rows))
    if len(others) < 2 * BATCHES:
        return
    table = pd.concat([table, others], ignore_index=True)
    table["gain"] = ledger.usual(table["row"].to_numpy()) - table["cost"]
    gains = table["gain"].to_numpy()[-len(others) :]
    # By batch means, since neighbouring rows are alike.
    means = [batch.mean() for batch in np.array_split(gains, BATCHES)]
    variance = max(float(np.var(means, ddof=1)) * len(gains) / BATCHES, _variance_of_misses(others))
    for role, advised in _by_role(table):
        gain, error = advised["gain"].mean() - gains.mean(), variance * (1 / len(advised) + 1 / len(gains))
        yield _saving(ledger, role, "history", advised, len(gains), float(gain), error, BATCHES - 1)


def _variance_of_misses(rows: pd.DataFrame) -> float:
    """A few rows with no miss among them don't show that there are none."""
    rate = (rows["missed"].sum() + 0.5) / (len(rows) + 1)
    return float((rows["price"] ** 2).mean() * rate * (1 - rate))


def _by_role(table: pd.DataFrame) -> Iterator[tuple[Literal["all", "advice", "trial"], pd.DataFrame]]:
    advised = table[table["role"] != "control"]
    if len(advised) >= FEWEST_ORDERS:
        yield "all", advised
    for role in ("advice", "trial"):
        if FEWEST_ORDERS <= len(own := advised[advised["role"] == role]) < len(advised):
            yield role, own


def _saving(
    ledger: _Ledger,
    role: Literal["all", "advice", "trial"],
    against: Against,
    advised: pd.DataFrame,
    compared: int,
    gain: float,
    variance: float,
    freedom: int,
) -> RealisedSaving:
    from scipy.special import stdtrit  # SciPy is slow to import.

    margin = float(stdtrit(freedom, (1 + COVER) / 2) * np.sqrt(variance))
    without = ledger.sign * (float(advised["cost"].mean()) + gain)
    return RealisedSaving(
        ledger.objective, role, against, len(advised), compared, gain, gain - margin, gain + margin, without
    )
