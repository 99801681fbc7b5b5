"""Filling the page's template."""

from typing import Any

import jinja2

from pyramid_env import STATUSES, GameBatch

from ..._support.files import PathLike, write_atomically
from ..._support.printable import printable
from ..entries import Entry
from ..hindsight.losses import KINDS
from ..reports import why
from ..reports.tables import chart_rows, decimals, tables_of
from ..results import Result
from .choosing import HOW, places_to_list
from .replays import Replays, board_of, layout


def save_html(result: Result, path: PathLike) -> None:
    """Write a result as one web page, with replays. It needs no network and no server."""
    write_atomically(path, page_html(result))


def page_html(result: Result) -> str:
    agents = [entry for entry in result.finished if not entry.is_oracle]
    rows, explained = chart_rows(result), why.names_with_losses(result)
    stacked = [score.name for score in rows if score.name in explained]
    comparison, losses = tables_of(result, why=True)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["printable"] = printable
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        result=result,
        comparison=comparison,
        losses=losses,
        rows=rows,
        digits=decimals(result),
        ceiling=result[result.oracle.name].win_rate if result.oracle else None,
        stacked=stacked,
        shares=why.shares_lost(result, stacked),
        kinds=KINDS,
        how=HOW,
        data=_data(result, agents),
    )


def _data(result: Result, agents: list[Entry]) -> dict[str, Any]:
    replays, deals = Replays(), []
    for place in places_to_list(result, agents):
        start = GameBatch(result.rules, result.deals[place : place + 1])[0]
        games = []
        for entry in agents:
            cards = int(entry.played[place])
            game: dict[str, Any] = {"won": result.rules.is_won(cards), "cards": cards}
            if entry.has_regret:
                game["regret"] = round(100 * result.regrets(entry.name)[place], 1)
            if entry.moves:
                kinds, fatal_moves, _ = result._losses(entry.name)
                game["loss"] = str(kinds[place])
                game |= replays.game(start, entry.moves.of_game(place), int(fatal_moves[place]))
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
        "noun": "Deal" if isinstance(result.deals, range) else "Deck",
        "passes": result.rules.passes,
        "toClear": result.rules.cards_to_clear,
        "layout": layout(result.rules.rows),
        "words": list(replays.words),
        "deals": deals,
    }
