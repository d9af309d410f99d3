"""Charts of recommendations: against the limits, on the front, and over a whole book."""

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from setpoint.data.history.table import Value
from setpoint.recommend.answers import Answer
from setpoint.recommend.book import Run
from setpoint.reports.cells import chosen_point, known, labelled, results_at, results_of, saving_heading
from setpoint.reports.charts import parts
from setpoint.reports.charts.region import region_charts
from setpoint.reports.charts.responses import response_charts
from setpoint.reports.document import Chart, Charts
from setpoint.scenarios import Scenario
from setpoint.wording import number

MOST_FRONT_VIEWS = 6
NUMBERED_POINTS = 12


def order_charts(run: Run, index: int) -> list[Charts]:
    """The front comes first, and is empty where there is none."""
    scenario, answer = run.scenario, run.answers[index]
    charts = [_limit_charts(scenario, answer)]
    if response_curves := run.response_curves(index):
        charts.append(region_charts(scenario, run.history, answer, response_curves.region))
        charts.append(response_charts(scenario, answer, response_curves.curves))
    return [_front_charts(scenario, answer), *(replace(each, evidence=True) for each in charts)]


def _limit_charts(scenario: Scenario, answer: Answer) -> Charts:
    rows = []
    checks = {check.name: check for check in answer.limits}
    for name, estimate in answer.predicted.items():
        if (
            (check := checks.get(name)) is None
            or estimate.value is None
            or check.equals is not None
            or check.wanted
        ):
            continue
        marks = (estimate.value, estimate.low, estimate.high, check.min, check.max)
        ends = [mark for mark in marks if mark is not None and known(mark)]
        margin = 0.25 * (max(ends) - min(ends)) or 1.0
        edges = min(ends) - margin, max(ends) + margin
        left, right = (
            edge if at is None else at for edge, at in zip(edges, (check.min, check.max), strict=True)
        )
        traces = [_zone(left, right, "Allowed", parts.PALE_GREEN)]
        for edge, at in zip(edges, (left, right), strict=True):
            if at != edge:
                traces += [
                    _zone(edge, at, "", parts.PALE_RED),
                    parts.line([at, at], [-1, 1], "Limit", parts.RED),
                ]
        interval = np.array([estimate.low, estimate.high], dtype=float)
        traces.append(parts.line(interval, [0, 0], "90% interval", parts.BLUE, width=5))
        traces.append(parts.recommended([estimate.value], [0]) | {"name": "Predicted"})
        rows.append((labelled(scenario, check.name), traces))
    return Charts(
        "Predictions against the limits",
        [Chart("", parts.strips(rows), True, parts.STRIPS_WIDTH)] if rows else [],
    )


def _zone(start: float, end: float, name: str, colour: str) -> parts.Trace:
    return parts.area([start, end, end, start], [-1, -1, 1, 1], name, colour)


def _front_charts(scenario: Scenario, answer: Answer) -> Charts:
    """Each pair of objectives. The first trace holds the front's points, in their order."""
    points, chosen = list(map(results_at, answer.front)), results_of(answer)
    numbered = parts.thinned(len(points), NUMBERED_POINTS)
    named = {
        "mode": "markers+text",
        "text": [str(at + 1) * (at in numbered or at == chosen_point(answer)) for at in range(len(points))],
        "textposition": "top left",
        "cliponaxis": False,
        "hovertext": [_described(scenario, at, point) for at, point in enumerate(points)],
        "hoverinfo": "text",
    }
    charts = []
    for pair in islice(combinations(scenario.objectives, 2), MOST_FRONT_VIEWS if points else 0):
        x, y = (np.array([point.get(name) for point in [*points, chosen]], dtype=float) for name in pair)
        # The diamond lies on its own point, which answers the pointer for it.
        diamond = parts.recommended(x[-1:], y[-1:]) | {"hoverinfo": "skip"}
        traces = [parts.dots(x[:-1], y[:-1], "Front", parts.BLUE, 8) | named, diamond]
        titles = (
            f"{labelled(scenario, n)}: {'more' if n in scenario.maximize else 'less'} is better" for n in pair
        )
        charts.append(Chart("", parts.figure(traces, *titles, showlegend=True, height=330)))
    caption = (
        "Each point meets the limits, and none is better in one objective without being worse in another."
    )
    return Charts("The front", charts, caption)


def _described(scenario: Scenario, position: int, point: dict[str, Value]) -> str:
    names = dict.fromkeys([*scenario.objectives, *scenario.setpoints])
    lines = (parts.label(f"{name} {number(point.get(name), scenario.unit(name))}") for name in names)
    return "<br>".join([f"Point {position + 1}", *lines])


def book_charts(run: Run) -> Charts:
    scenario = run.scenario
    savings = np.array([answer.saving for answer in run.answers], dtype=float)
    chances = np.array([answer.pass_probability for answer in run.answers], dtype=float)
    shown = [
        *((savings, saving_heading(scenario)) for _ in scenario.objectives[:1]),
        ((100 * chances).round(), "Pass probability (%)"),
    ]
    charts = [
        Chart("", parts.histogram(values, x, "Orders")) for values, x in shown if np.isfinite(values).any()
    ]
    return Charts("Over the order book", charts)
