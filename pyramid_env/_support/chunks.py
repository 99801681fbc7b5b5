"""Many bytes at a time, in whatever vector instructions the CPU has.

A word is an int64 whose lowest byte comes first in memory, and a chunk is 16 bytes. Arrays are
contiguous int8, at any offset. A read or a write may run past its array, into memory that the
caller owns.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .bits import WORD_BITS
from .jit import compiled

BYTE_BITS = 8
WORD = 8
CHUNK = 16
EACH_BYTE = 0x0101010101010101

_BYTE, _INDEX, _INT64 = ir.IntType(BYTE_BITS), ir.IntType(32), ir.IntType(WORD_BITS)
_CHUNK, _TWO_CHUNKS = ir.VectorType(_BYTE, CHUNK), ir.VectorType(_BYTE, 2 * CHUNK)
_NEVER_SUMS = 0x40  # More than any total, and twice it is negative.


def _pointer(call: tuple[Any, ...], index: int, kind: Any) -> Any:
    """A pointer into the array at `index` of a call's arguments, at the offset that follows it."""
    context, builder, signature, arguments = call
    array = context.make_array(signature.args[index])(context, builder, arguments[index])
    return _offset(builder, array.data, arguments[index + 1], kind)


def _offset(builder: Any, pointer: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), kind.as_pointer())


def _constant(kind: Any, values: Iterable[int]) -> Any:
    numbers = [int(value) for value in values]
    return ir.Constant(ir.VectorType(kind, len(numbers)), numbers)


def _like(builder: Any, vector: Any, value: Any) -> Any:
    """A vector of the same type that repeats one value."""
    first = builder.insert_element(vector, value, _INDEX(0))
    return builder.shuffle_vector(first, first, _constant(_INDEX, [0] * vector.type.count))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INT64)


@intrinsic  # type: ignore[untyped-decorator]
def load_word(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(*call: Any) -> Any:
        return call[1].load(_pointer(call, 0, _INT64), align=1)

    return types.int64(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_word(typing_context: Any, array: Any, offset: Any, word: Any) -> Any:
    def generate(*call: Any) -> Any:
        _, builder, _, (_, _, word) = call
        builder.store(word, _pointer(call, 0, _INT64), align=1)

    return types.void(array, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def reversed_bytes(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bswap(arguments[0])

    return types.int64(types.int64), generate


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
def equal_bytes(typing_context: Any, array: Any, offset: Any, value: Any) -> Any:
    """32 bits: bit i says whether byte i from the offset has this value."""

    def generate(*call: Any) -> Any:
        _, builder, _, (_, _, value) = call
        values = builder.load(_pointer(call, 0, _TWO_CHUNKS), align=1)
        return _as_bits(builder, builder.icmp_signed("==", values, _like(builder, values, value)))

    return types.int64(array, types.int64, types.int8), generate


@intrinsic  # type: ignore[untyped-decorator]
def sets_that_meet(typing_context: Any, sets: Any, offset: Any, other: Any) -> Any:
    """Four bits: bit i says whether set i from the offset, in an int64 array, meets another."""

    def generate(*call: Any) -> Any:
        _, builder, _, (_, _, other) = call
        four = builder.load(_pointer(call, 0, ir.VectorType(_INT64, 4)), align=1)
        shared = builder.and_(four, _like(builder, four, other))
        return _as_bits(builder, builder.icmp_signed("!=", shared, ir.Constant(four.type, None)))

    return types.int64(sets, types.int64, types.int64), generate


@compiled
def copy_words(target: Any, at: int, source: Any, start: int, length: int) -> None:
    """Copy 8 bytes or more. The last word overlaps the one before, so none goes past the end."""
    for offset in range(0, length - WORD, WORD):
        store_word(target, at + offset, load_word(source, start + offset))
    store_word(target, at + length - WORD, load_word(source, start + length - WORD))


def sum_test(firsts: Iterable[int], seconds: Iterable[int], totals: Iterable[int]) -> Any:
    """Make a compiled function that tests up to 63 sums at once, over the bytes of two words.

    Bit i of its answer says that bytes `firsts[i]` and `seconds[i]` make `totals[i]`, and that
    neither is 0. Bytes and totals are below 64.
    """
    sums = list(zip(firsts, seconds, totals, strict=True))
    sums += [(0, 0, 0)] * (WORD_BITS - len(sums))
    firsts, seconds, totals = zip(*sums, strict=True)

    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        low, high = (builder.bitcast(word, ir.VectorType(_BYTE, WORD)) for word in words)
        values = builder.shuffle_vector(low, high, _constant(_INDEX, range(2 * WORD)))
        is_zero = builder.icmp_signed("==", values, ir.Constant(values.type, None))
        values = builder.select(is_zero, _constant(_BYTE, [_NEVER_SUMS] * 2 * WORD), values)
        first, second = (
            builder.shuffle_vector(values, values, _constant(_INDEX, places))
            for places in (firsts, seconds)
        )
        made = builder.icmp_signed("==", builder.add(first, second), _constant(_BYTE, totals))
        return builder.bitcast(made, _INT64)

    @intrinsic  # type: ignore[untyped-decorator]
    def test(typing_context: Any, low: Any, high: Any) -> Any:
        return types.int64(types.int64, types.int64), generate

    return test


def equality_tests(places: Sequence[int], numbers: Sequence[int]) -> Any:
    """Make a compiled function that writes `source[places[i]] == numbers[i]` to each `target[i]`.

    The places must be in order. It is quickest where those of each chunk lie close together.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        for start in range(0, len(places), CHUNK):
            values = _gather(builder, source, places[start : start + CHUNK])
            wanted = _constant(_BYTE, numbers[start : start + CHUNK])
            flags = builder.zext(builder.icmp_signed("==", values, wanted), values.type)
            builder.store(flags, _offset(builder, target, _INDEX(start), flags.type), align=1)

    @intrinsic  # type: ignore[untyped-decorator]
    def write(typing_context: Any, target: Any, source: Any) -> Any:
        return types.void(target, source), generate

    return write


def _gather(builder: Any, source: Any, places: Sequence[int]) -> Any:
    """The bytes at some places. It reads whole chunks, which end at the last place if they can."""
    end = places[-1] + 1
    length = math.ceil((end - places[0]) / CHUNK) * CHUNK
    start = max(end - length, 0)
    kind = ir.VectorType(_BYTE, length)
    window = builder.load(_offset(builder, source, _INDEX(start), kind), align=1)
    picks = _constant(_INDEX, (place - start for place in places))
    return builder.shuffle_vector(window, window, picks)
