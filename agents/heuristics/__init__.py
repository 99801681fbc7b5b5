"""Agents that follow fixed rules of thumb."""

from .greedy import GreedyAgent
from .guide import GuideAgent
from .random import RandomAgent

__all__ = ["GreedyAgent", "GuideAgent", "RandomAgent"]
