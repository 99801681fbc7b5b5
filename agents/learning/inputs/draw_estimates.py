"""Rough times, in draws from now, at which each card could go.

They pretend that a card can pair any number of times, and that an unseen partner turns up after
the average wait.
"""

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Rules
from pyramid_env._support.bits import count_bits, lowest_bit, without_lowest_bit
from pyramid_env._support.jit import compiled
from pyramid_env._support.records import Int64, dtype_of
from pyramid_env.cards import KING, NO_CARD
from pyramid_env.layout import OVERLAPS, PYRAMID_CARDS, PYRAMID_SIZE
from pyramid_env.observation import ObservationLike, field_of

# The rows of `times`. For a pyramid card: when it is first exposed, when it can first go, and
# when it must go for the apex to go in time.
EXPOSED, GOES, DEADLINE, TIME_ROWS = range(4)
# For a seen pile card: when it next shows, and how often while a partner could use it.
SHOWS, SHOWINGS = range(2)

NEVER = 1000
_LIES_UNDER = (1 << np.arange(PYRAMID_SIZE)) @ OVERLAPS
_LIES_ON = OVERLAPS @ (1 << np.arange(PYRAMID_SIZE))


class Piles:
    """The stock and waste of one observation. Cards have the numbers that `Pairings` gives."""

    cursor: Int64
    """The top of the stock. The waste ends just before it."""
    first_unseen: Int64
    """The unseen cards run from here to the end."""
    end: Int64
    """One past the bottom of the stock."""
    redeals_left: Int64
    cycle: Int64
    """The draws in a whole pass, with its redeal."""
    last_draw: Int64
    """The time of the game's last draw, if nothing is removed."""
    lead: Int64
    """1 for an open stock, which shows a card one draw early."""


PILES = dtype_of(Piles)


def piles_of(
    observations: ObservationLike, ranks: NDArray[np.int8], rules: Rules
) -> NDArray[np.void]:
    """A `Piles` record for each observation, given the ranks that `pairings` found."""
    piles = np.empty(len(ranks), PILES)
    size = np.count_nonzero(ranks[:, PYRAMID_SIZE:], axis=1)
    stock_count = field_of(observations, "stock_count")[:, 0].astype(np.int64)
    piles["end"] = PYRAMID_SIZE + size
    piles["cursor"] = piles["end"] - stock_count
    piles["first_unseen"] = piles["end"] - field_of(observations, "unseen").sum(axis=1)
    piles["redeals_left"] = field_of(observations, "redeals_left")[:, 0]
    piles["cycle"] = size + 1
    piles["last_draw"] = stock_count + piles["redeals_left"] * piles["cycle"]
    piles["lead"] = rules.open_stock
    return piles


@compiled
def estimate_times(
    ranks: NDArray[np.int8], partners: NDArray[np.int64], piles: Piles, times: NDArray[np.int64]
) -> None:
    """Fill `times` for one observation. Entries for gone or unseen cards mean nothing."""
    for card in range(PYRAMID_SIZE):
        times[EXPOSED, card] = times[GOES, card] = NEVER * (ranks[card] != NO_CARD)
    for card in range(PYRAMID_SIZE, piles.first_unseen):
        times[SHOWS, card] = _next_showing(piles, card, 0)
    while _hasten(ranks, partners, piles, times):
        pass
    _set_deadlines(ranks, partners, piles, times)
    for card in range(PYRAMID_SIZE, piles.first_unseen):
        times[SHOWINGS, card] = _chances(piles, card, partners[card] & PYRAMID_CARDS, times)


@compiled
def _next_showing(piles: Piles, card: int, time: int) -> int:
    """The first time, from `time` on, at which a seen pile card is playable."""
    shows = card - piles.cursor + 1
    while shows < time:
        shows += piles.cycle
    return int(max(shows - piles.lead, time))


@compiled
def _hasten(
    ranks: NDArray[np.int8], partners: NDArray[np.int64], piles: Piles, times: NDArray[np.int64]
) -> bool:
    """Lower each pyramid card's times to what the others' allow. True if any changed."""
    changed = False
    for card in range(PYRAMID_SIZE - 1, -1, -1):
        if ranks[card] == NO_CARD:
            continue
        exposed = 0
        covers = _LIES_UNDER[card]
        if covers:
            exposed = max(times[GOES, lowest_bit(covers)], times[GOES, lowest_bit(covers) + 1])
        if exposed == NEVER:
            continue
        goes = (
            exposed
            if ranks[card] == KING
            else _first_pairing(partners[card], exposed, piles, times)
        )
        changed |= exposed < times[EXPOSED, card] or goes < times[GOES, card]
        times[EXPOSED, card], times[GOES, card] = (
            min(exposed, times[EXPOSED, card]),
            min(goes, times[GOES, card]),
        )
    return changed


@compiled
def _first_pairing(linked: int, exposed: int, piles: Piles, times: NDArray[np.int64]) -> int:
    """The first time at which a card that is `exposed` then meets a `linked` card."""
    first = NEVER
    unseen = count_bits(linked >> piles.first_unseen)
    if unseen:
        first = _expected_unseen(piles, unseen, exposed)
    linked &= (1 << piles.first_unseen) - 1
    while linked:
        partner = lowest_bit(linked)
        if partner < PYRAMID_SIZE:
            first = min(first, max(exposed, times[EXPOSED, partner]))
        else:
            first = min(first, _next_showing(piles, partner, exposed))
        linked = without_lowest_bit(linked)
    return first


@compiled
def _expected_unseen(piles: Piles, copies: int, time: int) -> int:
    """When the first of some unseen cards turns up, on average, after `time`."""
    span = piles.end - piles.cursor if time == 0 else piles.cycle
    return int(time + 1 + span // (copies + 1))


@compiled
def _set_deadlines(
    ranks: NDArray[np.int8], partners: NDArray[np.int64], piles: Piles, times: NDArray[np.int64]
) -> None:
    """From the apex down: a card must go by the deadlines of those that it covers."""
    for card in range(PYRAMID_SIZE):
        if ranks[card] == NO_CARD:
            continue
        deadline, above = piles.last_draw, _LIES_ON[card]
        while above:
            deadline = min(deadline, times[DEADLINE, lowest_bit(above)])
            above = without_lowest_bit(above)
        times[DEADLINE, card] = (
            deadline
            if ranks[card] == KING
            else _last_pairing(partners[card], deadline, piles, times)
        )


@compiled
def _last_pairing(linked: int, deadline: int, piles: Piles, times: NDArray[np.int64]) -> int:
    """The last time up to `deadline` at which a `linked` card is playable; below 0 if none."""
    last = -1
    unseen = count_bits(linked >> piles.first_unseen)
    if unseen:
        last = deadline - piles.cycle // (unseen + 1)
    linked &= (1 << piles.first_unseen) - 1
    while linked:
        partner = lowest_bit(linked)
        if partner >= PYRAMID_SIZE:
            last = max(last, _next_showing(piles, partner, deadline + 1) - piles.cycle)
        elif times[EXPOSED, partner] <= deadline:
            last = deadline
        linked = without_lowest_bit(linked)
    return int(last)


@compiled
def _chances(piles: Piles, card: int, linked: int, times: NDArray[np.int64]) -> int:
    """The most times that a pile card shows while one partner is exposed and still in time."""
    most = 0
    while linked:
        partner = lowest_bit(linked)
        if times[EXPOSED, partner] != NEVER:
            window = times[DEADLINE, partner] - _next_showing(piles, card, times[EXPOSED, partner])
            most = max(most, (window + piles.lead + piles.cycle) // piles.cycle)
        linked = without_lowest_bit(linked)
    return most
