"""Training: how well each outcome can be predicted, and from what."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from setpoint.analyses.model_report import Training
from setpoint.reports.cells import labelled, words
from setpoint.reports.charts.models import cover_chart, leaderboard_charts, outcome_charts
from setpoint.reports.content.provenance import provenance
from setpoint.reports.content.scores import score_table
from setpoint.reports.document import Charts, Report, Section, Table
from setpoint.wording import counted, listed, number

WEAK_R2 = 0.5
COVER_CAPTION = (
    "A 90% interval should hold about 90% (red line). Each fold's intervals were calibrated on the "
    "other folds. "
    "New rows in setpoint track are the sterner test."
)
BRIEF = ["outcome", "model", "kind", "rows", "rmse", "r2", "hit_rate", "brier", "log_loss", "cover"]


def summary(training: Training) -> list[Section]:
    scores = _ranked(training) if _is_leaderboard(training) else training.table.filter(BRIEF)
    table = replace(score_table("Scores", training.scenario, scores), most=len(scores))
    return [replace(_verdict(training), blocks=[table])]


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
    return Report(
        "Model training", replace(_verdict(training), blocks=blocks), sections, training.notes, lines
    )


def _is_leaderboard(training: Training) -> bool:
    return training.leaderboard is not None


def _ranked(training: Training) -> pd.DataFrame:
    """The outcomes in the scenario's order, and each one's best model first."""
    positions = {name: position for position, name in enumerate(training.scenario.outcomes)}
    table = training.table
    return table.assign(position=table["outcome"].map(positions)).sort_values(["position", "rmse"])


def _verdict(training: Training) -> Section:
    name = training.scenario.name
    best = _ranked(training).drop_duplicates("outcome")
    low, high = best["r2"].min(), best["r2"].max()
    span = f"{low:.2f}" if f"{low:.2f}" == f"{high:.2f}" else f"{low:.2f} to {high:.2f}"
    lead = f"{counted(len(best), 'outcome')} modelled, with R² {span} on rows that the models did not see."
    if unskilled := [
        name for name, model in training.models.items() if not model.skilled and not _is_leaderboard(training)
    ]:
        lead += f" Nothing was learned of {listed(unskilled)}: the mean predicts as well."
    # R² is no measure of a pass-or-fail model, whose best may be a chance.
    weak = [
        n for n in best["outcome"][best["r2"] < WEAK_R2] if n not in (*unskilled, *training.history.pass_fail)
    ]
    if weak:
        lead += f" History explains less than half of the variation in {listed(weak)}."
    winners = zip(best["outcome"], best["model"], strict=True) if _is_leaderboard(training) else ()
    facts = [(f"Best for {outcome}", model) for outcome, model in winners]
    return Section(name, lead=lead, tone="warn" if weak or unskilled else "good", facts=facts)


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
