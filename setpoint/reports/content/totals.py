"""What a book uses of its totals, and what more of each would be worth."""

from setpoint.recommend.answers import TotalUse
from setpoint.recommend.book import Run
from setpoint.reports.cells import BLANK, amount
from setpoint.reports.document import Cell, Table
from setpoint.wording import number


def totals_table(run: Run) -> Table:
    scenario, totals = run.scenario, run.totals

    def label(total: TotalUse) -> Cell:
        unit = scenario.unit(total.name)
        return Cell(total.label + (f" ({unit})" if unit else ""))

    columns = [
        ("Total", [label(total) for total in totals]),
        ("Used", [amount(total.used, strong=True) for total in totals]),
        ("Min", [amount(total.min) for total in totals]),
        ("Max", [amount(total.max) for total in totals]),
        ("Shadow price", [amount(total.shadow_price) for total in totals]),
        ("Short by", [amount(total.shortfall, tone="bad") if total.shortfall else BLANK for total in totals]),
    ]
    aim = scenario.objectives[0] if scenario.objectives else "the expected number of misses"
    caption = f"A shadow price is the gain in {aim} if the limit were one unit higher."
    if run.gap:
        caption += f" By these prices, no plan beats this by over {number(run.gap, scenario.unit(aim))}."
    return Table.of("Totals over the book", columns, caption)
