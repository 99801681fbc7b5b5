"""Small endings, with each time counted out from the rules. Time 0 is now, and a draw takes 1."""

import numba
import numpy as np
import pytest
from helpers import position, with_stock_unseen

from pyramid_agents.learning.inputs.draw_estimates import (
    DEADLINE,
    EXPOSED,
    GOES,
    NEVER,
    SHOWINGS,
    SHOWS,
    TIME_ROWS,
    estimate_times,
    piles_of,
)
from pyramid_env import Rules, as_batch, pairings

# A 5 at the apex, under a 6 and a King.
PYRAMID = {0: 5, 1: 6, 2: 13}
PILE_CARDS = slice(28, 32)


@numba.njit
def _estimate(ranks, partners, piles, times):
    estimate_times(ranks[0], partners[0], piles[0], times)


def times_of(game):
    observations = as_batch(game.observe())
    found, times = pairings(observations, game.rules), np.zeros((TIME_ROWS, 52), np.int64)
    _estimate(found.ranks, found.partners, piles_of(observations, found.ranks, game.rules), times)
    return times


def test_the_piles_are_numbered_from_the_bottom_of_the_waste():
    game = with_stock_unseen(position(PYRAMID, waste=[11], stock=[7, 2, 8], redeals=2))
    observations = as_batch(game.observe())
    (piles,) = piles_of(observations, pairings(observations, game.rules).ranks, game.rules)
    assert dict(zip(piles.dtype.names, piles.tolist(), strict=True)) == {
        "cursor": 29,
        "first_unseen": 29,
        "end": 32,
        "redeals_left": 2,
        "cycle": 5,  # Four cards and the redeal.
        "last_draw": 13,  # Three draws now, and two more passes.
        "lead": 0,
    }


@pytest.mark.parametrize(
    ("stock", "open_stock", "shows", "exposed", "goes", "deadline", "showings"),
    [
        # The 7 shows at 1 and 6, and the 8 at 3 and 8, so either pass will do.
        ([7, 2, 8, 11], False, [1, 2, 3, 4], [1, 0, 0], [3, 1, 0], [8, 6, 8], [2, 0, 2, 0]),
        # The 8 goes by at 1, before the 7 frees the apex at 4. Its return at 6 is the only chance.
        ([8, 2, 11, 7], False, [1, 2, 3, 4], [4, 0, 0], [6, 4, 0], [6, 4, 6], [1, 0, 0, 1]),
        # As the first, but an open stock shows every card one draw sooner.
        ([7, 2, 8, 11], True, [0, 1, 2, 3], [0, 0, 0], [2, 0, 0], [7, 5, 7], [2, 0, 2, 0]),
    ],
)
def test_seen_partners(stock, open_stock, shows, exposed, goes, deadline, showings):
    times = times_of(position(PYRAMID, stock=stock, redeals=1, rules=Rules(open_stock=open_stock)))
    assert times[[EXPOSED, GOES, DEADLINE], :3].tolist() == [exposed, goes, deadline]
    assert times[[SHOWS, SHOWINGS], PILE_CARDS].tolist() == [shows, showings]


def test_a_buried_waste_card_waits_for_the_redeal():
    # Two draws and the redeal, and then the 7 is the first card of the new stock.
    times = times_of(position(PYRAMID, waste=[2, 7], stock=[8, 11], redeals=1))
    assert times[SHOWS, PILE_CARDS].tolist() == [4, 0, 1, 2]
    assert times[GOES, :3].tolist() == [6, 4, 0]


def test_an_unseen_partner_takes_the_average_wait():
    # The 7 is one of four cards, so 1 + 4 // 2 draws away, and the 8 is 1 + 5 // 2 after that.
    # Each deadline is 5 // 2 before the one above it, from the last draw at 9.
    times = times_of(with_stock_unseen(position(PYRAMID, stock=[7, 2, 8, 11], redeals=1)))
    assert times[[EXPOSED, GOES, DEADLINE], :3].tolist() == [[3, 0, 0], [6, 3, 0], [7, 5, 7]]


def test_a_pair_within_the_pyramid_needs_no_draw():
    times = times_of(position({0: 13, 1: 6, 2: 7}, stock=[2, 11]))
    assert times[[EXPOSED, GOES, DEADLINE], :3].tolist() == [[0, 0, 0], [0, 0, 0], [2, 2, 2]]


def test_cards_that_cover_each_others_partners_never_go():
    times = times_of(position({0: 13, 1: 5, 2: 6, 3: 7, 4: 13, 5: 8}))
    assert times[EXPOSED, :6].tolist() == [NEVER, NEVER, NEVER, 0, 0, 0]
    assert times[GOES, :6].tolist() == [NEVER, NEVER, NEVER, NEVER, 0, NEVER]
