"""A back-test's charts. Blue is measured, and orange is the models' estimate."""

import numpy as np
import pandas as pd

from setpoint.analyses.backtest import Backtest
from setpoint.reports.charts.parts import BLUE, GREY, ORANGE, axis, dots, figure, line, numbers, thinned
from setpoint.reports.document import Chart
from setpoint.wording import counted

PERCENT = {"tickformat": ".0%", "hoverformat": ".1%"}


def gain_word(test: Backtest, objective: str) -> str:
    return "gain" if objective in test.scenario.maximize else "saving"


def _gain_label(test: Backtest) -> str:
    objective = test.costs[0].objective
    unit = test.scenario.unit(objective)
    return f"{gain_word(test, objective).capitalize()} per row" + (f" ({unit})" if unit else "")


def reliability_chart(test: Backtest) -> list[Chart]:
    if not (bins := test.reliability):
        return []
    least = max(min(min(each.claimed, each.low) for each in bins) - 0.05, 0)
    measured = dots([each.claimed for each in bins], [each.rate for each in bins], "Measured", BLUE, 9)
    measured["error_y"] = {
        "array": numbers([each.high - each.rate for each in bins]),
        "arrayminus": numbers([each.rate - each.low for each in bins]),
        "color": BLUE,
        "thickness": 1,
    }
    measured["text"] = [f"{each.passed:,} of {each.rows:,} passed" for each in bins]
    span = [least - 0.02, 1.02]
    drawn = figure(
        [line([least, 1], [least, 1], "As claimed", GREY, dash="dash", width=1), measured],
        xaxis=axis("Pass probability claimed beforehand", range=span, **PERCENT),
        yaxis=axis("Share that passed", range=span, **PERCENT),
        showlegend=True,
    )
    return [Chart("Did the claims hold? (measured)", drawn)]


def confidence_chart(test: Backtest) -> list[Chart]:
    if not test.curve:
        return []
    cost = test.costs[0]
    word = gain_word(test, cost.objective)
    levels, savings = zip(*((point.confidence, point.saving) for point in test.curve), strict=True)
    curve = line(levels, savings, "At other confidences", ORANGE) | {"mode": "lines+markers"}
    traces = [curve | {"text": [f"{point.answered:.0%} of orders advised" for point in test.curve]}]
    if asked := [answer.confidence for answer in test.answers if answer.confidence]:
        traces.append(dots([np.mean(asked)], [cost.saving], "This replay", ORANGE, 13, symbol="diamond"))
    drawn = figure(
        traces,
        xaxis=axis("Confidence asked for", **PERCENT),
        yaxis=axis(_gain_label(test), rangemode="tozero"),
        showlegend=True,
    )
    return [Chart(f"The mean {word} against confidence (estimated)", drawn)]


def running_chart(test: Backtest) -> list[Chart]:
    if not test.costs:
        return []
    cost, time = test.costs[0], test.record.time
    word, kept = gain_word(test, cost.objective), thinned(test.record.rows)
    window = max(test.record.rows // 10, 1)
    means = pd.Series(cost.savings).rolling(window).mean().to_numpy()
    trace = line(kept + 1, means[kept], word.capitalize(), ORANGE)
    if time is not None:
        dated = time.dtype.kind == "M"
        trace["x"] = time[kept].astype("datetime64[s]").astype(str).tolist() if dated else numbers(time[kept])
    drawn = figure(
        [trace],
        test.scenario.data.time or "Replayed row",
        yaxis=axis(_gain_label(test), rangemode="tozero"),
    )
    smoothed = f", as a mean of {counted(window, 'row')}" if window > 1 else ""
    return [Chart(f"The {word} through time{smoothed} (estimated)", drawn)]
