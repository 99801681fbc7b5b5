"""A fair search in batches: guess at the stock, try each move, and let greedy play the rest.

python examples/search.py --guesses 16
"""

import numpy as np
import tyro

from pyramid_agents import ChoosingAgent, evaluate, load_agent, markdown
from pyramid_env import GameBatch, Rules, best_entries, select_rows
from pyramid_env.layout import STOCK_SIZE

# Among moves that win equally often, prefer the one that clears more cards.
WORTH_OF_A_CARD = 0.01


class RolloutSearch(ChoosingAgent):
    """It sees only observations, so its guesses know nothing of the real stock."""

    def __init__(self, rules: Rules | str, guesses: int = 16, seed: int = 0) -> None:
        self.rules, self.guesses = rules, guesses
        # Every position gets the same shuffles, so a move does not depend on the batch.
        self.sort_keys = np.random.default_rng(seed).random((guesses, STOCK_SIZE))
        self.finisher = load_agent("greedy", rules)

    def choose(self, observations: dict[str, np.ndarray]) -> np.ndarray:
        masks = observations["action_mask"]
        guesses = self.guess(observations)

        # All of a position's moves meet the same guesses, so luck cannot favour one.
        rows, actions = np.nonzero(masks)
        trials = guesses.take((rows[:, None] * self.guesses + np.arange(self.guesses)).ravel())
        trials.play(actions.repeat(self.guesses))
        scores = self.play_out(trials).reshape(len(rows), self.guesses).mean(axis=1)
        # On a tie the lowest action wins, so it removes cards before it draws.
        return actions[best_entries(rows, scores)]

    def guess(self, observations: dict[str, np.ndarray]) -> GameBatch:
        """Games that fit each observation, with its unseen ranks written into the stock."""
        count = len(observations["action_mask"])
        seen = select_rows(observations, np.arange(count).repeat(self.guesses))
        hidden = (seen["stock"] == 0) & (np.arange(STOCK_SIZE) < seen["stock_count"])
        ranks = np.tile(np.arange(1, 14), len(hidden)).repeat(seen["unseen"].ravel())
        keys = np.tile(self.sort_keys, (count, 1))
        seen["stock"][hidden] = ranks[np.lexsort((keys[hidden], hidden.nonzero()[0]))]
        seen["unseen"][:] = 0
        return GameBatch.from_observations(seen, self.rules)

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
