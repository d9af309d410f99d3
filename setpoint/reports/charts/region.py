"""Where a recommendation lies among the rows that the plant has run."""

from itertools import combinations

import numpy as np
import pandas as pd

from setpoint.arrays import Floats
from setpoint.data import History
from setpoint.recommend.answers import Answer
from setpoint.reports.cells import labelled, results_of
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart, Charts
from setpoint.scenarios import Scenario

MOST_ROWS = 400
VIEWED_COLUMNS = 3


def outline(points: Floats) -> Floats:
    """The corners of the convex hull of points in a plane, in order round it (Andrew's monotone chain)."""
    ordered = sorted(set(map(tuple, points.tolist())))
    corners: list[tuple[float, ...]] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[tuple[float, ...]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        corners += chain[:-1]
    return np.array(corners or ordered).reshape(-1, 2)


def region_charts(scenario: Scenario, history: History, answer: Answer, region: pd.DataFrame) -> Charts:
    values = results_of(answer)
    chosen = {
        name: value
        for name in region.columns
        if isinstance(value := values.get(name), float) and name != "id"
    }
    like = {name: region[name].to_numpy(dtype=float) for name in chosen}
    varied = [name for name in chosen if len(region) and np.ptp(like[name]) > 0]
    usual = {name: value for name in varied if isinstance(value := answer.usual.get(name), float)}

    rows = []
    for name in varied:
        traces = [parts.box(np.quantile(like[name], [0, 0.25, 0.5, 0.75, 1])) | {"name": "Like rows"}]
        traces += [_usual([usual[name]], [0])] if name in usual else []
        rows.append((labelled(scenario, name), [*traces, parts.recommended([chosen[name]], [0])]))
    charts = [Chart("", parts.strips(rows), True, parts.STRIPS_WIDTH)] if rows else []

    moved = sorted(varied, key=lambda name: -abs(chosen[name] - np.median(like[name])) / like[name].std())
    shown, behind = parts.thinned(len(region), MOST_ROWS), parts.thinned(history.rows, MOST_ROWS)
    for x, y in combinations(moved[:VIEWED_COLUMNS], 2):
        corners = outline(np.column_stack([like[x], like[y]]))
        hull = parts.area(corners[:, 0], corners[:, 1], "Hull", parts.PALE_BLUE)
        named = {"text": parts.labels(region["id"].iloc[shown])}
        traces = [hull, parts.dots(like[x][shown], like[y][shown], "Like rows", parts.BLUE, 4) | named]
        if x in history.columns and y in history.columns:
            traces.insert(
                0,
                parts.dots(history.columns[x][behind], history.columns[y][behind], "History", parts.GREY, 3),
            )
        traces += [_usual([usual[x]], [usual[y]])] if x in usual and y in usual else []
        traces.append(parts.recommended([chosen[x]], [chosen[y]]))
        charts.append(Chart("", parts.figure(traces, labelled(scenario, x), labelled(scenario, y))))
    caption = (
        f"The boxes span the {len(region):,} rows that bound this order's region. Under them are flat views "
        "of their hull (blue) within all history (grey), for the settings that moved most."
    )
    return Charts("Where it lies in history", charts, caption)


def _usual(x: list[float], y: list[float]) -> parts.Trace:
    return parts.dots(x, y, "Usual", "white", 9, line={"color": parts.INK, "width": 2})
