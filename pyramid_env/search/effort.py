"""How much work a search may take. Plain values, so that commands can check them at once."""

from .._support.checks import check_integer
from ..rules import Rules

DEFAULT_SAMPLES = 1000
DEFAULT_NODES = 10_000_000
EXACT_NODES = 3_000_000
SLICE_NODES = 200_000  # After some hundredths of a second Python has its turn, and Ctrl-C with it.
GAMES_KEPT = 32  # How many games' searches `optimal_values` keeps.
_MOST_SAMPLES = 1_000_000
_MOST_UNSEEN, _MOST_WITH_A_REDEAL = 13, 3


def fits_exact_search(rules: Rules) -> bool:
    """Whether `optimal_values` can search whole games within its default limit."""
    is_like_small = rules.rows == 5 and rules.passes == 1 and not rules.open_stock
    return is_quick_to_search(rules) or is_like_small


def is_quick_to_search(rules: Rules) -> bool:
    """Whether it takes about a millisecond for a game."""
    return rules.rows <= 4


def may_fit_exact_search(rules: Rules, unseen: int, redeals_left: int) -> bool:
    """Whether it fits such a position often enough to be worth a try."""
    is_long = redeals_left and not fits_exact_search(rules)
    return unseen <= (_MOST_WITH_A_REDEAL if is_long else _MOST_UNSEEN)


def check_effort(samples: int, max_nodes: int, seed: int) -> tuple[int, int, int]:
    return (
        check_integer("samples", samples, 1, _MOST_SAMPLES),
        check_integer("max_nodes", max_nodes, 0),
        check_integer("seed", seed, 0),
    )
