"""The contexts in which each value of a choice has been run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Ints
from setpoint.data import History

BY_CHANCE = 1e-3  # The chance that a choice keeps to one side of a context number for no reason.


class Edge(NamedTuple):
    """Operators never make this choice where `sign` times a context number is over `end`."""

    choice: str
    code: float
    context: str
    sign: int
    end: float


def edges_of(history: History, choices: Sequence[str], numbers: Sequence[str]) -> list[Edge]:
    """Only where so many rows lie beyond that chance can't explain it."""
    edges = []
    for context in numbers:
        known = np.isfinite(history.columns[context])
        for choice in choices:
            values, codes = history.columns[context][known], history.columns[choice][known]
            for code in np.unique(codes[np.isfinite(codes)]).tolist():
                runs = len(np.unique(history.groups[known][codes == code]))
                for sign in (1, -1):
                    end = float((sign * values[codes == code]).max())
                    if np.mean(sign * values <= end) ** runs < BY_CHANCE / len(numbers):
                        edges.append(Edge(choice, code, context, sign, end))
    return edges


def chosen_here(history: History, edges: Sequence[Edge], context: Mapping[str, float], rows: Ints) -> Ints:
    """The rows whose choices are made in this context, or failing that, those that miss by the fewest."""
    misfits = np.zeros(len(rows))
    for edge in edges:
        if edge.sign * context[edge.context] > edge.end:
            misfits += history.columns[edge.choice][rows] == edge.code
    return np.asarray(rows[misfits <= misfits.min(initial=np.inf)])
