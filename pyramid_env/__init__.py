"""Pyramid Solitaire for Gymnasium. Importing this package registers the environments."""

from typing import TYPE_CHECKING

from .actions import ACTIONS, DRAW, IllegalActionError, action_from_slots, slots_of_action
from .cards import card_text
from .deals import SPLITS, split_deals
from .decks import Deck, DeckError, read_decks
from .lazy import lazy_exports
from .observation import as_batch, exposed_positions, select_rows
from .registration import ENV_IDS, register_environments
from .rules import PRESETS, Rules

if TYPE_CHECKING:
    from .batch import GameBatch
    from .envs.single import PyramidEnv
    from .envs.vector import PyramidVectorEnv
    from .game import Game
    from .lookahead import Afterstates, afterstates, forced_actions
    from .render.ansi import TextStyle, render_text
    from .render.image import render_image
    from .solver.pairing import Pairings, pairings
    from .solver.sampling import sampled_wins
    from .solver.solving import SearchLimitError, Solution, solve, winning_actions
    from .typed_moves import action_from_text
    from .view import Move, View
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            ".batch": ["GameBatch"],
            ".envs.single": ["PyramidEnv"],
            ".envs.vector": ["PyramidVectorEnv"],
            ".game": ["Game"],
            ".lookahead": ["Afterstates", "afterstates", "forced_actions"],
            ".render.ansi": ["TextStyle", "render_text"],
            ".render.image": ["render_image"],
            ".solver.pairing": ["Pairings", "pairings"],
            ".solver.sampling": ["sampled_wins"],
            ".solver.solving": ["SearchLimitError", "Solution", "solve", "winning_actions"],
            ".typed_moves": ["action_from_text"],
            ".view": ["Move", "View"],
        },
    )

__all__ = [
    "ACTIONS",
    "DRAW",
    "ENV_IDS",
    "PRESETS",
    "SPLITS",
    "Afterstates",
    "Deck",
    "DeckError",
    "Game",
    "GameBatch",
    "IllegalActionError",
    "Move",
    "Pairings",
    "PyramidEnv",
    "PyramidVectorEnv",
    "Rules",
    "SearchLimitError",
    "Solution",
    "TextStyle",
    "View",
    "action_from_slots",
    "action_from_text",
    "afterstates",
    "as_batch",
    "card_text",
    "exposed_positions",
    "forced_actions",
    "pairings",
    "read_decks",
    "render_image",
    "render_text",
    "sampled_wins",
    "select_rows",
    "slots_of_action",
    "solve",
    "split_deals",
    "winning_actions",
]

register_environments()
