"""Showing episodes move by move, perhaps with the odds of each move."""

import functools
import time
from collections.abc import Sequence
from dataclasses import replace

from pyramid_env import Advice, View, advise, solve

from ..._support.printable import printable
from ..._support.wording import counted
from ...evaluation.hindsight.mistakes import Mistake, find_mistake
from ...play.episodes import Episode
from .odds_text import basis, best_figure
from .screen import NotedBoard, ask, draw, draw_with_notes, fitting_style, is_interactive


def view(episodes: Sequence[Episode], move: int, speed: float, step: bool, explain: bool) -> None:
    """Frame N shows the table before move N, as the web page does. The last shows the end."""
    films = [_Film(episode) for episode in episodes]
    move, last = max(move, 1), 1 + max(len(each.actions) for each in episodes)
    while True:
        shown_at = time.monotonic()
        if explain:
            draw_with_notes([film.explained(move) for film in films])
        else:
            draw([film.before(move) for film in films])
        if move == last:
            break
        answer = ask("Enter: next, b: back, q: quit > ") if step else ""
        if answer is None or answer.lower().startswith("q"):
            return
        if speed and not step and is_interactive():
            time.sleep(max(0, shown_at + 1 / speed - time.monotonic()))
        move = max(1, move - 1) if answer.lower().startswith("b") else move + 1
    for film in films:
        print(printable(film.summary()))


class _Film:
    def __init__(self, episode: Episode) -> None:
        self.episode, self.views = episode, episode.views()
        self._advice = functools.cache(self._advice_before)  # Going back costs no second search.

    def before(self, move: int) -> tuple[str, View]:
        if move > len(self.episode.actions):
            return f"{self.episode.agent}, the end", self.views[-1]
        return f"{self.episode.agent}, before move {move}", self.views[move - 1]

    def explained(self, move: int) -> NotedBoard:
        if move > len(self.episode.actions):
            return NotedBoard(*self.before(move), None, [])
        table, chosen, advice = (
            self.views[move - 1],
            self.episode.actions[move - 1],
            self._advice(move),
        )
        is_fatal = self._mistake is not None and self._mistake.move_number == move
        notes, name = [basis(advice)], fitting_style().name
        for odds in advice.moves:
            words = f"{best_figure(odds, advice):>6}: {table.describe(odds.action, name)}"
            mark = " (chosen, FATAL)" if is_fatal else " (chosen)"
            notes.append(f"> {words}{mark}" if odds.action == chosen else f"  {words}")
        if is_fatal:
            notes.append("In hindsight, the game could be won until this move.")
        return NotedBoard(f"{self.episode.agent}, choosing move {move}", table, chosen, notes)

    def summary(self) -> str:
        episode, end = self.episode, self.views[-1]
        cards = "the deck" if episode.deal is None else f"deal {episode.deal}"
        ending = "won" if end.won else "lost" if end.over else "left or forfeited"
        summary = f"{episode.agent} {ending} {cards} after {counted(len(episode.actions), 'move')}."
        if solve(episode.start()).status == "unwinnable":
            return f"{summary} In hindsight, it could not be won."
        return f"{summary} {self._mistake or ''}".rstrip()

    @functools.cached_property
    def _mistake(self) -> Mistake | None:
        return find_mistake(self.episode)

    def _advice_before(self, move: int) -> Advice:
        return advise(replace(self.episode, actions=self.episode.actions[: move - 1]).end())
