"""Where a winnable game was lost. It sees the stock, so a fair agent may not have known better."""

from dataclasses import dataclass

from pyramid_env import View, solve, winning_actions

from ..episodes import Episode


@dataclass(frozen=True)
class Mistake:
    """The move that made a winnable game unwinnable.

    Attributes:
        move_number: Counted from 1.
        view: The position before it.
        action: What was played.
        winning_actions: What would have kept the game winnable.
    """

    move_number: int
    view: View
    action: int
    winning_actions: list[int]

    def __str__(self) -> str:
        better = " or ".join(f'"{self.view.describe(action)}"' for action in self.winning_actions)
        return (
            f'In hindsight, move {self.move_number}, "{self.view.describe(self.action)}", '
            f"lost the game; {better} kept it winnable."
        )


def find_mistake(episode: Episode, max_nodes: int | None = None) -> Mistake | None:
    """None if the deal was never winnable, or still is at the episode's end."""
    game = episode.start()
    if solve(game, max_nodes=max_nodes).status == "unwinnable":
        return None
    for number, action in enumerate(episode.actions, 1):
        if len(game.legal_actions()) > 1 and action not in (
            winning := winning_actions(game, max_nodes)
        ):
            return Mistake(number, game.view(), action, winning)
        game.play(action)
    return None
