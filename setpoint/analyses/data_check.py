"""A scenario's audit: its data, and the orders that history can't answer. Nothing is trained."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from setpoint.data import History, OrderBook
from setpoint.data.audit.findings import Audit, audit
from setpoint.data.audit.serious import Finding
from setpoint.data.history.headers import label
from setpoint.recommend.admission import region_or_refusal
from setpoint.recommend.answers import Answer
from setpoint.region.practice import Practice, PracticeFit
from setpoint.scenarios import Scenario
from setpoint.surrogates.plant_model import PlantModel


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


def check(scenario: Scenario, history: History, book: OrderBook | None) -> Check:
    practice, outside = Practice(scenario, history, PracticeFit.of(scenario, history)), []
    for order in book.orders if book else ():
        formulas = PlantModel(scenario.graph, {}, order.context, practice.settings.names)
        if isinstance(found := region_or_refusal(practice, order, formulas), Answer):
            outside.append(found)
    audited = audit(scenario, history)
    findings = sorted(
        (*audited.findings, *_following_context(practice)), key=lambda each: each.level == "note"
    )
    audited = replace(audited, findings=tuple(findings))
    return Check(scenario, history, audited, outside, (*history.notes, *(book.notes if book else ())))


def _following_context(practice: Practice) -> Iterator[Finding]:
    """The setpoints that follow the context over the whole of history, by the test that each order gets."""
    if not len(rows := np.flatnonzero(practice.settings.complete)):
        return
    usual = practice.usual(dict.fromkeys(practice.scenario.context, np.nan), rows)
    for index in np.flatnonzero(
        usual.follows_context & (usual.spread > 0) & (practice.settings.choices == 0)
    ):
        name, explained = (
            practice.settings.names[index],
            1 - (usual.free_spread[index] / usual.spread[index]) ** 2,
        )
        message = (
            f"{label(practice.scenario, name)} only follows the context, which explains {explained:.0%} of "
            "its variance. History can hardly show its own effect: state that as a `baseline`, or run trials."
        )
        yield Finding("warning", "follows context", name, message)
