"""`setpoints.xlsx`: the recommendations as a sheet for the shift."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from setpoint.data.history.table import Value
from setpoint.recommend.answers import Closest
from setpoint.recommend.book import Run
from setpoint.reports.cells import (
    STATUSES,
    chosen_point,
    column_decimals,
    known,
    labelled,
    predicted_heading,
    saving_heading,
)
from setpoint.reports.content.front import why_chosen
from setpoint.reports.content.order_sheet import inferred_usual
from setpoint.reports.content.provenance import run_provenance
from setpoint.reports.text import printable

WIDEST = 70
LINE_HEIGHT = 15
GRID = {"border": 1, "border_color": "#C9CFD6", "valign": "top"}
HEADER = {**GRID, "bold": True, "font_color": "white", "bg_color": "#1F3A56", "text_wrap": True}
REFUSED = {"bg_color": "#FDECEA"}


@dataclass(frozen=True)
class SheetColumn:
    header: str
    values: Sequence[Value]
    decimals: int | None = None  # None: what suits the values
    percent: bool = False
    bold: bool = False


def workbook_bytes(runs: Mapping[str, Run]) -> bytes:
    """One run's workbook, or several scenarios' with a numbered set of sheets each."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        for position, (name, run) in enumerate(runs.items(), 1):
            suffix = f" {position}" if len(runs) > 1 else ""
            refused = [answer.status != "ok" for answer in run.answers]
            for title, columns in _order_sheets(run).items():
                _write_sheet(book, title + suffix, name, columns, refused)
            if points := sum(len(answer.front) for answer in run.answers):
                _write_sheet(book, "Front" + suffix, name, _front(run), [False] * points)
            if run.totals:
                lacking = [total.shortfall > 0 for total in run.totals]
                _write_sheet(book, "Totals" + suffix, name, _totals(run), lacking)
            if short := [(answer.id, answer.closest) for answer in run.answers if answer.closest]:
                _write_sheet(book, "Closest" + suffix, name, _closest(run, short), [True] * len(short))
            labels, values = zip(*run_provenance(run), strict=True)
            about = [SheetColumn("Scenario", labels, bold=True), SheetColumn(name, values)]
            _write_sheet(book, "About" + suffix, name, about, [False] * len(labels))
    return stream.getvalue()


def _order_sheets(run: Run) -> dict[str, list[SheetColumn]]:
    scenario, answers = run.scenario, run.answers
    decimals = run.decimals
    order = SheetColumn("Order", [answer.id for answer in answers], bold=True)
    usual, recommended = (
        [
            SheetColumn(labelled(scenario, name), [row.get(name) for row in rows], decimals[name])
            for name in decimals
        ]
        for rows in ([answer.usual for answer in answers], [answer.setpoints for answer in answers])
    )
    estimates = {name: [answer.predicted.get(name) for answer in answers] for name in scenario.results}
    priced = scenario.off_spec_cost is not None
    inferred = inferred_usual(run)
    changes = [a.off_spec.rate - a.off_spec.reference_rate if a.off_spec else None for a in answers]
    return {
        "Setpoints": [
            order,
            SheetColumn("Status", [STATUSES[answer.status].text for answer in answers]),
            *[SheetColumn("Role", [answer.role for answer in answers])] * bool(answers[0].role),
            *(replace(column, bold=True) for column in recommended),
            SheetColumn("Pass probability", [answer.pass_probability for answer in answers], 3, percent=True),
            *(
                SheetColumn(saving_heading(scenario), [a.saving for a in answers])
                for _ in scenario.objectives[:1]
            ),
            *[SheetColumn("Change in off-spec rate", changes, 3, percent=True)] * priced,
            SheetColumn("Reason", [answer.reason for answer in answers]),
        ],
        "Predicted": [
            order,
            *(
                SheetColumn(
                    predicted_heading(run, name),
                    [estimate.value if estimate else None for estimate in column],
                )
                for name, column in estimates.items()
            ),
        ],
        "Usual practice": [
            order,
            *(
                replace(column, header=column.header + ", inferred" * (name in inferred))
                for name, column in zip(decimals, usual, strict=True)
            ),
        ],
        "Orders": [
            order,
            *(
                SheetColumn(labelled(scenario, name), [a.context.get(name) for a in answers])
                for name in scenario.context
            ),
        ],
    }


def _front(run: Run) -> list[SheetColumn]:
    scenario = run.scenario
    orders, numbers, points, reasons = [], [], [], []
    for answer in run.answers:
        chosen, why = chosen_point(answer), " ".join(why_chosen(scenario, answer)[:1])
        for at, point in enumerate(answer.front):
            orders.append(answer.id)
            numbers.append(at + 1)
            points.append(point)
            reasons.append(why if at == chosen else "")
    return [
        SheetColumn("Order", orders, bold=True),
        SheetColumn("Point", numbers, 0),
        SheetColumn("Recommended", ["yes" if why else "" for why in reasons], bold=True),
        *(
            SheetColumn(
                labelled(scenario, name), [p.setpoints.get(name) for p in points], decimals, bold=True
            )
            for name, decimals in run.decimals.items()
        ),
        SheetColumn("Pass probability", [p.pass_probability for p in points], 3, percent=True),
        *(
            SheetColumn(predicted_heading(run, n), [p.predicted.get(n) for p in points])
            for n in scenario.results
        ),
        SheetColumn("Why", reasons),
    ]


def _totals(run: Run) -> list[SheetColumn]:
    headers = {
        "used": "Used",
        "min": "Min",
        "max": "Max",
        "shadow_price": "Shadow price",
        "shortfall": "Short by",
    }
    return [
        SheetColumn("Total", [total.label for total in run.totals], bold=True),
        SheetColumn("Unit", [run.scenario.unit(total.name) for total in run.totals]),
        *(SheetColumn(header, [getattr(t, key) for t in run.totals]) for key, header in headers.items()),
    ]


def _closest(run: Run, short: Sequence[tuple[str, Closest]]) -> list[SheetColumn]:
    """On a sheet of their own, so that nobody takes them for recommendations."""
    return [
        SheetColumn("Order", [order for order, _ in short], bold=True),
        SheetColumn("Status", ["does not meet the confidence"] * len(short)),
        *(
            SheetColumn(
                f"Closest {labelled(run.scenario, n)}", [c.setpoints.get(n) for _, c in short], decimals
            )
            for n, decimals in run.decimals.items()
        ),
        SheetColumn("Pass probability", [each.pass_probability for _, each in short], 3, percent=True),
    ]


def _write_sheet(
    book: Any, title: str, scenario: str, columns: Sequence[SheetColumn], refused: Sequence[bool]
) -> None:
    sheet = book.add_worksheet(title)
    header = book.add_format(HEADER)
    for position, column in enumerate(columns):
        _write_text(sheet, 0, position, column.header, header)
        _write_column(book, sheet, position, column, refused)
    sheet.set_row(0, 2.2 * LINE_HEIGHT)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(refused), len(columns) - 1)
    sheet.set_landscape()
    sheet.set_paper(9)  # A4
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    # In a page header "&" starts a code.
    sheet.set_header(f"&L {printable(scenario)[:100].replace('&', '&&')}&R&A")
    sheet.set_footer("&RPage &P of &N")


def _write_column(book: Any, sheet: Any, position: int, column: SheetColumn, refused: Sequence[bool]) -> None:
    sizes = [abs(value) for value in column.values if isinstance(value, float | int) and known(value)]
    largest = max(sizes, default=0.0)
    decimals = column_decimals(sizes) if column.decimals is None else column.decimals
    pattern = "0.0%" if column.percent else f"0.{'0' * decimals}".rstrip(".")
    style = {**GRID, "bold": column.bold, "text_wrap": True, "num_format": pattern if sizes else "@"}
    formats = {False: book.add_format(style), True: book.add_format(style | REFUSED)}
    # A header may take two lines, and shares its cell with the filter's button.
    width = max(len(f"{largest:.{decimals}f}"), 2 + max(map(cell_len, column.header.split()), default=0))
    width = max(width, 2 + cell_len(column.header) // 2)
    for row, (value, shaded) in enumerate(zip(column.values, refused, strict=True), 1):
        if isinstance(value, str):
            _write_text(sheet, row, position, value, formats[shaded])
            width = max(width, cell_len(value))
        elif value is not None and known(value):
            sheet.write_number(row, position, round(value, decimals), formats[shaded])
        else:
            sheet.write_blank(row, position, None, formats[shaded])
    sheet.set_column(position, position, min(width + 2, WIDEST))


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>"):
        # XlsxWriter would copy such a string into the file as markup; in two pieces it is escaped.
        sheet.write_rich_string(row, column, text[:1], style, text[1:], style)
    else:
        sheet.write_string(row, column, text, style)
