"""Argument checks, the Numba decorators and their cache, and helpers for bits."""
