"""Pieces of HTML for the web page, drawn as the reports draw them."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from setpoint.analyses.monitoring import Tracking
from setpoint.analyses.monitoring.errors import grades_of
from setpoint.analyses.predictions import Predictions
from setpoint.analyses.what_if import Assessment
from setpoint.data import History
from setpoint.recommend.book import Run
from setpoint.reports.charts.orders import order_charts
from setpoint.reports.charts.parts import MOST_POINTS
from setpoint.reports.charts.tracking import trend_chart
from setpoint.reports.content.order_sheet import OrderSheets, passing_fact, prediction_table
from setpoint.reports.content.proof import proof_tables
from setpoint.reports.content.tracking import ERRORS_CAPTION, error_charts
from setpoint.reports.document import Block, Charts, Points, Section, Tone
from setpoint.reports.html_file import block_html, section_html
from setpoint.reports.kinds import KINDS
from setpoint.scenarios import Scenario
from setpoint.wording import counted


def what_if(scenario: Scenario, assessment: Assessment) -> str:
    lead, tone = _standing(assessment)
    table = prediction_table(scenario, assessment.predicted, assessment.limits, assessment.confidence)
    facts = passing_fact("Pass probability", assessment.pass_probability, assessment.confidence)
    return section_html(Section("", [replace(table, title="")], lead, tone, facts=facts))


def _standing(assessment: Assessment) -> tuple[str, Tone]:
    if assessment.status == "invalid":
        return assessment.reason, "bad"
    if not assessment.inside:
        return f"Outside history. {assessment.reason}", "bad"
    if assessment.pass_probability is not None and assessment.pass_probability < (
        assessment.confidence or 0.5
    ):
        return "Within history, but too likely to miss a limit.", "warn"
    return "Within history.", "good"


def recommendation(run: Run) -> tuple[str, str]:
    """The front of a run's one order, which the page sets beside the sliders, and the rest of its sheet."""
    front, *charts = order_charts(run, 0)
    sheet = OrderSheets(run).sheet(run.answers[0], charts)
    if run.scenario.totals:
        alone = (
            "This order is answered alone, without the totals. Upload the whole book to plan it under them."
        )
        sheet = replace(sheet, lead=f"{sheet.lead} {alone}".strip())
    return block_html(replace(front, caption="Click a point to try its settings.")), section_html(sheet)


def summary(result: Run | Predictions) -> str:
    """The verdict on an uploaded file, and what reading it changed or left out."""
    verdict = KINDS[type(result)].summary(result)[-1]
    return section_html(replace(verdict, title="", blocks=[*verdict.blocks, Points("Notes", result.notes)]))


def trends(scenario: Scenario, history: History, tracking: Tracking | None) -> str:
    """What tracking finds, if there are models, and then history's own columns."""
    rows = pd.DataFrame({"id": history.ids, "time": history.time, "grade": grades_of(scenario, history)})
    groups: dict[str, Iterable[str]] = {
        "Outcomes": scenario.outcomes,
        "Formulas": scenario.expressions,
        "Setpoints": scenario.setpoints,
    }
    numeric = history.columns.keys() - history.categories.keys()
    blocks: list[Block] = [
        Charts(
            title,
            [
                trend_chart(scenario, n, rows.assign(measured=history.columns[n]))
                for n in names
                if n in numeric
            ],
        )
        for title, names in groups.items()
    ]
    sampled = f", of which {MOST_POINTS:,} are drawn" if history.rows > MOST_POINTS else ""
    subtitle = f"{counted(history.rows, 'row')} of history{sampled}. Drag to zoom; double-click to go back."
    if tracking is None:
        return section_html(Section("", blocks, subtitle=subtitle))
    verdict, *findings = tracking.findings
    errors = Charts("The models' errors", list(error_charts(tracking).values()), ERRORS_CAPTION)
    blocks = [Points("Findings", findings), *proof_tables(scenario, tracking.advice), errors, *blocks]
    return section_html(Section("", blocks, verdict, "bad" if tracking.attention else "good", subtitle))
