"""Spending the planner's guesses where they can change its choice.

Moves race on the same guesses, in rounds that grow. One drops out once it is clearly behind, or
when it stays tied with the leader and has used its budget of solving. The leader is solved first,
and if it wins all of a round's guesses, the others are not solved in that round.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyramid_env import Afterstates, Rules, best_entries, sampled_wins, select_rows
from pyramid_env.observation import Observation
from pyramid_env.rules import MAX_PASSES

from ..protocol import Actions

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_NODES_FOR_A_GUESS = 3000
_NODES_WITH_ALL_PASSES = 30_000
_NODES_ONCE_ALL_IS_SEEN = 10_000_000
_GUESSES_WITH_ALL_PASSES = 2
_WORTH_OF_UNKNOWN = 0.2  # A guess that is hard to decide is usually lost.
_WINS_TO_START_WITH = 1.0  # So that one lucky guess does not outweigh the advice.

# When to drop a move. These were tuned on validation deals.
_FIRST_GUESSES = 8
_CLEAR_LEAD = 1.0  # In standard errors.
_COST_OF_A_LOSS = 16  # To prove one takes as long as to find this many wins.
_PATIENCE = 1000  # What a tie may cost beyond the effort, in wins.
_SWAY = 0.1  # How much sooner a move goes for each unit that it is behind on advice.


class Race:
    """A batch's legal moves, and the guesses that each has won. A row's moves meet the same ones.

    The methods take `moves`, with a flag for each entry of `after`.
    """

    def __init__(
        self,
        before: Observation,
        after: Afterstates,
        rules: Rules,
        seed: int,
        advice: Floats,
        weights: Floats,
    ) -> None:
        self._before, self._rows, self._actions = before, after.rows, after.actions
        self._rules, self._seed = rules, seed
        self._advice, self._head_starts = advice, weights * advice
        self._wins = np.zeros(len(advice))

    def winners(self) -> Actions:
        return self._actions[best_entries(self._rows, self._scores(), self._advice)]

    def run_exactly(self, moves: Flags) -> None:
        """For positions that leave nothing to guess."""
        self._run_round(moves, range(1), _NODES_ONCE_ALL_IS_SEEN)

    def run_in_full(self, moves: Flags, effort: int) -> None:
        self._run_round(moves, range(effort), _NODES_FOR_A_GUESS)

    def run_in_heats(self, moves: Flags, effort: int) -> None:
        """Round by round, dropping the moves that more guesses would hardly put first."""
        moves = self._contested(moves)
        # With every pass allowed the stock's order hardly matters, so a few losses stand for all.
        few = range(min(effort, _GUESSES_WITH_ALL_PASSES))
        hopeless = moves & (self._solve(moves, few, _NODES_WITH_ALL_PASSES, all_passes=True) == 0)
        self._head_starts[hopeless] = -np.inf
        moves, done = moves & ~hopeless, 0
        while done < effort and (moves := self._contested(moves)).any():
            guesses = range(done, min(effort, max(_FIRST_GUESSES, done + done // 2)))
            self._run_round(moves, guesses, _NODES_FOR_A_GUESS)
            done = guesses.stop
            moves[moves] = self._have_a_chance(moves, done, effort)

    def _scores(self) -> Floats:
        return self._head_starts + np.log(self._wins + _WINS_TO_START_WITH)

    def _contested(self, moves: Flags) -> Flags:
        contested: Flags = moves & (np.bincount(self._rows, moves)[self._rows] > 1)
        return contested

    def _leaders(self) -> NDArray[np.int64]:
        """For each entry, the best of its row so far."""
        return best_entries(self._rows, self._scores(), self._advice)[self._rows]

    def _run_round(self, moves: Flags, guesses: range, max_nodes: int) -> None:
        """The leader goes first. Where it wins every guess, the rest get the same, unsolved."""
        moves, leaders = self._contested(moves), self._leaders()
        leads = leaders == np.arange(len(moves))
        won = self._solve(moves & leads, guesses, max_nodes)
        swept = won[leaders] == len(guesses)
        won += self._solve(moves & ~leads & ~swept, guesses, max_nodes)
        self._wins += np.where(moves & swept, len(guesses), won)

    def _solve(
        self, moves: Flags, guesses: range, max_nodes: int, all_passes: bool = False
    ) -> Floats:
        positions, rules = select_rows(self._before, moves), self._rules
        if all_passes:
            rules = replace(rules, passes=MAX_PASSES)
            positions["redeals_left"][:] = MAX_PASSES - 1
        actions = self._actions[moves]
        wins, unknown = sampled_wins(
            positions, rules, actions, len(guesses), self._seed, max_nodes, skip=guesses.start
        )
        won = np.zeros(len(moves))
        won[moves] = wins + _WORTH_OF_UNKNOWN * unknown
        return won

    def _have_a_chance(self, moves: Flags, done: int, effort: int) -> Flags:
        """For each of these moves, whether it leads, or is close in a race that is still cheap."""
        entries, leaders = np.flatnonzero(moves), self._leaders()[moves]
        own, best = self._wins[entries], self._wins[leaders]
        favour = np.exp(_SWAY * np.minimum(self._advice[entries] - self._advice[leaders], 0))
        is_close = best - own <= favour * _CLEAR_LEAD * np.sqrt(done - own)
        is_cheap = done + _COST_OF_A_LOSS * (done - best) < favour * (effort + _PATIENCE)
        going_on: Flags = (entries == leaders) | is_close & is_cheap
        return going_on
