"""Each kind of result: what is said about it, and which files it leaves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from setpoint.analyses.backtest import Backtest
from setpoint.analyses.comparison import Comparison
from setpoint.analyses.data_check import Check
from setpoint.analyses.model_report import Training
from setpoint.analyses.monitoring import Tracking
from setpoint.analyses.predictions import Predictions
from setpoint.recommend.book import Run
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports.content import (
    backtest,
    check,
    comparison,
    predictions,
    run,
    side_by_side,
    tracking,
    training,
)
from setpoint.reports.csv_file import csv_bytes
from setpoint.reports.document import Report, Section
from setpoint.reports.html_file import report_bytes
from setpoint.reports.workbook import workbook_bytes

Result = Run | SideBySide | Training | Predictions | Tracking | Comparison | Check | Backtest
# A file's content, or None where this result has no such file.
Writer = Callable[[Any], bytes | None]


@dataclass(frozen=True)
class Kind:
    summary: Callable[[Any], list[Section]]
    writers: Mapping[str, Writer]


def _table(result: Result) -> bytes:
    return csv_bytes(result.table)


def _html(report: Callable[[Any], Report]) -> dict[str, Writer]:
    return {"report.html": lambda result: report_bytes(report(result))}


def _workbook(result: Run | SideBySide) -> bytes:
    return workbook_bytes(result.runs if isinstance(result, SideBySide) else {result.scenario.name: result})


_RUN_FILES: dict[str, Writer] = {
    "setpoints.csv": _table,
    "setpoints.xlsx": _workbook,
    "result.json": lambda result: result.record().to_json(),
    "front.csv": lambda result: csv_bytes(result.front) if len(result.front) else None,
    "totals.csv": lambda result: csv_bytes(result.totals_table) if len(result.totals_table) else None,
}

KINDS: dict[type[Result], Kind] = {
    Run: Kind(run.summary, _RUN_FILES | _html(run.report)),
    SideBySide: Kind(side_by_side.summary, _RUN_FILES | _html(side_by_side.report)),
    Training: Kind(training.summary, {"metrics.csv": _table, **_html(training.report)}),
    Predictions: Kind(predictions.summary, {"predictions.csv": _table}),
    Tracking: Kind(tracking.summary, {"metrics.csv": _table, **_html(tracking.report)}),
    Comparison: Kind(comparison.summary, {"compare.csv": _table, **_html(comparison.report)}),
    Backtest: Kind(backtest.summary, {"backtest.csv": _table, **_html(backtest.report)}),
    Check: Kind(check.summary, _html(check.report)),
}
