"""Learning curves of many runs in one figure."""
