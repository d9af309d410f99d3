"""A comparison of optimizers: the ranking with its ties, and how each got there."""

import math
from dataclasses import replace

from setpoint.analyses.comparison import Comparison
from setpoint.reports.cells import counts, fixed, labelled, percent, words
from setpoint.reports.charts.optimizers import convergence_charts, result_charts
from setpoint.reports.content.provenance import provenance
from setpoint.reports.document import Cell, Points, Report, Section, Table
from setpoint.wording import counted, decimals_for

VERDICTS = {"best": Cell("best", tone="good", strong=True), "tie": Cell("tie", tone="good")}


def summary(comparison: Comparison) -> list[Section]:
    answer = _verdict(comparison)
    return [replace(answer, blocks=[*answer.blocks, _gaps(comparison), _checkpoints(comparison)])]


def report(comparison: Comparison) -> Report:
    sections = [Section("Final results", [result_charts(comparison), _tests(comparison)])]
    if len(comparison.curves):
        blocks = (convergence_charts(comparison), _gaps(comparison), _checkpoints(comparison))
        sections.insert(0, Section("Convergence", blocks))
    lines = provenance(comparison.scenario, orders=comparison.source)
    return Report("Optimizers compared", _verdict(comparison), sections, comparison.notes, lines)


def _verdict(comparison: Comparison) -> Section:
    ranked, (lead, *findings) = comparison.summary, comparison.findings or [""]
    decimals = _decimals(comparison)
    columns = [
        ("Optimizer", words(ranked["optimizer"])),
        ("Verdict", [VERDICTS.get(verdict, Cell(verdict)) for verdict in ranked["verdict"]]),
        ("Beaten by", counts(ranked["beaten_by"])),
        ("Median gap (%)", [fixed(100 * value, 2) for value in ranked["gap"]]),
        ("Mean gap (%)", [fixed(100 * value, 2) for value in ranked["gap.mean"]]),
        (
            f"Median {labelled(comparison.scenario, comparison.objective)}",
            [fixed(v, decimals) for v in ranked["median"]],
        ),
        ("Spread", [fixed(value, decimals) for value in ranked["spread"]]),
        ("Feasible", [percent(value) for value in ranked["feasible"]]),
        ("Seconds", [fixed(value, 3) for value in ranked["seconds"]]),
    ]
    whole = (
        "the hypervolume of all runs"
        if comparison.is_front
        else "the gain from usual practice to the best result"
    )
    caption = (
        "Ranked by how many others beat it in the rank test, then by median and mean gap. A gap is the share "
        f"of {whole} that a run left; it is blank where runs that found nothing feasible decide it. "
        "Spread is the interquartile range over seeds."
    )
    sizes = {
        "order": len(comparison.benchmarks),
        "seed": comparison.seeds,
        "evaluation": comparison.evaluations,
    }
    return Section(
        comparison.scenario.name,
        [Table.of("Ranking", columns, caption), Points("Findings", findings)],
        lead,
        subtitle=" · ".join(counted(count, noun) for noun, count in sizes.items()),
    )


def _decimals(comparison: Comparison) -> int:
    """One more than usual, since good optimizers end close together."""
    return decimals_for(comparison.summary["median"].abs().median()) + 1


def _gaps(comparison: Comparison) -> Table:
    table = comparison.gaps.set_index("optimizer")
    rows = [
        [Cell(str(name)), *(fixed(n, 0) if math.isfinite(n) else Cell("never", True) for n in row)]
        for name, row in table.iterrows()
    ]
    header = ["Optimizer", *(f"Within {gap}" for gap in table.columns)]
    return Table("Evaluations to come within each gap", header, rows, "Medians over all runs.")


def _checkpoints(comparison: Comparison) -> Table:
    table, decimals = comparison.checkpoints.set_index("optimizer"), _decimals(comparison)
    rows = [[Cell(str(name)), *(fixed(value, decimals) for value in row)] for name, row in table.iterrows()]
    header = ["Optimizer", *(f"After {count}" for count in table.columns)]
    title = f"Best {labelled(comparison.scenario, comparison.objective)} after so many evaluations"
    return Table(
        title, header, rows, "Medians over seeds, averaged over orders. Blank: nothing feasible yet."
    )


def _tests(comparison: Comparison) -> Table:
    rows = [
        [
            Cell(f"{test['first']} against {test['second']}"),
            *counts([test["wins"], test["losses"]]),
            Cell("<0.001", True) if test["p_value"] < 0.001 else fixed(test["p_value"], 3),
            Cell(test["winner"], strong=test["winner"] != "tie"),
        ]
        for test in comparison.tests.to_dict("records")
    ]
    caption = "Runs are paired by order and seed. The p-values are corrected for the number of pairs."
    return Table("The rank test on each pair", ["Pair", "Wins", "Losses", "p", "Winner"], rows, caption)
