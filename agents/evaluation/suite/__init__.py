"""One score over four fixed games."""
