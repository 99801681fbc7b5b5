"""Playing an agent through numbered deals, or decks."""

import functools
from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from pyramid_env import ACTIONS, UNWINNABLE, Deck, GameBatch, Rules, decks_of_deals
from pyramid_env.actions import as_actions
from pyramid_env.notation.deck_lists import Decks

from ..protocol import Actor, AnyAgent, is_stateful
from ..user_code import UserCodeError

BATCH_SIZE = 4096
_NODES = 10_000  # A deal that takes longer to solve is quicker to play.

Deals = range | NDArray[np.int64] | Decks
Line = bytearray  # The actions of one game.
FORFEIT = ACTIONS  # Ends a line in place of an illegal action.
_Deals = TypeVar("_Deals", bound=Deals)


class AgentError(UserCodeError):
    """An agent raised, gave the wrong shape, or played an illegal move."""


def batches(deals: _Deals, size: int) -> Iterator[_Deals]:
    return (cast(_Deals, deals[start : start + size]) for start in range(0, len(deals), size))


def play_deals(
    agent: AnyAgent,
    rules: Rules,
    deals: Deals,
    seed: int = 0,
    lines: Sequence[Line] = (),
    forfeited: list[int | Deck] | None = None,
) -> NDArray[np.int8]:
    """The cards that the agent clears in each deal, played as one batch.

    An agent with `games_at_once` gets batches of no more than that.
    Given `lines`, one for each deal, it appends each game's actions to its own.
    Given `forfeited`, an illegal move loses that game alone, and its deal is appended there.
    """
    most = getattr(agent, "games_at_once", len(deals))
    if len(deals) > most:
        parts = (slice(start, start + most) for start in range(0, len(deals), most))
        return np.concatenate(
            [play_deals(agent, rules, deals[p], seed, lines[p], forfeited) for p in parts]
        )
    try:
        return _play(agent, rules, deals, seed, lines, forfeited)
    except (Exception, SystemExit) as error:
        failure = error
    # Halve a failed batch until one deal is left, or until neither half fails alone.
    half = len(deals) // 2
    for part in (deals[:half], deals[half:]) if half else ():
        play_deals(agent, rules, part, seed, forfeited=forfeited)
    raise AgentError(f"{_in_words(deals)}: {type(failure).__name__}: {failure}") from failure


def _in_words(deals: Deals) -> str:
    first = deals[0]
    if isinstance(first, Deck):
        return f"{len(deals)} decks together" if len(deals) > 1 else f"deck {first}"
    return f"deals {first} to {deals[-1]} together" if len(deals) > 1 else f"deal {first}"


def win_rate(agent: AnyAgent, rules: Rules, deals: range) -> float:
    """The share of deals won. Playing those that nobody can win would only take time."""
    parts = batches(_maybe_winnable(rules, deals), BATCH_SIZE)
    wins = sum(int(rules.is_won(play_deals(agent, rules, part)).sum()) for part in parts)
    return wins / len(deals)


@functools.lru_cache(maxsize=1)
def _maybe_winnable(rules: Rules, deals: range) -> NDArray[np.int64]:
    verdicts = [GameBatch(rules, part).verdicts(_NODES) for part in batches(deals, BATCH_SIZE)]
    return np.extract(np.concatenate(verdicts) != UNWINNABLE, np.array(deals, np.int64))


def _play(
    agent: AnyAgent,
    rules: Rules,
    deals: Deals,
    seed: int,
    lines: Sequence[Line],
    forfeited: list[int | Deck] | None,
) -> NDArray[np.int8]:
    games = GameBatch(rules, deals)
    actor = Actor(agent, decks_of_deals(deals if is_stateful(agent) else [], rules), seed)
    cleared = np.zeros(len(deals), np.int8)
    playing = np.arange(len(deals))

    def keep(going_on: NDArray[np.bool_]) -> None:
        nonlocal playing
        if not going_on.all():
            cleared[playing] = games.cards_cleared
            playing = playing[going_on]
            games.keep(going_on)
            actor.keep(going_on)

    while len(games):
        actions = as_actions(actor.act(games.observe()), len(games))
        if forfeited is not None:
            legal = _are_legal(games, actions)
            for row in playing[~legal].tolist():
                forfeited.append(deals[row])
                if lines:
                    lines[row].append(FORFEIT)
            keep(legal)
            actions = actions[legal]
        games.play(actions)
        if lines:
            for row, action in zip(playing.tolist(), actions.tolist(), strict=True):
                lines[row].append(action)
        keep(~games.over)
    return cleared


def _are_legal(games: GameBatch, actions: NDArray[np.int64]) -> NDArray[np.bool_]:
    """From fresh masks, since the agent may have written over those that it was given."""
    named = actions[:, None] == np.arange(ACTIONS)
    legal: NDArray[np.bool_] = np.any(named & games.observe()["action_mask"], axis=1)
    return legal
