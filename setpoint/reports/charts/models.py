"""Charts of how well models predict: in training, and later against new rows."""

from collections.abc import Mapping

import pandas as pd

from setpoint.reports.cells import labelled
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart
from setpoint.scenarios import Scenario

MOST_INPUTS = 10


def outcome_charts(
    scenario: Scenario,
    name: str,
    rows: pd.DataFrame,
    importance: "pd.Series[float]",
    words: tuple[str, str] | None,
) -> list[Chart]:
    errors = (rows["measured"] - rows["predicted"]).to_numpy()
    spread = parts.histogram(
        errors, error_title(scenario, name), "Rows", shapes=[parts.rule("x", 0, "y", parts.INK)]
    )
    charts = (
        [reliability_chart(rows, words[1])]
        if words
        else [parity_chart(scenario, name, rows), Chart("Errors", spread)]
    )
    if len(leading := importance[importance > 0].nlargest(MOST_INPUTS)):
        shares = parts.bars(
            list(leading.index), leading, "Share of effect", tickformat=".0%", nticks=4, tickangle=0
        )
        shares["layout"].pop("height")
        charts.append(Chart("Inputs that matter most", shares))
    return charts


def parity_chart(scenario: Scenario, name: str, rows: pd.DataFrame) -> Chart:
    shown = rows.iloc[parts.thinned(len(rows))]
    ends = [shown["measured"].min(), shown["measured"].max()]
    cloud = parts.dots(shown["measured"], shown["predicted"], "", parts.BLUE, 4, opacity=0.5)
    traces = [
        cloud | {"text": parts.labels(shown["id"])},
        parts.line(ends, ends, "", parts.INK, width=1, dash="dash"),
    ]
    title = labelled(scenario, name)
    return Chart("Predicted against measured", parts.figure(traces, f"Measured {title}", "Predicted"))


def reliability_chart(rows: pd.DataFrame, word: str) -> Chart:
    """The chances that were given, in tenths of the rows, against how often they came true."""
    tenths = rows.groupby(10 * (rows["predicted"].rank(method="first") - 1) // len(rows))
    given, seen = tenths["predicted"].mean(), tenths["measured"].mean()
    traces = [
        parts.dots(given, seen, "", parts.BLUE, 8),
        parts.line([0, 1], [0, 1], "", parts.INK, width=1, dash="dash"),
    ]
    return Chart("Reliability", parts.figure(traces, f"Chance given to {word}", f"Share that were {word}"))


def cover_chart(held_out: Mapping[str, pd.DataFrame]) -> Chart:
    shares = [rows["inside"].mean() for rows in held_out.values()]
    title = "Share inside"
    figure = parts.bars(list(held_out), shares, title, tickformat=".0%", hoverformat=".1%", range=[0, 1])
    figure["layout"]["shapes"] = [parts.rule("x", 0.9, "y")]
    return Chart("", figure, wide=True)


def leaderboard_charts(scenario: Scenario, scores: pd.DataFrame) -> list[Chart]:
    return [
        Chart(
            labelled(scenario, str(name)),
            parts.bars(list(rows["model"]), rows["rmse"], "RMSE: less is better"),
        )
        for name, rows in scores.groupby("outcome", sort=False)
    ]


def error_title(scenario: Scenario, name: str) -> str:
    return "Measured less predicted" + labelled(scenario, name).removeprefix(name)
