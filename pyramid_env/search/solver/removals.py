"""The search's moves: the earliest removal not yet ruled out, which it takes or declines.

A removal made now is never worse than the same removal made later. So once it has been tried,
it is declined for good, and the links show at once whether its cards can do without it.
"""

from ..._support.bits import count_bits, has_bit, highest_bit, lowest_bit, without_lowest_bit
from ..._support.jit import compiled
from ...cards import PAIR_TOTAL
from ...layout import LIES_ON
from ...numbering import NONE
from .links import committed_to, link
from .node import (
    COVERED_ONCE_BITS,
    EXPOSED_BITS,
    FIRST_TALON_CARD,
    Cards,
    Node,
    partners,
    remove,
    remove_exposed_kings,
    set_links,
    stock_cards,
    waste_cards,
)

EXHAUSTED = -1


@compiled
def next_removal(cards: Cards, position: Node) -> tuple[int, int]:
    """Draw until a removal is possible, and return its cards: a King twice, or NONE twice."""
    if position.draws_left == EXHAUSTED:
        return NONE, NONE
    exposed = unvisited = EXPOSED_BITS[position.shape_id]
    wanted = 0
    while unvisited:
        card = lowest_bit(unvisited)
        linked = partners(cards, position, card)
        # Only `overlap` links a card to one that it lies on.
        in_reach = linked & (exposed | LIES_ON[card] & COVERED_ONCE_BITS[position.shape_id])
        if in_reach:
            return card, lowest_bit(in_reach)
        wanted |= linked
        unvisited = without_lowest_bit(unvisited)
    while True:
        first, second = _talon_removal(cards, position, wanted)
        if first != NONE or not _draw(cards, position):
            return first, second


@compiled
def _talon_removal(cards: Cards, position: Node, wanted: int) -> tuple[int, int]:
    """A removal that uses the top of a pile, or NONE twice. Exposed cards need those `wanted`."""
    exposed = EXPOSED_BITS[position.shape_id]
    waste, stock = waste_cards(position), stock_cards(position)
    waste_top, stock_top = highest_bit(waste), lowest_bit(stock)
    if waste and has_bit(wanted, waste_top):
        return waste_top, lowest_bit(partners(cards, position, waste_top) & exposed)
    if waste and has_bit(cards.kings & ~position.declined_kings, waste_top):
        return waste_top, waste_top
    if cards.rules.open_stock and stock:
        if has_bit(wanted, stock_top):
            return stock_top, lowest_bit(partners(cards, position, stock_top) & exposed)
        if waste and _may_pair_in_talon(cards, position, waste_top, stock_top):
            return waste_top, stock_top
        if cards.rules.clear_all and has_bit(cards.kings, stock_top):  # It may be the winning move.
            return stock_top, stock_top
    return NONE, NONE


@compiled
def _may_pair_in_talon(cards: Cards, position: Node, first: int, second: int) -> bool:
    """Whether two talon cards are linked, and removing them has not been declined."""
    rank = cards.rank[first]
    if rank + cards.rank[second] != PAIR_TOTAL:
        return False
    allowed = position.links[rank] & ~position.declined[rank]
    return bool(allowed & link(cards.index[first], cards.index[second]))


@compiled
def _draw(cards: Cards, position: Node) -> bool:
    """Draw or redeal, unless that is impossible or can show nothing new."""
    stock = stock_cards(position)
    if position.draws_left == 0 or not (stock or position.redeals_left):
        return False
    position.draws_left -= 1
    position.cost += 1
    if not stock:
        position.cursor = FIRST_TALON_CARD
        position.redeals_left -= 1
    elif cards.rules.open_stock and has_bit(cards.kings, lowest_bit(stock)):
        remove(position, lowest_bit(stock))  # It costs what a draw would, and covers nothing.
    else:
        position.cursor = lowest_bit(stock) + 1
    return True


@compiled
def take(cards: Cards, position: Node, first: int, second: int) -> None:
    """Remove a pair, whose first may lie on its second; or a King that is given twice."""
    remove(position, first)
    if second != first:
        remove(position, second)
        rank = cards.rank[first]
        links = committed_to(position.links[rank], cards.index[first], cards.index[second])
        set_links(position, rank, links)
    position.cost += 1
    settle(cards, position)


@compiled
def settle(cards: Cards, position: Node) -> None:
    """Make a position ready to be searched."""
    remove_exposed_kings(cards, position)
    position.draws_left = count_bits(position.talon)


@compiled
def decline(cards: Cards, position: Node, first: int, second: int) -> None:
    """Rule a removal out for good, and exhaust the position if it cannot win without it."""
    rank, pair = cards.rank[first], link(cards.index[first], cards.index[second])
    if first == second:
        position.declined_kings |= 1 << first
        alive = not cards.rules.clear_all
    elif min(first, second) >= FIRST_TALON_CARD and not cards.rules.clear_all:
        position.declined[rank] |= pair
        alive = True
    else:
        alive = set_links(position, rank, position.links[rank] & ~pair)
    if not alive:
        position.draws_left = EXHAUSTED
