"""Charts of optimizers' runs."""

from itertools import cycle

import numpy as np

from setpoint.analyses.comparison import Comparison
from setpoint.reports.cells import labelled, order_title
from setpoint.reports.charts import parts
from setpoint.reports.document import Chart, Charts

# A log scale has no zero, so a closed gap is drawn here.
LEAST_GAP = 1e-4
MOST_ORDERS = 6


def _colours(comparison: Comparison) -> dict[str, str]:
    ranked = [name for name in comparison.summary["optimizer"] if name in comparison.optimizers]
    return dict(zip(ranked, cycle(parts.PALETTE)))


def convergence_charts(comparison: Comparison) -> Charts:
    bands, lines = [], []
    for name, colour in _colours(comparison).items():
        curve = comparison.curves[comparison.curves["optimizer"] == name]
        along, group = curve["evaluations"], {"legendgroup": parts.label(name)}
        low, median, high = (100 * curve[end].clip(lower=LEAST_GAP) for end in ("low", "median", "high"))
        bands.append(parts.band(along, low, high, colour) | group | {"opacity": 0.1})
        lines.append(parts.line(along, median, name, colour, width=2) | group)
    figure = parts.figure(
        bands + lines,
        xaxis=parts.axis("Evaluations", type="log", dtick=1),
        yaxis=parts.axis("Gap to the best result found", type="log", dtick=1, ticksuffix="%"),
        showlegend=True,
        height=440,
    )
    caption = (
        f"The median run, in a band that holds the middle half. 100% is usual practice, and a gap under "
        f"{LEAST_GAP:.2%} is drawn there. Click a name to hide it, or double-click to see it alone."
    )
    return Charts("", [Chart("", figure, wide=True)], caption)


def result_charts(comparison: Comparison) -> Charts:
    scenario, charts = comparison.scenario, []
    better = "more" if comparison.is_front or comparison.objective in scenario.maximize else "less"
    for benchmark in comparison.benchmarks[:MOST_ORDERS]:
        traces = []
        for name, colour in _colours(comparison).items():
            results = np.asarray(benchmark.results[name], dtype=float)
            shape = {"type": "box", "orientation": "h", "boxpoints": "all", "pointpos": 0, "jitter": 0.4}
            style = {"marker": {"color": colour, "size": 4}, "line": {"width": 1}, "hoverinfo": "x"}
            traces.append({"x": parts.numbers(results), "name": parts.label(name), **shape, **style})
        x = f"{labelled(scenario, comparison.objective)}: {better} is better"
        figure = parts.figure(traces, x, yaxis=parts.names_axis(), height=90 + 24 * len(traces))
        charts.append(Chart(order_title(benchmark.order), figure))
    caption = "A point for each seed that found a feasible answer."
    if len(comparison.benchmarks) > MOST_ORDERS:
        caption += f" These are the first {MOST_ORDERS} orders; compare.csv has them all."
    return Charts("", charts, caption)
