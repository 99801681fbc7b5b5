"""The card network's input: a graph with a node for each card that is left.

A node says where its card lies, and whether it is a King. Links say which cards total 13, which
share a rank, and which lies over which. No rank is named and nothing is estimated. The unseen cards
of one rank cannot be told apart, so they share a node. Stored weights depend on these inputs.
"""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import DRAW, Rules
from pyramid_env._support.bits import (
    count_bits,
    first_bits,
    has_bit,
    lowest_bit,
    without_lowest_bit,
)
from pyramid_env._support.errors import InputError
from pyramid_env._support.jit import compiled, kernel
from pyramid_env.cards import ACE, KING, NO_CARD, PAIR_TOTAL, RANKS, SUITS
from pyramid_env.layout import (
    LIES_ON,
    LIES_UNDER,
    PYRAMID_SIZE,
    STOCK_SIZE,
    STOCK_SLOT,
    WASTE_SLOT,
)
from pyramid_env.numbering import NONE, cards_of_action, cards_present, number_cards
from pyramid_env.observation import Observation, ObservationLike, checked_fields
from pyramid_env.rules import cannot_pair

KEYS = ("action_mask", "pyramid", "redeals_left", "stock", "stock_count", "unseen", "waste")

KEYS_WITHOUT_MEMORY = ("action_mask", "playable", "pyramid", "redeals_left", "stock_count")
PARTNER, COVERED_BY, COVERS, SAME_RANK, LINK_KINDS = range(5)

# A node's tags are numbers from these runs. Its first vector is the sum of one for each tag.
_MOST_REDEALS = 3
_COUNTS = STOCK_SIZE + 1
_RUNS = (PYRAMID_SIZE, 3, _COUNTS, _COUNTS, _COUNTS, _COUNTS, SUITS + 1, _MOST_REDEALS + 1, 1, 1, 1)
(
    POSITION,
    COVER_COUNT,
    WASTE_DEPTH,
    DRAW_ORDER,  # Through the stock from its top, and on through the waste once it is turned over.
    STOCK_COUNT,
    WASTE_COUNT,
    UNSEEN_COPIES,
    REDEALS_LEFT,
    IN_STOCK,
    IS_KING,
    ALL_SEEN,
    TAGS,
) = accumulate(_RUNS, initial=0)

# Cards have the numbers that `numbering` gives, and then each unseen rank has one.
MOST_CARDS = 63
_MOST_TAGS_A_NODE = 7
_MOST_LINKS_A_NODE = 2 * SUITS + 3

Indices = NDArray[np.int32]


class CardGraph(NamedTuple):
    """The graphs of `n` games as one. Nodes, tags and links are in order of game and then card.

    Attributes:
        games: Each node's game.
        tags: `(_, 2)`: a node, and a tag that it has.
        links: `(_, 3)`: the node that receives a message, the kind of link, and the sender.
        removals: `(_, 4)`: for each legal one, its game, its action and its cards' nodes.
        sizes: Each game's number of nodes.
    """

    games: Indices
    tags: Indices
    links: Indices
    removals: Indices
    sizes: Indices


class _Seen(NamedTuple):
    pyramid: NDArray[np.int8]
    waste: NDArray[np.int8]
    stock: NDArray[np.int8]
    unseen: NDArray[np.int8]
    stock_count: NDArray[np.int8]
    redeals_left: NDArray[np.int8]
    action_mask: NDArray[np.int8]


class _Cards(NamedTuple):
    """One game's cards. The piles end just before `cursor`, `first_unseen` and `end`."""

    ranks: NDArray[np.int8]
    of_rank: NDArray[np.int64]
    present: int
    cursor: int
    first_unseen: int
    end: int


def face_up(observations: ObservationLike) -> Observation:
    """Without the memory keys: a batch whose piles hold only their playable cards."""
    fields = checked_fields(observations, KEYS_WITHOUT_MEMORY)
    for key, slot in (("waste", WASTE_SLOT), ("stock", STOCK_SLOT)):
        fields[key] = np.pad(fields["playable"][:, [slot]], [(0, 0), (0, STOCK_SIZE - 1)])
    return fields | {"unseen": np.zeros((len(fields["playable"]), RANKS), np.int8)}


def card_graph(observations: ObservationLike, rules: Rules) -> CardGraph:
    """The graph of a batch of observations. Needs the memory keys."""
    fields = checked_fields(observations, KEYS)
    seen = _Seen._make(fields[key] for key in _Seen._fields)
    count = len(seen.pyramid)
    nodes = sum(int(np.count_nonzero(cards)) for cards in seen[:4])
    graph = CardGraph(
        np.empty(0, np.int32),
        np.empty((nodes * _MOST_TAGS_A_NODE, 2), np.int32),
        np.empty((nodes * _MOST_LINKS_A_NODE, 3), np.int32),
        np.empty((np.count_nonzero(seen.action_mask[:, :DRAW]), 4), np.int32),
        np.empty(count, np.int32),
    )
    scratch = np.empty(PYRAMID_SIZE + 3 * STOCK_SIZE, np.int8), np.empty(KING + 1, np.int64)
    done, tags, links = _fill(seen, cannot_pair(rules), graph, *scratch)
    if done < count:
        raise InputError(f"observation {done} is impossible: its cards are not from one deck")
    for row, *_ in graph.removals[(graph.removals == NONE).any(axis=1)]:
        raise InputError(f"observation {row} is impossible: its mask plays from an empty slot")
    games = np.arange(count, dtype=np.int32).repeat(graph.sizes)
    return graph._replace(games=games, tags=graph.tags[:tags], links=graph.links[:links])


def node_ranks(observations: ObservationLike) -> NDArray[np.int64]:
    """The rank of each node of `card_graph`, which the graph itself does not tell."""
    seen = checked_fields(observations, KEYS)
    unseen = (seen["unseen"] > 0) * np.arange(ACE, KING + 1)
    ranks = np.hstack([seen["pyramid"], seen["waste"][:, ::-1], seen["stock"], unseen])
    return np.extract(ranks != NO_CARD, ranks)


@kernel
def _fill(
    seen: _Seen,
    barred: NDArray[np.int64],
    graph: CardGraph,
    ranks: NDArray[np.int8],
    of_rank: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Returns how many games, tags and links it wrote. It stops at an impossible game."""
    node = tags = links = removals = 0
    for row in range(len(seen.pyramid)):
        cards = _cards_of(seen, row, ranks, of_rank)
        if not _fit_one_deck(cards, seen.stock_count[row, 0]):
            return row, tags, links
        first_node, graph.sizes[row] = node, count_bits(cards.present)
        for card in range(cards.end):
            if has_bit(cards.present, card):
                tags = _tag_place(graph.tags, tags, node, seen, row, cards, card)
                tags = _tag_board(graph.tags, tags, node, seen, row, cards)
                links = _link(graph.links, links, first_node, cards, card, barred)
                node += 1
        for action in range(DRAW):
            if seen.action_mask[row, action]:
                _note_removal(graph.removals[removals], row, action, first_node, cards)
                removals += 1
    return len(seen.pyramid), tags, links


@compiled
def _cards_of(seen: _Seen, row: int, ranks: NDArray[np.int8], of_rank: NDArray[np.int64]) -> _Cards:
    waste = seen.waste[row, : _pile_size(seen.waste[row])]
    stock = seen.stock[row, : _pile_size(seen.stock[row])]
    number_cards(ranks, seen.pyramid[row], waste, stock)
    cursor = PYRAMID_SIZE + len(waste)
    end = first_unseen = cursor + len(stock)
    for rank in range(ACE, KING + 1):
        ranks[end] = rank
        end += seen.unseen[row, rank - ACE] > 0
    for rank in range(KING + 1):
        of_rank[rank] = 0
    for card in range(min(end, MOST_CARDS)):
        of_rank[ranks[card]] |= (ranks[card] != NO_CARD) << card
    present = cards_present(ranks, min(end, MOST_CARDS))
    return _Cards(ranks, of_rank, present, cursor, first_unseen, end)


@compiled
def _pile_size(pile: NDArray[np.int8]) -> int:
    return int(lowest_bit(~cards_present(pile, STOCK_SIZE)))


@compiled
def _fit_one_deck(cards: _Cards, stock_count: int) -> bool:
    """Only what keeps the tags and links in bounds: callers may hide cards, or mix rules."""
    fits = cards.end - cards.cursor <= stock_count <= STOCK_SIZE - (cards.cursor - PYRAMID_SIZE)
    for rank in range(ACE, KING + 1):
        fits &= count_bits(cards.of_rank[rank]) <= SUITS
    return fits


@compiled
def _tag(tags: Indices, count: int, node: int, tag: int, applies: Any = True) -> int:
    tags[count, 0], tags[count, 1] = node, tag
    return count + 1 if applies else count


@compiled
def _tag_place(
    tags: Indices, count: int, node: int, seen: _Seen, row: int, cards: _Cards, card: int
) -> int:
    if card < PYRAMID_SIZE:
        count = _tag(tags, count, node, POSITION + card)
        count = _tag(tags, count, node, COVER_COUNT + count_bits(_lying_over(cards, card)))
    elif card < cards.cursor:
        count = _tag(tags, count, node, WASTE_DEPTH + cards.cursor - 1 - card)
        count = _tag(tags, count, node, DRAW_ORDER + seen.stock_count[row, 0] + card - PYRAMID_SIZE)
    elif card < cards.first_unseen:
        count = _tag(tags, count, node, IN_STOCK)
        count = _tag(tags, count, node, DRAW_ORDER + card - cards.cursor)
    else:
        count = _tag(tags, count, node, UNSEEN_COPIES + seen.unseen[row, cards.ranks[card] - ACE])
    return _tag(tags, count, node, IS_KING, cards.ranks[card] == KING)


@compiled
def _tag_board(tags: Indices, count: int, node: int, seen: _Seen, row: int, cards: _Cards) -> int:
    count = _tag(tags, count, node, STOCK_COUNT + seen.stock_count[row, 0])
    count = _tag(tags, count, node, WASTE_COUNT + cards.cursor - PYRAMID_SIZE)
    count = _tag(tags, count, node, REDEALS_LEFT + min(seen.redeals_left[row, 0], _MOST_REDEALS))
    return _tag(tags, count, node, ALL_SEEN, cards.first_unseen == cards.end)


@compiled
def _seen_in_piles(cards: _Cards) -> int:
    return (1 << cards.first_unseen) - (1 << PYRAMID_SIZE)


@compiled
def _lying_over(cards: _Cards, card: int) -> int:
    """In the piles that is the next card to be drawn, which lands on this one."""
    if card < PYRAMID_SIZE:
        return int(LIES_UNDER[card] & cards.present)
    return 2 << card & _seen_in_piles(cards)


@compiled
def _lying_under(cards: _Cards, card: int) -> int:
    if card < PYRAMID_SIZE:
        return int(LIES_ON[card] & cards.present)
    return (1 << card & _seen_in_piles(cards)) >> 1 & _seen_in_piles(cards)


@compiled
def _link(
    links: Indices, count: int, first_node: int, cards: _Cards, card: int, barred: NDArray[np.int64]
) -> int:
    rank, node = cards.ranks[card], _node_of(card, first_node, cards)
    never = barred[card] if card < PYRAMID_SIZE else 0
    for kind, others in (
        (PARTNER, cards.of_rank[PAIR_TOTAL - rank] & ~never),
        (COVERED_BY, _lying_over(cards, card)),
        (COVERS, _lying_under(cards, card)),
        (SAME_RANK, 0 if rank == KING else cards.of_rank[rank] ^ 1 << card),
    ):
        while others:
            links[count, 0], links[count, 1] = node, kind
            links[count, 2] = _node_of(lowest_bit(others), first_node, cards)
            count, others = count + 1, without_lowest_bit(others)
    return count


@compiled
def _note_removal(removal: Indices, row: int, action: int, first_node: int, cards: _Cards) -> None:
    seen = cards.present & first_bits(cards.first_unseen)
    removal[0], removal[1] = row, action
    for index, card in enumerate(cards_of_action(action, cards.ranks, seen, cards.cursor)):
        removal[2 + index] = NONE if card == NONE else _node_of(card, first_node, cards)


@compiled
def _node_of(card: int, first_node: int, cards: _Cards) -> int:
    return int(first_node + count_bits(cards.present & first_bits(card)))
