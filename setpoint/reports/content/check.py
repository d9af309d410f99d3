"""A check: what is wrong with the data or the orders, then the evidence."""

from setpoint.analyses.data_check import Check
from setpoint.data.audit.serious import by_kind
from setpoint.data.history.headers import label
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
    """A warning for each kind of fault. The report's table of findings has the rest."""
    findings = check.audit.findings
    warnings = by_kind(check.scenario, (each for each in findings if each.level == "warning"))
    troubles = [counted(len(warnings), "warning")] if warnings else []
    troubles += [f"{counted(len(check.outside), 'order')} that history can't answer"] if check.outside else []
    lead = f"The scenario is valid, and history has {counted(check.history.rows, 'usable row')}"
    lead += f", with {listed(troubles)}." if troubles else ", with no warnings."
    rest = len(findings) - len(warnings)
    return [
        Section(
            check.scenario.name,
            (Points("Warnings", warnings), refusal_table(check.outside)),
            lead,
            "warn" if troubles else "good",
            f"The report ends with {counted(rest, 'further finding')}." if rest else "",
        )
    ]


def report(check: Check) -> Report:
    scenario, audit = check.scenario, check.audit
    (answer,) = summary(check)
    sections = [
        Section("Columns", [_columns(check), box_charts(scenario, audit), _set_aside(check)]),
        Section("Correlations", correlation_charts(audit)),
        Section("Unusual rows", [williams_charts(scenario, audit)]),
        *([Section("All findings", [_findings(check)])] if audit.findings else []),
    ]
    return Report(
        "Data check", answer, sections, check.notes, provenance(scenario, check.history, orders=check.source)
    )


def _findings(check: Check) -> Table:
    rows = [
        [
            Cell(each.level, tone="warn" if each.level == "warning" else ""),
            Cell(each.kind),
            Cell(each.message),
        ]
        for each in check.audit.findings
    ]
    return Table("", ["Level", "Kind", "Finding"], rows)


def _columns(check: Check) -> Table:
    boxes = check.audit.boxes
    columns = [("Column", words(labelled(check.scenario, name) for name in boxes.index))]
    declared = [check.scenario.data.columns.get(name) for name in boxes.index]
    columns += [("In the file", words((column and column.header) or "" for column in declared))]
    columns += [(name.capitalize(), counts(boxes[name])) for name in ("rows", "blanks", "distinct")]
    columns += [(header, amounts(boxes[name])) for name, header in FIGURES.items()]
    return Table.of("", [*columns, ("Beyond the fences", counts(boxes["outliers"]))])


def _set_aside(check: Check) -> Table:
    values = check.audit.set_aside
    rows = [
        [
            Cell(value["id"]),
            Cell(label(check.scenario, value["column"])),
            amount(value["value"]),
            Cell(value["reason"]),
        ]
        for value in values[:MOST_SET_ASIDE].to_dict("records")
    ]
    caption = f"The first {len(rows):,} of {len(values):,}." if len(values) > len(rows) else ""
    return Table("Values set aside", ["Row", "Column", "Value", "Why"], rows, caption)
