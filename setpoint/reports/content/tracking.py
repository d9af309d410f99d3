"""Tracking: whether the stored models still fit the plant."""

from dataclasses import replace

from setpoint.analyses.monitoring import Tracking
from setpoint.reports.cells import fixed, labelled, percent
from setpoint.reports.charts.models import error_chart, parity_chart
from setpoint.reports.content.provenance import provenance
from setpoint.reports.content.scores import score_table
from setpoint.reports.document import Cell, Charts, Points, Report, Section, Table

SHOWN = ["outcome", "rows", "rmse", "expected_rmse", "mbe", "r2", "cover", "retrain"]


def summary(tracking: Tracking) -> list[Section]:
    caption = "Expected RMSE is what validation on history gave. Bias is measured less predicted."
    return [
        Section(
            tracking.scenario.name,
            [
                Points("Findings", tracking.findings[1:]),
                score_table(
                    "The models on the new rows", tracking.scenario, tracking.table.filter(SHOWN), caption
                ),
                _drift(tracking, only_drifted=True),
            ],
            tracking.findings[0],
            "bad" if tracking.retrain else "good",
        )
    ]


def report(tracking: Tracking) -> Report:
    scenario = tracking.scenario
    (answer,) = summary(tracking)
    errors = tracking.errors
    sections = []
    for outcome, rows in errors.groupby("outcome", sort=False):
        name = str(outcome)
        charts = Charts("", [error_chart(scenario, name, rows), parity_chart(scenario, name, rows)])
        sections.append(Section(labelled(scenario, name), [charts]))
    sections.append(Section("Inputs", [_drift(tracking, only_drifted=False)]))
    answer = replace(answer, blocks=answer.blocks[:-1])
    return Report("Model tracking", answer, sections, tracking.notes, provenance(scenario))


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
