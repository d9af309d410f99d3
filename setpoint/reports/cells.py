"""Numbers, ranges and statuses as people read them."""

import math
from collections.abc import Iterable
from statistics import median

from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer, FrontPoint, LimitCheck, Status
from setpoint.recommend.book import Run
from setpoint.reports.document import Cell, Tone
from setpoint.scenarios import Scenario
from setpoint.wording import decimals_for, number

BLANK = Cell("")
STATUSES: dict[Status, Cell] = {
    "ok": Cell("ok", tone="good"),
    "unreachable": Cell("unreachable", tone="bad"),
    "outside_history": Cell("outside history", tone="warn"),
    "invalid": Cell("invalid", tone="bad"),
}


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def words(texts: Iterable[object]) -> list[Cell]:
    return [Cell(str(text)) for text in texts]


def amount(value: Value, unit: str = "", tone: Tone = "", strong: bool = False) -> Cell:
    """A number, a category or a blank."""
    if isinstance(value, str):
        return Cell(value, False, tone, strong)
    if value is None or not known(value):
        return BLANK
    return Cell(number(value, unit), True, tone, strong)


def amounts(values: Iterable[Value]) -> list[Cell]:
    return [amount(value) for value in values]


def fixed(value: Value, decimals: int, sign: str = "", strong: bool = False) -> Cell:
    """A number to so many decimals. With `sign` "+", a rise carries its plus."""
    if value is None or isinstance(value, str) or not known(value):
        return amount(value, strong=strong)
    return Cell(f"{value:{sign if round(value, decimals) else ''}z.{decimals}f}", True, "", strong)


def aligned(values: Iterable[Value], sign: str = "") -> list[Cell]:
    """Values of one quantity, with the same decimals all the way down."""
    column = list(values)
    decimals = column_decimals(column)
    return [fixed(value, decimals, sign) for value in column]


def counts(values: Iterable[float]) -> list[Cell]:
    return [fixed(value, 0) for value in values]


def percent(share: float | None, tone: Tone = "") -> Cell:
    if share is None or not known(share):
        return BLANK
    return Cell(f"{share:z.1%}", True, tone)


def chance(probability: float | None) -> Cell:
    """An estimated probability, which is never shown as a certainty."""
    if probability is not None and probability > 0.999:
        return Cell(">99.9%", True)
    return percent(probability)


def between(low: Cell, high: Cell) -> Cell:
    """A range of two numbers, or nothing where they read the same."""
    if low.text == high.text or not low.text or not high.text:
        return BLANK
    return Cell(f"{low.text} to {high.text}", True)


def stated(value: float) -> str:
    """A number that the user gave, which must not be rounded."""
    return f"{value:.10g}"


def limit_cell(limit: LimitCheck | None) -> Cell:
    if limit is None:
        return BLANK
    if limit.wanted is not None:
        return Cell(f"= {limit.wanted}", True)
    if limit.equals is not None:
        return Cell(f"= {stated(limit.equals)}", True)
    if limit.min is not None and limit.max is not None:
        return Cell(f"{stated(limit.min)} to {stated(limit.max)}", True)
    if limit.min is not None:
        return Cell(f"≥ {stated(limit.min)}", True)
    return BLANK if limit.max is None else Cell(f"≤ {stated(limit.max)}", True)


def results_of(answer: Answer) -> dict[str, Value]:
    """Each setpoint as recommended, and each outcome and formula as predicted."""
    return {**{name: estimate.value for name, estimate in answer.predicted.items()}, **answer.setpoints}


def results_at(point: FrontPoint) -> dict[str, Value]:
    return {**point.predicted, **point.setpoints}


def chosen_point(answer: Answer) -> int | None:
    """The recommendation's position on its front."""
    return next((at for at, point in enumerate(answer.front) if point.setpoints == answer.setpoints), None)


def saving_word(scenario: Scenario, objective: str) -> str:
    word = "gain" if objective in scenario.maximize else "saving"
    return word if scenario.off_spec_cost is None else f"net {word}"


def saving_heading(scenario: Scenario) -> str:
    """For the first objective, which is the one that an order's `saving` counts."""
    name = scenario.objectives[0]
    return f"{saving_word(scenario, name).capitalize()} in {labelled(scenario, name)}"


def order_title(order: str) -> str:
    return order if order.lower().startswith("order") else f"Order {order}"


def labelled(scenario: Scenario, name: str) -> str:
    unit = scenario.unit(name)
    return f"{name} ({unit})" if unit else name


def predicted_heading(run: Run, name: str) -> str:
    words = run.history.pass_fail.get(name)
    return f"{name} (chance of {words[1]}, before caution)" if words else labelled(run.scenario, name)


def change_decimals(levels: Iterable[Value], changes: Iterable[Value]) -> int:
    """For levels that stand beside their changes, so that the one visibly adds up to the other."""
    least = column_decimals(levels)
    return min(max(least, column_decimals(changes)), least + 2)


def column_decimals(values: Iterable[Value]) -> int:
    """Four figures for a typical value, or fewer where the values have no more."""
    sizes = [abs(float(value)) for value in values if not isinstance(value, str) and value and known(value)]
    most = decimals_for(median(sizes)) if sizes else 0
    return next((fewer for fewer in range(most) if all(round(size, fewer) == size for size in sizes)), most)
