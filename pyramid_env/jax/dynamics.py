"""The rules of one game, as pure functions of what its player knows.

Nothing is hidden in the state: an unseen card gets its rank at the moment that it is turned up.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from ..actions import ACTION_OF_SLOTS, ACTIONS, DRAW, SLOT_PAIRS
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, new_deck, rank_of
from ..layout import (
    DECK_SIZES,
    LANE_OF,
    LANES,
    OVERLAPS,
    PYRAMID_SIZE,
    PYRAMID_SIZES,
    SLOTS,
    STOCK_SIZE,
    STOCK_SLOT,
    WASTE_SLOT,
)
from ..rules import Rules

_IN_LANE = LANE_OF[:, None] == np.arange(LANES)  # By position and lane.
_IN_ACTION = (np.arange(SLOTS)[:, None, None] == SLOT_PAIRS).any(axis=2)  # By slot and removal.
_RANKS = np.arange(ACE, KING + 1, dtype=np.int8)


class State(NamedTuple):
    """Cards are ranks, and 0 is no card. Each field is `int8`, but for the last three."""

    pyramid: Array  # By position.
    stock: Array  # From its top, with 0 where a card is unseen.
    waste: Array  # From its top.
    unseen: Array  # For each rank from the Ace, the cards never yet seen.
    stock_count: Array
    redeals_left: Array
    legal: Array  # A bool for each action. None is legal once the game is over.
    steps: Array  # Since the deal, illegal ones included.
    salt: Array  # Random bits from the deal, mixed into each key. They say nothing about any card.


def deal(key: Array, rules: Rules) -> State:
    deck = jnp.int8([rank_of(card) for card in new_deck(DECK_SIZES[rules.rows])])
    size = PYRAMID_SIZES[rules.rows]
    key, salt_key = jax.random.split(key)
    face_up = jax.random.permutation(key, deck)[: size + rules.open_stock]
    state = State(
        pyramid=jnp.pad(face_up[:size], (0, PYRAMID_SIZE - size)),
        stock=jnp.pad(face_up[size:], (0, STOCK_SIZE - rules.open_stock)),
        waste=jnp.zeros(STOCK_SIZE, jnp.int8),
        unseen=_count_ranks(deck) - _count_ranks(face_up),
        stock_count=jnp.int8(len(deck) - size),
        redeals_left=jnp.int8(rules.passes - 1),
        legal=jnp.zeros(ACTIONS, bool),
        steps=jnp.int32(0),
        salt=jax.random.bits(salt_key, dtype=jnp.uint32),
    )
    return varying_as(state.salt, state._replace(legal=_legal_actions(state, rules)))


def play(key: Array, state: State, action: Array, rules: Rules) -> State:
    """Make a legal move. `key` picks the rank of any card that it turns up."""
    # A closed stock's card turns up as it is drawn, and an open stock's once it is on top.
    ready_to_draw = state if rules.open_stock else _turn_up(key, state)
    drawn = _draw(ready_to_draw)
    redealt = _redeal(state)
    removed = _remove(state, action, rules)
    stock_turned = either(state.stock_count > 0, drawn, redealt)
    moved = either(action == DRAW, stock_turned, removed)
    shown = _turn_up(key, moved) if rules.open_stock else moved
    return shown._replace(legal=_legal_actions(shown, rules))


def playable(state: State, rules: Rules) -> Array:
    """The rank in each slot."""
    lanes = _sums(_exposed(state.pyramid), _IN_LANE)  # A lane never has two.
    return jnp.concatenate([lanes, state.waste[:1], state.stock[:1] * rules.open_stock])


def coverage(pyramid: Array) -> Array:
    """How many cards overlap each place."""
    return _sums(pyramid != NO_CARD, OVERLAPS)


def cards_left(state: State, rules: Rules) -> Array:
    """Of those that a win needs."""
    in_piles = state.stock_count + _count(state.waste) if rules.clear_all else 0
    return _count(state.pyramid) + in_piles


def either(condition: Array, if_so: State, if_not: State) -> State:
    return State(*(jnp.where(condition, a, b) for a, b in zip(if_so, if_not, strict=True)))


def varying_as(value: Array, state: State) -> State:
    """The same state, of which `shard_map` knows that it differs between devices if `value` does.

    A loop's carry must vary from its start, and a field that is made from constants does not.
    """
    return either(value == 0, state, state)


def _legal_actions(state: State, rules: Rules) -> Array:
    ranks = playable(state, rules)
    ranks = jnp.where(ranks == NO_CARD, -KING, ranks)  # Or a King would pair with an empty slot.
    totals = _sums(ranks, _IN_ACTION)
    removals = totals == PAIR_TOTAL
    if rules.overlap:
        removals |= _overlapping_pairs(state.pyramid)
    can_draw = (state.stock_count > 0) | (state.redeals_left > 0) & (state.waste[0] != NO_CARD)
    return jnp.append(removals, can_draw) & (cards_left(state, rules) > 0)


def _remove(state: State, action: Array, rules: Rules) -> State:
    first, second = jnp.int8(SLOT_PAIRS)[jnp.clip(action, 0, DRAW - 1)]
    if not rules.overlap:
        return _take(state, first, second)
    # The first slot's card may be exposed only once the second's has gone.
    is_king, half_way = playable(state, rules)[second] == KING, _take(state, second, second)
    return either(is_king, half_way, _take(half_way, first, first))


def _take(state: State, first: Array, second: Array) -> State:
    """Take away the cards in two slots, which may be the same."""

    def is_named(slots: Any) -> Array:
        return (first == np.int8(slots)) | (second == np.int8(slots))

    is_taken = is_named(LANE_OF) & (coverage(state.pyramid) == 0)
    return state._replace(
        pyramid=jnp.where(is_taken, NO_CARD, state.pyramid),
        waste=jnp.where(is_named(WASTE_SLOT), _without_top(state.waste), state.waste),
        stock=jnp.where(is_named(STOCK_SLOT), _without_top(state.stock), state.stock),
        stock_count=state.stock_count - is_named(STOCK_SLOT),
    )


def _draw(state: State) -> State:
    return state._replace(
        waste=jnp.concatenate([state.stock[:1], state.waste[:-1]]),
        stock=_without_top(state.stock),
        stock_count=state.stock_count - 1,
    )


def _redeal(state: State) -> State:
    count = _count(state.waste)
    from_bottom = count - 1 - np.arange(STOCK_SIZE, dtype=np.int8)
    return state._replace(
        stock=jnp.where(from_bottom >= 0, state.waste[from_bottom], NO_CARD),
        waste=jnp.zeros_like(state.waste),
        stock_count=count,
        redeals_left=state.redeals_left - 1,
    )


def _turn_up(key: Array, state: State) -> State:
    """If the top of the stock is unseen, it becomes any one of the unseen cards."""
    up_to_rank = _sums(state.unseen, _RANKS[:, None] <= _RANKS)
    unseen_count = up_to_rank[-1]
    # No two cards of a game turn up at the same count, so one key can serve for them all.
    card_key = jax.random.fold_in(key, state.salt + jnp.uint32(unseen_count))
    rank = ACE + _count(up_to_rank <= jax.random.uniform(card_key) * unseen_count)
    seen = state._replace(
        stock=jnp.append(rank, state.stock[1:]), unseen=state.unseen - (rank == _RANKS)
    )
    return either((state.stock_count > 0) & (state.stock[0] == NO_CARD), seen, state)


def _overlapping_pairs(pyramid: Array) -> Array:
    """The removals that pair an exposed card with one that it alone covers."""
    cover, covered = np.nonzero(OVERLAPS)
    alone = (_exposed(pyramid)[cover] != NO_CARD) & (coverage(pyramid)[covered] == 1)
    actions = ACTION_OF_SLOTS[LANE_OF[cover], LANE_OF[covered]]
    are_pairs = alone & (pyramid[cover] + pyramid[covered] == PAIR_TOTAL)
    return _sums(are_pairs, actions[:, None] == np.arange(DRAW)) > 0


def _exposed(pyramid: Array) -> Array:
    return jnp.where(coverage(pyramid) == 0, pyramid, NO_CARD)


def _sums(values: Array, groups: NDArray[Any]) -> Array:
    """A sum for each column of `groups`. XLA does it fastest as a product of floats."""
    return jnp.int8(jnp.float32(values) @ groups.astype(np.float32))


def _without_top(pile: Array) -> Array:
    return jnp.pad(pile[1:], (0, 1))


def _count(cards: Array) -> Array:
    return _sums(cards != NO_CARD, np.ones(len(cards)))


def _count_ranks(cards: Array) -> Array:
    return jnp.sum(cards == _RANKS[:, None], axis=1, dtype=jnp.int8)
