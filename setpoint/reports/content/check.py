"""A check: what is wrong with the data or the orders, then the evidence."""

from setpoint.analyses.data_check import Check
from setpoint.reports.cells import amount, amounts, counts, labelled, words
from setpoint.reports.charts.audit import box_charts, correlation_charts, williams_charts
from setpoint.reports.content.order_sheet import refusal_table
from setpoint.reports.content.provenance import provenance
from setpoint.reports.document import Cell, Points, Report, Section, Table
from setpoint.wording import counted, listed

MOST_SET_ASIDE = 1000
FIGURES = {
    "min": "Lowest",
    "q1": "Lower quartile",
    "median": "Median",
    "q3": "Upper quartile",
    "max": "Highest",
}


def summary(check: Check) -> list[Section]:
    warnings, remarks = (
        [finding.message for finding in check.audit.findings if finding.level == level]
        for level in ("warning", "note")
    )
    troubles = [counted(len(warnings), "warning")] if warnings else []
    troubles += [f"{counted(len(check.outside), 'order')} that history can't answer"] if check.outside else []
    lead = f"The scenario is valid, and history has {counted(check.history.rows, 'usable row')}"
    blocks = (Points("Warnings", warnings), refusal_table(check.outside), Points("Worth knowing", remarks))
    lead += f", with {listed(troubles)}." if troubles else ", with no warnings."
    return [Section(check.scenario.name, blocks, lead, "warn" if troubles else "good")]


def report(check: Check) -> Report:
    scenario, audit = check.scenario, check.audit
    (answer,) = summary(check)
    sections = [
        Section("Columns", [_columns(check), box_charts(scenario, audit), _set_aside(check)]),
        Section("Correlations", correlation_charts(audit)),
        Section("Unusual rows", [williams_charts(scenario, audit)]),
    ]
    return Report("Data check", answer, sections, check.notes, provenance(scenario, check.history))


def _columns(check: Check) -> Table:
    boxes = check.audit.boxes
    columns = [("Column", words(labelled(check.scenario, name) for name in boxes.index))]
    columns += [(name.capitalize(), counts(boxes[name])) for name in ("rows", "blanks", "distinct")]
    columns += [(header, amounts(boxes[name])) for name, header in FIGURES.items()]
    return Table.of("", [*columns, ("Beyond the fences", counts(boxes["outliers"]))])


def _set_aside(check: Check) -> Table:
    values = check.audit.set_aside
    rows = [
        [Cell(value["id"]), Cell(value["column"]), amount(value["value"]), Cell(value["reason"])]
        for value in values[:MOST_SET_ASIDE].to_dict("records")
    ]
    caption = f"The first {len(rows):,} of {len(values):,}." if len(values) > len(rows) else ""
    return Table("Values set aside", ["Row", "Column", "Value", "Why"], rows, caption)
