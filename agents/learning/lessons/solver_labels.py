"""The solver's labels: positions in which some moves keep a game winnable and others lose it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyramid_env import DRAW, UNWINNABLE, WINNABLE, GameBatch, Rules, forced_actions, select_rows
from pyramid_env._support.checks import as_generator, check_share
from pyramid_env.observation import Observation

from ...heuristics import GreedyAgent, RandomAgent
from .keeps_and_throws import Lessons, joined, with_both_kinds

MAX_NODES = 1000


def make_lessons(
    rules: Rules | str,
    deals: ArrayLike | range,
    rng: np.random.Generator | int | None = None,
    *,
    noise: float = 0.25,
    hurry: float = 0.0,
    max_nodes: int | None = MAX_NODES,
) -> Lessons:
    """Play each deal for as long as it stays winnable, and label the choices. They come shuffled.

    The play is fair, and only the labels see the stock. So over many lessons a learner finds the
    odds of each move, though for a player who goes on to play perfectly.

    Args:
        rules: A `Rules` or a preset's name.
        deals: Deal numbers. Take them from the training split.
        rng: For the random moves and the shuffle.
        noise: The share of moves that are random. The rest are `greedy`'s.
        hurry: Where no move loses, the share of draws that `throws` marks all the same. One draw
            seldom loses a game, so without this a learner puts off its removals until too late.
        max_nodes: The solver's limit for each move.
    """
    noise, hurry = check_share("noise", noise), check_share("hurry", hurry)
    rng, games = as_generator(rng), GameBatch(rules, deals)
    greedy, at_random = GreedyAgent(), RandomAgent(int(rng.integers(2**32)))
    games.keep(games.verdicts(max_nodes) == WINNABLE)
    found: list[Lessons] = []
    while len(games) or not found:
        observations = games.observe()
        actions = forced_actions(observations)
        choosing = np.flatnonzero(actions < 0)
        seen = select_rows(observations, choosing)
        verdicts = games.take(choosing).action_verdicts(max_nodes)
        found.append(_label(seen, verdicts, rng.random(len(choosing)) < hurry))
        noisy = rng.random(len(choosing)) < noise
        actions[choosing] = np.where(noisy, at_random.act(seen), greedy.act(seen))
        games.play(actions)
        # Steering clear of a losing move would instead let the stock show in the positions.
        ended = games.over
        ended[choosing] |= verdicts[np.arange(len(choosing)), actions[choosing]] != WINNABLE
        games.keep(~ended)
    lessons = joined(found)
    return lessons.take(rng.permutation(len(lessons.keeps)))


def _label(seen: Observation, verdicts: NDArray[np.int8], hurried: NDArray[np.bool_]) -> Lessons:
    keeps, throws = verdicts == WINNABLE, verdicts == UNWINNABLE
    hurried = hurried & keeps[:, DRAW] & ~throws.any(axis=1)
    keeps[hurried, DRAW], throws[hurried, DRAW] = False, True
    return with_both_kinds(seen, keeps, throws)
