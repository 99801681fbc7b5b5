"""The baseline: always remove something, and expose as much as possible."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyramid_env._support.bits import count_bits, first_bits, lowest_bit, without_lowest_bit
from pyramid_env._support.jit import compiled, kernel
from pyramid_env.actions import ACTIONS, DRAW, NO_ACTION
from pyramid_env.layout import PYRAMID_CARDS, PYRAMID_SIZE, ROW_OF, ROWS
from pyramid_env.numbering import PILE_TOPS, STOCK_TOP, cards_of_action, cards_present, uncovered_by
from pyramid_env.observation import Observation, checked_fields, forced_action, mask_bits

from ..protocol import Actions, ChoosingAgent, one_or_many

Bytes = NDArray[np.int8]

_HEIGHT = ROWS - 1 - ROW_OF


class GreedyAgent(ChoosingAgent):
    """Removes a King if it can, or else a pair, and draws only when it must.

    Among pairs it prefers the one that newly exposes most cards, then the one with more pyramid
    cards, then the one whose cards lie higher, then the lowest action.
    """

    @one_or_many
    def act(self, observations: Observation) -> Any:
        if type(self) is not GreedyAgent or "choose" in vars(self):
            return super().act(observations)
        # Picking out the rows that need a choice makes an evaluation of this agent 28% slower.
        return _greedy_actions(observations, bool(self.skip_forced))

    def choose(self, observations: Observation) -> Actions:
        return _greedy_actions(observations, skip_forced=False)


def _greedy_actions(observations: Observation, skip_forced: bool) -> Actions:
    masks, playable, pyramid, coverage = checked_fields(
        observations, ("action_mask", "playable", "pyramid", "coverage")
    ).values()
    actions = np.empty(len(masks), np.int64)
    _choose(masks.ravel(), playable, pyramid, coverage, skip_forced, actions)
    return actions


@kernel
def _choose(
    masks: Bytes,
    playable: Bytes,
    pyramid: Bytes,
    coverage: Bytes,
    skip_forced: bool,
    actions: Actions,
) -> None:
    for row in range(len(actions)):
        legal = mask_bits(masks, ACTIONS * row)
        pairs, forced = legal & first_bits(DRAW), forced_action(legal, playable[row])
        if skip_forced and forced != NO_ACTION:
            actions[row] = forced
        elif without_lowest_bit(pairs):
            actions[row] = _best_pair(pairs, pyramid[row], coverage[row])
        else:
            actions[row] = lowest_bit(legal) if legal else 0


@compiled
def _best_pair(pairs: int, pyramid: Bytes, coverage: Bytes) -> int:
    present = cards_present(pyramid, PYRAMID_SIZE) | PILE_TOPS
    best_action, best_score = DRAW, (-1, 0, 0)
    while pairs:
        action, pairs = lowest_bit(pairs), without_lowest_bit(pairs)
        first, second = cards_of_action(action, pyramid, present, STOCK_TOP)
        score = _score((1 << first | 1 << second) & present & PYRAMID_CARDS, coverage)
        if score > best_score:
            best_action, best_score = action, score
    return best_action


@compiled
def _score(removed: int, coverage: Bytes) -> tuple[int, int, int]:
    """For a set of pyramid cards: how many they newly expose, their count, and their height."""
    cards, height = removed, 0
    while cards:
        height, cards = height + _HEIGHT[lowest_bit(cards)], without_lowest_bit(cards)
    return count_bits(uncovered_by(removed, coverage)), count_bits(removed), height
