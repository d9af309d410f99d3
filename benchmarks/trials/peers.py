"""Two other ways to explore on production orders: evolutionary operation, and BoTorch's constrained search.

Both get more than Setpoint does: the operators' true rule, from which they count their moves, and the true
cost of any settings. Both try only what their own model gives the trials' confidence. Both hold the off-spec
rate as SAFE-BOCP does, by asking more of that model while misses are owed, and they halve their step after
a shift with too many.
"""

import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.trials.campaign import CONFIDENCE, SHIFT, TRIAL_CONFIDENCE, Campaign
from benchmarks.trials.methods import Record
from benchmarks.truth.process import TrueProcess
from setpoint.arrays import Floats

DRAWN = 150
LOGGED_ROWS = 200  # An exact Gaussian process gets so many of history's rows, and every trial.


class Peer(ABC):
    """A move is a departure from the operators' rule, as a share of the bounds."""

    step: float
    longest_step: float

    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.rng = campaign, np.random.default_rng(campaign.seed)
        self.span = np.ptp(campaign.bounds, axis=0)
        self._context = campaign.history[list(campaign.scenario.context)].agg(["min", "max"])
        self.x, self.moves, self.slacks = self._read(campaign.history[:LOGGED_ROWS])

    @abstractmethod
    def fit(self) -> None: ...

    @abstractmethod
    def chance(self, order: pd.Series, usual: Floats, points: Floats) -> Floats: ...

    @abstractmethod
    def region(self, count: int) -> Floats:
        """Moves to choose among."""

    @abstractmethod
    def trial(
        self, place: int, order: pd.Series, process: TrueProcess, usual: Floats, level: float
    ) -> Floats: ...

    def explore(self, shifts: int, enough: float) -> Record:
        """It stops early, once it has recommended `enough` saving at the confidence."""
        campaign, record, owed, risk = self.campaign, Record(), 0.0, 1 - TRIAL_CONFIDENCE
        self.fit()
        for shift in range(shifts):
            orders, level = campaign.orders(shift), 1 - max(risk - max(owed, 0) / SHIFT, risk / 10)
            points = np.array([self.trial(at, *each, level) for at, each in enumerate(self._each(orders))])
            record.trials += campaign.pass_rates(orders, points).tolist()
            new = self._read(campaign.make(orders, points))
            self.x, self.moves, self.slacks = map(
                np.vstack, zip((self.x, self.moves, self.slacks), new, strict=True)
            )
            excess = (new[2] < 0).any(axis=1).sum() - risk * SHIFT
            owed = max(owed + excess, -risk * SHIFT)
            self.step = self.step / 2 if excess > 0 else min(1.5 * self.step, self.longest_step)
            self.fit()
            record.judge(
                campaign, np.array([self.cheapest(*each, CONFIDENCE) for each in self._each(campaign.judged)])
            )
            if shift and record.orders_to(enough):
                break
        return record

    def cheapest(self, order: pd.Series, process: TrueProcess, usual: Floats, level: float) -> Floats:
        """The cheapest in the region that the model gives this chance, or else usual practice."""
        best, moves = usual, self.region(DRAWN)
        for reach in (0.3, 0.1, 0.0):
            points = self.campaign.within_rules(process, usual + moves * self.span)
            points = np.vstack([best, points[self.chance(order, usual, points) >= level]])
            best = points[process.loss(process.values(points)).argmin()]
            # Towards other moves of the region, so as to stay in it.
            moves = (best - usual) / self.span * (1 - reach) + reach * self.region(DRAWN)
        return best

    def scaled(self, order: pd.Series | pd.DataFrame, points: Floats) -> Floats:
        low, high = self._context.to_numpy(float)
        context = (np.asarray(order[self._context.columns], dtype=float) - low) / (high - low)
        return np.column_stack(
            [
                np.broadcast_to(context, (len(points), len(low))),
                (points - self.campaign.bounds[0]) / self.span,
            ]
        )

    def _each(self, orders: pd.DataFrame) -> Iterator[tuple[pd.Series, TrueProcess, Floats]]:
        rows = (row for _, row in orders.iterrows())
        return zip(rows, self.campaign.processes(orders), self.campaign.usual(orders), strict=True)

    def _read(self, rows: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        """Inputs, moves, and how far inside each limit on a result the rows lay."""
        campaign, points = self.campaign, rows[self.campaign.names].to_numpy(float)
        slacks = []
        for process, (_, row) in zip(
            campaign.processes(rows[["id", *self._context]]), rows.iterrows(), strict=True
        ):
            values = row.to_dict()
            for name, formula in process.formulas:
                values[name] = formula(values)
            slacks.append(process.slacks(values))
        return (
            self.scaled(rows, points),
            (points - campaign.usual(rows)) / self.span,
            np.array(slacks, dtype=float),
        )


class EvolutionaryOperation(Peer):
    """Box's method: each shift repeats a two-level factorial with its centre, and the centre then moves to
    the cheapest settings within the design that pass. The effects are linear, from the last two shifts.
    """

    step, longest_step = 0.05, 0.1

    def __init__(self, campaign: Campaign) -> None:
        super().__init__(campaign)
        self.centre, self.reach = np.zeros(len(self.span)), self.step
        self.design = np.array([*product((-1, 1), repeat=len(self.span)), [0] * len(self.span)])

    def _terms(self, x: Floats, moves: Floats) -> Floats:
        return np.column_stack([np.ones(len(x)), x[:, : -len(self.span)], moves - self.centre])

    def fit(self) -> None:
        latest = slice(max(len(self.x) - 2 * SHIFT, LOGGED_ROWS) if len(self.x) > LOGGED_ROWS else 0, None)
        terms = self._terms(self.x[latest], self.moves[latest])
        self.effects = np.linalg.lstsq(terms, self.slacks[latest], rcond=1e-6)[0]
        errors = self.slacks[latest] - terms @ self.effects
        self.scatter = np.sqrt((errors**2).sum(axis=0) / (len(terms) - terms.shape[1])).clip(1e-9)

    def chance(self, order: pd.Series, usual: Floats, points: Floats) -> Floats:
        terms = self._terms(self.scaled(order, points), (points - usual) / self.span)
        return ndtr(terms @ self.effects / self.scatter).prod(axis=1)

    def region(self, count: int) -> Floats:
        return self.centre + self.reach * self.rng.uniform(-1.3, 1.3, (count, len(self.span))).clip(-1, 1)

    def trial(
        self, place: int, order: pd.Series, process: TrueProcess, usual: Floats, level: float
    ) -> Floats:
        if not place:
            self._move_on(level)
        corner = self.design[self._turns[place % len(self.design)]]
        # A corner that looks too risky for this order is drawn in to the centre, and then to usual practice.
        shares = np.linspace(1, 0, 9)[:, None]
        moves = np.vstack([self.centre + self.reach * corner * shares, self.centre * shares])
        points = self.campaign.within_rules(process, usual + moves * self.span)
        safe = (self.chance(order, usual, points) >= level) | (len(self.x) == LOGGED_ROWS)
        return points[safe.argmax() if safe.any() else -1]

    def _move_on(self, level: float) -> None:
        if len(self.x) > LOGGED_ROWS:
            orders = self._each(self.campaign.orders(99)[:5])
            centre = np.mean([(self.cheapest(o, p, u, level) - u) / self.span for o, p, u in orders], axis=0)
            self.effects[0] += (centre - self.centre) @ self.effects[-len(centre) :]
            self.centre = centre
        self.reach, self._turns = self.step, self.rng.permutation(len(self.design))


class BoTorch(Peer):
    """A Gaussian process over context and setpoints for each limit, and constrained Thompson sampling within
    a trust region around the cheapest moves that have passed.
    """

    step, longest_step = 0.1, 0.3

    def __init__(self, campaign: Campaign, process: subprocess.Popen) -> None:
        super().__init__(campaign)
        self._process = process
        self._call("start", campaign.seed)

    def _call(self, name: str, *arrays: Floats | int) -> list[float] | int | None:
        print(
            json.dumps([name, *(np.asarray(each).tolist() for each in arrays)]),
            file=self._process.stdin,
            flush=True,
        )
        return json.loads(self._process.stdout.readline())

    def fit(self) -> None:
        self._call("fit", self.x, self.slacks[:, np.ptp(self.slacks, axis=0) > 0])
        passed = self.moves[(self.slacks >= 0).all(axis=1)]
        _, process, usual = next(self._each(self.campaign.judged[:1]))
        points = self.campaign.within_rules(process, usual + passed * self.span)
        self._centres = passed[np.argsort(process.loss(process.values(points)))]

    def chance(self, order: pd.Series, usual: Floats, points: Floats) -> Floats:
        return np.array(self._call("chance", self.scaled(order, points)))

    def region(self, count: int) -> Floats:
        ranks = self.rng.geometric(0.05, count).clip(max=len(self._centres)) - 1
        return self._centres[ranks] + self.step * self.rng.uniform(-1, 1, (count, len(self.span)))

    def trial(
        self, place: int, order: pd.Series, process: TrueProcess, usual: Floats, level: float
    ) -> Floats:
        points = np.unique(
            self.campaign.within_rules(process, usual + self.region(2 * DRAWN) * self.span), axis=0
        )
        if not len(points := points[self.chance(order, usual, points) >= level]):
            return usual
        return points[self._call("choose", self.scaled(order, points), process.loss(process.values(points)))]


@contextmanager
def botorch_process(python: Path) -> Iterator[subprocess.Popen]:
    script = Path(__file__).with_name("botorch_peer.py")
    with subprocess.Popen(
        [python, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process
