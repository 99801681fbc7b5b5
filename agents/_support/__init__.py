"""Stored files, workers, figures, and running networks repeatably."""
