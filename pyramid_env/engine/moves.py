"""The rules: which moves are legal, and what each one does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.bits import count_bits, has_bit, lowest_bit, without_lowest_bit
from .._support.chunks import BYTE_BITS, WORD, load_word, store_word, sum_test
from .._support.jit import compiled
from ..actions import DRAW, FIRST_SLOT, SECOND_SLOT
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, RANK_BITS
from ..layout import LANES, STOCK_SIZE, STOCK_SLOT, WASTE_SLOT
from ..numbering import STOCK_TOP, cards_of_action
from ..rules import makes_a_win
from .shapes import EXPOSED, NO_POSITION, OVERLAP_ACTIONS, PRESENT_BITS, SHAPE_AFTER
from .state import GameRecord

_LANE_BYTES = (1 << BYTE_BITS * LANES) - 1

# For each shape: where to read each lane's card, and a word that keeps the ranks of real ones.
_LANE_POSITIONS = np.pad(np.maximum(EXPOSED, 0), [(0, 0), (0, WORD - LANES)])
_LANE_RANKS = (EXPOSED != NO_POSITION) @ (RANK_BITS << BYTE_BITS * np.arange(LANES))

# One bit for each removal that the slots' ranks allow. A King's action names its slot twice.
_removals = sum_test(
    FIRST_SLOT, SECOND_SLOT, np.where(FIRST_SLOT == SECOND_SLOT, 2 * KING, PAIR_TOTAL)
)
_makes_a_win = compiled(makes_a_win)


@compiled
def is_won(game: GameRecord) -> bool:
    return bool(_makes_a_win(game.cleared, game.cards_to_clear))


@compiled
def is_over(game: GameRecord) -> bool:
    return bool(game.legal == 0)


@compiled
def is_legal(game: GameRecord, action: int) -> bool:
    return has_bit(game.legal, action)


@compiled
def play(game: GameRecord, action: int) -> None:
    """Make a legal move."""
    move_cards(game, action)
    see_stock_top(game)
    update_piles(game)


@compiled
def move_cards(game: GameRecord, action: int) -> None:
    """The first part of a move: it turns up no open stock, and `update_piles` must follow."""
    game.last_action = action
    game.last_cards[0] = game.last_cards[1] = NO_CARD
    if action != DRAW:
        # Under `overlap` the first slot's card may be exposed only once the second's has gone.
        card = game.last_cards[0] = _remove(game, SECOND_SLOT[action])
        if card & RANK_BITS != KING:
            game.last_cards[0], game.last_cards[1] = _remove(game, FIRST_SLOT[action]), card
        update_lanes(game)
    elif game.stock_count > 0:
        game.last_cards[0] = _draw(game)
    else:
        _redeal(game)


@compiled
def _remove(game: GameRecord, slot: int) -> int:
    """Take away a slot's card, and return it."""
    if slot == WASTE_SLOT:
        card = game.waste[STOCK_SIZE - game.waste_count]
        game.waste_count -= 1
    elif slot == STOCK_SLOT:
        card = game.stock[STOCK_SIZE - game.stock_count]
        game.stock_count -= 1
    else:
        position = EXPOSED[game.shape_id, slot]
        card, game.pyramid[position] = game.pyramid[position], NO_CARD
        game.shape_id = SHAPE_AFTER[game.shape_id, slot]
    return int(card)


@compiled
def _draw(game: GameRecord) -> int:
    """Turn the top of the stock onto the waste, and return it."""
    card: int = game.stock[STOCK_SIZE - game.stock_count]
    _see_top_card(game)
    game.stock_count -= 1
    game.waste_count += 1
    game.waste[STOCK_SIZE - game.waste_count] = card
    return card


@compiled
def _redeal(game: GameRecord) -> None:
    """Turn the waste over to be the stock."""
    count = game.waste_count
    for index in range(count):
        game.stock[STOCK_SIZE - 1 - index] = game.waste[STOCK_SIZE - count + index]
    game.stock_count = count
    game.waste_count = 0
    game.redeals_left -= 1


@compiled
def is_top_card_unseen(game: GameRecord) -> bool:
    return bool(0 < game.stock_count == game.unseen_count)


@compiled
def is_turning(game: GameRecord) -> bool:
    """Whether an open stock is about to show a card."""
    return bool(game.rules.open_stock and is_top_card_unseen(game))


@compiled
def _see_top_card(game: GameRecord) -> None:
    """Count the top of the stock as seen, unless it already is."""
    is_new = game.stock_count == game.unseen_count
    game.unseen[(game.stock[STOCK_SIZE - game.stock_count] & RANK_BITS) - ACE] -= is_new
    game.unseen_count -= is_new


@compiled
def see_stock_top(game: GameRecord) -> None:
    """Turn up the top card, if the stock is open."""
    if game.rules.open_stock and game.stock_count > 0:
        _see_top_card(game)


@compiled
def update_lanes(game: GameRecord) -> None:
    """Bring the lane slots and the cleared cards up to date. `update_piles` must follow."""
    in_piles = game.rules.clear_all * (game.stock_count + game.waste_count)
    game.cleared = game.cards_to_clear - count_bits(PRESENT_BITS[game.shape_id]) - in_piles
    cards: Any = 0
    for lane in range(LANES):
        cards |= np.uint8(game.pyramid[_LANE_POSITIONS[game.shape_id, lane]]) << BYTE_BITS * lane
    store_word(game.playable, 0, cards & _LANE_RANKS[game.shape_id])


@compiled
def update_piles(game: GameRecord) -> None:
    """Bring the two pile slots, and with them the legal actions, up to date."""
    ranks = load_word(game.playable, 0) & _LANE_BYTES
    ranks |= _top_rank(game.waste, game.waste_count) << BYTE_BITS * WASTE_SLOT
    store_word(game.playable, 0, ranks)
    stock_top = NO_CARD
    if game.rules.open_stock:
        stock_top = NO_CARD if is_top_card_unseen(game) else _top_rank(game.stock, game.stock_count)
        game.playable[STOCK_SLOT] = stock_top
    game.legal = 0 if is_won(game) else _removals(ranks, stock_top) | _can_draw(game) << DRAW
    if game.rules.overlap:
        game.legal |= _overlapping_pairs(game)


@compiled
def _overlapping_pairs(game: GameRecord) -> int:
    """The actions that pair an exposed card with one that it alone covers."""
    pairs, candidates = 0, OVERLAP_ACTIONS[game.shape_id]
    while candidates:
        action, candidates = lowest_bit(candidates), without_lowest_bit(candidates)
        covered, cover = cards_of_action(
            action, game.pyramid, PRESENT_BITS[game.shape_id], STOCK_TOP
        )
        total = (game.pyramid[covered] & RANK_BITS) + (game.pyramid[cover] & RANK_BITS)
        pairs |= (total == PAIR_TOTAL) << action
    return pairs


@compiled
def _top_rank(pile: NDArray[np.int8], count: int) -> int:
    return int(pile[STOCK_SIZE - count] & RANK_BITS) if count else NO_CARD


@compiled
def _can_draw(game: GameRecord) -> int:
    """1 if a draw or a redeal is possible, and otherwise 0."""
    return int(np.int64((game.stock_count > 0) | (game.redeals_left > 0) & (game.waste_count > 0)))
