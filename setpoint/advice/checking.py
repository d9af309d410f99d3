"""A scenario's audit: its data, and the orders that history can't answer. Nothing is trained."""

from dataclasses import dataclass, replace

import pandas as pd

from setpoint.advice.advisor import Advisor
from setpoint.advice.answers import Answer
from setpoint.scenarios import Audit, Finding, History, Orders, Scenario, audit


@dataclass(frozen=True)
class Check:
    """`outside` holds the orders that are outside history or invalid."""

    scenario: Scenario
    history: History
    audit: Audit
    outside: list[Answer]
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The findings, a row each."""
        orders = [
            Finding("warning", each.status, "", f"Order {each.id}: {each.reason}") for each in self.outside
        ]
        return replace(self.audit, findings=(*self.audit.findings, *orders)).table


def check(scenario: Scenario, history: History, orders: Orders | None) -> Check:
    outside = []
    if orders:
        advisor = Advisor(scenario, history, {})
        outside = [answer for order in orders.orders if (answer := advisor.screen(order))]
    return Check(
        scenario,
        history,
        audit(scenario, history),
        outside,
        (*history.notes, *(orders.notes if orders else ())),
    )
