"""Stored files, workers, users' code, and running networks repeatably."""
