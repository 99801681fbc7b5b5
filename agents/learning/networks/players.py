"""Trained networks as agents. Neither kind searches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import ACTIONS, Afterstates, Rules, afterstates
from pyramid_env.observation import Observation

from ..._support.inference import infer
from ...protocol import Actions, ChoosingAgent
from ..inputs.facts import features_of
from . import ActionNetwork, Inputs, Network, ValueNetwork

CERTAIN = 1e4  # Log-odds for a game that is known to be won.


class Appraisal(NamedTuple):
    """Afterstates with their log-odds of a win. Only the `open` ones went to the network."""

    after: Afterstates
    inputs: Inputs
    log_odds: NDArray[np.float32]
    open: NDArray[np.bool_]


class ValueAgent(ChoosingAgent):
    """Plays the move whose afterstate has the best chance of a win."""

    scores_are_log_chances = True

    def __init__(self, network: ValueNetwork, rules: Rules, skip_forced: bool = True) -> None:
        self.network, self.rules, self.skip_forced = network, rules, skip_forced

    def choose(self, observations: Observation) -> Actions:
        appraisal = self.appraise(observations)
        return appraisal.after.actions[appraisal.after.best_entries(appraisal.log_odds)]

    def scores(self, observations: Observation) -> NDArray[np.float64]:
        """The log of the chance of a win after each action; minus infinity if illegal or dead."""
        after, _, log_odds, _ = self.appraise(observations)
        scores = np.full((len(observations["action_mask"]), ACTIONS), -np.inf)
        log_chances = -np.logaddexp(0, -log_odds.astype(np.float64))
        scores[after.rows, after.actions] = np.where(log_odds > -CERTAIN, log_chances, -np.inf)
        return scores

    def appraise(self, observations: Observation) -> Appraisal:
        after = afterstates(observations, self.rules)
        features = features_of(after.observations, self.rules, after.turns_card)
        inputs = {"ranks": features.ranks, "board": features.board}
        undecided = ~(after.won | after.lost | features.dead)
        log_odds = np.where(after.won, CERTAIN, -CERTAIN).astype(np.float32)
        if undecided.any():
            log_odds[undecided] = infer(self.network, inputs, np.flatnonzero(undecided))
        return Appraisal(after, inputs, log_odds, undecided)


class PolicyAgent(ChoosingAgent):
    """Plays the legal action with the highest score: a policy's likeliest, or DQN's best."""

    def __init__(self, network: ActionNetwork, rules: Rules, skip_forced: bool = True) -> None:
        self.network, self.rules, self.skip_forced = network, rules, skip_forced

    def choose(self, observations: Observation) -> Actions:
        actions: Actions = self.scores(observations).argmax(axis=1)
        return actions

    def scores(self, observations: Observation) -> NDArray[np.float32]:
        """A score for each action; minus infinity for an illegal one."""
        scores = infer(self.network, self.network.encode(observations))[:, :ACTIONS]
        return np.where(observations["action_mask"], scores, -np.inf)


def make_player(network: Network, rules: Rules, skip_forced: bool) -> ValueAgent | PolicyAgent:
    if isinstance(network, ValueNetwork):
        return ValueAgent(network, rules, skip_forced)
    return PolicyAgent(network, rules, skip_forced)
