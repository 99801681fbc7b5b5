"""An environment's arguments, as kernels read them."""

from .._support.records import Flag, Float64, Int8, Int32, Int64, UInt64, dtype_of

IGNORE, TERMINATE, RAISE = range(3)
LISTED = 0  # The stride of deals that come from a list, of numbers or of decks.


class Settings:
    """An environment's arguments.

    There is one record for all games, or one for each. They then differ only in their deals.
    """

    card_reward: Float64
    illegal_reward: Float64
    # New deals come from this range, or if LISTED from a list, starting at index `first_deal`.
    first_deal: Int64
    deal_stride: Int64
    deal_count: UInt64
    max_steps: Int32
    on_illegal: Int8
    """IGNORE, TERMINATE or RAISE."""
    skip_forced: Flag
    restart_finished: Flag
    """A step deals anew where the last one ended a game: Gymnasium's next-step mode."""
    has_decks: Flag
    """The list is that of decks, and not that of deal numbers."""


SETTINGS = dtype_of(Settings)
