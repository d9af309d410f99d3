"""Charts of a history's columns and rows."""

import pandas as pd

from setpoint.data.audit.findings import Audit
from setpoint.reports.cells import labelled
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart, Charts
from setpoint.scenarios import Scenario

BOXES_A_CHART = 4
MOST_CORRELATED = 60
MOST_NUMBERED = 14


def box_charts(scenario: Scenario, audit: Audit) -> Charts:
    rows = []
    for name, box in audit.boxes.dropna(subset=["median"]).iterrows():
        low, high = max(box["lower_fence"], box["min"]), min(box["upper_fence"], box["max"])
        beyond = [end for end in (box["min"], box["max"]) if not low <= end <= high]
        traces = [parts.box([low, box["q1"], box["median"], box["q3"], high])]
        rows.append(
            (labelled(scenario, str(name)), [*traces, parts.dots(beyond, [0] * len(beyond), "", parts.RED)])
        )
    charts = [
        Chart("", parts.strips(rows[at : at + BOXES_A_CHART])) for at in range(0, len(rows), BOXES_A_CHART)
    ]
    caption = (
        "Whiskers end at the fences, 1.5 box lengths out. A red point is the furthest value beyond a fence."
    )
    return Charts("Box plots", charts, caption)


def correlation_charts(audit: Audit) -> list[Charts]:
    square = audit.correlations.iloc[:MOST_CORRELATED, :MOST_CORRELATED]
    cut = f" The first {MOST_CORRELATED} columns." if len(audit.correlations) > len(square) else ""
    return [
        Charts(
            "Relevancy of each input",
            _heat_map(audit.relevancy.dropna(how="all")),
            "Pearson's r with each outcome. It shows what goes together, which need not be cause and effect.",
        ),
        Charts(
            "All columns",
            _heat_map(square),
            f"Columns that move together can't be told apart by a model.{cut}",
        ),
    ]


def _heat_map(table: pd.DataFrame) -> list[Chart]:
    if table.empty:
        return []
    trace = {
        "type": "heatmap",
        "x": parts.labels(table.columns),
        "y": parts.labels(table.index),
        "z": [parts.numbers(row) for row in table.round(2).to_numpy()],
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, "#eb9a4d"], [0.5, "#f7f8fa"], [1, "#6fa3dc"]],
        "colorbar": {"thickness": 12, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
        "texttemplate": "%{z:.2f}" if table.shape[1] <= MOST_NUMBERED else "",
        "hovertemplate": "%{y} and %{x}: %{z:.2f}<extra></extra>",
    }
    across = parts.names_axis() | {"autorange": True, "side": "top"}
    figure = parts.figure([trace], xaxis=across, yaxis=parts.names_axis(), height=110 + 19 * len(table))
    return [Chart("", figure, wide=True)]


def williams_charts(scenario: Scenario, audit: Audit) -> Charts:
    charts = []
    for outcome, plot in audit.williams.items():
        traces = []
        for flagged, colour in ((False, parts.BLUE), (True, parts.RED)):
            rows = plot.points[plot.points["flagged"] == flagged]
            rows = rows.iloc[parts.thinned(len(rows))]
            cloud = parts.dots(rows["leverage"], rows["residual"], "", colour, 4, opacity=0.6)
            traces.append(cloud | {"text": parts.labels(rows["id"])})
        limits = [parts.rule("y", sign * plot.residual_limit, "x") for sign in (-1, 1)]
        limits.append(parts.rule("x", plot.leverage_limit, "y"))
        figure = parts.figure(traces, "Leverage", "Standardised residual", shapes=limits)
        charts.append(Chart(labelled(scenario, outcome), figure))
    caption = (
        "From a linear fit. Rows right of the upright line have unusual inputs; rows beyond the level "
        "lines measured something unexpected. They are kept. Point at one for its id."
    )
    return Charts("Williams plots", charts, caption)
