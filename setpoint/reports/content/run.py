"""A run: the verdict on all its orders, then each order's sheet."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

from setpoint.recommend.book import Run
from setpoint.reports import cells
from setpoint.reports.cells import STATUSES, aligned, chance, labelled
from setpoint.reports.charts.orders import book_charts, order_charts
from setpoint.reports.content.order_sheet import OrderSheets, rate_change, refusal_table
from setpoint.reports.content.provenance import run_provenance
from setpoint.reports.content.totals import totals_table
from setpoint.reports.content.trials import trial_blocks
from setpoint.reports.document import Block, Cell, Points, Report, Section, Table
from setpoint.wording import counted, listed, number

# More orders than this make a book, which gets a summary. As many of a book's sheets have charts.
FEW_ORDERS = 10


def summary(run: Run, most_sheets: int = FEW_ORDERS) -> list[Section]:
    """The verdict comes last, where a terminal leaves it in view."""
    sheets = OrderSheets(run)
    first = [Section("Read this first", [Points("", run.warnings)])] if run.warnings else []
    extras = [totals_table(run)] if run.totals else trial_blocks(run, brief=True)
    if len(run.answers) > FEW_ORDERS:
        blocks = [_changes(run, sheets), *extras, refusal_table(run.answers)]
        return [*first, replace(verdict(run), blocks=blocks)]
    overview = [_overview(run, sheets, brief=True)] if len(run.answers) > 1 else []
    return [
        *first,
        *(sheets.sheet(answer, brief=True) for answer in run.answers[:most_sheets]),
        replace(verdict(run), blocks=[*overview, *extras]),
    ]


def report(run: Run) -> Report:
    sheets = OrderSheets(run)
    charted = [index for index, answer in enumerate(run.answers) if answer.status == "ok"][:FEW_ORDERS]
    orders = [
        sheets.sheet(answer, order_charts(run, index) if index in charted else ())
        for index, answer in enumerate(run.answers)
    ]
    overview = _overview(run, sheets, brief=False)
    first, notes = Points("Read this first", run.warnings), run.notes[len(run.warnings) :]
    extras = [totals_table(run)] if run.totals else trial_blocks(run, brief=False)
    page = Report("Recommended setpoints", verdict(run), (), notes, run_provenance(run), signed=True)
    if len(orders) <= FEW_ORDERS:
        return replace(
            page,
            answer=replace(page.answer, blocks=[first, *extras, *[overview] * (len(orders) > 1)]),
            sections=orders,
        )
    caption = f"The sheets of the first {FEW_ORDERS} answers have charts."
    blocks: list[Block] = [
        first,
        *extras,
        book_charts(run),
        _changes(run, sheets),
        refusal_table(run.answers),
        replace(overview, caption=caption),
    ]
    return replace(page, answer=replace(page.answer, blocks=blocks), drawers=orders)


def verdict(run: Run) -> Section:
    scenario, sheets = run.scenario, OrderSheets(run)
    answered = [answer for answer in run.answers if answer.status == "ok"]
    if len(run.answers) == 1:
        return Section(
            scenario.name,
            lead=f"The order has {'a' if answered else 'no'} recommendation.",
            tone="good" if answered else "bad",
        )
    refused = Counter(STATUSES[answer.status].text for answer in run.answers if answer.status != "ok")
    lead = f"{len(answered):,} of {counted(len(run.answers), 'order')} got a recommendation"
    if refused:
        lead += ": " + listed(
            [f"{n:,} {'is' if n == 1 else 'are'} {status}" for status, n in refused.items()]
        )
    facts = []
    for objective in scenario.objectives:
        if savings := [saving for a in answered for saving in a.savings if saving.objective == objective]:
            # A refused order saves nothing.
            mean = sum(saving.value for saving in savings) / (len(savings) + refused.total())
            reference = fmean(abs(saving.reference) for saving in savings)
            against = " or ".join(sorted({sheets.reference(saving.against) for saving in savings}))
            kind = cells.saving_word(scenario, objective)
            text = number(mean, scenario.unit(objective)) + (
                f" ({mean / reference:z.1%})" if reference else ""
            )
            text += ", counting refused orders as none" if refused else ""
            facts.append((f"Mean {kind} in {objective} against {against}", text))
    if priced := [answer.off_spec for answer in answered if answer.off_spec]:
        rates = fmean(each.reference_rate for each in priced), fmean(each.rate for each in priced)
        facts.append(("Mean off-spec rate", rate_change(*rates)))
    if chances := [answer.pass_probability for answer in answered if answer.pass_probability is not None]:
        facts.append(("Lowest pass probability", chance(min(chances)).text))
    if kept := sum(answer.plan_kept for answer in answered):
        facts.append(("Present plan kept", counted(kept, "order")))
    return Section(
        scenario.name,
        (),
        f"{lead}.",
        "bad" if not answered else "warn" if refused or run.warnings else "good",
        facts=facts,
    )


def _overview(run: Run, sheets: OrderSheets, brief: bool) -> Table:
    scenario, answers = run.scenario, run.answers
    columns = [
        ("Order", [Cell(answer.id, strong=True) for answer in answers]),
        ("Status", [STATUSES[answer.status] for answer in answers]),
        ("Role", [Cell(answer.role or "") for answer in answers]),
    ]
    for name in () if brief else scenario.setpoints:
        columns.append(
            (labelled(scenario, name), [sheets.setting(name, a.setpoints.get(name)) for a in answers])
        )
    for name in scenario.objectives:
        if brief or name not in scenario.setpoints:
            values = (cells.results_of(answer).get(name) for answer in answers)
            columns.append((labelled(scenario, name), aligned(values)))
    if scenario.objectives:
        columns.append((cells.saving_heading(scenario), aligned(answer.saving for answer in answers)))
    columns.append(("Pass probability", [chance(answer.pass_probability) for answer in answers]))
    return Table.of("Orders", columns)


def _changes(run: Run, sheets: OrderSheets) -> Table:
    """How the book as a whole differs from usual practice."""
    rows = []
    for name, decimals in sheets.decimals.items():
        both = ((answer.setpoints.get(name), answer.usual.get(name)) for answer in run.answers)
        if pairs := [(new, old) for new, old in both if isinstance(new, float) and isinstance(old, float)]:
            new, old = zip(*pairs, strict=True)
            rows.append(
                [
                    Cell(labelled(sheets.scenario, name)),
                    sheets.setting(name, fmean(new), strong=True),
                    sheets.setting(name, fmean(old)),
                    cells.fixed(
                        round(fmean(new), decimals) - round(fmean(old), decimals), decimals, sign="+"
                    ),
                    cells.between(sheets.setting(name, min(new)), sheets.setting(name, max(new))),
                ]
            )
    header = ["Setpoint", "Mean recommended", f"Mean {sheets.usual.lower()}", "Change", "Range"]
    return Table("Against usual practice", header, rows, "The range is that of the recommendations.")
