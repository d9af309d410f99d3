"""Local cascade ensembles: averaged trees whose every node is a booster that hands its answer down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import compiled
from setpoint.surrogates.predictors.base import Moments, Predictor, in_chunks, require, require_array
from setpoint.surrogates.predictors.trees import Indices, Singles, Trees, descend

# The columns of `Cascades.nodes`. A node's booster is the trees from FIRST up to STUMP. Unless it is a
# leaf (LEFT is 0), tree STUMP then sends each row to LEFT or LEFT + 1, or to BLANK if the row has a blank.
FIRST, STUMP, LEVEL, LEFT, BLANK = range(5)


class Node(NamedTuple):
    """A node reads the inputs, followed by the answers of its ancestors' boosters and then its own."""

    booster: Trees
    stump: Trees | None = None  # Answers 0 for the left child and 1 for the right.
    children: tuple["Node", ...] = ()
    blank_child: int = 1


@dataclass(frozen=True, eq=False)
class Cascades(Predictor, stored="Cascades trees nodes offsets holds_blank"):
    """The mean of the cascades, whose disagreement is the variance. Each one's nodes are in level order."""

    trees: Trees
    nodes: Ints
    offsets: Floats
    holds_blank: bool = False  # Whether a bound column is blank, which makes every row incomplete.

    @classmethod
    def of(cls, roots: Sequence[Node]) -> "Cascades":
        parts: list[Trees] = []
        table: list[tuple[int, ...]] = []
        offsets, first = [], 0
        for root in roots:
            start, queue = len(table), [(root, 0)]
            for node, level in queue:
                stump = first + len(node.booster.roots)
                left = start + len(queue) if node.children else 0
                table.append((first, stump, level, left, left + node.blank_child))
                offsets.append(node.booster.offset)
                parts += [node.booster] if node.stump is None else [node.booster, node.stump]
                first = stump + (node.stump is not None)
                queue += [(child, level + 1) for child in node.children]
        return cls(_end_to_end(parts), np.array(table, dtype=np.int64), np.array(offsets))

    def predict(self, x: Floats) -> Moments:
        return in_chunks(self._predict, x, 1024)

    def _predict(self, x: Floats) -> Moments:
        trees = self.trees
        mean, variance = np.zeros(len(x)), np.zeros(len(x))
        _cascade(
            x, trees.roots, trees.depths, *trees.split_index, trees.slot, trees.threshold, trees.left,
            trees.value, trees.averaged, self.nodes, self.offsets, self.holds_blank, mean, variance,
        )  # fmt: skip
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        handed_down = np.ones(self.nodes[:, LEVEL].max() + 1, dtype=bool)
        trees = self.trees.bind(np.append(values, handed_down), np.append(free, handed_down))
        return replace(self, trees=trees, holds_blank=self.holds_blank or bool(np.isnan(values[~free]).any()))

    def check(self, width: int) -> None:
        require(
            isinstance(self.trees, Trees) and isinstance(self.holds_blank, bool), "a cascade is incomplete"
        )
        require_array(self.nodes, np.int64, None, 5)
        require_array(self.offsets, np.float64, len(self.nodes))
        require(len(self.nodes) and self.nodes.min() >= 0, "a cascade is incomplete")
        first, stump, level, left, _ = self.nodes.T
        require(level[0] == 0 and level.max() < len(level), "a cascade's nodes do not fit together")
        inside = (first < stump) & (stump <= len(self.trees.roots) - (left > 0))
        require(inside.all(), "a cascade reads a tree that does not exist")
        self.trees.check(width + level.max() + 1)


def _end_to_end(parts: Sequence[Trees]) -> Trees:
    sizes = np.array([len(part.left) for part in parts])
    starts = (np.cumsum(sizes) - sizes).astype(np.uint32)
    return Trees(
        np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.depths for part in parts]),
        np.concatenate([part.slot for part in parts]),
        np.concatenate([part.threshold for part in parts]),
        np.concatenate([part.left + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.value for part in parts]),
        offset=0.0,
        averaged=False,
    )


@compiled
def _cascade(
    x: Floats, roots: Indices, depths: Indices, splits: Indices, first_split: Ints, slot: Indices,
    threshold: Singles, left: Indices, value: Floats, averaged: bool, nodes: Ints, offsets: Floats,
    holds_blank: bool, mean: Floats, variance: Floats,
) -> None:  # fmt: skip
    """Visit the nodes in order, each with the rows that have reached it."""
    rows, width = x.shape
    levels = 1
    for node in range(len(nodes)):
        levels = max(levels, nodes[node, LEVEL] + 1)
    table, gathered = np.zeros((rows, width + levels)), np.empty((rows, width + levels))
    at, here, blank = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows, np.bool_)
    answer, unused, not_kept = np.empty(rows), np.empty(rows), np.empty((0, 0))
    for row in range(rows):
        blank[row] = holds_blank
        for column in range(width):
            table[row, column] = x[row, column]
            blank[row] |= x[row, column] != x[row, column]
    cascades = 0
    for node in range(len(nodes)):
        first, stump, own = nodes[node, FIRST], nodes[node, STUMP], width + nodes[node, LEVEL]
        cascades += own == width
        count = 0
        for row in range(rows):
            if own == width or at[row] == node:
                for column in range(width + levels):
                    gathered[count, column] = table[row, column]
                here[count] = row
                count += 1
        descend(
            gathered[:count], roots[first:stump], depths[first:stump], splits, first_split[first:], slot,
            threshold, left, value, offsets[node], averaged, answer, unused, not_kept,
        )  # fmt: skip
        if nodes[node, LEFT] == 0:
            for index in range(count):
                gap = answer[index] - mean[here[index]]
                mean[here[index]] += gap / cascades
                variance[here[index]] += gap * (answer[index] - mean[here[index]])
            continue
        for index in range(count):
            table[here[index], own] = gathered[index, own] = answer[index]
        descend(
            gathered[:count], roots[stump : stump + 1], depths[stump : stump + 1], splits,
            first_split[stump:], slot, threshold, left, value, 0.0, averaged, answer, unused, not_kept,
        )  # fmt: skip
        for index in range(count):
            row = here[index]
            at[row] = nodes[node, BLANK] if blank[row] else nodes[node, LEFT] + (answer[index] > 0.5)
    for row in range(rows):
        variance[row] /= cascades
