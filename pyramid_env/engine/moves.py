"""The rules: which moves are legal, and what each one does."""

import numpy as np

from ..actions import DRAW, FIRST_SLOT, KING_ACTION, SECOND_SLOT
from ..cards import ACE, KING, NO_CARD, PAIR_TOTAL, RANK_BITS
from ..jit import compiled
from ..layout import LANES, SLOTS, STOCK_SIZE, STOCK_SLOT, WASTE_SLOT
from .shapes import EXPOSED, NO_POSITION, SHAPE_AFTER
from .state import NO_ACTION, Record
from .words import EACH_BYTE, equal_bytes, has_bit, load_word, lowest_bit, without_lowest_bit

KING_ACTION_BITS = sum(1 << int(action) for action in KING_ACTION)

# _PARTNER_WORD[rank] holds the rank's partner in every byte. An empty slot and a King also total
# 13, so theirs hold a value that no slot does.
_PARTNER_WORD = np.array(
    [(PAIR_TOTAL - rank) * EACH_BYTE if ACE <= rank < KING else -1 for rank in range(KING + 1)]
)


@compiled
def is_won(game: Record) -> bool:
    return bool(game.cleared == game.cards_to_clear)


@compiled
def is_over(game: Record) -> bool:
    return bool(game.legal == 0)


@compiled
def is_legal(game: Record, action: int) -> bool:
    return has_bit(game.legal, action)


@compiled
def forced_action(legal: int) -> int:
    """The first King, or else the only move. NO_ACTION where there is a choice or no move."""
    if legal & KING_ACTION_BITS:
        return int(lowest_bit(legal & KING_ACTION_BITS))
    if legal and not without_lowest_bit(legal):
        return int(lowest_bit(legal))
    return NO_ACTION


@compiled
def play(game: Record, action: int) -> None:
    """Make a legal move."""
    move_cards(game, action)
    see_stock_top(game)
    update_playable(game)


@compiled
def move_cards(game: Record, action: int) -> None:
    game.last_action = action
    game.last_cards[0] = game.last_cards[1] = NO_CARD
    if action != DRAW:
        game.last_cards[0] = _remove(game, FIRST_SLOT[action])
        if SECOND_SLOT[action] != FIRST_SLOT[action]:
            game.last_cards[1] = _remove(game, SECOND_SLOT[action])
        update_lanes(game)
    elif game.stock_count > 0:
        game.last_cards[0] = _draw(game)
    else:
        _redeal(game)


@compiled
def _remove(game: Record, slot: int) -> int:
    if slot == WASTE_SLOT:
        card = game.waste[STOCK_SIZE - game.waste_count]
        game.waste_count -= 1
    elif slot == STOCK_SLOT:
        card = game.stock[STOCK_SIZE - game.stock_count]
        game.stock_count -= 1
    else:
        position = EXPOSED[game.shape_id, slot]
        card = game.pyramid[position]
        game.pyramid[position] = NO_CARD
        game.shape_id = SHAPE_AFTER[game.shape_id, slot]
    game.cleared += slot < LANES or game.clear_all
    return int(card)


@compiled
def _draw(game: Record) -> int:
    card: int = game.stock[STOCK_SIZE - game.stock_count]
    _see_top_card(game)
    game.stock_count -= 1
    game.waste_count += 1
    game.waste[STOCK_SIZE - game.waste_count] = card
    return card


@compiled
def _redeal(game: Record) -> None:
    count = game.waste_count
    for depth in range(count):
        game.stock[STOCK_SIZE - 1 - depth] = game.waste[STOCK_SIZE - count + depth]
    game.stock_count = count
    game.waste_count = 0
    game.redeals_left -= 1


@compiled
def is_top_card_unseen(game: Record) -> bool:
    return bool(0 < game.stock_count == game.unseen_count)


@compiled
def _see_top_card(game: Record) -> None:
    if is_top_card_unseen(game):
        game.unseen[(game.stock[STOCK_SIZE - game.stock_count] & RANK_BITS) - ACE] -= 1
        game.unseen_count -= 1


@compiled
def see_stock_top(game: Record) -> None:
    if game.open_stock:
        _see_top_card(game)


@compiled
def update_lanes(game: Record) -> None:
    for lane in range(LANES):
        position = EXPOSED[game.shape_id, lane]
        game.playable[lane] = (game.pyramid[position] & RANK_BITS) * (position != NO_POSITION)


@compiled
def update_playable(game: Record) -> None:
    """Bring the two pile slots and the legal actions up to date."""
    stock_is_playable = game.open_stock and game.stock_count > game.unseen_count
    waste_top = game.waste[STOCK_SIZE - max(game.waste_count, 1)] & RANK_BITS
    stock_top = game.stock[STOCK_SIZE - max(game.stock_count, 1)] & RANK_BITS
    game.playable[WASTE_SLOT] = waste_top * (game.waste_count > 0)
    game.playable[STOCK_SLOT] = stock_top * stock_is_playable
    game.legal = 0 if is_won(game) else _removals(game) | _can_draw(game) << DRAW


@compiled
def _can_draw(game: Record) -> np.int64:
    return np.int64((game.stock_count > 0) | (game.redeals_left > 0) & (game.waste_count > 0))


@compiled
def _removals(game: Record) -> int:
    """One bit for each legal removal. A slot's actions are its King, then its later partners."""
    slots_from_second = load_word(game.playable, 1)
    removals = 0
    for slot in range(SLOTS):
        rank = game.playable[slot]
        later_partners = equal_bytes(slots_from_second, _PARTNER_WORD[rank]) >> slot
        removals |= (later_partners << 1 | (rank == KING)) << KING_ACTION[slot]
    return removals
