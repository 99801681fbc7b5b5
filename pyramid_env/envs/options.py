"""The arguments, spaces and reset options that the single and vector environments share."""

import math
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .._support.checks import check_choice, check_flag, check_integer
from .._support.records import Records
from ..deals import SPLITS, Deals, as_deal_array, check_deal
from ..engine.dealing import start_deals, start_decks
from ..engine.step import IGNORE, RAISE, SETTINGS, TERMINATE, seed_streams, start_next_deals
from ..layout import DECK_SIZE
from ..notation import as_deck
from ..observation import FIELDS, FIELDS_WITHOUT_MEMORY
from ..rules import Rules, as_rules

REWARDS = ("progress", "win")
ON_ILLEGAL = {"ignore": IGNORE, "terminate": TERMINATE, "raise": RAISE}
SEED_MODULUS = 2**64


class Options:
    """The checked keyword arguments of an environment, in the form that kernels take."""

    def __init__(
        self,
        rules: Rules | str = "standard",
        reward: str = "progress",
        on_illegal: str = "ignore",
        illegal_reward: float = -0.01,
        skip_forced: bool = False,
        memory: bool = True,
        deals: Deals | None = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise ValueError(f"the environment has no argument {', '.join(map(repr, unknown))}")
        if not isinstance(illegal_reward, int | float | np.number) or not math.isfinite(
            illegal_reward
        ):
            raise ValueError(f"illegal_reward must be a finite number, not {illegal_reward!r}")
        self.rules = as_rules(rules)
        self.fields = FIELDS if check_flag("memory", memory) else FIELDS_WITHOUT_MEMORY
        self.settings = np.zeros(1, SETTINGS)
        if check_choice("reward", reward, REWARDS) == "progress":
            self.settings["card_reward"] = 1 / self.rules.cards_to_clear
        self.settings["illegal_reward"] = illegal_reward
        self.settings["on_illegal"] = ON_ILLEGAL[check_choice("on_illegal", on_illegal, ON_ILLEGAL)]
        self.settings["skip_forced"] = check_flag("skip_forced", skip_forced)
        self.raises_on_illegal = on_illegal == "raise"
        self.listed_deals = np.empty(0, np.int64)
        self._draw_deals_from(SPLITS["train"] if deals is None else deals)

    def _draw_deals_from(self, deals: Deals) -> None:
        if isinstance(deals, range) and deals:  # A range may be far too long to list.
            first, last = check_deal(deals[0]), check_deal(deals[-1])
            lowest, count = min(first, last), (last - first) // deals.step + 1
            self.settings["first_deal"] = first
            self.settings["deal_stride"] = deals.step if count > 1 else 0
        else:
            self.listed_deals = as_deal_array(deals)
            if not len(self.listed_deals):
                raise ValueError("deals must hold at least one deal number")
            lowest, count = int(self.listed_deals.min()), len(self.listed_deals)
        self.settings["deal_count"] = count
        if lowest < SPLITS["train"].start:
            warnings.warn(
                f"deal {lowest} is held out: numbers below 2**32 are for testing and validation, "
                "so an agent that trains on them cannot be fairly measured",
                stacklevel=4,
            )

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Dict(
            {
                key: spaces.Box(0, field.highest, (field.length,), np.int8)
                for key, field in self.fields.items()
            }
        )

    def start_next_deals(self, games: Records, rows: NDArray[np.int64]) -> None:
        start_next_deals(games, rows, self.settings, self.listed_deals, new_scratch_deck())

    def reset(
        self,
        games: Records,
        rows: NDArray[np.int64],
        seeds: Sequence[int | None],
        options: Mapping[str, Any],
    ) -> None:
        """Restart some rows, given one seed for every game. Bad input changes nothing."""
        deals, decks = _chosen_cards(options, len(games))
        seeded = np.array([row for row in rows.tolist() if seeds[row] is not None], np.int64)
        values = [check_integer("a seed", seeds[row], 0) % SEED_MODULUS for row in seeded.tolist()]
        seed_streams(games, seeded, np.array(values, np.uint64))
        if deals is not None:
            start_deals(games, rows, deals[rows])
        elif decks is not None:
            start_decks(games, rows, decks[rows])
        else:
            self.start_next_deals(games, rows)


def new_scratch_deck() -> NDArray[np.int8]:
    return np.empty(DECK_SIZE, np.int8)


def seed_at_random(games: Records) -> None:
    games["stream"] = np.random.default_rng().integers(SEED_MODULUS, size=len(games), dtype="u8")


def check_reset_options(
    options: Mapping[str, Any] | None, known: Collection[str]
) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise ValueError(f"reset options must be a dict, not {options!r}")
    for key in options or ():
        check_choice("a reset option", key, known)
    return dict(options or {})


def _chosen_cards(
    options: Mapping[str, Any], count: int
) -> tuple[NDArray[np.int64] | None, NDArray[np.int8] | None]:
    """The deal numbers or the decks that reset options ask for, one for each game."""
    deal, deck = options.get("deal"), options.get("deck")
    if deal is not None and deck is not None:
        raise ValueError("give a deal or a deck, not both")
    if deal is not None:
        deals = as_deal_array(deal) if np.ndim(deal) else np.array([check_deal(deal)])
        return _one_for_each(deals, count, "deal"), None
    if deck is not None:
        several = isinstance(deck, list | tuple | np.ndarray)
        decks = np.array([as_deck(text).cards for text in (deck if several else [deck])], np.int8)
        return None, _one_for_each(decks, count, "deck")
    return None, None


def _one_for_each(values: NDArray[Any], count: int, name: str) -> NDArray[Any]:
    if len(values) not in (1, count):
        raise ValueError(f"give one {name}, or one for each of {count} games, not {len(values)}")
    return np.broadcast_to(values, (count, *values.shape[1:]))
