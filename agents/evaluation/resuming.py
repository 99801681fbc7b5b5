"""Whether an agent that is given again is the one that a result holds. Its moves decide."""

import math
import warnings
from dataclasses import replace

import numpy as np

from pyramid_env._support.errors import InputError

from .._support.storage import installed_versions
from .._support.wording import counted
from .._support.workers import Workers
from ..play.rollout import AgentError, batches
from .entries import Entry, Games
from .players import Batch, Player, failed, play_batch
from .results import Result

# It plays again as many of its first games as took it this long, within these bounds.
_SECONDS_REPLAYED = 2
_FEWEST_REPLAYED, _MOST_REPLAYED = 16, 1000


def entry_to_go_on(
    player: Player, result: Result, may_forfeit: bool, batch_size: int, workers: Workers
) -> Entry:
    """The player's entry, with the games that the result holds of it if it is the same agent."""
    entry, error = replace(player.entry, versions=installed_versions()), player.error
    earlier = next((each for each in result.entries if each.name == entry.name), None)
    if earlier and earlier.games.count:
        is_finished = earlier in result.finished
        change = _stated_change(earlier, entry, result, may_forfeit or is_finished)
        if not (change or error):
            try:
                change = _change_in_play(earlier, player, result, batch_size, workers)
            except (AgentError, ChildProcessError) as failure:
                error = failure
        if is_finished and not (change or error):
            warnings.warn(f"the result has {entry.name} already, so it stays", stacklevel=1)
            return replace(earlier, group=entry.group or earlier.group)
        if (
            is_finished and not player.listed.is_match
        ):  # A match could be neither renamed nor left out.
            raise InputError(
                f"the result has an agent called {entry.name}, and this may be another: "
                f"{change or error}. Give it another name, or leave it out"
            )
        if change or is_finished:
            message = f"{entry.name} starts again from the first deal, since {change or error}"
            warnings.warn(message, stacklevel=1)
        else:
            entry = replace(entry, games=earlier.games)
    if not (entry.is_oracle or error):
        forfeits = (entry.games.forfeits or 0) if may_forfeit else None
        entry = replace(entry, games=replace(entry.games, forfeits=forfeits))
    return failed(entry, error) if error else entry


def _stated_change(earlier: Entry, entry: Entry, result: Result, may_forfeit: bool) -> str | None:
    """The hashes see what a few games might miss. Early formats have none."""
    seed = result._seed_of(earlier)
    changes = {
        "its spec has changed": entry.spec != earlier.spec,
        "its weights have changed": earlier.fingerprint not in (None, entry.fingerprint),
        "its code has changed": earlier.code not in (None, entry.code),
        f"it played with the seed {seed}": entry.seed != seed and not entry.is_oracle,
        "it may no longer forfeit": earlier.games.forfeits and not may_forfeit,
    }
    return next((change for change, is_so in changes.items() if is_so), None)


def _change_in_play(
    earlier: Entry, player: Player, result: Result, batch_size: int, workers: Workers
) -> str | None:
    if earlier.is_oracle:
        return None
    stored, again = earlier.games, Games()
    quickly = int(_SECONDS_REPLAYED * stored.count / (stored.seconds or math.inf))
    count = min(max(quickly, _FEWEST_REPLAYED), _MOST_REPLAYED, stored.count)
    how = result._seed_of(earlier), result.memory, stored.forfeits is not None, count
    tasks = (
        (earlier.name, player.agent, Batch(result.rules, deals, *how))
        for deals in batches(result.deals[:count], min(batch_size, player.games_at_once))
    )
    with workers.map(play_batch, tasks) as outputs:
        for output in outputs:
            if isinstance(output, AgentError):
                raise output
            again += output
    moves = stored.moves[:count]  # Early formats have only the outcomes.
    if (
        np.array_equal(again.outcomes, stored.outcomes[:count])
        and again.moves[: len(moves)] == moves
    ):
        return None
    return f"it plays its first {counted(count, 'deal')} otherwise than it did"
