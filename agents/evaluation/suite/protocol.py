"""The suite's games and deals. Any change to what a score means needs a new `VERSION`."""

from typing import NamedTuple

VERSION = 1
BASE, CEILING = "greedy", "oracle"
_QUICK_SHARE = 10


class SuiteGame(NamedTuple):
    """A score is 0 for greedy, and 100 for no regret or else for the oracle's wins."""

    test_deals: int
    by_regret: bool

    def deals(self, quick: bool) -> tuple[str, int]:
        """The split, and how many of its first deals."""
        return (
            ("validation", self.test_deals // _QUICK_SHARE) if quick else ("test", self.test_deals)
        )


GAMES = {
    "mini": SuiteGame(10_000, by_regret=True),
    "small": SuiteGame(1000, by_regret=True),
    "standard": SuiteGame(10_000, by_regret=False),
    "one-pass": SuiteGame(50_000, by_regret=False),
}
