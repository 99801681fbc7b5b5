"""How far a run has come, and how it did at each validation."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True)
class Validation:
    steps: Annotated[int, Meta(ge=0)]
    seconds: float
    win_rate: float
    train_win_rate: float | None = None  # With `train_deals`.
    regret: float | None = None  # In games of up to four rows.


@dataclass
class Progress:
    steps: Annotated[int, Meta(ge=0)] = 0
    seconds: float = 0.0
    validations: list[Validation] = field(default_factory=list)

    @property
    def best(self) -> Validation | None:
        """The validation with the least regret, or else the most wins; the last of equals."""

        def merit(point: Validation) -> float:
            return point.win_rate if point.regret is None else -point.regret

        return max(reversed(self.validations), key=merit, default=None)
