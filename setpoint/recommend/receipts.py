"""Each answer's receipt, by which `data.advice` later knows what was advised."""

from collections.abc import Sequence

from setpoint.data import History
from setpoint.data.advice.earlier import Given, Mark
from setpoint.data.advice.following import logged_settings
from setpoint.data.advice.ids import RowsById
from setpoint.data.advice.receipts import receipt_of
from setpoint.recommend.answers import Answer
from setpoint.scenarios import Scenario


def receipts(scenario: Scenario, history: History, answers: Sequence[Answer]) -> list[str | None]:
    """A refused order has none."""
    index = RowsById(history, logged_settings(scenario, history))
    return [
        receipt_of(_given(scenario, each, index.mark(each.id))) if each.status == "ok" else None
        for each in answers
    ]


def _given(scenario: Scenario, answer: Answer, mark: Mark) -> Given:
    # A sum to keep to and a setpoint's limit are rules for the advice, and no part of the product's spec.
    limits = {
        check.name: (check.min, check.max) if check.equals is None else (check.equals, check.equals)
        for check in answer.limits
        if check.name in scenario.graph.predicted
    }
    return Given(
        answer.id,
        answer.role or "advice",
        answer.setpoints,
        None if answer.pass_probability is None else round(answer.pass_probability, 4),
        answer.context,
        answer.usual | answer.plan,
        {each.objective: float(f"{each.reference:.6g}") for each in answer.savings},
        limits,
        bool(answer.plan) and all(answer.setpoints[name] == value for name, value in answer.plan.items()),
        mark,
    )
