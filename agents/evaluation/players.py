"""An agent that is ready to play: loading it, here or on a worker, and playing one batch."""

import contextlib
import functools
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pyramid_env import GameBatch, Rules
from pyramid_env._support.errors import InputError

from .._support.printable import printable
from .._support.turns import hosting
from .._support.workers import Workers
from ..loading.fingerprints import code_fingerprint, fingerprint
from ..loading.given import given_to
from ..loading.registry import agent_from
from ..play.rollout import AgentError, Dealt, Played, play_deals
from ..play.stored_moves import FORFEIT, Moves
from ..protocol import NOT_STATED, as_agent, is_stateful
from ..user_code import Parcel, UserCodeError, users_line
from .entries import Entry, Games
from .lineup import Listed
from .results import Result


@dataclass(frozen=True, eq=False)
class Player:
    """An entry with no games, and its agent: in a `Parcel` if workers play it.

    Attributes:
        error: Why it cannot play, in place of the agent.
        seconds: The time that it took to load.
        resumes_from: Which logged answers a language model takes.
    """

    listed: Listed
    entry: Entry
    agent: Any = None
    error: Exception | None = None
    games_at_once: int = sys.maxsize
    seconds: float = 0
    resumes_from: object = None

    @property
    def mistake(self) -> InputError | None:
        """An error that calls for a refusal. One file among many must not stop the rest."""
        is_refusal = not (isinstance(self.error, AgentError) or self.listed.is_match)
        return self.error if is_refusal and isinstance(self.error, InputError) else None


class Oracle(NamedTuple):
    max_nodes: int | None


class Batch(NamedTuple):
    rules: Rules
    deals: Dealt
    seed: int
    memory: bool
    may_forfeit: bool
    moves_kept: int  # Of this many of its first games.


def load_player(listed: Listed, result: Result, seed: int, workers: Workers) -> Player:
    """Built once, so that every worker plays the same agent."""
    entry, spec = replace(listed.entry, seed=seed), listed.spec
    if spec:
        entry = replace(
            entry, fingerprint=fingerprint(spec, result.rules), code=code_fingerprint(spec)
        )
    player = Player(listed, entry)
    if entry.is_oracle:
        return replace(player, agent=Oracle(result.max_nodes))
    build = functools.partial(_built, player, result.rules, result.memory, workers)
    if workers.timeout is None or not entry.code:
        return build()
    try:  # A user's code may never return, so it runs where it can be ended.
        with replace(workers, jobs=1).map(_call, [(Parcel(build, shares_files=True),)]) as outputs:
            (player,) = outputs
    except ChildProcessError as error:
        return replace(player, error=error)
    return player


def _call(task: Parcel) -> Player:
    player: Player = task.open()()
    return player


def _built(player: Player, rules: Rules, memory: bool, workers: Workers) -> Player:
    name, spec, source = player.entry.name, player.listed.spec, player.listed.source
    started, seed = time.perf_counter(), player.entry.seed or 0
    try:
        with _running(name):
            agent = agent_from(spec, rules, seed) if spec else as_agent(source, rules, name)
        # An agent with no state could not have remembered those cards, so it loses nothing.
        if not memory and is_stateful(agent) and getattr(agent, "skip_forced", False):
            raise InputError(
                f"{name} has a state and skip_forced, so with memory=False it would miss the "
                "cards that forced draws turn and cover again; set its skip_forced False"
            )
    except InputError as error:
        return replace(player, error=error)
    given = given_to(spec, str(getattr(agent, "given", NOT_STATED)), rules)
    player = replace(
        player,
        entry=replace(player.entry, given=given),
        games_at_once=getattr(agent, "games_at_once", player.games_at_once),
        seconds=time.perf_counter() - started,
        resumes_from=getattr(agent, "_resumes_from", None),
    )
    try:
        sent = agent if workers.is_local else Parcel(agent, workers.scheduler is None)
    except Exception as error:
        cause = f"it cannot be sent to workers ({error}); use one job, and no timeout"
        return replace(player, error=AgentError(cause))
    return replace(player, agent=sent)


def play_batch(name: str, agent: Any, batch: Batch) -> Games | AgentError:
    """An agent's failure is returned, so that the other agents' batches go on."""
    try:
        agent = agent.open() if isinstance(agent, Parcel) else agent
    except Exception as error:
        return AgentError(f"a worker cannot load it: {type(error).__name__}: {error}")
    rules, deals, seed, memory, may_forfeit, moves_kept = batch
    started, unread = time.perf_counter(), getattr(agent, "unread", None)
    if isinstance(agent, Oracle):
        played = Played(GameBatch(rules, deals).verdicts(agent.max_nodes), Moves())
        return Games(len(deals), (played,), time.perf_counter() - started)
    try:
        with _running(name):
            outcomes, moves, illegal = play_deals(
                agent, rules, deals, seed, memory=memory, may_forfeit=may_forfeit
            )
    except AgentError as error:
        return error
    kept = moves if moves_kept >= len(deals) else moves[:moves_kept]
    return Games(
        count=len(deals),
        played=(Played(outcomes, kept, illegal[:moves_kept]),),
        seconds=time.perf_counter() - started,
        forfeits=moves.data.count(FORFEIT) if may_forfeit else None,
        unread=agent.unread - unread if may_forfeit and unread is not None else None,
    )


def failed(entry: Entry, error: Exception) -> Entry:
    """Also show where its own code raised."""
    if isinstance(error, UserCodeError) and (lines := error.traceback_lines()):
        _tell(f"{entry.name} raised an error:", *lines)
    return replace(entry, error=str(error))


@contextlib.contextmanager
def _running(name: str) -> Iterator[None]:
    """For an agent's code. It says where that was at Ctrl-C, which reaches workers too."""
    try:
        with hosting():
            yield
    except KeyboardInterrupt as stop:
        where = " ".join(getattr(stop, "__notes__", ["its loading"]))
        _tell(f"{name} was stopped in {where}{users_line(stop)}")
        raise


def _tell(*lines: str) -> None:
    with contextlib.suppress(OSError):  # The play goes on, though standard error is closed.
        text = "".join(f"{printable(line)}\n" for line in lines)  # Workers' lines must not mix.
        print(text, end="", file=sys.stderr, flush=True)
