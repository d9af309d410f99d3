"""Several scenarios on the same orders: what a change of price or limit does to each."""

from collections import defaultdict, deque
from dataclasses import replace

from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports import cells
from setpoint.reports.cells import STATUSES, chance, fixed, labelled, words
from setpoint.reports.charts import parts
from setpoint.reports.content.order_sheet import OrderSheets
from setpoint.reports.content.provenance import run_provenance
from setpoint.reports.document import Cell, Chart, Charts, Points, Report, Section, Table
from setpoint.wording import counted, number


def summary(result: SideBySide) -> list[Section]:
    answer = _verdict(result)
    return [replace(answer, blocks=[*answer.blocks, replace(_orders(result, brief=True), most=30)])]


def report(result: SideBySide) -> Report:
    answer = _verdict(result)
    answer = replace(answer, blocks=[*answer.blocks, _changes(result), _orders(result, brief=False)])
    runs = result.runs.items()
    sheets = {name: OrderSheets(run) for name, run in runs}
    # An id may repeat within a book, and the table keeps such orders in turn.
    answers: defaultdict[tuple[str, str], deque[Answer]] = defaultdict(deque)
    for name, run in runs:
        for one in run.answers:
            answers[name, one.id].append(one)
    drawers = []
    for name, order in zip(result.table["scenario"], result.table["id"], strict=True):
        sheet = sheets[name].sheet(answers[name, order].popleft())
        drawers.append(replace(sheet, title=f"{sheet.title}, in {name}"))
    lines = []
    stated = {_letters(result)[name]: dict(run_provenance(run)) for name, run in runs}
    for label in dict.fromkeys(label for each in stated.values() for label in each):
        texts = {letter: each.get(label, "none") for letter, each in stated.items()}
        shared = set(texts.values())
        lines += (
            [(label, shared.pop())] if len(shared) == 1 else [(f"{label}, {k}", t) for k, t in texts.items()]
        )
    return Report("Scenarios side by side", answer, (), result.notes, lines, drawers, signed=True)


def _letters(result: SideBySide) -> dict[str, str]:
    """Scenarios' names are too long to repeat on every row."""
    return {name: chr(ord("A") + position) for position, name in enumerate(result.runs)}


def _objectives(result: SideBySide) -> dict[str, str]:
    """The objectives whose change is known, with their headings."""
    return {
        name: labelled(run.scenario, name)
        for run in result.runs.values()
        for name in run.scenario.objectives
        if f"{name}.change" in result.table
    }


def _with_changes(levels: list[Value], changes: list[Value]) -> tuple[list[Cell], list[Cell]]:
    decimals = cells.change_decimals(levels, changes)
    return [fixed(each, decimals) for each in levels], [fixed(each, decimals, "+") for each in changes]


def _verdict(result: SideBySide) -> Section:
    first, *others = result.runs
    rows = {name: result.table[result.table["scenario"] == name] for name in result.runs}
    answered = {name: int((table["status"] == "ok").sum()) for name, table in rows.items()}
    common = {name: result.common[result.common["scenario"] == name] for name in result.runs}
    columns = [
        ("Scenario", words(f"{letter}: {name}" for name, letter in _letters(result).items())),
        ("Orders", cells.counts(map(len, rows.values()))),
        ("Answered", cells.counts(answered.values())),
        ("Compared", cells.counts(map(len, common.values()))),
    ]
    effects: dict[str, list[str]] = {name: [] for name in others}
    for objective, heading in _objectives(result).items():
        changes = {name: common[name][f"{objective}.change"].mean() for name in others}
        levels, moves = _with_changes(
            [each[objective].mean() for each in common.values()], [None, *changes.values()]
        )
        columns += [(f"Mean {heading}", levels), ("Mean change", moves)]
        for name, change in changes.items():
            size = number(abs(change), result.runs[name].scenario.unit(objective))
            if cells.known(change) and change:
                effects[name].append(f"{objective} {'rises' if change > 0 else 'falls'} by {size} on average")
    for name in others:
        if not len(common[name]) or not len(common[first]):
            effects[name].append("no order can be compared")
        if more := answered[name] - answered[first]:
            effects[name].append(
                f"{counted(abs(more), 'order')} {'more' if more > 0 else 'fewer'} can be answered"
            )
    lead = " ".join(
        f"In {_letters(result)[name]}, {'; '.join(found) or 'no objective changes'}."
        for name, found in effects.items()
    )
    caption = "All means are over the same orders: those that each scenario answers."
    compared = counted(max(map(len, common.values())), "order")
    return Section(
        " / ".join(dict.fromkeys(run.scenario.name for run in result.runs.values())),
        [_differences(result), Table.of("Scenarios", columns, caption)],
        lead,
        subtitle=f"Changes are against the first scenario, A, over the {compared} that each answers.",
    )


def _differences(result: SideBySide) -> Table | Points:
    if not result.differences:
        return Points("What differs", ["Nothing: the keys, the history and the orders are the same."])
    header = ["Key", *(f"{letter}: {name}" for name, letter in _letters(result).items())]
    return Table("What differs", header, [words([key, *each]) for key, each in result.differences.items()])


def _changes(result: SideBySide) -> Charts:
    charts = []
    for name in list(result.runs)[1:]:
        for objective, heading in _objectives(result).items():
            rows = result.table[result.table["scenario"] == name].dropna(subset=[f"{objective}.change"])
            change, title = rows[f"{objective}.change"].to_numpy(), f"Change in {heading}"
            if not change.any():
                continue
            if len(rows) > 20:
                charts.append(
                    Chart(f"{_letters(result)[name]}: {name}", parts.histogram(change, title, "Orders"))
                )
            else:
                charts.append(
                    Chart(f"{_letters(result)[name]}: {name}", parts.bars(list(rows["id"]), change, title))
                )
    return Charts("What changes for each order", charts)


def _orders(result: SideBySide, brief: bool) -> Table:
    table = result.table
    later = table["scenario"] != next(iter(result.runs))
    columns = [
        ("Order", words(table["id"])),
        ("Scenario", words(table["scenario"].map(_letters(result)))),
        ("Status", [STATUSES[status] for status in table["status"]]),
    ]
    for objective, heading in _objectives(result).items():
        levels, moves = _with_changes(list(table[objective]), list(table[f"{objective}.change"].where(later)))
        columns += [(heading, levels), ("Change", moves)]
    columns.append(("Pass probability", [chance(value) for value in table["pass_probability"]]))
    if not brief:
        owners = {name: owner for owner in map(OrderSheets, result.runs.values()) for name in owner.decimals}
        for name, sheets in owners.items():
            columns.append(
                (labelled(sheets.scenario, name), [sheets.setting(name, value) for value in table[name]])
            )
    return Table.of("Orders", columns, keys=2)
