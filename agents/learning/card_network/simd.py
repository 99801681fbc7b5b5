"""Arithmetic on 16 floats at a time, for compiled code, and a matrix product built on it.

Matrices are float32, and a vector is 16 neighbours in one row. Nothing checks bounds.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from pyramid_env._support.jit import compiled

Matrix = NDArray[np.float32]

VECTOR = 16
ROWS_AT_ONCE = 6  # Enough sums in flight to keep a CPU busy, and few enough for AVX2's registers.
_FLOATS = ir.VectorType(ir.FloatType(), VECTOR)
_ZEROS = ir.Constant(_FLOATS, None)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _VectorType("vector")

if TYPE_CHECKING:

    def intrinsic(function: Any) -> Any: ...


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the float that a call's first three arguments name: a matrix, a row and a column."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], matrix, arguments[1:3])


@intrinsic
def load(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(*call: Any) -> Any:
        return call[1].load(call[1].bitcast(_address(*call), _FLOATS.as_pointer()), align=4)

    return _VECTOR(matrix, types.int64, types.int64), generate


@intrinsic
def store(typing_context: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(*call: Any) -> None:
        call[1].store(call[3][3], call[1].bitcast(_address(*call), _FLOATS.as_pointer()), align=4)

    return types.void(matrix, types.int64, types.int64, _VECTOR), generate


@intrinsic
def repeat(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """One float of a matrix, 16 times."""

    def generate(*call: Any) -> Any:
        builder, index = call[1], ir.IntType(32)
        first = builder.insert_element(_ZEROS, builder.load(_address(*call)), index(0))
        return builder.shuffle_vector(first, _ZEROS, ir.VectorType(index, VECTOR)(None))

    return _VECTOR(matrix, types.int64, types.int64), generate


@intrinsic
def zeros(typing_context: Any) -> Any:
    return _VECTOR(), lambda *_: _ZEROS


@intrinsic
def add(typing_context: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments)

    return _VECTOR(_VECTOR, _VECTOR), generate


@intrinsic
def multiply_add(typing_context: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total`, in one instruction where the CPU has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), generate


@intrinsic
def where_positive(typing_context: Any, gate: Any, vector: Any) -> Any:
    """`vector` where `gate` is above 0, and 0 elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(
            builder.fcmp_unordered(">", arguments[0], _ZEROS), arguments[1], _ZEROS
        )

    return _VECTOR(_VECTOR, _VECTOR), generate


@compiled
def add_to(matrix: Matrix, row: int, column: int, vector: Any) -> None:
    store(matrix, row, column, add(load(matrix, row, column), vector))


@compiled
def clear(matrix: Matrix) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], VECTOR):
            store(matrix, row, column, zeros())


@compiled
def copy(target: Matrix, source: Matrix) -> None:
    for row in range(len(target)):
        for column in range(0, target.shape[1], VECTOR):
            store(target, row, column, load(source, row, column))


@compiled
def add_product(total: Matrix, left: Matrix, right: Matrix) -> None:
    """`total += left @ right`. Each row's last bits depend on that row alone, unlike in BLAS."""
    last = len(total) - 1
    for a in range(0, len(total), ROWS_AT_ONCE):
        # At the end a row may be worked out twice, which stores the same sum twice.
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        e, f = min(a + 4, last), min(a + 5, last)
        for column in range(0, total.shape[1], VECTOR):
            sum_a, sum_b = load(total, a, column), load(total, b, column)
            sum_c, sum_d = load(total, c, column), load(total, d, column)
            sum_e, sum_f = load(total, e, column), load(total, f, column)
            for inner in range(len(right)):
                vector = load(right, inner, column)
                sum_a = multiply_add(repeat(left, a, inner), vector, sum_a)
                sum_b = multiply_add(repeat(left, b, inner), vector, sum_b)
                sum_c = multiply_add(repeat(left, c, inner), vector, sum_c)
                sum_d = multiply_add(repeat(left, d, inner), vector, sum_d)
                sum_e = multiply_add(repeat(left, e, inner), vector, sum_e)
                sum_f = multiply_add(repeat(left, f, inner), vector, sum_f)
            store(total, a, column, sum_a)
            store(total, b, column, sum_b)
            store(total, c, column, sum_c)
            store(total, d, column, sum_d)
            store(total, e, column, sum_e)
            store(total, f, column, sum_f)
