"""Trained networks as agents. None looks past the next card to turn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyramid_env import ACTIONS, Afterstates, Rules, afterstates, best_entries, observation_keys
from pyramid_env.observation import Observation
from pyramid_env.stops import Stops, stops

from ..._support.inference import infer
from ...protocol import Actions, ChoosingAgent, one_or_many
from ..inputs.facts import features_of
from . import ActionNetwork, CardValueNetwork, Inputs, Network, ValueNetwork

LogOdds = NDArray[np.float32]

CERTAIN = 1e4  # Log-odds for a game that is known to be won.


class Appraisal(NamedTuple):
    """Afterstates with their log-odds of a win. Only the `open` ones went to the network."""

    after: Afterstates
    inputs: Inputs
    log_odds: LogOdds
    open: NDArray[np.bool_]


class _ByValue(ChoosingAgent):
    """Plays toward the position with the best chance of a win."""

    scores_are_log_chances = True

    def choose(self, observations: Observation) -> Actions:
        options, log_odds = self._options(observations)
        return options.actions[best_entries(options.rows, log_odds)]

    @one_or_many
    def scores(self, observations: Observation) -> NDArray[np.float64]:
        """The log of the chance of a win after each action; minus infinity if it is illegal."""
        options, log_odds = self._options(observations)
        scores = np.full((len(observations["action_mask"]), ACTIONS), -np.inf)
        log_chances = -np.logaddexp(0, -log_odds.astype(np.float64))
        np.maximum.at(scores, (options.rows, options.actions), log_chances)
        return scores

    def _options(self, observations: Observation) -> tuple[Afterstates | Stops, LogOdds]:
        raise NotImplementedError


class ValueAgent(_ByValue):
    """Rates the afterstate of each move, from hand-made features."""

    def __init__(self, network: ValueNetwork, rules: Rules, skip_forced: bool = True) -> None:
        self.network, self.rules, self.skip_forced = network, rules, skip_forced

    def _options(self, observations: Observation) -> tuple[Afterstates, LogOdds]:
        after, _, log_odds, _ = self.appraise(observations)
        return after, np.where(log_odds == -CERTAIN, -np.inf, log_odds)

    def appraise(self, observations: Observation) -> Appraisal:
        after = afterstates(observations, self.rules)
        features = features_of(after.observations, self.rules, after.turns_card)
        inputs = {"ranks": features.ranks, "board": features.board}
        undecided = ~(after.won | after.lost | features.dead)
        log_odds = np.where(after.won, CERTAIN, -CERTAIN).astype(np.float32)
        if undecided.any():
            log_odds[undecided] = infer(self.network, inputs, np.flatnonzero(undecided))
        return Appraisal(after, inputs, log_odds, undecided)


class CardValueAgent(_ByValue):
    """Rates every position at which it could stop removing cards."""

    def __init__(self, network: CardValueNetwork, rules: Rules, skip_forced: bool = True) -> None:
        self.network, self.rules, self.skip_forced = network, rules, skip_forced

    def _options(self, observations: Observation) -> tuple[Stops, LogOdds]:
        found = stops(observations, self.rules)
        return found, StopValues(self.network, self.rules)(found)


class StopValues:
    """The log-odds of a win at each stop. Of two lost games, the one that cleared more is higher.
    Those are finite, since a win may lie beyond the stops that were listed.

    A position goes to the network once, however many moves lead there, and not at all if the last
    call had it, which saves up to three evaluations in ten. So new weights need a new one.
    """

    def __init__(self, network: CardValueNetwork, rules: Rules) -> None:
        self._network, self._rules = network, rules
        self._keys, self._known = np.empty(0, np.uint64), np.empty(0, np.float32)

    def __call__(self, found: Stops) -> LogOdds:
        left = self._rules.cards_to_clear - found.cards_cleared.astype(np.float32)
        log_odds: LogOdds = np.where(left == 0, CERTAIN, -CERTAIN - left)
        entries = np.flatnonzero(~found.over)
        keys, first, of_entry = np.unique(
            observation_keys(found.observations)[entries], return_index=True, return_inverse=True
        )
        known = np.empty(len(keys), np.float32)
        is_new = ~np.isin(keys, self._keys, assume_unique=True)
        known[~is_new] = self._known[self._keys.searchsorted(keys[~is_new])]
        if is_new.any():
            known[is_new] = infer(self._network, found.observations, entries[first[is_new]])
        self._keys, self._known, log_odds[entries] = keys, known, known[of_entry]
        return log_odds


class PolicyAgent(ChoosingAgent):
    """Plays the legal action with the highest score: a policy's likeliest, or DQN's best."""

    def __init__(self, network: ActionNetwork, rules: Rules, skip_forced: bool = True) -> None:
        self.network, self.rules, self.skip_forced = network, rules, skip_forced

    def choose(self, observations: Observation) -> Actions:
        actions: Actions = self.scores(observations).argmax(axis=1)
        return actions

    @one_or_many
    def scores(self, observations: Observation) -> NDArray[np.float32]:
        """A score for each action; minus infinity for an illegal one."""
        scores = infer(self.network, self.network.encode(observations))[:, :ACTIONS]
        return np.where(observations["action_mask"], scores, -np.inf)


Player = ValueAgent | CardValueAgent | PolicyAgent


def make_player(network: Network, rules: Rules, skip_forced: bool) -> Player:
    if isinstance(network, CardValueNetwork):
        return CardValueAgent(network, rules, skip_forced)
    if isinstance(network, ValueNetwork):
        return ValueAgent(network, rules, skip_forced)
    return PolicyAgent(network, rules, skip_forced)
