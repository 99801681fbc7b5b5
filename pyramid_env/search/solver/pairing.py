"""The dead-rank test on observations: it needs only counts, and not the order of the stock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support.bits import WORD_BITS
from ..._support.chunks import copy_words
from ..._support.jit import kernel
from ..._support.records import Records
from ...cards import ACE, KING, SUITS
from ...engine.restore import restore
from ...layout import DECK_SIZE
from ...observation import ObservationLike
from ...rules import Rules, as_rules
from .node import CARDS, NODE, card_of, partners_by_index, set_up


class Pairings(NamedTuple):
    """Which cards can still pair, for a batch of observations.

    Cards are numbered 0 to 51: the pyramid's positions, the waste from its bottom, the seen stock
    from its top, then the unseen cards in order of rank.

    Attributes:
        ranks: `(n, 52)`, with 0 where there is no card.
        partners: `(n, 52)`. Bit b of card a is set if the two can pair and leave a partner for
            every other card of their ranks. Two pyramid cards cannot if one lies over the other,
            unless they touch under `overlap`. Two stock or waste cards also count if they may both
            be left over.
        dead: `(n,)`. Some rank cannot be matched, so the game cannot be won.
    """

    ranks: NDArray[np.int8]
    partners: NDArray[np.int64]
    dead: NDArray[np.bool_]


def pairings(observations: ObservationLike, rules: Rules | str) -> Pairings:
    """Takes observations or afterstates. Needs the memory keys."""
    games = restore(observations, as_rules(rules), afterstate=True)
    shape = (len(games), DECK_SIZE)
    found = Pairings(
        np.empty(shape, np.int8), np.zeros(shape, np.int64), np.empty(len(games), bool)
    )
    _find_pairings(games, np.zeros(1, CARDS), np.zeros(1, NODE), found)
    return found


@kernel
def _find_pairings(games: Records, all_cards: Records, positions: Records, found: Pairings) -> None:
    """Set each game up as for a search, and copy out its links."""
    cards, position = all_cards[0], positions[0]
    for row in range(len(games)):
        found.dead[row] = not set_up(games[row], cards, position)
        copy_words(found.ranks[row], 0, cards.rank, 0, DECK_SIZE)
        for rank in range(ACE, KING):
            for index in range(SUITS):  # A card that is gone adds no partner to card 0.
                card = card_of(cards, rank, index) % WORD_BITS
                found.partners[row, card] |= partners_by_index(cards, position, rank, index)
