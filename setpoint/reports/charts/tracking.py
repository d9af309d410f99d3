"""Charts over time: of the models' errors, and of history's own columns."""

from typing import Any

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.reports.cells import labelled
from setpoint.reports.charts import parts
from setpoint.reports.charts.models import error_title
from setpoint.reports.document import Chart
from setpoint.scenarios import Scenario

LINE_POINTS = 200
GRADE_COLOURS = [colour for colour in parts.PALETTE if colour not in (parts.RED, parts.INK)][:8]
LONGEST_WINDOW, FOLLOWED_WINDOW = 50, 10


def error_chart(scenario: Scenario, name: str, rows: pd.DataFrame, words: tuple[str, str] | None) -> Chart:
    """One outcome's timeline, a colour to each grade. Dashed lines mark where its level changed."""
    rows, along, x_axis = _in_time_order(rows)
    errors = rows["measured"] - rows["predicted"]
    traces = _series(along, errors, rows, "Error")
    if not words:
        shown = parts.thinned(len(rows))
        low, high = ((rows[end] - rows["predicted"]).iloc[shown] for end in ("low", "high"))
        traces.insert(0, parts.band(along[shown], low, high) | {"name": "90% interval", "showlegend": True})
    if rows["followed"].any():
        shown = parts.thinned(len(rows), LINE_POINTS)
        followed = rows["followed"].rolling(FOLLOWED_WINDOW, min_periods=1).mean().iloc[shown]
        traces.append(parts.line(along[shown], followed, "Drift followed", parts.INK, width=1.5, dash="dot"))
    shapes = [parts.rule("x", float(place), "y") for place in along[rows["change"].to_numpy()]]
    if shapes:  # A shape has no place in the legend.
        traces.append(parts.line([np.nan], [np.nan], "Change point", parts.RED, width=1, dash="dash"))
    title = f"{words[1]} (1 or 0) less its chance" if words else error_title(scenario, name)
    # The first rows' intervals are very wide, and would flatten all the rest.
    reach = 1.1 * float(np.nanmax(np.abs([errors, rows["followed"]]), initial=1e-9))
    figure = parts.figure(
        traces, yaxis=parts.axis(title, range=[-reach, reach]), xaxis=x_axis, showlegend=True, shapes=shapes
    )
    return Chart(f"Errors over time: {labelled(scenario, name)}", figure, wide=True)


def trend_chart(scenario: Scenario, name: str, rows: pd.DataFrame) -> Chart:
    """The `measured` column in time order."""
    rows, along, x_axis = _in_time_order(rows.dropna(subset=["measured"]))
    traces = _series(along, rows["measured"], rows, "Measured")
    return Chart(labelled(scenario, name), parts.figure(traces, xaxis=x_axis, showlegend=True))


def miss_chart(orders: pd.DataFrame) -> Chart:
    """The running count of misses among the answers that were followed, beside what their claims allow."""
    judged = orders[orders["fate"] == "followed"].dropna(subset=["passed", "claimed"]).reset_index(drop=True)
    traces = []
    for (role, rows), colour in zip(judged.groupby("role"), GRADE_COLOURS, strict=False):
        counts = (1 - rows[["passed", "claimed"]]).cumsum().iloc[parts.thinned(len(rows), LINE_POINTS)]
        traces += [
            parts.line(counts.index + 1, counts["passed"], f"{role}, measured", colour, width=2, shape="hv"),
            parts.line(counts.index + 1, counts["claimed"], f"{role}, claimed", colour, dash="dot"),
        ]
    return Chart(
        "Misses against the claim", parts.figure(traces, "Order", "Misses so far", showlegend=True), wide=True
    )


def _in_time_order(rows: pd.DataFrame) -> tuple[pd.DataFrame, Floats, dict[str, Any]]:
    """The rows, each one's place on the x axis, and that axis."""
    if rows["time"].isna().all():
        return rows, np.arange(1.0, len(rows) + 1), parts.axis("Row")
    rows = rows.dropna(subset=["time"]).sort_values("time", kind="stable")
    if rows["time"].dtype.kind != "M":
        return rows, rows["time"].to_numpy(dtype=float), parts.axis("Time")
    return rows, rows["time"].to_numpy(dtype="datetime64[ms]").astype(float), parts.axis(type="date")


def _running(values: "pd.Series[float]") -> "pd.Series[float]":
    window = int(np.clip(len(values) // 20, 5, LONGEST_WINDOW) + len(values) // LINE_POINTS)
    return values.rolling(window, center=True, min_periods=window // 2).mean()


def _series(along: Floats, values: "pd.Series[float]", rows: pd.DataFrame, name: str) -> list[parts.Trace]:
    """Dots and a running mean for each of the commonest grades, so that a change of mix moves no line."""
    grades = rows["grade"][rows["grade"] != ""]
    commonest = sorted(grades.value_counts().index[: len(GRADE_COLOURS)])
    groups = [(g, rows["grade"] == g, colour) for g, colour in zip(commonest, GRADE_COLOURS, strict=False)]
    rest = ~rows["grade"].isin(commonest)
    groups.append(("Others", rest, parts.GREY) if commonest else (name, rest, parts.BLUE))
    drawn = np.isin(np.arange(len(rows)), parts.thinned(len(rows)))
    dots, lines = [], []
    for label, chosen, colour in (group for group in groups if group[1].any()):
        own, linked = chosen.to_numpy(), {"legendgroup": parts.label(label)}
        cloud = parts.dots(along[own & drawn], values[own & drawn], label, colour, 4, opacity=0.35)
        dots.append(cloud | linked | {"text": parts.labels(rows["id"][own & drawn]), "showlegend": False})
        shown = parts.thinned(int(own.sum()), LINE_POINTS)
        lines.append(
            parts.line(along[own][shown], _running(values[own]).iloc[shown], label, colour, width=2) | linked
        )
    return dots + lines
