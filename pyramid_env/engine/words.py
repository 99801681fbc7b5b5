"""Eight bytes at a time: the machine operations that Numba does not spell out.

A word is an int64 whose lowest byte comes first in memory.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..jit import compiled

WORD = 8
BYTE_BITS = 8
EACH_BYTE = 0x0101010101010101

# BYTES_OF_BITS[b] is the word whose byte i is bit i of b.
BYTES_OF_BITS = (
    np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64).copy()
)

_INT64 = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), WORD)


def _word_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _INT64.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load_word(typing_context: Any, array: Any, offset: Any) -> Any:
    """Read the word that starts at any offset in a contiguous int8 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_pointer(context, builder, signature, arguments), align=1)

    return types.int64(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_word(typing_context: Any, array: Any, offset: Any, word: Any) -> Any:
    """Write a word at any offset in a contiguous int8 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _word_pointer(context, builder, signature, arguments), align=1)

    return types.void(array, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def equal_bytes(typing_context: Any, left: Any, right: Any) -> Any:
    """Eight bits: bit i says whether two words agree in byte i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        equal = builder.icmp_signed("==", *(builder.bitcast(word, _BYTES) for word in arguments))
        return builder.zext(builder.bitcast(equal, ir.IntType(WORD)), _INT64)

    return types.int64(types.int64, types.int64), generate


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


@compiled
def has_bit(bits: int, index: int) -> bool:
    return (bits >> index) & 1 != 0


@compiled
def without_lowest_bit(bits: int) -> int:
    return bits & (bits - 1)
