"""A book with trials: what they test, how much saving may remain, and when to stop."""

from collections import Counter
from dataclasses import replace

from setpoint.recommend.answers import Outlook
from setpoint.recommend.book import Run
from setpoint.reports.cells import aligned, chance, labelled, words
from setpoint.reports.document import Block, Points, Table
from setpoint.wording import counted, listed, number

MOST_SHOWN = 10


def trial_blocks(run: Run, brief: bool) -> list[Block]:
    """None for a book that `run` answered."""
    if not run.outlook:
        return []
    roles = Counter(answer.role for answer in run.answers if answer.status == "ok")
    made_up = [counted(roles["trial"], "trial"), counted(roles["control"], "control")]
    lines = [f"This book has {listed([*made_up, counted(roles['advice'], 'order') + ' as advised'])}."]
    trials = [(answer, answer.trial) for answer in run.answers if answer.trial]
    columns = [
        ("Order", words(answer.id for answer, _ in trials)),
        ("Tests", words(", ".join(trial.tests) for _, trial in trials)),
        ("Risk of a miss", [chance(1 - (answer.pass_probability or 0.0)) for answer, _ in trials]),
        (
            f"Expected loss in {labelled(run.scenario, run.outlook.objective)}",
            aligned(trial.expected_cost for _, trial in trials),
        ),
    ]
    table = Table.of("Trials", columns, "The loss is against the advice. Under 0, it is a gain.")
    return [
        replace(table, most=MOST_SHOWN) if brief else table,
        Points(
            "Where the trials stand",
            [*lines, *_standing(run.outlook, run.scenario.unit(run.outlook.objective))],
        ),
    ]


def _standing(outlook: Outlook, unit: str) -> list[str]:
    lines = [
        f"Of {counted(outlook.results, 'earlier trial')} with results, {outlook.misses:,} missed a limit."
        if outlook.results
        else "No trial has results yet.",
        f"Steps may now reach {outlook.step:.0%} of the setpoints' range.",
        f"For a typical order, the advice gains {number(outlook.found, unit)} in {outlook.objective}. "
        f"A further {number(outlook.remaining, unit)} may remain, if the models hold up to the bounds.",
    ]
    if outlook.stop:
        return [*lines, "Stop the trials: little remains. Go on with `setpoint run`, and keep `data.advice`."]
    if outlook.orders:
        lines.append(f"It would take about {outlook.orders:,} more orders to find out.")
    return [
        *lines,
        f"Stop when under {number(outlook.worthwhile, unit)} remains, or when it is not worth the misses.",
    ]
