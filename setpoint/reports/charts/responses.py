"""Response curves: what each setpoint does to the objective, the tightest limits and the pass probability."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from setpoint.recommend.answers import Answer
from setpoint.reports.cells import labelled
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart, Charts
from setpoint.scenarios import Scenario

MOST_ACROSS = 4
MOST_SETPOINTS = 15
MOST_LIMITS = 3
PASSING = "pass_probability"


def response_charts(scenario: Scenario, answer: Answer, curves: Mapping[str, pd.DataFrame]) -> Charts:
    varied = [name for name, curve in curves.items() if curve[name].nunique() > 1][:MOST_SETPOINTS]
    if not varied:
        return Charts("Response curves", [])
    tightest = sorted((c for c in answer.limits if c.equals is None), key=lambda c: c.pass_probability or 0.0)
    wanted = dict.fromkeys([*scenario.objectives, *(check.name for check in tightest[:MOST_LIMITS]), PASSING])
    first = curves[varied[0]]
    names = [name for name in wanted if name in first and name not in curves and first[name].notna().any()]
    across = math.ceil(len(varied) / math.ceil(len(varied) / MOST_ACROSS))
    groups = [varied[start : start + across] for start in range(0, len(varied) if names else 0, across)]
    charts = [
        Chart("", _grid(scenario, answer, curves, group, names, across), True, 80 + 140 * across)
        for group in groups
    ]
    caption = (
        "One setpoint moves while the others stay as recommended (orange). Bands hold 90% of measurements, "
        "and red lines are the limits and the confidence asked. A curve's far ends may lie outside history."
    )
    return Charts("Response curves", charts, caption)


def _grid(
    scenario: Scenario,
    answer: Answer,
    curves: Mapping[str, pd.DataFrame],
    setpoints: Sequence[str],
    names: Sequence[str],
    across: int,
) -> parts.Figure:
    """A column a setpoint and a row a result, sharing their axes."""
    bounds: dict[str, tuple[float | None, ...]] = {
        check.name: (check.min, check.max) for check in answer.limits
    }
    bounds[PASSING] = (answer.confidence,)
    layout: dict[str, Any] = {"height": 75 + 112 * len(names), "shapes": []}
    traces = []
    for row, name in enumerate(names):
        y, top = parts.suffix(row), 1 - row / len(names)
        title = "Pass probability" if name == PASSING else labelled(scenario, name)
        domain = [top - 0.88 / len(names), top]
        layout[f"yaxis{y}"] = parts.axis(title, 14, domain=domain, anchor="x", nticks=4)
        layout[f"yaxis{y}"]["title"]["font"] = {"size": 11}
        if name == PASSING:
            layout[f"yaxis{y}"] |= {"tickformat": ".0%", "hoverformat": ".1%"}
        for column, setpoint in enumerate(setpoints):
            x = parts.suffix(column)
            traces += [
                trace | {"xaxis": f"x{x}", "yaxis": f"y{y}"}
                for trace in _curve(curves[setpoint], setpoint, name)
            ]
            layout["shapes"] += [
                parts.rule(f"y{y}", at, f"x{x}") for at in bounds.get(name, ()) if at is not None
            ]
    for column, setpoint in enumerate(setpoints):
        x, chosen = parts.suffix(column), answer.setpoints[setpoint]
        domain = [column / across, (column + 0.9) / across]
        layout[f"xaxis{x}"] = parts.axis(
            labelled(scenario, setpoint), 17, domain=domain, nticks=4, tickangle=0
        )
        layout[f"xaxis{x}"]["anchor"] = f"y{parts.suffix(len(names) - 1)}"
        if isinstance(chosen, str):
            choices = list(curves[setpoint][setpoint])
            layout[f"xaxis{x}"] |= {"tickvals": list(range(len(choices))), "ticktext": parts.labels(choices)}
            chosen = choices.index(chosen)
        layout["shapes"].append(parts.rule(f"x{x}", chosen or 0, "y", parts.ORANGE) | {"yref": "paper"})
    return {"data": traces, "layout": layout}


def _curve(curve: pd.DataFrame, setpoint: str, name: str) -> list[parts.Trace]:
    if curve[setpoint].dtype.kind == "O":
        return [parts.dots(np.arange(len(curve)), curve[name], "", parts.BLUE, 8)]
    along = curve[setpoint]
    low, high = curve.get(f"{name}.low"), curve.get(f"{name}.high")
    bands = [] if low is None or high is None else [parts.band(along, low, high)]
    return [*bands, parts.line(along, curve[name], "", parts.BLUE, width=2)]
