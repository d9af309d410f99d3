"""A back-test, from the scenario to its table and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from setpoint.analyses.backtest import figures
from setpoint.analyses.backtest.delay import Delay, DelaySource, read_delays
from setpoint.analyses.backtest.figures import Band, Cost, CurvePoint
from setpoint.analyses.backtest.production import production, unlogged_limits
from setpoint.analyses.backtest.replay import Replayed, replay
from setpoint.analyses.backtest.timeline import Timeline
from setpoint.analyses.pass_rates import PassRate
from setpoint.data import History
from setpoint.data.advice.receipts import RECEIPT
from setpoint.data.audit.serious import serious_warnings
from setpoint.data.history.clock import check_latest, in_time_order
from setpoint.data.history.gathering import gather
from setpoint.data.history.screening import screened
from setpoint.data.limits.plausibility import check_limits
from setpoint.errors import SetpointError
from setpoint.recommend.answers import Answer
from setpoint.recommend.book import Run
from setpoint.recommend.search import Search
from setpoint.scenarios import Scenario
from setpoint.surrogates import Store
from setpoint.wording import counted
from setpoint.workers import Workers

USUAL_ROWS, USUAL_SHARE = 200, 0.2


@dataclass(frozen=True)
class Backtest:
    """`table` is `backtest.csv`. It, `answers` and `record` (what was run) have the same rows."""

    scenario: Scenario
    history: History
    record: History
    table: pd.DataFrame
    answers: list[Answer]
    costs: list[Cost]
    passing: PassRate | None  # Its claim is for the advice.
    bands: list[Band]
    reliability: list[PassRate]
    confident: PassRate | None  # The rows that were run at settings as sure as advice must be.
    curve: list[CurvePoint]
    curve_rows: int
    delays: dict[str, Delay]
    lag: int  # The most earlier rows that any row's advice had not yet taken in.
    warnings: tuple[str, ...]  # The first of the notes: those that may make the figures wrong.
    notes: tuple[str, ...]


def backtest(
    scenario: Scenario,
    data: pd.DataFrame | None,
    last: int | None,
    delay: DelaySource,
    every: int | None,
    search: Search,
    models: Mapping[str, object],
    store: Store | None,
    workers: Workers,
) -> Backtest:
    for name, count in (("last", last), ("every", every)):
        if count is not None and (not isinstance(count, Integral) or int(count) < 1):
            raise SetpointError(f"{name} is {count!r}. Give a whole number of rows, 1 or more.")
    gathered = gather(scenario, data)
    history, kept = screened(scenario, gathered)
    check_limits(scenario, history)
    delays = read_delays(scenario, delay, dated=history.time is not None and history.time.dtype.kind == "M")
    check_latest(scenario, history)
    times = np.arange(history.rows, dtype=np.float64) if history.time is None else history.time
    order = in_time_order(times)[0][np.isnan(times).sum() :]
    if len(np.unique(times[order])) < 2 and scenario.data.time:
        raise scenario.error(
            ("data", "time"),
            f"No row has an earlier {scenario.data.time} than another, so none can be replayed. "
            "Name a column that dates each row, or remove the key to go by the file's order.",
        )
    last = last or max(min(USUAL_ROWS, int(USUAL_SHARE * len(order))), 1)
    if last >= len(order):
        dated = "" if len(order) == history.rows else f" with a {scenario.data.time}"
        raise SetpointError(
            f"last is {last:,}, but history has {counted(len(order), 'usable row')}{dated}. "
            "Replay fewer, so that earlier rows are left to learn from."
        )
    made = production(scenario, gathered, history, kept, order[-last:])
    warnings = [*unlogged_limits(made, history), *serious_warnings(scenario, history)]
    timeline = Timeline(scenario, gathered.take(kept), order, delays)
    rows, plant, lag = replay(timeline, made, every, search, models, store, workers)

    warnings = list(dict.fromkeys([*warnings, *(line for each in plant.warnings.values() for line in each)]))
    notes = [*warnings, *_order_notes(scenario, history.rows - len(order)), *history.notes]
    answers, record = [row.answer for row in rows], made.record
    advice = Run(plant, (), answers, (), search.seed, search.optimizer.name, dict(search.options)).table
    advice = advice.drop(columns=[RECEIPT] if scenario.data.advice else [])  # This advice was never given.
    costs = [figures.cost(scenario, record, rows, name) for name in scenario.objectives]
    uncertain = any(check.name in scenario.graph.predicted for each in answers for check in each.limits)
    return Backtest(
        scenario,
        history,
        record,
        pd.concat([advice, _as_run(scenario, record, rows)], axis=1),
        answers,
        [each for each in costs if each],
        figures.passing(rows),
        figures.bands(scenario, record, rows),
        *figures.reliability(rows),
        figures.curve(rows, costs[0]) if uncertain or not any(a.status == "ok" for a in answers) else [],
        sum(bool(row.savings) for row in rows),
        delays,
        lag,
        tuple(warnings),
        tuple(notes),
    )


def _order_notes(scenario: Scenario, undated: int) -> list[str]:
    if not scenario.data.time:
        return [
            "There is no data.time, so the rows were taken to be in the order that they were made, oldest "
            "first. If they are not, name the column that dates them."
        ]
    lack = f"Left out {counted(undated, 'row')} with no {scenario.data.time}, which may be earlier or later."
    return [lack] if undated else []


def _as_run(scenario: Scenario, record: History, rows: Sequence[Replayed]) -> pd.DataFrame:
    def predicted(name: str) -> pd.Series:
        return pd.Series([row.predicted.get(name) for row in rows], dtype="float64")

    table = {}
    for name in (*scenario.setpoints, *scenario.outcomes):
        values = record.columns.get(name, np.full(record.rows, np.nan))
        if name in record.categories:
            table[f"{name}.actual"] = pd.Series([record.shown(name, code) for code in values], dtype="str")
        else:
            table[f"{name}.actual"] = pd.Series(values)
    for name in scenario.outcomes:
        table[f"{name}.predicted"] = predicted(name)
        table |= {f"{name}.{end}": predicted(f"{name}.{end}") for end in ("low", "high")}
    table["actual.pass_probability"] = predicted("pass_probability")
    table["actual.passed"] = pd.Series([row.passed for row in rows], dtype="boolean")
    return pd.DataFrame(table)
