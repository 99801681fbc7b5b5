"""The best fair play, exactly. docs/optimal.md gives the ideas that make it fast."""
