"""Sets as the bits of an int64, with the machine operations that Numba does not spell out."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import compiled

WORD_BITS = 64

_INT64 = ir.IntType(WORD_BITS)


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The index of the lowest set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def highest_bit(typing_context: Any, bits: Any) -> Any:
    """The index of the highest set bit, or -1 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        leading_zeros = builder.ctlz(arguments[0], ir.Constant(ir.IntType(1), 0))
        return builder.sub(_INT64(_INT64.width - 1), leading_zeros)

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def without_lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Numba's own `bits - 1` is undefined for bit 63 alone, where it overflows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], _INT64(1)))

    return types.int64(types.int64), generate


@compiled
def has_bit(bits: int, index: int) -> bool:
    return (bits >> index) & 1 != 0


@compiled
def first_bits(count: int) -> int:
    """The set of 0 to `count - 1`, for a count below 64."""
    return ~(-1 << count)
