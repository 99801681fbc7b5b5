"""Labelled positions for the taught learner, in one file for each kind of label."""
