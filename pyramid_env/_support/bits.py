"""Many bytes at a time: the machine operations that Numba does not spell out.

A word is an int64 whose lowest byte comes first in memory. A chunk is 16 bytes, which every
CPU that Numba supports moves in one instruction. Arrays are contiguous int8, at any offset.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import compiled

WORD = 8
CHUNK = 16
BYTE_BITS = 8
EACH_BYTE = 0x0101010101010101

_INT64 = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(BYTE_BITS), WORD)
_CHUNK = ir.VectorType(ir.IntType(BYTE_BITS), CHUNK)


def _pointer(call: tuple[Any, ...], index: int, kind: Any) -> Any:
    """A pointer into the array at `index` of a call's arguments, at the offset that follows it."""
    context, builder, signature, arguments = call
    array = context.make_array(signature.args[index])(context, builder, arguments[index])
    return builder.bitcast(builder.gep(array.data, [arguments[index + 1]]), kind.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load_word(typing_context: Any, array: Any, offset: Any) -> Any:
    """Read the word that starts at any offset."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer((context, builder, signature, arguments), 0, _INT64), align=1)

    return types.int64(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_word(typing_context: Any, array: Any, offset: Any, word: Any) -> Any:
    """Write a word at any offset."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _pointer((context, builder, signature, arguments), 0, _INT64), align=1
        )

    return types.void(array, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def copy_chunk(
    typing_context: Any, target: Any, at: Any, source: Any, start: Any, masks: Any, first: Any
) -> Any:
    """Write `source[start:] & masks[first:]` to `target[at:]`, for one chunk."""

    def generate(*call: Any) -> Any:
        builder = call[1]
        values, kept = (builder.load(_pointer(call, index, _CHUNK), align=1) for index in (2, 4))
        builder.store(builder.and_(values, kept), _pointer(call, 0, _CHUNK), align=1)

    return types.void(target, types.int64, source, types.int64, masks, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def spread_bits(typing_context: Any, target: Any, at: Any, bits: Any) -> Any:
    """Write a word's lowest 16 bits as a chunk of zeros and ones."""

    def generate(*call: Any) -> Any:
        _, builder, _, (_, _, word) = call
        low = builder.trunc(word, ir.IntType(CHUNK))
        flags = builder.bitcast(low, ir.VectorType(ir.IntType(1), CHUNK))
        builder.store(builder.zext(flags, _CHUNK), _pointer(call, 0, _CHUNK), align=1)

    return types.void(target, types.int64, types.int64), generate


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
