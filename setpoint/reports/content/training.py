"""Training: how well each outcome can be predicted, and from what."""

import math
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from setpoint.analyses.model_report import Training
from setpoint.analyses.model_verdict import BEST_SHARE, Grade
from setpoint.reports.cells import labelled, percent, words
from setpoint.reports.charts.models import cover_chart, leaderboard_charts, outcome_charts
from setpoint.reports.content.provenance import provenance
from setpoint.reports.content.scores import errors, score_table
from setpoint.reports.document import Cell, Charts, Points, Report, Section, Table, Tone
from setpoint.wording import counted, listed, number

# The worst first.
GRADES: dict[Grade, tuple[Tone, str]] = {
    "no skill": ("bad", "Nothing was learned of {}: the mean predicts as well."),
    "out of reach": ("bad", "History hardly ever meets the limit on {}."),
    "too rough": ("bad", "The error in {} is too large for the room in the limits."),
    "weak": ("warn", "History explains less than half of the variation in {}."),
    "good": ("good", ""),
}
COVER_CAPTION = (
    "A 90% interval should hold about 90% (red line). Each fold's intervals were calibrated on the "
    "other folds. "
    "Tracking new rows is the sterner test."
)
BRIEF = ["outcome", "model", "kind", "rows", "rmse", "r2", "hit_rate", "brier", "log_loss", "cover"]


def summary(training: Training) -> list[Section]:
    scores = _ranked(training) if _is_leaderboard(training) else training.table.filter(BRIEF)
    table = replace(score_table("Scores", training.scenario, scores), most=len(scores))
    answer = _verdict(training)
    return [replace(answer, blocks=[*answer.blocks, table])]


def report(training: Training) -> Report:
    scenario, ranked = training.scenario, _ranked(training)
    held_out = {name: training.held_out(name) for name in training.models}
    measured = {name: rows for name, rows in held_out.items() if name not in training.history.pass_fail}
    caption = "Every row is scored by a model that did not see it. Bias is measured less predicted."
    blocks = (
        score_table("Leaderboard" if _is_leaderboard(training) else "Scores", scenario, ranked, caption),
        Charts(
            "Error of each model", leaderboard_charts(scenario, ranked) if _is_leaderboard(training) else []
        ),
        Charts("Interval cover", [cover_chart(measured)] if measured else [], COVER_CAPTION),
    )
    sections = [_outcome(training, name, rows) for name, rows in held_out.items()]
    lines = provenance(scenario, training.history)
    answer = _verdict(training)
    answer = replace(answer, blocks=[*answer.blocks, *blocks])
    return Report("Model training", answer, sections, training.notes, lines)


def _is_leaderboard(training: Training) -> bool:
    return training.leaderboard is not None


def _ranked(training: Training) -> pd.DataFrame:
    """The outcomes in the scenario's order, and each one's best model first."""
    positions = {name: position for position, name in enumerate(training.scenario.outcomes)}
    table = training.table
    return table.assign(position=table["outcome"].map(positions)).sort_values(["position", "rmse"])


def _verdict(training: Training) -> Section:
    verdicts = list(training.verdicts.values())
    graded = {grade: [each.outcome for each in verdicts if each.grade == grade] for grade in GRADES}
    if len(good := graded.pop("good")) == len(verdicts):
        lead = "The model is good enough." if len(good) == 1 else "Every model is good enough."
    else:
        lead = " ".join(GRADES[grade][1].format(listed(names)) for grade, names in graded.items() if names)
        lead += f" The {'other model is' if len(good) == 1 else 'other models are'} good enough." * bool(good)
    tone = next(GRADES[grade][0] for grade in GRADES if any(each.grade == grade for each in verdicts))
    best = _ranked(training).drop_duplicates("outcome")
    winners = zip(best["outcome"], best["model"], strict=True) if _is_leaderboard(training) else ()
    return Section(
        training.scenario.name,
        [_verdict_table(training), Points("", [each.text for each in verdicts if each.grade != "good"])],
        lead,
        tone,
        facts=[(f"Best for {outcome}", model) for outcome, model in winners],
    )


def _verdict_table(training: Training) -> Table:
    verdicts = list(training.verdicts.values())
    rooms = [each.room for each in verdicts]
    columns = [
        ("Outcome", words(labelled(training.scenario, each.outcome) for each in verdicts)),
        ("Verdict", [Cell(each.grade, tone=GRADES[each.grade][0], strong=True) for each in verdicts]),
        ("Error", errors(each.error for each in verdicts)),
        ("Guessing the mean", errors(each.guess_error for each in verdicts)),
        ("Tightest limit", words(room.limit if room else "" for room in rooms)),
        ("Room", errors(max(room.size, 0.0) if room else math.nan for room in rooms)),
        ("Rows that clear it", [percent(room.cleared if room else None) for room in rooms]),
    ]
    caption = "Error is the RMSE on rows that the model did not see."
    if room := next(filter(None, rooms), None):
        caption += (
            f" Room is how far inside the limit the best {BEST_SHARE:.0%} of its rows are predicted to lie. "
            f"A row clears it if its chance of passing is {room.confidence:.4g} or more."
        )
    return Table.of(
        "The scenario's own models" if _is_leaderboard(training) else "Verdicts", columns, caption
    )


def _outcome(training: Training, name: str, held_out: pd.DataFrame) -> Section:
    scenario, surrogate = training.scenario, training.models[name]
    details = dict(surrogate.details)
    rivals = [
        {"outcome": name, "model": rival, **scores} for rival, scores in details.pop("comparison", {}).items()
    ]
    charts = Charts(
        "",
        outcome_charts(
            scenario, name, held_out, training.importance[name], training.history.pass_fail.get(name)
        ),
    )
    tables = (
        [score_table("Against its variants, on the same rows", scenario, pd.DataFrame(rivals))]
        if rivals
        else []
    )
    found = [words([key.replace("_", " "), _spelled(value)]) for key, value in details.items()]
    return Section(
        labelled(scenario, name),
        [charts, *tables, Table("What the fit found", ["Detail", "Value"], found)],
        subtitle=f"Model {surrogate.model}, from {counted(len(surrogate.inputs), 'input')}",
    )


def _spelled(value: object, nested: bool = False) -> str:
    """A model's details, which may be any JSON, as a line of text."""
    if isinstance(value, Mapping):
        text = ", ".join(f"{key} {_spelled(item, nested=True)}" for key, item in value.items())
    elif isinstance(value, list | tuple):
        text = ", ".join(_spelled(item, nested=True) for item in value)
    else:
        return number(value) if isinstance(value, float) else str(value)
    return f"({text})" if nested else text
