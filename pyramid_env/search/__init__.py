"""Searching a game: with the stock known, with it unknown, and the odds of each move."""
