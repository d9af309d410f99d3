"""Inner loops, written in SIMD vectors so that their running values stay in registers.

Plain numba loops keep those in memory, and are half as fast. BLAS would do for the first, but its rounding
depends on where a row falls in its batch. All arrays are in C order, and no index is checked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

UNITS, LANES = 5, 8
SWEEP_LANES = 32
ROW_LANES = 4  # The rows that `dot` and `add_multiple` take are a multiple of this long.


def _fill_tile(_: Any, weights: Any, bias: Any, inputs: Any, out: Any, unit: Any, lane: Any) -> Any:
    """out = weights @ inputs + bias, in up to UNITS rows from `unit`, and LANES columns from `lane`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, LANES)
        weights, bias, inputs, out, first, lane = code.unpack(signature, arguments)
        count, width = cgutils.unpack_tuple(builder, weights.shape)
        # Past the last unit, the tile's first is computed again.
        wanted = [builder.add(first, first.type(step)) for step in range(UNITS)]
        units = [builder.select(builder.icmp_signed("<", unit, count), unit, first) for unit in wanted]
        sums = [cgutils.alloca_once_value(builder, code.spread(code.item(bias, unit))) for unit in units]
        with cgutils.for_range(builder, width) as loop:
            values = code.load_lanes(inputs, loop.index, lane)
            for unit, total in zip(units, sums, strict=True):
                term = builder.fmul(
                    code.spread(code.item(weights, unit, loop.index)), values, flags=["contract"]
                )
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for unit, total in zip(units, sums, strict=True):
            code.store_lanes(builder.load(total), out, unit, lane)

    if all(array.layout == "C" for array in (weights, bias, inputs, out)):
        return types.void(weights, bias, inputs, out, types.intp, types.intp), emit
    return None


def _fill_squares(_: Any, features: Any, start: Any, stop: Any) -> Any:
    """features[0] = the sum of the squares of features[start:stop], which are LANES wide."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, LANES)
        features, start, stop = code.unpack(signature, arguments)
        first = start.type(0)
        total = cgutils.alloca_once_value(builder, code.spread(ir.DoubleType()(0)))
        with cgutils.for_range(builder, stop, start=start) as loop:
            values = code.load_lanes(features, loop.index, first)
            builder.store(builder.fadd(builder.load(total), builder.fmul(values, values)), total)
        code.store_lanes(builder.load(total), features, first, first)

    return (types.void(features, types.intp, types.intp), emit) if features.layout == "C" else None


def _sweep_splits(
    _: Any,
    splits: Any,
    slot: Any,
    threshold: Any,
    left: Any,
    slots: Any,
    at: Any,
    start: Any,
    stop: Any,
    lane: Any,
) -> Any:
    """At each node of splits[start:stop], step down the SWEEP_LANES rows from `lane` that are `at` it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, SWEEP_LANES)
        splits, slot, threshold, left, slots, at, start, stop, lane = code.unpack(signature, arguments)
        nodes = cgutils.alloca_once_value(builder, code.load_lanes(at, lane))
        with cgutils.for_range(builder, stop, start=start) as loop:
            node, before = code.item(splits, loop.index), builder.load(nodes)
            values = code.load_lanes(slots, code.item(slot, node), lane)
            right = builder.fcmp_ordered(">", values, code.spread(code.item(threshold, node)))
            child = builder.add(code.spread(code.item(left, node)), builder.zext(right, before.type))
            here = builder.icmp_unsigned("==", before, code.spread(node))
            builder.store(builder.select(here, child, before), nodes)
        code.store_lanes(builder.load(nodes), at, lane)

    if all(array.layout == "C" for array in (splits, slot, threshold, left, slots, at)):
        return types.void(splits, slot, threshold, left, slots, at, *[types.intp] * 3), emit
    return None


def _dot(_: Any, rows: Any, first: Any, second: Any) -> Any:
    """rows[first] @ rows[second]. On rows this short, a loop that numba vectorises is mostly overhead."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _Code(context, builder, ROW_LANES)
        rows, first, second = code.unpack(signature, arguments)
        total = cgutils.alloca_once_value(builder, code.spread(ir.DoubleType()(0)))
        with code.along(rows) as column:
            term = builder.fmul(code.load_lanes(rows, first, column), code.load_lanes(rows, second, column))
            builder.store(builder.fadd(builder.load(total), term), total)
        a, b, c, d = (builder.extract_element(builder.load(total), first.type(i)) for i in range(ROW_LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return (types.float64(rows, types.intp, types.intp), emit) if rows.layout == "C" else None


def _add_multiple(_: Any, rows: Any, target: Any, factor: Any, source: Any) -> Any:
    """rows[target] += factor * rows[source]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, ROW_LANES)
        rows, target, factor, source = code.unpack(signature, arguments)
        with code.along(rows) as column:
            term = builder.fmul(
                code.spread(factor), code.load_lanes(rows, source, column), flags=["contract"]
            )
            total = builder.fadd(code.load_lanes(rows, target, column), term, flags=["contract"])
            code.store_lanes(total, rows, target, column)

    return (types.void(rows, types.intp, types.float64, types.intp), emit) if rows.layout == "C" else None


class _Code:
    """Emits the reads and writes of arrays, by single items and by `lanes` adjacent ones."""

    def __init__(self, context: Any, builder: Any, lanes: int) -> None:
        self.context, self.builder, self.lanes = context, builder, lanes

    def unpack(self, signature: Any, arguments: Any) -> list[Any]:
        return [
            self.context.make_array(kind)(self.context, self.builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    @contextmanager
    def along(self, rows: Any) -> Iterator[Any]:
        """A loop over a matrix's columns, `lanes` at a time."""
        width = self.builder.extract_value(rows.shape, 1)
        with cgutils.for_range_slice(self.builder, width.type(0), width, width.type(self.lanes)) as loop:
            yield loop[0]

    def item(self, array: Any, *index: Any) -> Any:
        return self.builder.load(self._address(array, index))

    def load_lanes(self, array: Any, *index: Any) -> Any:
        address = self._address(array, index)
        vector = ir.VectorType(address.type.pointee, self.lanes)
        return self.builder.load(self.builder.bitcast(address, vector.as_pointer()), align=4)

    def store_lanes(self, vector: Any, array: Any, *index: Any) -> None:
        address = self.builder.bitcast(self._address(array, index), vector.type.as_pointer())
        self.builder.store(vector, address, align=4)

    def spread(self, value: Any) -> Any:
        """The value in every lane."""
        position = ir.IntType(32)
        first = self.builder.insert_element(ir.VectorType(value.type, self.lanes)(None), value, position(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(position, self.lanes)(None))

    def _address(self, array: Any, index: tuple[Any, ...]) -> Any:
        offset, *column = (self.builder.zext(part, cgutils.intp_t) for part in index)
        if column:
            offset = self.builder.add(
                self.builder.mul(offset, self.builder.extract_value(array.shape, 1)), *column
            )
        return self.builder.gep(array.data, [offset])


fill_tile = intrinsic(_fill_tile)
fill_squares = intrinsic(_fill_squares)
sweep_splits = intrinsic(_sweep_splits)
dot = intrinsic(_dot)
add_multiple = intrinsic(_add_multiple)
