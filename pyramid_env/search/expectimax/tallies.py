"""A tally has four bits for each rank from Ace to Queen: a count of up to 7, or a mask."""

from ..._support.bits import lowest_bit
from ..._support.jit import compiled
from ...cards import ACE, KING, SUITS

_BITS = 4
_MASK = (1 << _BITS) - 1
_ONES = sum(1 << _BITS * rank for rank in range(ACE, KING))
_TOPS = _ONES << _BITS - 1

TALLY_BITS = _BITS * KING
EVERY_RANK = _MASK * _ONES
TOO_MANY = (SUITS + 1) * _ONES


@compiled
def one_of(rank: int) -> int:
    return 1 << _BITS * rank


@compiled
def all_of(rank: int) -> int:
    return _MASK << _BITS * rank


@compiled
def count_of(tally: int, rank: int) -> int:
    return tally >> _BITS * rank & _MASK


@compiled
def first_rank(tally: int) -> int:
    return int(lowest_bit(tally) // _BITS)


@compiled
def covers(tally: int, other: int) -> bool:
    """Whether it has at least as many of every rank."""
    return ((tally | _TOPS) - other) & _TOPS == _TOPS


@compiled
def least_of(tally: int, other: int) -> int:
    has_more = ((((tally | _TOPS) - other) & _TOPS) >> (_BITS - 1)) * _MASK
    return (other & has_more) | (tally & ~has_more)


@compiled
def most_of(tally: int, other: int) -> int:
    return tally + other - least_of(tally, other)
