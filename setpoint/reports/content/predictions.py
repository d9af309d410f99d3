"""Predictions: a few rows in full, or the range of many."""

from setpoint.analyses.predictions import Predictions
from setpoint.reports.cells import aligned, amount, between, chance, labelled, words
from setpoint.reports.document import Cell, Section, Table
from setpoint.wording import counted

FEW_ROWS = 20


def summary(predictions: Predictions) -> list[Section]:
    scenario, table = predictions.scenario, predictions.table
    names = [name for name in scenario.results if name in table]
    blank = int(table[names].isna().all(axis=1).sum()) if names else 0
    lead = f"{counted(len(table) - blank, 'row')} predicted" + (
        f"; {blank:,} could not be." if blank else "."
    )
    shown = _rows(predictions, names) if len(table) <= FEW_ROWS else _ranges(predictions, names)
    return [Section(scenario.name, [shown], lead, "warn" if blank else "good")]


def _rows(predictions: Predictions, names: list[str]) -> Table:
    table = predictions.table
    columns = [("Row", words(table["id"]))]
    for name in names:
        ends = [f"{name}.low", f"{name}.high"] if f"{name}.low" in table else []
        values = aligned(table[[name, *ends]].to_numpy().ravel())
        shown = values[:: 1 + len(ends)]
        if ends:
            spans = (between(low, high).text for low, high in zip(values[1::3], values[2::3], strict=True))
            shown = [
                Cell(f"{v.text} ({span})", True) if span else v for v, span in zip(shown, spans, strict=True)
            ]
        columns.append((labelled(predictions.scenario, name), shown))
    if "pass_probability" in table:
        columns.append(("Pass probability", [chance(value) for value in table["pass_probability"]]))
    return Table.of("Predictions", [*columns, ("Remark", words(table["reason"]))])


def _ranges(predictions: Predictions, names: list[str]) -> Table:
    figures = predictions.table[names].quantile([0, 0.5, 1])
    rows = [[Cell(labelled(predictions.scenario, name)), *map(amount, figures[name])] for name in names]
    return Table("Predictions", ["Result", "Lowest", "Median", "Highest"], rows)
