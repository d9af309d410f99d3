"""Pieces of HTML for the page, drawn as the reports draw them."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from setpoint.analyses.monitoring.errors import grades_of
from setpoint.analyses.what_if import Assessment
from setpoint.data import History
from setpoint.recommend.book import Run
from setpoint.reports.cells import amount
from setpoint.reports.charts.orders import order_charts
from setpoint.reports.charts.parts import MOST_POINTS
from setpoint.reports.charts.tracking import trend_chart
from setpoint.reports.content.order_sheet import OrderSheets, passing_fact, prediction_table
from setpoint.reports.document import Block, Cell, Charts, Points, Section, Table, Tone
from setpoint.reports.html_file import block_html, section_html
from setpoint.scenarios import Scenario
from setpoint.wording import counted

MOST_SET_ASIDE = 50


def what_if(scenario: Scenario, assessment: Assessment) -> str:
    if not assessment.possible:  # The cost of 95% of a blend would only mislead.
        return section_html(Section("", (), f"These settings can't be run. {assessment.reason}", "bad"))
    lead, tone = _standing(assessment)
    table = prediction_table(scenario, assessment.predicted, assessment.limits, assessment.confidence)
    chance = assessment.pass_probability if assessment.limits else None
    facts = passing_fact("Pass probability", chance, assessment.confidence)
    return section_html(Section("", [replace(table, title="")], lead, tone, facts=facts))


def _standing(assessment: Assessment) -> tuple[str, Tone]:
    if assessment.status == "invalid":
        return assessment.reason, "bad"
    if not assessment.within_bounds:
        return f"Out of bounds. {assessment.reason}", "bad"
    if not assessment.inside:
        return f"Outside history. {assessment.reason}", "bad"
    chance = assessment.pass_probability
    if chance is not None and chance < (assessment.confidence or 0.5):
        return "Within history, but too likely to miss a limit.", "warn"
    return "Within history.", "good"


def recommendation(run: Run) -> tuple[str, str]:
    """The front of a run's one order, which the page sets beside the sliders, and the rest of its sheet."""
    front, *charts = order_charts(run, 0)
    sheet = OrderSheets(run).sheet(run.answers[0], charts)
    sheet = replace(sheet, blocks=[Points("Read this first", run.warnings), *sheet.blocks])
    if run.scenario.totals:
        alone = "This order is answered alone, without the totals. Order books plans it under them."
        sheet = replace(sheet, lead=f"{sheet.lead} {alone}".strip())
    return block_html(replace(front, caption="Click a point to try its settings.")), section_html(sheet)


def reading(history: History) -> str:
    """What became of the file's rows and values, once its columns had their roles."""
    values = history.set_aside
    rows = [[Cell(v.id), Cell(v.column), amount(v.value), Cell(v.reason)] for v in values[:MOST_SET_ASIDE]]
    caption = (
        f"The first {len(rows)} of {len(values):,}. The audit has more." if len(values) > len(rows) else ""
    )
    blocks = (
        Points("", history.notes),
        Table("Values set aside", ["Row", "Column", "Value", "Why"], rows, caption),
    )
    return section_html(Section("", blocks, subtitle=f"The scenario can use {counted(history.rows, 'row')}."))


def trends(scenario: Scenario, history: History) -> str:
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
    return section_html(Section("", blocks, subtitle=f"{counted(history.rows, 'row')} of history{sampled}."))
