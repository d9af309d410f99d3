"""The pieces that all charts share. Fonts, grids and margins are in `assets/charts.js`."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len

from setpoint.arrays import Floats, Ints

Trace = dict[str, Any]
Figure = dict[str, Any]

BLUE, ORANGE, GREEN, RED, GREY, INK = "#2563a8", "#d9730d", "#1c7c47", "#b3261e", "#a7b0ba", "#1c2530"
PALE_BLUE, PALE_GREEN, PALE_RED = "rgba(37,99,168,.15)", "rgba(28,124,71,.13)", "rgba(179,38,30,.13)"
SOFT_BLUE = "#7da7d6"
PALETTE = (
    BLUE,
    ORANGE,
    GREEN,
    "#8a4fbf",
    RED,
    "#0e9aa7",
    "#8c6d31",
    "#d45aa0",
    "#5f6b7a",
    "#9aa800",
    INK,
    "#e0b400",
)
MOST_POINTS = 1500
STRIPS_WIDTH = 560  # In pixels: room for the names, a scale and a legend in one line.


def label(text: object) -> str:
    """Users' text as a Plotly label, which would otherwise be read as markup."""
    return html.escape(str(text), quote=False)


def wrapped(text: str, width: int) -> str:
    """A label in lines of about this many letters, broken only after a space or an underscore."""
    lines = [""]
    for word in re.split(r"(?<=[ _])", text):
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return "<br>".join(label(line.rstrip()) for line in lines)


def labels(texts: Iterable[object]) -> list[str]:
    return [label(text) for text in texts]


def numbers(values: ArrayLike) -> list[float | None]:
    """Short numbers for a chart: fine enough for their range, wherever that lies. A blank is a gap."""
    array = np.asarray(values, dtype=float)
    finite = array[np.isfinite(array)]
    if len(finite) and (span := np.ptp(finite)) > 0:
        array = array.round(min(5 - math.floor(math.log10(span)), 300))
    return [value if math.isfinite(value) else None for value in array.tolist()]


def thinned(count: int, most: int = MOST_POINTS) -> Ints:
    """Evenly spaced positions, so that a long history makes no larger a file than a short one."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def axis(title: str = "", letters: int = 34, /, **options: Any) -> dict[str, Any]:
    return {"title": {"text": wrapped(title, letters)}, **options}


def figure(traces: Sequence[Trace], x: str = "", y: str = "", **layout: Any) -> Figure:
    return {"data": list(traces), "layout": {"xaxis": axis(x), "yaxis": axis(y), **layout}}


def dots(x: ArrayLike, y: ArrayLike, name: str, colour: str, size: int = 5, **marker: Any) -> Trace:
    style = {"color": colour, "size": size, **marker}
    return {"mode": "markers", "x": numbers(x), "y": numbers(y), "name": label(name), "marker": style}


def recommended(x: ArrayLike, y: ArrayLike) -> Trace:
    return dots(x, y, "Recommended", ORANGE, 12, symbol="diamond", line={"color": "white", "width": 1})


def line(x: ArrayLike, y: ArrayLike, name: str, colour: str, **style: Any) -> Trace:
    return {
        "mode": "lines",
        "x": numbers(x),
        "y": numbers(y),
        "name": label(name),
        "line": {"color": colour, **style},
    }


def area(x: ArrayLike, y: ArrayLike, name: str, colour: str) -> Trace:
    return line(x, y, name, colour, width=0) | {"fill": "toself", "fillcolor": colour, "hoverinfo": "skip"}


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = PALE_BLUE) -> Trace:
    along, under, over = (np.asarray(values, dtype=float) for values in (x, low, high))
    kept = np.isfinite(under) & np.isfinite(over)
    outline = np.r_[along[kept], along[kept][::-1]], np.r_[under[kept], over[kept][::-1]]
    return area(*outline, "", colour) | {"showlegend": False}


def rule(on: str, value: float, across: str, colour: str = RED) -> dict[str, Any]:
    """A dashed line at `value` on the axis `on` ("x", "y2", ...), all the way along the axis `across`."""
    ends = {f"{on[0]}ref": on, f"{on[0]}0": value, f"{on[0]}1": value}
    ends |= {f"{across[0]}ref": f"{across} domain", f"{across[0]}0": 0, f"{across[0]}1": 1}
    return {"type": "line", "line": {"color": colour, "width": 1, "dash": "dash"}, **ends}


def histogram(values: Floats, x: str, y: str, **layout: Any) -> Figure:
    """Binned here, so that the file holds the counts and not every value."""
    finite = values[np.isfinite(values)]
    heights, edges = np.histogram(finite.astype(np.float32).astype(float), bins=min(30, 5 + len(finite) // 4))
    bars = {"type": "bar", "x": numbers((edges[1:] + edges[:-1]) / 2), "y": heights.tolist()}
    whole = axis(y, dtick=1) if heights.max() < 8 else axis(y)
    return figure([bars | {"marker": {"color": SOFT_BLUE}}], x, yaxis=whole, bargap=0.05, **layout)


def bars(names: Sequence[object], values: ArrayLike, x: str, **x_options: Any) -> Figure:
    """Horizontal bars, the first at the top."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": labels(names),
        "x": numbers(values),
        "marker": {"color": SOFT_BLUE},
    }
    return figure(
        [trace], xaxis=axis(x, **x_options), yaxis=names_axis(), height=max(200, 70 + 20 * len(names))
    )


def names_axis() -> dict[str, Any]:
    return {"type": "category", "autorange": "reversed", "dtick": 1, "showgrid": False}


def box(five: ArrayLike, colour: str = BLUE) -> Trace:
    """A horizontal box at height 0, from its whisker ends, quartiles and median in rising order."""
    marks = dict(
        zip(("lowerfence", "q1", "median", "q3", "upperfence"), ([v] for v in numbers(five)), strict=True)
    )
    style = {"line": {"color": colour, "width": 1.2}, "fillcolor": PALE_BLUE, "width": 1.1, "hoverinfo": "x"}
    return {"type": "box", "orientation": "h", "y": [0], **marks, **style}


def suffix(position: int) -> str:
    """What follows "x" or "xaxis" in the name of the axis at this position."""
    return str(position + 1) if position else ""


def strips(rows: Sequence[tuple[str, Sequence[Trace]]]) -> Figure:
    """One thin plot a row, each on its own scale, with its traces at heights from -1 to 1."""
    layout: dict[str, Any] = {"height": 45 + 54 * len(rows), "showlegend": True, "annotations": []}
    traces, seen = [], set()
    for position, (title, row) in enumerate(rows):
        at, top = suffix(position), 1 - position / len(rows)
        layout[f"xaxis{at}"] = {"anchor": f"y{at}", "showgrid": False, "ticklen": 3}
        layout[f"yaxis{at}"] = {
            "domain": [top - 0.52 / len(rows), top],
            "range": [-1, 1],
            "anchor": f"x{at}",
            "tickvals": [0],
            "ticktext": [wrapped(title, 20)],
            "showgrid": False,
            "showline": False,
            "ticks": "",
            "ticklabelstandoff": 6,
            "fixedrange": True,
        }
        for trace in row:
            name = trace.get("name", "")
            placed = {"xaxis": f"x{at}", "yaxis": f"y{at}", "legendgroup": name}
            traces.append(
                {"hoverinfo": "x+name", **trace, **placed, "showlegend": bool(name) and name not in seen}
            )
            seen.add(name)
    return {"data": traces, "layout": layout | {"margin": {"b": 5}}}
