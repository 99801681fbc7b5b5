"""The one loop: a result grows batch by batch, and is whole after each."""

import contextlib
import itertools
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from .._support.workers import OverdueError, Tasks
from ..play.regret import game_regrets
from .entries import MOVES_KEPT, Games
from .planning import Plan
from .players import Batch, failed, play_batch
from .results import Result
from .saving import GrowingFile

Grown = TypeVar("Grown")
# Called with the agent that is playing, the games played so far, and the games in all.
OnProgress = Callable[[str, int, int], None]

_DEALS_VALUED_AT_ONCE = 32  # A second or two of `small` games.


class Step(NamedTuple, Generic[Grown]):
    """A result or a suite so far, and the arguments of `OnProgress`."""

    so_far: Grown
    words: str
    done: int
    total: int
    ends_an_agent: bool = False


Steps = Generator[Step[Grown], None, None]


def follow(
    so_far: Grown,
    steps: Steps[Grown],
    file: GrowingFile,
    on_progress: OnProgress | None,
    on_partial: Callable[[Grown], object] | None,
) -> Grown:
    """Take every step. However that ends, the file has all that was done."""
    try:
        file.save(so_far)
        with contextlib.closing(steps):
            for so_far, words, done, total, ends_an_agent in steps:
                if ends_an_agent or file.is_due:
                    file.save(so_far)
                if on_progress:
                    on_progress(words, done, total)
    except BaseException:
        if on_partial:
            on_partial(so_far)
        raise
    finally:
        file.save(so_far)
    return so_far


def grow(plan: Plan) -> Steps[Result]:
    """Play the deals that each player has left, and then find any regret."""
    result, names, count = plan.result, list(plan.players), len(plan.result.deals)
    total = count * (len(names) + plan.regret)
    # The oracle is no agent, so it has no timeout.
    for is_timed, these in itertools.groupby(names, lambda name: _is_timed(plan, name)):
        workers = plan.workers if is_timed else replace(plan.workers, timeout=None)

        def tasks_left(name: str) -> Tasks:
            return _tasks_left(plan, lambda: result, name)  # noqa: B023 - It wants the latest.

        with contextlib.closing(workers.for_each(play_batch, [*these], tasks_left)) as outputs:
            for name, output in outputs:
                if (entry := result.entry(name)).error:
                    continue
                if isinstance(output, Games):
                    output = entry.games + output
                    seconds = plan.players[name].seconds + (output.seconds or 0)
                    if seconds > (workers.timeout or math.inf):
                        output = OverdueError(workers.timeout)
                if isinstance(output, Games):
                    result, done = result._with_entry(replace(entry, games=output)), output.count
                else:
                    result, done = result._with_entry(failed(entry, output)), count
                yield Step(result, name, count * names.index(name) + done, total, done == count)
    if plan.regret:
        yield from _regrets(plan, result, total)


def _is_timed(plan: Plan, name: str) -> bool:
    return plan.workers.timeout is not None and not plan.players[name].entry.is_oracle


def _tasks_left(plan: Plan, latest: Callable[[], Result], name: str) -> Iterator[tuple[Any, ...]]:
    result, player = latest(), plan.players[name]
    games, size = result.entry(name).games, min(plan.batch_size, player.games_at_once)
    how = result._seed_of(result.entry(name)), result.memory, games.forfeits is not None
    # Moves are those of the first deals, so once some are left out, none may follow.
    kept = games.has_every_move * (MOVES_KEPT if games.valued is None else len(result.deals))
    for start in range(games.count, len(result.deals), size):
        if latest().entry(name).error:
            return
        deals = result.deals[start : start + size]
        yield name, player.agent, Batch(result.rules, deals, *how, max(0, kept - start))


def _regrets(plan: Plan, result: Result, total: int) -> Steps[Result]:
    """After all the play, so that the agents share each deal's search."""
    rules, deals, size = result.rules, result.deals, min(plan.batch_size, _DEALS_VALUED_AT_ONCE)
    waiting = {
        entry.name: entry.games
        for entry in result.finished
        if entry.games.valued is not None and entry.games.moves and not entry.games.has_regret
    }
    # A stop may have left agents at different deals, so a batch starts at each of those.
    starts = {name: len(games.regrets) for name, games in waiting.items()}
    first = min(starts.values(), default=len(deals))
    cuts = sorted({*range(first, len(deals), size), *starts.values(), len(deals)})
    parts = [
        (slice(start, stop), [name for name in waiting if starts[name] <= start])
        for start, stop in itertools.pairwise(cuts)
    ]
    tasks = ((rules, deals[at], [waiting[name].moves[at] for name in names]) for at, names in parts)
    with replace(plan.workers, timeout=None).map(game_regrets, tasks) as outputs:
        for (part, names), found in zip(parts, outputs, strict=False):
            for entry, regrets in zip(map(result.entry, names), found, strict=True):
                games = entry.games + Games(valued=(regrets,))
                result = result._with_entry(replace(entry, games=games))
            yield Step(result, "regret", total - len(deals) + part.stop, total)
