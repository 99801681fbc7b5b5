"""Optimistic estimates, which prune a position only when no line from it could do better."""

from ..._support.bits import count_bits, highest_bit, lowest_bit, without_lowest_bit
from ..._support.jit import compiled
from ...cards import ACE, KING, PAIR_TOTAL, PAIRS
from ...engine.shapes import EMPTY_SHAPE, PRESENT_BITS, SHAPE_AFTER
from ...layout import LANE_OF, LIES_ON
from .node import EXPOSED_BITS, Cards, Node, all_of_rank, partners, stock_cards


@compiled
def fewest_removals(cards: Cards, position: Node) -> int:
    """A lower bound on the removals that a win still takes."""
    to_clear = PRESENT_BITS[position.shape_id] | (position.talon if cards.rules.clear_all else 0)
    removals = count_bits(to_clear & cards.kings)
    for rank in range(ACE, PAIRS + 1):
        low, high = all_of_rank(cards, rank), all_of_rank(cards, PAIR_TOTAL - rank)
        removals += max(count_bits(to_clear & low), count_bits(to_clear & high))
    return int(removals)


@compiled
def may_finish_this_pass(cards: Cards, position: Node) -> bool:
    """Whether the pyramid could go with no redeal, if a card could pair any number of times."""
    shape, stock = position.shape_id, stock_cards(position)
    met = 0  # Pyramid cards that have been exposed.
    loose = cards.kings  # Cards that could go as soon as they are playable.
    if cards.rules.overlap:
        loose |= _lying_on_a_partner(cards, position)
    while shape != EMPTY_SHAPE:
        exposed = EXPOSED_BITS[shape]
        loose |= _partners_of_any(cards, position, exposed & ~met)
        met |= exposed
        going = exposed & loose
        if not going:
            in_reach = _waste_in_reach(position.talon & ~stock, loose)
            if cards.rules.open_stock and stock:
                loose = _pair_with_waste(cards, position, stock, loose)
                in_reach = _waste_in_reach(position.talon & ~stock, loose) | stock & -stock
            going = exposed & _partners_of_any(cards, position, in_reach & loose)
        if going:
            shape = _without(shape, going)
        elif stock:
            stock = without_lowest_bit(stock)
        else:
            return False
    return True


@compiled
def _lying_on_a_partner(cards: Cards, position: Node) -> int:
    found, unvisited = 0, PRESENT_BITS[position.shape_id] & ~cards.kings
    while unvisited:
        card, unvisited = lowest_bit(unvisited), without_lowest_bit(unvisited)
        found |= (partners(cards, position, card) & LIES_ON[card] != 0) << card
    return found


@compiled
def _waste_in_reach(waste: int, loose: int) -> int:
    """The waste from its top down to the first card that cannot have gone."""
    return int(waste & -(1 << max(highest_bit(waste & ~loose), 0)))


@compiled
def _pair_with_waste(cards: Cards, position: Node, stock: int, loose: int) -> int:
    """Add the stock top, and the waste cards that it could take, to the loose cards."""
    top = lowest_bit(stock)
    mates = 0 if cards.rank[top] == KING else partners(cards, position, top)
    # Each mate could uncover another, so all of them count as loose while looking.
    mates &= _waste_in_reach(position.talon & ~stock, loose | mates)
    return int(loose | mates | (mates != 0) << top)


@compiled
def _partners_of_any(cards: Cards, position: Node, members: int) -> int:
    """The set of cards that some card in `members` may pair with."""
    linked = 0
    members &= ~cards.kings
    while members:
        linked |= partners(cards, position, lowest_bit(members))
        members = without_lowest_bit(members)
    return linked


@compiled
def _without(shape: int, exposed_cards: int) -> int:
    """The shape once a set of exposed cards is gone."""
    while exposed_cards:
        shape = SHAPE_AFTER[shape, LANE_OF[lowest_bit(exposed_cards)]]
        exposed_cards = without_lowest_bit(exposed_cards)
    return shape
