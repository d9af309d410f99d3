"""What the replayed rows add up to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from setpoint.analyses.backtest.replay import CONFIDENCES, Replayed
from setpoint.analyses.pass_rates import PassRate, pass_rate
from setpoint.arrays import Bools, Floats, Ints
from setpoint.data import History
from setpoint.scenarios import Scenario
from setpoint.uncertainty.intervals import COVER

BATCHES = 10
NEAR = 0.5  # Standard deviations of like rows' settings.
# Where few rows were near the advice, this share of the closest stands in, and never fewer than these.
CLOSEST_SHARE, FEWEST_CLOSEST = 0.2, 10
MOST_BINS, BIN_ROWS = 8, 25


@dataclass(frozen=True)
class Cost:
    """One objective, as a mean over the `rows` for which it is known. A positive saving is better."""

    objective: str
    rows: int
    measured: int  # The others' value as run is the models'.
    as_run: float
    as_advised: float
    saving: float
    low: float
    high: float
    savings: Floats  # Row by row, with 0 for a row that is charged as it was run.


@dataclass(frozen=True)
class Band:
    """Advised rows, by how near to the advice they happened to be run."""

    rows: Ints
    near: int
    distance: float
    passing: PassRate | None  # Its claim is for the settings that were really run.
    advised_passing: float
    as_run: float  # The first objective, as measured.
    as_advised: float


@dataclass(frozen=True)
class CurvePoint:
    confidence: float
    saving: float
    answered: float


def cost(scenario: Scenario, record: History, rows: Sequence[Replayed], objective: str) -> Cost | None:
    measured = record.columns.get(objective, np.full(record.rows, np.nan))
    as_run = np.where(np.isnan(measured), [row.predicted.get(objective, np.nan) for row in rows], measured)
    if not (known := np.isfinite(as_run)).any():
        return None
    found = [next((s for s in row.answer.savings if s.objective == objective), None) for row in rows]
    pairs = np.array([(each.value, each.high - each.value) if each else (0.0, 0.0) for each in found])
    savings, margins = np.nan_to_num(pairs, posinf=0.0, neginf=0.0).T * known
    saving, before = float(savings[known].mean()), float(as_run[known].mean())
    # One model's errors don't average out over the rows that it advises.
    margin = float(np.hypot(margins[known].mean(), _margin_of_mean(savings[known])))
    after = before + saving if objective in scenario.maximize else before - saving
    counts = int(known.sum()), int(np.isfinite(measured).sum())
    return Cost(objective, *counts, before, after, saving, saving - margin, saving + margin, savings)


def _margin_of_mean(values: Floats) -> float:
    """By batch means, since neighbouring rows are alike."""
    from scipy import stats  # Slow to import, and every command imports this module for its report.

    means = [batch.mean() for batch in np.array_split(values, min(BATCHES, len(values)))]
    if len(means) < 2:
        return np.nan
    return float(stats.t.ppf((1 + COVER) / 2, len(means) - 1) * np.std(means, ddof=1) / np.sqrt(len(means)))


def _passed(rows: Sequence[Replayed]) -> Floats:
    return np.array([row.passed for row in rows], dtype=np.float64)


def _claimed(rows: Sequence[Replayed]) -> Floats:
    return np.array([row.predicted.get("pass_probability") for row in rows], dtype=np.float64)


def passing(rows: Sequence[Replayed]) -> PassRate | None:
    """As run, against what is expected under the advice, where a refused row fares as it really did."""
    passed = _passed(rows)
    advised = np.array([row.answer.pass_probability for row in rows], dtype=np.float64)
    return pass_rate(passed, np.where([row.answer.status == "ok" for row in rows], advised, passed))


def reliability(rows: Sequence[Replayed]) -> tuple[list[PassRate], PassRate | None]:
    """Claims for what was really run: in bins from the lowest up, and for all that were as sure as advice."""
    passed, claimed = _passed(rows), _claimed(rows)
    known = np.flatnonzero(np.isfinite(passed + claimed))
    ranked = known[np.argsort(claimed[known], kind="stable")]
    bins = np.array_split(ranked, np.clip(len(known) // BIN_ROWS, 1, MOST_BINS))
    sure: Bools = claimed >= np.array([row.answer.confidence or 0.5 for row in rows])
    rates = (pass_rate(passed[each], claimed[each]) for each in bins)
    return [rate for rate in rates if rate], pass_rate(passed[sure], claimed[sure])


def bands(scenario: Scenario, record: History, rows: Sequence[Replayed]) -> list[Band]:
    """The closest rows, and then the rest if there are any."""
    distance = np.array([row.distance for row in rows])
    ranked = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
    count = max(int((distance <= NEAR).sum()), round(CLOSEST_SHARE * len(ranked)), FEWEST_CLOSEST)
    objective, passed = scenario.objectives[0], _passed(rows)
    claimed = _claimed(rows)
    promised = np.array([row.answer.pass_probability for row in rows], dtype=np.float64)
    measured = record.columns.get(objective, np.full(record.rows, np.nan))
    advised = np.array([_advised(row, objective) for row in rows], dtype=np.float64)

    def band(members: Ints) -> Band:
        costed = members[np.isfinite(measured + advised)[members]]
        as_run, as_advised = (float(v[costed].mean()) if len(costed) else np.nan for v in (measured, advised))
        near, typical = int((distance[members] <= NEAR).sum()), float(np.median(distance[members]))
        rate = pass_rate(passed[members], claimed[members])
        return Band(members, near, typical, rate, float(promised[members].mean()), as_run, as_advised)

    return [band(members) for members in np.split(ranked, [count]) if len(members)]


def _advised(row: Replayed, name: str) -> float | str | None:
    estimate = row.answer.predicted.get(name)
    return estimate.value if estimate else row.answer.setpoints.get(name)


def curve(rows: Sequence[Replayed], first: Cost | None) -> list[CurvePoint]:
    """The sampled rows show how the saving changes, and all the rows set its level."""
    sampled = [at for at, row in enumerate(rows) if row.savings]
    if first is None or not sampled:
        return []
    own = np.mean([rows[at].answer.status == "ok" for at in sampled])
    scale = len(rows) / first.rows
    offset = (first.saving - scale * first.savings[sampled].mean()) / own if own else 0.0
    points = []
    for confidence in CONFIDENCES:
        savings = [rows[at].savings[confidence] for at in sampled]
        answered = float(np.mean([each is not None for each in savings]))
        mean = scale * np.nan_to_num(np.array(savings, dtype=np.float64)).mean()
        points.append(CurvePoint(confidence, float(mean + answered * offset), answered))
    return points
