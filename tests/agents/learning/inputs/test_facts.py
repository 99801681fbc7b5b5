"""Small endings, with each fact worked out from the rules, as the step that it falls in."""

import numpy as np
from helpers import position, with_stock_unseen

from pyramid_agents import features_of
from pyramid_agents.learning.inputs import facts
from pyramid_env import action_from_slots, as_batch, pairings

RANK_FACTS = (
    *("POSITION", "BLOCKER_COUNT", "PARTNER_KINDS", "WAIT", "TIME_LEFT", "SLACK"),
    *("WASTE_DEPTH", "DRAWS_AWAY", "UNSEEN", "SEEN", "CHANCES"),
)
BOARD_FACTS = (
    *("PRESENT", "KING_POSITION", "STOCK_COUNT", "WASTE_COUNT", "REDEALS", "ALL_SEEN"),
    *("FINISH_TIME_LEFT", "PILE_KINGS", "TURNS_CARD", "DEAD"),
)
SPARE, USEFUL, NEEDED = range(3)
IN_WASTE = 3


def ending():
    """A 5 under a 6 and a King. The 7 shows at draws 1 and 6, the 8 at 3 and at 8, the last."""
    return position({0: 5, 1: 6, 2: 13}, waste=[11], stock=[7, 2, 8], redeals=1)


def features(game, **options):
    return features_of(as_batch(game.observe()), game.rules, with_slots=True, **options)


def steps(inputs, names):
    """For each fact that is present, the steps that were counted, with repeats."""
    starts = [getattr(facts, name).start for name in names]
    counts = dict(zip(names, np.split(inputs, starts[1:]), strict=True))
    return {name: np.repeat(range(len(c)), c).tolist() for name, c in counts.items() if c.any()}


def of_rank(found, rank):
    side, pair = (0, rank - 1) if rank <= 6 else (1, 12 - rank)
    return steps(found.ranks[0, side, pair], RANK_FACTS)


def test_pyramid_cards():
    found = features(ending())
    assert of_rank(found, 5) == {
        "POSITION": [0],
        "BLOCKER_COUNT": [2],
        "PARTNER_KINDS": [1],  # None in the pyramid, and one in the piles.
        "WAIT": [1],  # From draw 1 to draw 3, in the step 1 to 2.
        "TIME_LEFT": [2],  # Draws 3 to 8 are six, in the step 4 to 8.
        "SLACK": [2],  # The same six, in the step 5 to 11.
    }
    assert of_rank(found, 6) == {
        "POSITION": [1],
        "BLOCKER_COUNT": [0],
        "PARTNER_KINDS": [1],
        "WAIT": [1],  # From now to draw 1.
        "TIME_LEFT": [2],  # Draws 1 to 8 are eight.
        "SLACK": [2],  # Draws 1 to 6 are six.
    }


def test_seen_pile_cards_and_absent_ranks():
    found = features(ending())
    # The steps of DRAWS_AWAY begin at 0, 2 and 3.
    assert of_rank(found, 7) == {"SEEN": [NEEDED], "DRAWS_AWAY": [0], "CHANCES": [2]}
    assert of_rank(found, 2) == {"SEEN": [SPARE], "DRAWS_AWAY": [1]}
    assert of_rank(found, 8) == {"SEEN": [NEEDED], "DRAWS_AWAY": [2], "CHANCES": [2]}
    assert of_rank(found, 11) == {"SEEN": [SPARE + IN_WASTE], "WASTE_DEPTH": [0], "DRAWS_AWAY": [0]}
    assert [of_rank(found, rank) for rank in (1, 3, 4, 9, 10, 12)] == [{}] * 6


def test_unseen_cards_have_only_their_use():
    # The 6 needs the one 7, while either 8 would do for the apex.
    found = features(with_stock_unseen(position({0: 5, 1: 6, 2: 13}, stock=[7, 8, 8, 5, 2, 11])))
    assert [of_rank(found, rank) for rank in (7, 8, 2)] == [
        {"UNSEEN": [NEEDED]},
        {"UNSEEN": [USEFUL, USEFUL]},
        {"UNSEEN": [SPARE]},
    ]
    assert steps(found.board[0], BOARD_FACTS)["ALL_SEEN"] == [0]


def test_the_board():
    assert steps(features(ending()).board[0], BOARD_FACTS) == {
        "PRESENT": [0, 1, 2],
        "KING_POSITION": [2],
        "STOCK_COUNT": [3],
        "WASTE_COUNT": [1],
        "REDEALS": [1],
        "ALL_SEEN": [1],
        "FINISH_TIME_LEFT": [3],  # Draws 3 to 8 are six, in the step 5 to 7.
        "TURNS_CARD": [0],
        "DEAD": [0],
    }


def test_kings_in_the_piles_and_a_turned_card():
    game = position({0: 5}, waste=[8, 13], stock=[13, 13])
    seen = steps(features(game).board[0], BOARD_FACTS)
    turning = features(with_stock_unseen(game), turns_card=np.array([True]))
    unseen = steps(turning.board[0], BOARD_FACTS)
    assert (seen["PILE_KINGS"], seen["TURNS_CARD"]) == ([0, 1, 1], [0])
    assert (unseen["PILE_KINGS"], unseen["TURNS_CARD"]) == ([0, 2, 2], [1])


def test_each_slot_has_its_cards_facts_and_a_king_has_none():
    found = features(ending())
    by_slot = [steps(inputs, RANK_FACTS) for inputs in found.slots[0]]
    assert by_slot == [of_rank(found, 6), {}, {}, {}, {}, {}, {}, of_rank(found, 11), {}]


def test_a_pair_that_takes_another_cards_only_partner():
    # The apex lies under the pyramid's 8, so it needs the one on the waste.
    (strands,) = features(position({0: 5, 1: 5, 2: 8}, waste=[8])).strands
    assert strands[action_from_slots(0, 7)] and not strands[action_from_slots(0, 1)]


def test_a_card_under_its_only_partner_is_dead():
    found = features(position({0: 5, 1: 8, 2: 13}))
    assert found.dead[0] and steps(found.board[0], BOARD_FACTS)["DEAD"] == [1]


def test_cards_that_cover_each_others_partners_are_dead_though_every_rank_matches():
    game = position({0: 13, 1: 5, 2: 6, 3: 7, 4: 13, 5: 8})
    assert features(game).dead[0] and not pairings(as_batch(game.observe()), game.rules).dead[0]
