"""Pyramid Solitaire for Gymnasium. Importing this package registers the environments."""

import lazy_loader

from ._support.former_paths import keep_former_paths
from .envs.registration import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()
keep_former_paths(
    __name__,
    {
        "checks": "_support.checks",
        "decks": "notation",
        "decks.deck": "notation.deck",
        "decks.decoding": "notation.decoding",
        "decks.lines": "notation.fields",
        "decks.notation": "notation.spellings",
        "decks.reader": "notation.reader",
        "engine.shuffle": "_support.splitmix",
        "engine.words": "_support.bits",
        "jit": "_support.jit",
        "registration": "envs.registration",
        "solver.line": "solver.replay",
        "solver.solving": "solver.solutions",
        "solver.table": "solver.transpositions",
        "typed_moves": "notation.typed_moves",
        "verdicts": "solver.verdicts",
    },
)
