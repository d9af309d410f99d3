"""Decision trees, summed, averaged or put to a weighted median."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from setpoint.arrays import Bools, Floats, Ints
from setpoint.compiled import compiled
from setpoint.simd import SWEEP_LANES, sweep_splits
from setpoint.surrogates.predictors.base import (
    Moments,
    Predictor,
    in_chunks,
    require,
    require_array,
    require_number,
)

Indices = NDArray[np.uint32]
Singles = NDArray[np.float32]

_BLOCK = 4 * SWEEP_LANES
_STEPS_IN_A_SWEEP = 2  # Testing one split on a vector of rows takes as long as this many single steps.
_LARGEST = float(np.finfo(np.float32).max)
_NOT_KEPT = np.empty((0, 0))


class Tree(NamedTuple):
    """One tree as libraries hold it: children follow their parent, and a leaf's `left` is negative.

    A row goes left when float32(x) <= threshold.
    """

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    blank_goes_left: Bools
    value: Floats


@dataclass(frozen=True, eq=False)
class Trees(Predictor, stored="Trees roots depths slot threshold left value offset averaged"):
    """All trees' nodes, end to end, laid out so that a step down needs no branch.

    A step is `node = left[node] + (x[slot[node]] > threshold[node])`. Each column has two slots: a blank
    is -inf in the even one and +inf in the odd one. A leaf is its own left child, with threshold +inf.
    """

    roots: Indices
    depths: Indices
    slot: Indices
    threshold: Singles
    left: Indices
    value: Floats
    offset: float
    averaged: bool  # A forest, whose trees' disagreement is its model variance; otherwise a sum, with none.

    @classmethod
    def of(cls, trees: Iterable[Tree], width: int, *, offset: float = 0.0, averaged: bool) -> "Trees":
        laid_out = [_lay_out(tree) for tree in trees]
        sizes = np.array([len(parts[0]) for parts in laid_out])
        roots = (np.cumsum(sizes) - sizes).astype(np.uint32)
        slot, threshold, left, value = map(np.concatenate, zip(*laid_out, strict=True))
        left += np.repeat(roots, sizes)
        unmeasured = cls(roots, np.zeros_like(roots), slot, threshold, left, value, float(offset), averaged)
        return unmeasured.bind(np.zeros(width), np.ones(width, dtype=bool))

    @cached_property
    def split_index(self) -> tuple[Indices, Ints]:
        """The nodes that are not leaves, and where each tree's begin among them, with their number last."""
        splits = np.flatnonzero(self.left != np.arange(len(self.left)))
        return splits.astype(np.uint32), np.append(np.searchsorted(splits, self.roots), len(splits))

    def predict(self, x: Floats, each: Floats = _NOT_KEPT) -> Moments:
        """`each`, if given, receives every tree's own answer: trees by rows."""
        mean, variance = np.empty(len(x)), np.empty(len(x))
        descend(
            x, self.roots, self.depths, *self.split_index, self.slot, self.threshold, self.left, self.value,
            self.offset, self.averaged, mean, variance, each,
        )  # fmt: skip
        return mean, variance

    def bind(self, values: Floats, free: Bools) -> "Trees":
        held = np.repeat(np.clip(values, -_LARGEST, _LARGEST), 2).astype(np.float32)
        held[np.isnan(held)] = np.tile([-np.inf, np.inf], np.isnan(values).sum())
        kept = np.repeat(free, 2)
        new_slot = np.where(kept, np.cumsum(kept) - 1, -1)
        roots, depths = np.empty_like(self.roots), np.empty_like(self.roots)
        source, slot, left = (np.empty_like(self.left) for _ in range(3))
        size = _prune(
            self.roots,
            self.slot,
            self.threshold,
            self.left,
            held,
            new_slot,
            roots,
            depths,
            source,
            slot,
            left,
        )
        source = source[:size]
        threshold, value = self.threshold.take(source), self.value.take(source)
        return Trees(
            roots,
            depths,
            slot[:size].copy(),
            threshold,
            left[:size].copy(),
            value,
            self.offset,
            self.averaged,
        )

    def check(self, width: int) -> None:
        require_array(self.roots, np.uint32, None)
        require_array(self.depths, np.uint32, len(self.roots))
        require_array(self.left, np.uint32, None)
        size = len(self.left)
        require_array(self.slot, np.uint32, size)
        require_array(self.threshold, np.float32, size, finite=False)
        require_array(self.value, np.float64, size)
        require_number(self.offset)
        require(isinstance(self.averaged, bool) and len(self.roots), "the trees are incomplete")
        nodes = np.arange(size)
        splits = self.left != nodes
        children = self.left[splits].astype(np.int64)
        require((self.threshold[~splits] == np.inf).all(), "a leaf has a threshold")
        require((self.slot < max(2 * width, 1)).all(), "a tree reads a column that does not exist")
        require(width or not splits.any(), "a tree reads a column that does not exist")
        require((children > nodes[splits]).all(), "a tree loops")
        reached = np.sort(np.concatenate([self.roots, children, children + 1]))
        require(np.array_equal(reached, nodes), "the trees' nodes do not fit together")
        require(self.depths.sum(dtype=np.int64) <= size, "a tree is deeper than its nodes allow")


@dataclass(frozen=True, eq=False)
class MedianTrees(Predictor, stored="MedianTrees trees weights"):
    """The weighted median of averaged trees, as AdaBoost takes it."""

    trees: Trees
    weights: Floats

    def predict(self, x: Floats) -> Moments:
        return in_chunks(self._predict, x, 1024)

    def _predict(self, x: Floats) -> Moments:
        each = np.empty((len(self.weights), len(x)))
        _, variance = self.trees.predict(x, each)
        each = np.ascontiguousarray(each.T)
        order = np.argsort(each, axis=1)
        weight_below = np.cumsum(self.weights[order], axis=1)
        middle = (weight_below >= 0.5 * weight_below[:, -1:]).argmax(axis=1)
        rows = np.arange(len(x))
        return each[rows, order[rows, middle]], variance

    def bind(self, values: Floats, free: Bools) -> Predictor:
        return replace(self, trees=self.trees.bind(values, free))

    def check(self, width: int) -> None:
        require(isinstance(self.trees, Trees), "a median has no trees")
        self.trees.check(width)
        require_array(self.weights, np.float64, len(self.trees.roots))


def _lay_out(tree: Tree) -> tuple[Indices, Singles, Indices, Floats]:
    """Renumber the nodes so that each right child follows its sibling."""
    splits = np.flatnonzero(tree.left >= 0)
    order = np.append(0, np.column_stack([tree.left[splits], tree.right[splits]]))
    is_split = tree.left[order] >= 0
    left = np.where(is_split, 1 + 2 * np.searchsorted(splits, order), np.arange(len(order)))
    slot = np.where(is_split, 2 * tree.column[order] + ~tree.blank_goes_left[order], 0)
    exact = np.clip(tree.threshold[order], -_LARGEST, _LARGEST)
    threshold = exact.astype(np.float32)
    rounded_up = threshold > exact
    threshold[rounded_up] = np.nextafter(threshold[rounded_up], np.float32(-np.inf))
    threshold[~is_split] = np.inf
    return slot.astype(np.uint32), threshold, left.astype(np.uint32), tree.value[order].astype(np.float64)


@compiled
def descend(
    x: Floats, roots: Indices, depths: Indices, splits: Indices, first_split: Ints, slot: Indices,
    threshold: Singles, left: Indices, value: Floats, offset: float, averaged: bool, mean: Floats,
    variance: Floats, each: Floats,
) -> None:  # fmt: skip
    """Take a block of rows through each tree together.

    In a large tree they step down level by level, so the processor overlaps their memory reads. In a small
    one it is quicker to try every split on all of them.
    """
    width = x.shape[1]
    slots = np.empty((2 * width + 1, _BLOCK), np.float32)
    at = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(x), _BLOCK):
        count = min(_BLOCK, len(x) - start)
        sums, squares = mean[start : start + count], variance[start : start + count]
        sweeps = (count + SWEEP_LANES - 1) // SWEEP_LANES
        for row in range(count):
            sums[row] = squares[row] = 0.0
            for column in range(width):
                cell = x[start + row, column]
                blank = cell != cell
                cell = _LARGEST if cell > _LARGEST else cell
                slots[2 * column, row] = -np.inf if blank else cell
                slots[2 * column + 1, row] = np.inf if blank else cell
        for tree in range(len(roots)):
            root, first, last = roots[tree], first_split[tree], first_split[tree + 1]
            for row in range(sweeps * SWEEP_LANES):
                at[row] = root
            if _STEPS_IN_A_SWEEP * sweeps * (last - first) < depths[tree] * count:
                for sweep in range(sweeps):
                    sweep_splits(splits, slot, threshold, left, slots, at, first, last, sweep * SWEEP_LANES)
            else:
                for _ in range(depths[tree]):
                    for row in range(count):
                        node = at[row]
                        at[row] = left[node] + np.uint32(slots[slot[node], row] > threshold[node])
            for row in range(count):
                leaf = value[at[row]]
                sums[row] += leaf
                squares[row] += leaf * leaf
            if len(each):
                for row in range(count):
                    each[tree, start + row] = offset + value[at[row]]
    for row in range(len(x)):
        if averaged:
            mean[row] /= len(roots)
        disagreement = variance[row] / len(roots) - mean[row] * mean[row]
        variance[row] = disagreement if averaged and disagreement > 0.0 else 0.0
        mean[row] += offset


@compiled
def _prune(
    roots: Indices, slot: Indices, threshold: Singles, left: Indices, held: Singles, new_slot: Ints,
    out_roots: Indices, out_depths: Indices, source: Indices, out_slot: Indices, out_left: Indices,
) -> int:  # fmt: skip
    """Copy the trees level by level, passing through each split on a held column. Gives the nodes kept."""
    size = 0
    for tree in range(len(roots)):
        out_roots[tree] = done = size
        source[size] = roots[tree]
        size += 1
        depth = -1
        while done < size:
            level_end = size
            for new in range(done, level_end):
                node = source[new]
                while left[node] != node and new_slot[slot[node]] < 0:
                    node = np.uint32(left[node] + np.uint32(held[slot[node]] > threshold[node]))
                source[new] = node
                if left[node] == node:
                    out_slot[new], out_left[new] = 0, new
                else:
                    out_slot[new], out_left[new] = new_slot[slot[node]], size
                    source[size], source[size + 1] = left[node], left[node] + 1
                    size += 2
            done = level_end
            depth += 1
        out_depths[tree] = depth
    return size
