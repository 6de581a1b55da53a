"""The matrix product and the activation functions.

BLAS is not used: how it rounds a row depends on how many rows it is given.
"""

import math
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from model.kernels.arrays import Floats, aligned, padded
from model.kernels.compiling import inlined, kernel
from model.kernels.vectors import (
    LANES,
    Vector,
    address,
    call,
    floats,
    fma,
    highest,
    larger,
    load,
    nearest,
    power_of_two,
    put_vector,
    smaller,
    splat,
    store,
    total,
    vector_at,
)

TILE_WIDTH = 2 * LANES
# A tile with more sums than the registers hold is done in halves. The results are the same.
MOST_SUMS = 256 if binding.get_host_cpu_features().get("avx512f", False) else 80
NEVER = -1e30  # a score that softmax turns into nothing
LOG2_E, LN_2 = math.log2(math.e), math.log(2)


def matrix(weight: Floats, bias: Floats | float = 0.0) -> Floats:
    """PyTorch's [outputs, inputs] as `affine` wants it: [1 + inputs, outputs], the bias on top."""
    outputs, inputs = weight.shape
    packed = aligned(1 + inputs, padded(outputs, TILE_WIDTH))
    packed[0, :outputs], packed[1:, :outputs] = bias, weight.T
    return packed


@intrinsic(prefer_literal=True)
def _tile(
    _: Any, height: Any, inputs: Any, weights: Any, outputs: Any, row: Any, column: Any
) -> Any:
    """Computes `height` by TILE_WIDTH outputs, with all their sums held in registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def at(argument: int, *indices: Any) -> Any:
            return address(context, builder, signature.args[argument], args[argument], *indices)

        rows = [builder.add(args[4], cgutils.intp_t(k)) for k in range(height.literal_value)]
        width = TILE_WIDTH if len(rows) * TILE_WIDTH <= MOST_SUMS else LANES
        shape = context.make_array(weights)(context, builder, args[2]).shape
        depth = builder.sub(builder.extract_value(shape, 0), cgutils.intp_t(1))
        for offset in range(0, TILE_WIDTH, width):
            first = builder.add(args[5], cgutils.intp_t(offset))
            bias = vector_at(builder, at(2, cgutils.intp_t(0), first), ir.FloatType(), width)
            sums = [cgutils.alloca_once_value(builder, bias) for _ in rows]
            with cgutils.for_range(builder, depth) as loop:
                below = builder.add(loop.index, cgutils.intp_t(1))
                weight = vector_at(builder, at(2, below, first), ir.FloatType(), width)
                for index, sum_ in zip(rows, sums, strict=True):
                    factor = splat(builder, builder.load(at(1, index, loop.index)), width)
                    added = call(builder, "fmuladd", factor, weight, builder.load(sum_))
                    builder.store(added, sum_)
            for index, sum_ in zip(rows, sums, strict=True):
                put_vector(builder, at(3, index, first), builder.load(sum_))

    return types.void(height, inputs, weights, outputs, types.intp, types.intp), emit


@kernel
def affine(inputs: Floats, weights: Floats, outputs: Floats, rows: int) -> None:
    """outputs[:rows] = weights[0] + inputs[:rows] @ weights[1:]"""
    for column in range(0, weights.shape[1], TILE_WIDTH):
        row = 0
        while row < rows:
            left = rows - row
            if left >= 5:
                _tile(5, inputs, weights, outputs, row, column)
                row += 5
            elif left == 4:
                _tile(4, inputs, weights, outputs, row, column)
                row += 4
            elif left == 3:
                _tile(3, inputs, weights, outputs, row, column)
                row += 3
            elif left == 2:
                _tile(2, inputs, weights, outputs, row, column)
                row += 2
            else:
                _tile(1, inputs, weights, outputs, row, column)
                row += 1


@inlined
def exp(x: Vector) -> Vector:
    """e^x = 2^n e^r with a small r. It saturates where float32 would overflow."""
    x = smaller(larger(x, -86.0), 86.0)
    n = nearest(x * LOG2_E)
    r = fma(n, -LN_2, x)
    series = fma(fma(fma(r, 1 / 720, 1 / 120), r, 1 / 24), r, 1 / 6)
    return fma(fma(fma(series, r, 1 / 2), r, 1.0), r, 1.0) * power_of_two(n)


@inlined
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(0.0 - x))


@inlined
def tanh(x: Vector) -> Vector:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@kernel
def softmax(scores: Floats, rows: int, size: int) -> None:
    """In place, on scores[:rows, :size]. The rest of each row's last vector must be NEVER."""
    for row in range(rows):
        values, peak, sums = scores[row], floats(NEVER), floats(0.0)
        for j in range(0, size, LANES):
            peak = larger(peak, load(values, j))
        shift = highest(peak)
        for j in range(0, size, LANES):
            # The floor keeps logarithms finite, and products clear of slow subnormal numbers.
            powers = exp(larger(load(values, j) - shift, -50.0))
            store(values, j, powers)
            sums = sums + powers
        scale = 1.0 / total(sums)
        for j in range(0, size, LANES):
            store(values, j, load(values, j) * scale)


@inlined
def copy(source: Floats, target: Floats) -> None:
    for j in range(0, len(source), LANES):
        store(target, j, load(source, j))
