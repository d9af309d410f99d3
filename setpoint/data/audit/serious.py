"""The findings that may make an answer wrong. They are cheap, so that every command can show them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from setpoint.data.audit.leaks import find_leaks
from setpoint.data.history.headers import label
from setpoint.data.history.table import OUTSIDE_VALID, History, Reading
from setpoint.data.parsing.spelling import unit_expression
from setpoint.scenarios.scenario import Scenario
from setpoint.wording import counted, first_few, number

MANY_BLANKS = 0.3
_MANY_LEFT_OUT = 0.1
_RARE_NEGATIVES = 0.05
# Readings that end at zero outnumber the stray negatives by this much. A tail that crosses zero does not.
_ENDS_AT_ZERO = 25
_AMOUNTS = ("percent", "ppm", "ppb", "mg", "g", "kg", "tonne", "lb", "s", "minute", "hour")


@dataclass(frozen=True)
class Finding:
    """A warning may make recommendations wrong or weak. A note is only worth knowing."""

    level: Literal["warning", "note"]
    kind: str
    column: str
    message: str


def serious_warnings(scenario: Scenario, history: History) -> tuple[str, ...]:
    """What to show above an answer: at most one sentence or two for each kind of fault."""
    return by_kind(scenario, serious_findings(scenario, history))


def serious_findings(scenario: Scenario, history: History) -> list[Finding]:
    return [
        *_left_out(scenario, history),
        *(
            Finding("warning", "leak", name, message)
            for name, message in find_leaks(scenario, history, scenario.context)
        ),
        *_impossible(scenario, history),
        *_far_out(scenario, history),
        *_set_aside(scenario, history),
    ]


def by_kind(scenario: Scenario, findings: Iterable[Finding]) -> tuple[str, ...]:
    """The first finding of each kind in full, with the other columns that it holds for."""
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    sentences = []
    for first, *rest in kinds.values():
        others = dict.fromkeys(label(scenario, each.column) for each in rest if each.column != first.column)
        sentences.append(first.message + (f" Likewise {first_few(others)}." if others else ""))
    return tuple(sentences)


def by_column(readings: Iterable[Reading]) -> dict[str, list[Reading]]:
    columns: dict[str, list[Reading]] = {}
    for each in readings:
        columns.setdefault(each.column, []).append(each)
    return columns


def examples(readings: Iterable[Reading]) -> str:
    return first_few((f"{number(each.value)} ({each.id})" for each in readings), 3)


def _left_out(scenario: Scenario, history: History) -> Iterator[Finding]:
    lost = sum(history.left_out.values())
    if lost > _MANY_LEFT_OUT * (lost + history.rows):
        reasons = first_few(f"{count:,} {reason}" for reason, count in history.left_out.items())
        message = (
            f"{lost:,} of {counted(lost + history.rows, 'row')} were left out: {reasons}. "
            "If they include the failures, pass probabilities are too high."
        )
        yield Finding("warning", "left out", "", message)
    for name in scenario.outcomes:
        if (blanks := int(np.isnan(history.columns[name]).sum())) > MANY_BLANKS * history.rows:
            message = (
                f"{label(scenario, name)} has no result in {blanks:,} of {counted(history.rows, 'row')}. "
                "If those include the failures, pass probabilities are too high."
            )
            yield Finding("warning", "no result", name, message)


def _impossible(scenario: Scenario, history: History) -> Iterator[Finding]:
    """A few negatives among amounts or readings that otherwise end at zero, or a lone one with no unit."""
    for name, values in history.columns.items():
        negative = np.flatnonzero(values < 0)
        if (
            not len(negative)
            or name in history.derived
            or name in (*scenario.data.trust, *scenario.data.valid)
        ):
            continue
        near_zero = ((values >= 0) & (values <= -values[negative].min())).sum()
        unit, readings = unit_expression(history.units.get(name, "")), np.isfinite(values).sum()
        lone = not unit and len(negative) <= 1 + readings // 200
        rare = len(negative) <= _RARE_NEGATIVES * readings
        if rare and (lone or unit in _AMOUNTS or near_zero >= _ENDS_AT_ZERO * len(negative)):
            cells = examples(Reading(history.ids[row], name, values[row], "") for row in negative)
            message = (
                f"{label(scenario, name)} is negative in {counted(len(negative), 'row')}: {cells}. If that "
                f"is impossible, add `{name}: {{min: 0}}` under data.valid; if not, list it under data.trust."
            )
            yield Finding("warning", "impossible", name, message)


def _far_out(scenario: Scenario, history: History) -> Iterator[Finding]:
    for name, readings in by_column(history.far_out).items():
        message = (
            f"{label(scenario, name)} has {counted(len(readings), 'value')} far from the rest, taken as "
            f"real: {examples(readings)}. If wrong, give {name} a range under data.valid; "
            "if real, list it under data.trust."
        )
        yield Finding("warning", "far out", name, message)


def _set_aside(scenario: Scenario, history: History) -> Iterator[Finding]:
    """Much of a column, or any result that the scenario did not itself rule out."""
    for name, readings in by_column(history.set_aside).items():
        judged = name in scenario.outcomes and any(each.reason != OUTSIDE_VALID for each in readings)
        if judged or len(readings) > _MANY_LEFT_OUT * history.rows:
            yield set_aside_finding(scenario, name, readings)


def set_aside_finding(scenario: Scenario, name: str, readings: list[Reading]) -> Finding:
    fix = "widen data.valid" if readings[0].reason == OUTSIDE_VALID else f"list {name} under data.trust"
    message = (
        f"{label(scenario, name)} has {counted(len(readings), 'value')} set aside: {examples(readings)}. "
        f"If real, {fix}."
    )
    return Finding("warning", "set aside", name, message)
