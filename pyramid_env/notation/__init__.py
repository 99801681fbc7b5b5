"""Cards as text: decks, positions and moves, as people type and save them."""

from .deck import Deck, DeckError
from .reader import as_deck, read_decks

__all__ = ["Deck", "DeckError", "as_deck", "read_decks"]
