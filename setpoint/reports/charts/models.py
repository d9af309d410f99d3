"""Charts of how well models predict: in training, and later against new rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.reports.cells import labelled
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart
from setpoint.scenarios import Scenario

MOST_INPUTS = 10
TREND_POINTS = 200


def outcome_charts(
    scenario: Scenario,
    name: str,
    rows: pd.DataFrame,
    importance: "pd.Series[float]",
    words: tuple[str, str] | None,
) -> list[Chart]:
    errors = (rows["measured"] - rows["predicted"]).to_numpy()
    spread = parts.histogram(
        errors, _error_title(scenario, name), "Rows", shapes=[parts.rule("x", 0, "y", parts.INK)]
    )
    charts = (
        [reliability_chart(rows, words[1])]
        if words
        else [parity_chart(scenario, name, rows), Chart("Errors", spread)]
    )
    if len(leading := importance[importance > 0].nlargest(MOST_INPUTS)):
        shares = parts.bars(list(leading.index), leading, "Share of the inputs' effect", tickformat=".0%")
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
    title = "Measurements inside the 90% interval"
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


def error_chart(scenario: Scenario, name: str, rows: pd.DataFrame) -> Chart:
    """Errors in time order, within the band that should hold 90% of them."""
    rows, along, x_axis = _in_time_order(rows)
    errors = rows["measured"] - rows["predicted"]
    shown = parts.thinned(len(rows))
    low, high = ((rows[end] - rows["predicted"]).iloc[shown] for end in ("low", "high"))
    band = parts.band(along[shown], low, high)
    traces = [
        band | {"name": "90% interval", "showlegend": True},
        *_series(along, errors, rows["id"], "Error"),
    ]
    figure = parts.figure(traces, y=_error_title(scenario, name), xaxis=x_axis, showlegend=True)
    return Chart("Errors over time", figure)


def trend_chart(scenario: Scenario, name: str, rows: pd.DataFrame) -> Chart:
    """The `measured` column in time order."""
    rows, along, x_axis = _in_time_order(rows.dropna(subset=["measured"]))
    traces = _series(along, rows["measured"], rows["id"], "Measured")
    return Chart(labelled(scenario, name), parts.figure(traces, xaxis=x_axis, showlegend=True))


def _error_title(scenario: Scenario, name: str) -> str:
    return "Measured less predicted" + labelled(scenario, name).removeprefix(name)


def _in_time_order(rows: pd.DataFrame) -> tuple[pd.DataFrame, Floats, dict[str, Any]]:
    """The rows, each one's place on the x axis, and that axis."""
    if "time" not in rows or rows["time"].isna().all():
        return rows, np.arange(1.0, len(rows) + 1), parts.axis("Row")
    rows = rows.dropna(subset=["time"]).sort_values("time", kind="stable")
    if rows["time"].dtype.kind != "M":
        return rows, rows["time"].to_numpy(dtype=float), parts.axis("Time")
    return rows, rows["time"].to_numpy(dtype="datetime64[ms]").astype(float), parts.axis(type="date")


def _series(along: Floats, values: "pd.Series[float]", ids: "pd.Series[str]", name: str) -> list[parts.Trace]:
    shown, smooth = parts.thinned(len(values)), parts.thinned(len(values), TREND_POINTS)
    window = max(5, len(values) // 20)
    running = values.rolling(window, center=True, min_periods=window // 2).mean()
    cloud = parts.dots(along[shown], values.iloc[shown], name, parts.BLUE, 4, opacity=0.5)
    return [
        cloud | {"text": parts.labels(ids.iloc[shown])},
        parts.line(along[smooth], running.iloc[smooth], f"Mean of {window} rows", parts.ORANGE, width=2),
    ]
