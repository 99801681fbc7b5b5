"""Labels from play: the moves after which the learner itself goes on to win."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyramid_env import UNWINNABLE, GameBatch, Rules, forced_actions
from pyramid_env.observation import Observation

from ...protocol import Agent
from .keeps_and_throws import Lessons, joined, with_both_kinds

Numbers = NDArray[np.int64]
_MAX_NODES = 10_000
_LOST, _WON = -2, -1  # As rows of the next step, they index a loss and a win that follow its last.


class _Step(NamedTuple):
    """The games that have made equally many moves, and the moves that are tried in them."""

    observations: Observation
    own_actions: Numbers
    tried: NDArray[np.bool_]
    leads_to: Numbers


def played_lessons(
    rules: Rules, deals: ArrayLike, player: Agent, rng: np.random.Generator
) -> Lessons:
    """Play each deal, and at each choice also play on from every other move. They come shuffled.

    The solver only saves time here, by ending the games that nobody could win.
    """
    games = GameBatch(rules, deals)
    games.keep(games.verdicts(_MAX_NODES) != UNWINNABLE)
    deal_rows, on_own_line = np.arange(len(games)), np.ones(len(games), np.bool_)
    steps: list[_Step] = []
    while len(games) or not steps:
        observations = games.observe()
        own_actions = player.act(observations)
        has_choice = forced_actions(observations) < 0
        tried = (observations["action_mask"] != 0) & (on_own_line & has_choice)[:, None]
        tried[np.arange(len(games)), own_actions] = True
        rows, actions = tried.nonzero()
        games.keep(rows)
        games.play(actions)

        goes_on, chose = ~games.over, has_choice[rows]
        goes_on[chose] &= games.take(chose).verdicts(_MAX_NODES) != UNWINNABLE
        leads_to = np.where(games.won, _WON, _LOST)
        games.keep(goes_on)
        firsts, leads_to[goes_on] = _distinct(games, deal_rows[rows[goes_on]])
        steps.append(_Step(observations, own_actions, tried, leads_to))
        games.keep(firsts)
        deal_rows = deal_rows[rows[goes_on][firsts]]
        on_own_line = np.isin(
            np.arange(len(games)), leads_to[on_own_line[rows] & (actions == own_actions[rows])]
        )
    lessons = joined(_labelled(steps))
    return lessons.take(rng.permutation(len(lessons.keeps)))


def _distinct(games: GameBatch, deal_rows: Numbers) -> tuple[Numbers, Numbers]:
    """The first row of each position of each deal, and for every row which of those it is."""
    seen = games.observe()
    parts = (
        deal_rows[:, None].view(np.int8),
        *(seen[key] for key in ("pyramid", "waste", "stock", "stock_count", "redeals_left")),
    )
    keys = np.hstack(parts)
    _, firsts, which = np.unique(
        keys.view(f"V{keys.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    return firsts, which


def _labelled(steps: list[_Step]) -> list[Lessons]:
    """Carry each line's end back to the choices that led to it."""
    found, wins = [], np.zeros(0, np.bool_)
    for step in reversed(steps):
        keeps = np.zeros_like(step.tried)
        keeps[step.tried] = np.append(wins, [False, True])[step.leads_to]
        throws, wins = step.tried & ~keeps, keeps[np.arange(len(keeps)), step.own_actions]
        found.append(with_both_kinds(step.observations, keeps, throws))
    return found
