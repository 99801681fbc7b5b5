"""The deals that a page lists, as the data that its script shows."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyramid_env import STATUSES, Deck, Game, decks_of_deals

from ..._support.printable import printable
from ...play.regret import game_regrets
from ...play.stored_moves import Moves
from ..entries import Entry
from ..results import Result
from .choosing import places_to_list
from .replays import Remarks, Replays, board_of, layout

_ROWS_SEARCHED_AGAIN = 4  # With five, finding the costliest moves again could take minutes.


def deals_data(result: Result, room: float) -> dict[str, Any]:
    """With this share of the page's room. The agents are in order of their wins."""
    players = (entry for entry in result.finished if not entry.is_oracle)
    agents = sorted(players, key=lambda entry: -result.scores[entry.name].wins)
    places = places_to_list(result, agents, room) if agents else []
    decks = {place: _deck(result, place) for place in places}
    numbers = result.deals if isinstance(result.deals, range) else range(1, len(result.deals) + 1)
    replays, deals = Replays(result.rules, result.max_nodes), []
    by_agent = [_games(result, entry, decks, replays) for entry in agents]
    for place, *games in zip(places, *by_agent, strict=True):
        is_won = any(game["won"] for game in games)  # That shows it, whatever the solver's limit.
        deals.append(
            {
                "number": str(numbers[place]),
                "verdict": "winnable" if is_won else STATUSES[result._verdicts[place]],
                "board": board_of(Game(result.rules, deck=decks[place]).view()),
                "games": games,
            }
        )
    return {
        "agents": [printable(entry.name) for entry in agents],
        "base": next((n for n, e in enumerate(agents) if e.name in result.baseline_runs), 0),
        "noun": "Deal" if isinstance(result.deals, range) else "Deck",
        "played": len(result.deals),
        "passes": result.rules.passes,
        "toClear": result.rules.cards_to_clear,
        "layout": layout(result.rules.rows),
        "words": list(replays.words),
        "moves": list(replays.moves),
        "deals": deals,
    }


def _deck(result: Result, place: int) -> Deck:
    return Deck(decks_of_deals(result.deals[place : place + 1], result.rules)[0].tolist())


def _games(
    result: Result, entry: Entry, decks: dict[int, Deck], replays: Replays
) -> Iterator[dict[str, Any]]:
    """One agent's, on the decks at these places in the result."""
    games, costliest = entry.games, _costliest(result, entry, decks)
    for row, (place, deck) in enumerate(decks.items()):
        found: dict[str, Any] = {"won": result.rules.is_won(int(games.outcomes[place]))}
        if games.has_regret:
            found["regret"] = round(100 * games.regrets[place], 1)
        if games.moves:
            kinds, fatal_moves, _ = result._losses(entry.name)
            found["loss"] = kind = str(kinds[place])
            remarks = Remarks(int(fatal_moves[place]), kind == "stranded", games.illegal[place])
            if found.get("regret"):
                move, best, cost = costliest[row].tolist()
                remarks = remarks._replace(costliest_move=move, best_there=best)
                found["cost"] = round(100 * cost, 1)
            found |= replays.game(deck, games.moves.of_game(place), remarks)
        yield found


def _costliest(result: Result, entry: Entry, decks: dict[int, Deck]) -> NDArray[np.void]:
    """A result of an earlier release has each game's regret, but not the move that cost most."""
    games = entry.games
    if not (games.has_regret and games.moves):
        return games.costliest
    found = games.costliest[[*decks]]
    lacks = (games.regrets[[*decks]] > 0) & (found["move"] == 0)
    if lacks.any() and result.rules.rows <= _ROWS_SEARCHED_AGAIN:
        places = [*compress(decks, lacks)]
        moves = Moves(b"".join(games.moves[place : place + 1].data for place in places))
        (valued,) = game_regrets(result.rules, tuple(decks[place] for place in places), [moves])
        found[lacks] = valued["costliest"]
    return found
