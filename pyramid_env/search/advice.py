"""The odds of each move: the share of the possible stocks that can still be won after it."""

import contextlib
import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._support.errors import InputError
from ..actions import DRAW
from ..cards import rank_of
from ..engine.placing import place
from ..engine.state import copy_rows
from ..game import Game
from ..layout import PYRAMID_SIZE, STOCK_SIZE
from ..notation.position import Position
from ..observation import as_batch
from ..render.view import View
from .effort import DEFAULT_NODES, DEFAULT_SAMPLES, check_effort, may_fit_exact_search
from .expectimax.pyramids import KeptPyramids
from .expectimax.values import values_with
from .solver.solutions import SearchLimitError
from .solver.verdicts import UNKNOWN, WINNABLE
from .solver.workspace import WORKSPACE

_FEWEST_STOCKS = 20  # No search may take so many nodes that fewer stocks get their turn.
_SOLVER_NODES_IN_ONE = 10  # What a node of `optimal_values` counts for, within the limit.


@dataclass(frozen=True)
class MoveOdds:
    """One move's shares of the stocks that were tried.

    Attributes:
        action: The move.
        winnable: The share that is proved winnable after it, by play that sees the whole stock.
        unknown: The share that the limit on nodes left undecided.
        chance: The true chance of a win after it, for the best player who cannot see the stock.
            None where that search is too large, or no card is unseen.
    """

    action: int
    winnable: float
    unknown: float
    chance: float | None = None


@dataclass(frozen=True)
class Advice:
    """The odds of every legal move.

    Attributes:
        moves: Best first, by their true chances where those are known, and then by their odds.
            Among equals, Kings come first and the draw last.
        exact: No card is unseen, so each share is 0 or 1.
        stocks: How many orders of the unseen cards were tried. Every move met the same ones.
        possible_stocks: How many there are, as orders of ranks.
        nodes: How many removals the searches tried in all.
    """

    moves: tuple[MoveOdds, ...]
    exact: bool
    stocks: int
    possible_stocks: int
    nodes: int

    @property
    def margin(self) -> float:
        """How far sampling may have moved a share: half of the widest 95% interval."""
        return 1 / math.sqrt(self.stocks) if self.stocks < self.possible_stocks else 0.0

    def odds_of(self, action: int) -> MoveOdds:
        """Raises ValueError for an action that is not legal."""
        for move in self.moves:
            if move.action == action:
                return move
        raise InputError(f"action {action} is not legal in this position")


def advise(
    position: Position | Game,
    samples: int = DEFAULT_SAMPLES,
    max_nodes: int = DEFAULT_NODES,
    seed: int = 0,
) -> Advice:
    """Solve each move against the possible stocks. Of a `Game`, it uses what its player knows.

    Args:
        position: Any position, under any rules.
        samples: If the unseen cards have no more orders than this, try all; else so many at random.
        max_nodes: The limit for all of the searches together. Fewer stocks are tried to keep it.
        seed: Seeds the stocks. The same arguments always give the same advice.
    """
    if not isinstance(position, Position | Game):
        raise InputError(f"advice is for a Position or a Game, not {type(position).__name__}")
    position = position.position() if isinstance(position, Game) else position
    samples, max_nodes, seed = check_effort(samples, max_nodes, seed)
    rng = np.random.default_rng(seed)
    game = Game.from_position(position, rng=0)
    actions = np.array(game.legal_actions(), np.int64)
    unseen = [rank_of(card) for card in position.unseen]
    possible = _count_orders(unseen)
    if possible <= samples:  # Shuffled, so that those tried before the limit are a fair sample.
        stocks = rng.permutation(np.array(list(_orders(Counter(unseen))), np.int8))
    else:
        stocks = rng.permuted(np.tile(np.array(unseen, np.int8), (samples, 1)), axis=1)

    start = copy_rows(place(position), np.zeros(len(actions), np.int64))
    nodes_a_stock = max_nodes // min(len(stocks), _FEWEST_STOCKS)
    nodes_a_move = nodes_a_stock // max(1, len(actions))
    verdicts, nodes = [], 0
    for stock in stocks:
        if nodes + nodes_a_stock > max_nodes:
            break
        games = copy_rows(start)
        games["stock"][:, STOCK_SIZE - len(stock) :] = stock
        verdicts.append(WORKSPACE.verdicts_after(games, actions, nodes_a_move))
        nodes += int(WORKSPACE.search["all_nodes"][0])
    wins, unknown = ((np.array(verdicts) == kind).mean(axis=0) for kind in (WINNABLE, UNKNOWN))
    chances = _true_chances(game, max_nodes // _SOLVER_NODES_IN_ONE)
    odds = map(MoveOdds, actions.tolist(), wins.tolist(), unknown.tolist(), chances)
    moves = sorted(odds, key=functools.partial(_best_first, game.view()))
    return Advice(tuple(moves), not unseen, len(verdicts), possible, nodes)


def _true_chances(game: Game, max_nodes: int) -> list[float | None]:
    seen, actions = game.observe(), game.legal_actions()
    unseen = seen["unseen"].sum()
    if unseen and may_fit_exact_search(game.rules, unseen, seen["redeals_left"][0]):
        # In a fresh memory, since whether it fits must not depend on earlier searches.
        with contextlib.suppress(SearchLimitError):
            values = values_with(KeptPyramids(), as_batch(seen), game.rules, max_nodes)
            return [*values[0, actions].tolist()]
    return [None] * len(actions)


def _best_first(view: View, move: MoveOdds) -> tuple[float, ...]:
    """Perfect play can often put a removal off at no cost, but a person gains nothing by that."""
    places = view._places_of(move.action)
    from_pyramid = sum(place < PYRAMID_SIZE for place in places)
    odds = -(move.chance or 0), -move.winnable, -move.unknown
    return *odds, move.action == DRAW, len(places) != 1, -from_pyramid


def _count_orders(ranks: Sequence[int]) -> int:
    return math.factorial(len(ranks)) // math.prod(map(math.factorial, Counter(ranks).values()))


def _orders(ranks: Counter[int]) -> Iterator[tuple[int, ...]]:
    """Each distinct order once. They are equally likely, as each stands for as many shuffles."""
    if not ranks:
        yield ()
    for rank in ranks:
        yield from ((rank, *rest) for rest in _orders(ranks - Counter([rank])))
