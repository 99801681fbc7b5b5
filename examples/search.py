"""Expectimax a few moves deep, in batches. It is fair, since `transitions` sees only observations.

python examples/search.py --depth 2
"""

import numpy as np
import tyro

from pyramid_agents import ChoosingAgent, evaluate, markdown
from pyramid_env import Rules, best_entries, observation_keys, pairings, select_rows, transitions

Observations = dict[str, np.ndarray]


class Expectimax(ChoosingAgent):
    games_at_once = 256  # Each move of depth multiplies the positions by up to 15.

    def __init__(self, rules: Rules | str, depth: int = 2) -> None:
        self.rules, self.depth = rules, depth

    def choose(self, observations: Observations) -> np.ndarray:
        rows, actions, values = self.action_values(observations, self.depth)
        # On a tie the lowest action wins, so it removes cards before it draws.
        return actions[best_entries(rows, values.round(9))]

    def action_values(self, observations: Observations, depth: int) -> tuple[np.ndarray, ...]:
        """The row, the action and the expected value of every legal move."""
        rows, actions = np.nonzero(observations["action_mask"])
        after = transitions(select_rows(observations, rows), actions, self.rules)
        values, going_on = after.won.astype(float), np.flatnonzero(~after.over)
        if len(going_on):
            # Many orders of moves lead to one position, which is searched once.
            keys = observation_keys(after.observations)[going_on]
            _, first, same_as = np.unique(keys, return_index=True, return_inverse=True)
            distinct = select_rows(after.observations, going_on[first])
            values[going_on] = self.values(distinct, depth - 1)[same_as]
        return rows, actions, np.bincount(after.rows, after.chances * values)

    def values(self, observations: Observations, depth: int) -> np.ndarray:
        if depth <= 0:
            return self.estimate(observations)
        rows, _, values = self.action_values(observations, depth)
        return values[best_entries(rows, values)]

    def estimate(self, observations: Observations) -> np.ndarray:
        """A rough chance of a win: better with fewer cards, and none once a card is stranded."""
        cards_left = np.count_nonzero(observations["pyramid"], axis=1)
        return np.where(pairings(observations, self.rules).dead, 0, 0.95**cards_left)


def main(depth: int = 2, deals: int = 500, rules: str = "standard") -> None:
    result = evaluate({"greedy": "greedy", "search": Expectimax(rules, depth)}, rules, deals)
    print(markdown(result))
    assert not result.errors


if __name__ == "__main__":
    tyro.cli(main)
