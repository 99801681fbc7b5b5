"""`pyramid train`."""

from .command import main

__all__ = ["main"]
