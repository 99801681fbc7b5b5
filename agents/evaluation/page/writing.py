"""Filling the page's template."""

from collections.abc import Mapping
from typing import Any

import jinja2

from pyramid_env import STATUSES, GameBatch

from ..._support.printable import printable
from ..entries import Entry
from ..reports import why as losing
from ..reports.tables import TextTable, chart_rows, decimals, stacked_names, tables_of
from ..results import Result
from .choosing import places_to_list
from .replays import Replays, board_of, layout


def page_html(result: Result, why: bool = True) -> str:
    """A page always says why agents lose."""
    return games_html({result.rules.name: result})


def games_html(results: Mapping[str, Result], scores: TextTable | None = None) -> str:
    """A page that shows one of several games at a time, under a table of scores."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["printable"] = printable
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    games = {name: _game(result, 1 / len(results)) for name, result in results.items()}
    heading = (scores or next(iter(games.values()))["comparison"]).title
    return templates.get_template("page.html").render(heading=heading, scores=scores, games=games)


def _game(result: Result, room: float) -> dict[str, Any]:
    """What the template shows of one result, with this share of the page's room for replays."""
    agents = [entry for entry in result.finished if not entry.is_oracle]
    by_kind = losing.shares_lost(result, stacked := stacked_names(result)).by_kind
    comparison, losses = tables_of(result, why=True)
    return {
        "result": result,
        "comparison": comparison,
        "losses": losses,
        "rows": chart_rows(result),
        "digits": decimals(result),
        "ceiling": result[result.oracle.name].win_rate if result.oracle else None,
        "stacked": stacked,
        "by_kind": by_kind,
        "totals": [sum(each[row] for each in by_kind.values()) for row in range(len(stacked))],
        "data": _data(result, agents, room),
    }


def _data(result: Result, agents: list[Entry], room: float) -> dict[str, Any]:
    replays, deals = Replays(), []
    for place in places_to_list(result, agents, room):
        start = GameBatch(result.rules, result.deals[place : place + 1])[0]
        games = []
        for entry in agents:
            game: dict[str, Any] = {"won": result.rules.is_won(int(entry.games.outcomes[place]))}
            if entry.games.has_regret:
                game["regret"] = round(100 * result.regrets(entry.name)[place], 1)
            if entry.games.moves:
                kinds, fatal_moves, _ = result._losses(entry.name)
                game["loss"] = str(kinds[place])
                game |= replays.game(
                    start, entry.games.moves.of_game(place), int(fatal_moves[place])
                )
            games.append(game)
        deals.append(
            {
                "number": str(
                    result.deals[place] if isinstance(result.deals, range) else place + 1
                ),
                "verdict": STATUSES[result._verdicts[place]],
                "board": board_of(start.view()),
                "games": games,
            }
        )
    return {
        "agents": [printable(entry.name) for entry in agents],
        "base": next((n for n, e in enumerate(agents) if e.name in result.baseline_runs), 0),
        "noun": "Deal" if isinstance(result.deals, range) else "Deck",
        "passes": result.rules.passes,
        "toClear": result.rules.cards_to_clear,
        "layout": layout(result.rules.rows),
        "words": list(replays.words),
        "deals": deals,
    }
