"""A scenario's audit: its data, and the orders that history can't answer. Nothing is trained."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from setpoint.data import History, OrderBook
from setpoint.data.additive_fit import MOST_ROWS, OperatorModel
from setpoint.data.audit.findings import Audit, audit
from setpoint.data.audit.serious import Finding
from setpoint.data.history.headers import label
from setpoint.data.limits.plausibility import check_limits
from setpoint.recommend.admission import region_or_refusal
from setpoint.recommend.answers import Answer
from setpoint.region.blends import find_blends
from setpoint.region.practice import FOLLOWS, Practice, PracticeFit
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel
from setpoint.wording import figure, listed

_MOST_CONTEXT = 50


@dataclass(frozen=True)
class Check:
    """`outside` holds the orders that are outside history or invalid."""

    scenario: Scenario
    history: History
    audit: Audit
    outside: list[Answer]
    notes: tuple[str, ...]
    source: str  # Where the orders came from, if there are any.

    @property
    def table(self) -> pd.DataFrame:
        """The findings, a row each."""
        orders = [
            Finding("warning", each.status, "", f"Order {each.id}: {each.reason}") for each in self.outside
        ]
        return replace(self.audit, findings=(*self.audit.findings, *orders)).table


def check(scenario: Scenario, history: History, book: OrderBook | None) -> Check:
    check_limits(scenario, history)
    audited = audit(scenario, history)
    following = _following_context(scenario, history, audited.correlations)
    findings = (*audited.findings, *following, *_blends(scenario, history))
    audited = replace(audited, findings=tuple(sorted(findings, key=lambda each: each.level == "note")))
    outside = list(_refusals(scenario, history, book)) if book else []
    notes = (*history.notes, *(book.notes if book else ()))
    return Check(scenario, history, audited, outside, notes, book.orders[0].source if book else "")


def _refusals(scenario: Scenario, history: History, book: OrderBook) -> Iterator[Answer]:
    practice = Practice(scenario, history, PracticeFit.of(scenario, history))
    for order in book.orders:
        formulas = PlantModel(scenario.graph, {}, order.context, practice.settings.names)
        if isinstance(found := region_or_refusal(practice, order, formulas), Answer):
            yield found


def _blends(scenario: Scenario, history: History) -> Iterator[Finding]:
    for blend in find_blends(scenario, history):
        if not any(map(scenario.limits_on, blend.formulas)):
            message = (
                f"{listed(blend.parts)} add up to {figure(blend.total)} in history, so advice and trials "
                "keep that sum. To let it vary, add it as a formula and give that a min and a max."
            )
            yield Finding("note", "blend", blend.parts[0], message)


def _following_context(scenario: Scenario, history: History, correlations: pd.DataFrame) -> Iterator[Finding]:
    """The setpoints that follow the context over the whole of history, by the test that each order gets."""
    names = [name for name in scenario.setpoints if name in correlations]
    if not names or not scenario.context:
        return
    # The fit grows with the cube of its columns, so it gets those that go most with some setpoint.
    strength = correlations[names].abs().max(axis=1).fillna(0)
    context = sorted(scenario.context, key=lambda name: -strength.get(name, 1.0))[:_MOST_CONTEXT]
    narrowed = scenario.model_copy(update={"context": tuple(context), "formulas": {}, "outcomes": {}})
    rows = np.arange(0, history.rows, 1 + history.rows // MOST_ROWS)
    shifts = OperatorModel.fit(narrowed, history).shift_to(dict.fromkeys(context, np.nan), history, rows)
    for name in names:
        logged = pd.Series(history.columns[name][rows])
        if logged.nunique() > 1 and (free := (logged + shifts[name]).std() / logged.std()) <= FOLLOWS:
            message = (
                f"{label(scenario, name)} only follows the context, which explains {1 - free**2:.0%} of its "
                "variance. History can hardly show its own effect: state that as a `baseline`, or run trials."
            )
            yield Finding("warning", "follows context", name, message)
