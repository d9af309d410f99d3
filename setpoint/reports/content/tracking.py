"""Tracking: whether the models still fit the plant, and whether anything needs a person."""

from dataclasses import replace

import pandas as pd

from setpoint.analyses.monitoring import Tracking
from setpoint.reports.cells import fixed, labelled, percent
from setpoint.reports.charts.models import parity_chart, reliability_chart
from setpoint.reports.charts.tracking import error_chart
from setpoint.reports.content.proof import proof_details, proof_tables
from setpoint.reports.content.provenance import provenance
from setpoint.reports.content.scores import score_table
from setpoint.reports.document import Block, Cell, Chart, Charts, Points, Report, Section, Table
from setpoint.wording import number

SHOWN = ["outcome", "rows", "rmse", "expected_rmse", "mbe", "r2", "brier", "cover", "attention"]
ERRORS_CAPTION = "Each row is predicted without its own result. Solid lines are running means."


def summary(tracking: Tracking) -> list[Section]:
    caption = "Expected RMSE is that of the rest of history. Bias is measured less predicted."
    return [
        Section(
            tracking.scenario.name,
            [
                Points("Findings", tracking.findings[1:]),
                score_table(
                    "The models on the latest rows", tracking.scenario, tracking.table.filter(SHOWN), caption
                ),
                *proof_tables(tracking.scenario, tracking.advice),
                _drift(tracking, only_drifted=True),
            ],
            tracking.findings[0],
            "bad" if tracking.attention else "good",
        )
    ]


def error_charts(tracking: Tracking) -> dict[str, Chart]:
    return {
        str(name): error_chart(tracking.scenario, str(name), rows, tracking.pass_fail.get(str(name)))
        for name, rows in tracking.timeline.groupby("outcome", sort=False)
    }


def report(tracking: Tracking) -> Report:
    scenario, errors = tracking.scenario, tracking.errors
    (answer,) = summary(tracking)
    sections = [Section("Advice", proof_details(scenario, tracking.advice))] if tracking.advice else []
    for name, chart in error_charts(tracking).items():
        rows, words = errors[errors["outcome"] == name], tracking.pass_fail.get(name)
        latest = reliability_chart(rows, words[1]) if words else parity_chart(scenario, name, rows)
        charts = [replace(chart, title="Errors over time"), latest]
        blocks: list[Block] = [Charts("", charts, ERRORS_CAPTION), _changes(tracking, name)]
        sections.append(Section(labelled(scenario, name), blocks))
    sections.append(Section("Inputs", [_drift(tracking, only_drifted=False)]))
    answer = replace(answer, blocks=answer.blocks[:-1])
    return Report(
        "Model tracking", answer, sections, tracking.notes, provenance(scenario, rows=tracking.source)
    )


def _changes(tracking: Tracking, name: str) -> Table:
    changes = tracking.changes[tracking.changes["outcome"] == name]
    times = [
        f"{time:%Y-%m-%d %H:%M}"
        if isinstance(time, pd.Timestamp)
        else ""
        if pd.isna(time)
        else f"{time:.12g}"
        for time in changes["time"]
    ]
    columns = [
        ("From", [Cell(text) for text in changes["id"]]),
        ("Time", [Cell(text) for text in times]),
        ("Step", [Cell("+" * (step > 0) + number(step), numeric=True) for step in changes["step"]]),
    ]
    return Table.of("Change points", columns, "How far the results moved, at like settings.")


def _drift(tracking: Tracking, only_drifted: bool) -> Table:
    drift = tracking.drift.sort_values("drifted", ascending=False, kind="stable")
    rows = [
        [
            Cell(labelled(tracking.scenario, row["column"])),
            fixed(row["shift"], 2, sign="+"),
            percent(row["outside_share"]),
            Cell("yes", tone="warn") if row["drifted"] else Cell("no"),
        ]
        for row in drift.to_dict("records")
        if row["drifted"] or not only_drifted
    ]
    caption = (
        "Shift is how far the mean has moved, in history's standard deviations; "
        "for a category, it is the share of rows that changed class."
    )
    return Table("Drift in the inputs", ["Input", "Shift", "Outside history", "Drifted"], rows, caption)
