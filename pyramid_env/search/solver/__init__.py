"""The exact solver. docs/solver.md gives the ideas that make it fast."""
