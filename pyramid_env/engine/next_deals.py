"""Each game's random stream, and the deals that it picks."""

import numpy as np
from numpy.typing import NDArray

from .._support.jit import compiled, kernel
from .._support.records import Records
from .._support.splitmix import GOLDEN_GAMMA, random_word
from .dealing import start_deal, start_deck
from .settings import LISTED


@compiled
def start_next_deal(
    games: Records,
    row: int,
    all_settings: Records,
    listed_deals: NDArray[np.int64],
    listed_decks: NDArray[np.int8],
    scratch_deck: NDArray[np.int8],
) -> None:
    """Draw a deal or a deck and start it, which advances the game's random state."""
    game, settings = games[row], all_settings[min(row, len(all_settings) - 1)]
    index = np.int64(random_word(game.stream, 0) % settings.deal_count)
    game.stream += GOLDEN_GAMMA
    if settings.has_decks:
        start_deck(game, listed_decks[settings.first_deal + index])
        return
    if settings.deal_stride == LISTED:
        deal = listed_deals[settings.first_deal + index]
    else:
        deal = settings.first_deal + index * settings.deal_stride
    start_deal(game, deal, scratch_deck)


@kernel
def seed_streams(games: Records, rows: NDArray[np.int64], seeds: NDArray[np.uint64]) -> None:
    """Set the random state of game `rows[i]` from `seeds[i]`."""
    for index, row in enumerate(rows):
        games[row].stream = random_word(seeds[index], 0)


@kernel
def start_next_deals(
    games: Records,
    rows: NDArray[np.int64],
    settings: Records,
    listed_deals: NDArray[np.int64],
    listed_decks: NDArray[np.int8],
    scratch_deck: NDArray[np.int8],
) -> None:
    """Start each of these rows on the deal that its random state picks."""
    for row in rows:
        start_next_deal(games, row, settings, listed_deals, listed_decks, scratch_deck)
