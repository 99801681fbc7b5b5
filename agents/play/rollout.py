"""Playing an agent through numbered deals, or decks."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from pyramid_env import (
    ACTIONS,
    UNWINNABLE,
    Deck,
    GameBatch,
    IllegalActionError,
    PyramidEnv,
    Rules,
    decks_of_deals,
)
from pyramid_env.notation.deck_lists import Decks
from pyramid_env.observation import FIELDS_WITHOUT_MEMORY, Observation

from .._support.generators import BorrowedGenerators, seed_generators
from .._support.turns import turn
from ..protocol import Actor, AnyAgent, FunctionAgent, game_seeds, is_stateful
from ..user_code import UserCodeError, own_imports, users_line
from .stored_moves import END, FORFEIT, UNNAMED, UNRECORDED, Moves

BATCH_SIZE = 4096
_HEAP_BYTES = 2**23
_NODES = 10_000  # A deal that takes longer to solve is quicker to play.

Dealt = range | NDArray[np.int64] | Decks
_Dealt = TypeVar("_Dealt", bound=Dealt)
_Step = tuple[NDArray[np.int64], NDArray[np.uint8]]  # The games that moved, and their actions.


class AgentError(UserCodeError):
    """An agent raised, gave the wrong shape, or played an illegal move."""


class Played(NamedTuple):
    cards_cleared: NDArray[np.int8]
    moves: Moves
    illegal: bytes = b""  # For each game, the action that forfeited it, or `UNRECORDED`.


def batches(deals: _Dealt, size: int) -> Iterator[_Dealt]:
    return (cast(_Dealt, deals[start : start + size]) for start in range(0, len(deals), size))


def play_deals(
    agent: AnyAgent,
    rules: Rules,
    deals: Dealt,
    seed: int = 0,
    *,
    memory: bool = True,
    may_forfeit: bool = False,
) -> Played:
    """Play the deals as one batch, or as several for an agent with `games_at_once`.

    With `may_forfeit`, an illegal move loses that game alone.
    """
    play = _play_in_turn if isinstance(agent, FunctionAgent) else _play
    with own_imports(agent):
        parts = [
            play(agent, rules, part, seed, memory, may_forfeit)
            for part in batches(deals, getattr(agent, "games_at_once", len(deals)))
        ]
    cleared = np.concatenate([part.cards_cleared for part in parts])
    moves = Moves(b"".join(part.moves.data for part in parts))
    return Played(cleared, moves, b"".join(part.illegal for part in parts))


def win_rate(agent: AnyAgent, rules: Rules, deals: range) -> float:
    """The share of deals won. Playing those that nobody can win would only take time."""
    parts = batches(_maybe_winnable(rules, deals), BATCH_SIZE)
    wins = sum(rules.is_won(play_deals(agent, rules, part).cards_cleared).sum() for part in parts)
    return int(wins) / len(deals)


@functools.lru_cache(maxsize=1)
def _maybe_winnable(rules: Rules, deals: range) -> NDArray[np.int64]:
    verdicts = [GameBatch(rules, part).verdicts(_NODES) for part in batches(deals, BATCH_SIZE)]
    return np.extract(np.concatenate(verdicts) != UNWINNABLE, np.array(deals, np.int64))


def _play(
    agent: AnyAgent, rules: Rules, deals: Dealt, seed: int, memory: bool, may_forfeit: bool
) -> Played:
    # Freeing one large block raises glibc's limits, so it stops handing each move's arrays back to
    # the system. Without it, evaluating greedy takes about 8% longer.
    np.empty(_HEAP_BYTES, np.int8)
    games, playing = GameBatch(rules, deals), np.arange(len(deals))
    cleared, lengths = np.zeros(len(deals), np.int8), np.zeros(len(deals), np.int64)
    illegal = np.full(len(deals), UNRECORDED, np.uint8)
    steps: list[_Step] = []
    with _blaming(deals, playing):
        actor = Actor(agent, decks_of_deals(deals if is_stateful(agent) else [], rules), seed)

    def keep(going_on: NDArray[np.bool_]) -> None:
        nonlocal playing
        if not going_on.all():
            ended = np.flatnonzero(~going_on)
            cleared[playing[ended]] = games.cards_cleared[ended]
            lengths[playing[ended]] = len(steps)
            playing = playing[going_on]
            games.keep(going_on)
            actor.keep(going_on)

    while len(games):
        seen = games.observe() if memory else _without_memory(games.observe())
        with _blaming(deals, playing):
            actions = actor.act(seen)
        del seen  # So that the next one takes its memory, which is still in the cache.
        if may_forfeit and (lost := ~_are_legal(games, actions)).any():
            illegal[playing[lost]] = _as_named(agent, games.take(lost), actions[lost])
            actions = np.where(lost, FORFEIT, actions)
        steps.append((playing, actions.astype(np.uint8)))
        if may_forfeit:
            keep(actions != FORFEIT)
            actions = actions[actions != FORFEIT]
        try:
            games.play(actions)
        except IllegalActionError:
            row = int(_are_legal(games, actions).argmin())
            with _blaming(deals, playing[[row]]):
                if why := getattr(agent, "_why_illegal", None):  # A model's answer was no action.
                    raise IllegalActionError(why) from None
                games[row].play(int(actions[row]))
        keep(~games.over)
    return Played(cleared, _game_by_game(steps, lengths), illegal.tobytes())


def _play_in_turn(
    agent: Any, rules: Rules, deals: Dealt, seed: int, memory: bool, may_forfeit: bool
) -> Played:
    """One game after another, so that a function which remembers its last move is not misled."""
    env, games = PyramidEnv(rules), GameBatch(rules, deals)
    cleared, moves, illegal = [], bytearray(), bytearray([UNRECORDED] * len(deals))
    with turn(), BorrowedGenerators():
        for row, own_seed in enumerate(game_seeds(seed, decks_of_deals(deals, rules)).tolist()):
            seed_generators(own_seed)
            rng = np.random.default_rng(own_seed)
            (seen, info), over = env.reset(options={"game": games[row]}), False
            with _blaming(deals, np.array([row])):
                while not over:
                    action = agent.action_for(seen if memory else _without_memory(seen), rng)
                    if 0 <= action < ACTIONS:
                        seen, _, over, _, info = env.step(action)
                    if not 0 <= action < ACTIONS or info["illegal_action"]:
                        if not may_forfeit:
                            env.game.play(action)  # It raises, with the reason.
                        illegal[row] = action if 0 <= action < ACTIONS else UNNAMED
                        action, over = FORFEIT, True
                    moves.append(action)
            cleared.append(info["cards_cleared"])
            moves.append(END)
    return Played(np.array(cleared, np.int8), Moves(bytes(moves)), bytes(illegal))


def _without_memory(seen: Observation) -> Observation:
    """As copies, since each field is a view of an array that holds them all."""
    return {key: seen[key].copy() for key in FIELDS_WITHOUT_MEMORY}


def _are_legal(games: GameBatch, actions: NDArray[np.int64]) -> NDArray[np.bool_]:
    """From fresh masks, since the agent may have written over those that it was given."""
    named = actions[:, None] == np.arange(ACTIONS)
    legal: NDArray[np.bool_] = np.any(named & games.observe()["action_mask"], axis=1)
    return legal


def _as_named(agent: AnyAgent, games: GameBatch, illegal: NDArray[np.int64]) -> NDArray[np.int64]:
    is_named = (illegal >= 0) & (illegal < ACTIONS)
    if hasattr(agent, "unread"):  # The first illegal action stands in for a text that names none.
        is_named &= illegal != games.observe()["action_mask"].argmin(axis=1)
    return np.where(is_named, illegal, UNNAMED)


def _game_by_game(steps: Sequence[_Step], lengths: NDArray[np.int64]) -> Moves:
    ends = np.cumsum(lengths + 1)
    data, starts = np.full(ends[-1], END, np.uint8), ends - lengths - 1
    for made, (playing, actions) in enumerate(steps):
        data[made:][starts.take(playing)] = actions
    return Moves(data.tobytes())


@contextlib.contextmanager
def _blaming(deals: Dealt, playing: NDArray[np.int64]) -> Iterator[None]:
    """An error becomes an `AgentError` that names the games in hand. Ctrl-C gets a note of them."""
    try:
        yield
    except (Exception, SystemExit) as error:
        where = _named(deals, playing)
        raise AgentError(f"{where}: {type(error).__name__}: {error}{users_line(error)}") from error
    except KeyboardInterrupt as stop:
        stop.add_note(_named(deals, playing))
        raise


def _named(deals: Dealt, playing: NDArray[np.int64]) -> str:
    first, last = deals[playing[0]], deals[playing[-1]]
    if len(playing) == 1:
        return f"deck {first}" if isinstance(first, Deck) else f"deal {first}"
    return f"{len(playing)} decks" if isinstance(first, Deck) else f"deals {first} to {last}"
