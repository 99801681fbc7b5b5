"""A fair search in batches: guess at the stock, try each move, and let greedy play the rest.

python examples/search.py --guesses 16
"""

import numpy as np
import tyro

from pyramid_agents import ChoosingAgent, evaluate, load_agent, markdown
from pyramid_env import GameBatch, Rules, best_entries, select_rows

# Among moves that win equally often, prefer the one that clears more cards.
WORTH_OF_A_CARD = 0.01


class RolloutSearch(ChoosingAgent):
    """It sees only observations, so its guesses know nothing of the real stock."""

    def __init__(self, rules: Rules | str, guesses: int = 16, seed: int = 0) -> None:
        self.rules, self.guesses, self.rng = rules, guesses, np.random.default_rng(seed)
        self.finisher = load_agent("greedy", rules)

    def choose(self, observations: dict[str, np.ndarray]) -> np.ndarray:
        masks = observations["action_mask"]
        repeated = select_rows(observations, np.arange(len(masks)).repeat(self.guesses))
        guesses = GameBatch.from_observations(repeated, self.rules, self.rng)

        # All of a position's moves meet the same guesses, so luck cannot favour one.
        rows, actions = np.nonzero(masks)
        trials = guesses.take((rows[:, None] * self.guesses + np.arange(self.guesses)).ravel())
        trials.play(actions.repeat(self.guesses))
        scores = self.play_out(trials).reshape(len(rows), self.guesses).mean(axis=1)
        # On a tie the lowest action wins, so it removes cards before it draws.
        return actions[best_entries(rows, scores)]

    def play_out(self, games: GameBatch) -> np.ndarray:
        """Play every game to its end, and score it."""
        scores, playing = np.zeros(len(games)), np.arange(len(games))
        while True:
            over = games.over
            scores[playing] = games.won + WORTH_OF_A_CARD * games.cards_cleared
            if over.all():
                return scores
            games.keep(~over)
            playing = playing[~over]
            games.play(self.finisher.act(games.observe()))


def main(seed: int = 0, guesses: int = 16, deals: int = 500, rules: str = "standard") -> None:
    search = RolloutSearch(rules, guesses, seed)
    result = evaluate({"greedy": "greedy", "search": search}, rules, deals)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    tyro.cli(main)
