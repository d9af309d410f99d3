"""The inner loop of a matrix product, written in SIMD vectors.

BLAS is as fast, but its rounding depends on where a row falls in its batch. A plain numba loop keeps its
sums in memory instead of registers, and is under half as fast.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

UNITS, LANES = 4, 8


def _fill_tile(_: Any, weights: Any, bias: Any, inputs: Any, out: Any, unit: Any, lane: Any) -> Any:
    """out = weights @ inputs + bias, in up to UNITS rows from `unit`, and LANES columns from `lane`."""
    if any(array.layout != "C" or array.dtype != types.float64 for array in (weights, bias, inputs, out)):
        return None
    return types.void(weights, bias, inputs, out, types.intp, types.intp), _emit


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    weights, bias, inputs, out = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:4], arguments, strict=False)
    )
    first, lane = arguments[4:]
    vector, index = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)

    def cell(array: Any, row: Any, column: Any) -> Any:
        start = builder.mul(row, builder.extract_value(array.shape, 1))
        return builder.gep(array.data, [builder.add(start, column)])

    def lanes_of(array: Any, row: Any) -> Any:
        return builder.bitcast(cell(array, row, lane), vector.as_pointer())

    def in_every_lane(pointer: Any) -> Any:
        single = builder.insert_element(vector(None), builder.load(pointer), index(0))
        return builder.shuffle_vector(single, single, ir.VectorType(index, LANES)(None))

    # Past the last unit, the tile's first is computed again.
    count, width = cgutils.unpack_tuple(builder, weights.shape)
    wanted = [builder.add(first, first.type(step)) for step in range(UNITS)]
    units = [builder.select(builder.icmp_signed("<", unit, count), unit, first) for unit in wanted]
    sums = [cgutils.alloca_once_value(builder, in_every_lane(builder.gep(bias.data, [u]))) for u in units]
    with cgutils.for_range(builder, width) as loop:
        values = builder.load(lanes_of(inputs, loop.index), align=8)
        for unit, total in zip(units, sums, strict=True):
            term = builder.fmul(in_every_lane(cell(weights, unit, loop.index)), values, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    for unit, total in zip(units, sums, strict=True):
        builder.store(builder.load(total), lanes_of(out, unit), align=8)


fill_tile = intrinsic(_fill_tile)
