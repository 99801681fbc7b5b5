"""What the solver can say of a game, as numbers and as words."""

from typing import Literal

UNWINNABLE, WINNABLE, UNKNOWN = range(3)

Status = Literal["unwinnable", "winnable", "unknown"]
STATUSES: tuple[Status, ...] = ("unwinnable", "winnable", "unknown")
