"""`pyramid evaluate`."""

from .command import main

__all__ = ["main"]
