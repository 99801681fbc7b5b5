"""The arguments that the single and vector environments share, and how they pick their deals."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .._support.checks import check_choice, check_flag
from .._support.errors import InputError
from .._support.records import Records
from ..actions import ACTIONS
from ..deals import SPLITS, as_deal_array, check_deal, splits_are_apart
from ..engine.dealing import decks_of_deals, new_scratch_deck
from ..engine.next_deals import start_next_deals
from ..engine.settings import IGNORE, LISTED, RAISE, SETTINGS, TERMINATE
from ..notation import Deck
from ..notation.deck_lists import DealsOrDecks, Decks, decks_among
from ..obs_types import form_of
from ..rules import Rules, as_rules
from .plain_spec import deals_from_json, rules_from_json
from .seeding import seed_rows
from .starts import start_as_chosen

REWARDS = ("progress", "win")
ILLEGAL_REWARD = -0.01
ON_ILLEGAL = {"ignore": IGNORE, "terminate": TERMINATE, "raise": RAISE}

CheckedDeals = range | NDArray[np.int64] | Decks


class UnknownArgumentError(TypeError, InputError):
    """A keyword that an environment does not have."""


class NoGameYetError(gym.error.ResetNeeded, AttributeError):
    """An `AttributeError` too, so that `hasattr(env, "game")` answers before a reset."""


def refuse_unknown(arguments: Mapping[str, object]) -> None:
    if arguments:
        # These are Python's own words, which TorchRL looks for before it tries without one.
        causes = (f"an unexpected keyword argument {name!r}" for name in arguments)
        raise UnknownArgumentError(f"the environment got {' and '.join(causes)}")


class Options:
    """The checked keyword arguments of an environment, in the form that kernels take."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        """Takes them by name, from an environment's `locals()`."""
        refuse_unknown(arguments["unknown"])
        rules, illegal_reward = arguments["rules"], arguments["illegal_reward"]
        on_illegal = check_choice("on_illegal", arguments["on_illegal"], ON_ILLEGAL)
        if not isinstance(illegal_reward, int | float | np.number) or not math.isfinite(
            illegal_reward
        ):
            raise InputError(f"illegal_reward must be a finite number, not {illegal_reward!r}")
        self.rules = rules_from_json(rules) if isinstance(rules, Mapping) else as_rules(rules)
        self.form = form_of(arguments["obs_type"], arguments["memory"])
        self.settings = np.zeros(1, SETTINGS)
        if check_choice("reward", arguments["reward"], REWARDS) == "progress":
            self.settings["card_reward"] = 1 / self.rules.cards_to_clear
        self.settings["illegal_reward"] = illegal_reward
        self.settings["on_illegal"] = ON_ILLEGAL[on_illegal]
        self.settings["skip_forced"] = check_flag("skip_forced", arguments["skip_forced"])
        if arguments["skip_forced"] and not self.form.memory:
            raise InputError(
                "skip_forced=True with memory=False would hide the cards that forced draws turn "
                "and cover again. Leave skip_forced off for an agent that remembers; for one that "
                "does not, keep memory=True and leave out the keys stock, unseen and waste yourself"
            )
        self.raises_on_illegal = on_illegal == "raise"
        self.draw_from([check_deals(arguments["deals"], self.rules, stacklevel=4)])

    def action_space(self) -> "gym.spaces.Discrete[np.int64]":
        """It says how its actions are played, since SB3 saves a model's spaces and nothing else."""
        space: Any = gym.spaces.Discrete(ACTIONS)
        space.pyramid_rules = self.rules.name
        space.pyramid_skip_forced = bool(self.settings["skip_forced"][0])
        return space  # type: ignore[no-any-return]

    def draw_from(self, deals: Sequence[CheckedDeals]) -> None:
        """Set the deals of all games, or of each. Games that share a list store it once."""
        distinct = {id(each): each for each in deals}
        lists, listed_count, spans = [np.empty(0, np.int64)], 0, {}
        decks: list[Deck] = []
        for key, each in distinct.items():
            if isinstance(each, range):  # It may be too long to list, or even for `len`.
                count = (each[-1] - each[0]) // each.step + 1
                spans[key] = (each[0], each.step if count > 1 else 1, count, False)
            elif isinstance(each, tuple):
                spans[key] = (len(decks), LISTED, len(each), True)
                decks += each
            else:
                spans[key] = (listed_count, LISTED, len(each), False)
                lists.append(each)
                listed_count += len(each)
        self.deals = list(deals[:1] if len(distinct) == 1 else deals)
        settings = self.settings[:1].repeat(len(self.deals))
        settings[["first_deal", "deal_stride", "deal_count", "has_decks"]] = [
            spans[id(each)] for each in self.deals
        ]
        self.settings, self.listed_deals = settings, np.concatenate(lists)
        self.listed_decks = decks_of_deals(decks, self.rules)

    def deals_of(self, row: int) -> CheckedDeals:
        return self.deals[min(row, len(self.deals) - 1)]

    def start_next_deals(self, games: Records, rows: NDArray[np.int64]) -> None:
        lists = self.listed_deals, self.listed_decks
        start_next_deals(games, rows, self.settings, *lists, new_scratch_deck())

    def reset(
        self,
        games: Records,
        rows: NDArray[np.int64],
        seeds: Mapping[int, int],
        options: Mapping[str, Any],
    ) -> None:
        """Restart some rows, given the seeds of those that have one. Bad input changes nothing."""
        left_to_chance = start_as_chosen(games, rows, self.rules, options)
        if seeds:
            seed_rows(games, seeds)
        if len(left_to_chance):
            self.start_next_deals(games, left_to_chance)


def check_deals(deals: DealsOrDecks | None, rules: Rules, stacklevel: int = 3) -> CheckedDeals:
    """Deals to draw from, in a form that cannot change. Held-out numbers warn."""
    checked = SPLITS["train"] if deals is None else deals
    if isinstance(checked, Mapping):
        checked = deals_from_json(checked)
    if decks := decks_among(checked, rules):
        return decks
    if isinstance(checked, range) and checked:
        lowest = min(check_deal(checked[0]), check_deal(checked[-1]))
    else:
        checked = as_deal_array(checked)
        if not len(checked):
            raise InputError("deals must hold at least one deal number or deck")
        checked.flags.writeable = False
        lowest = int(checked.min())
    if lowest < SPLITS["train"].start and splits_are_apart(rules):
        warnings.warn(
            f"deal {lowest} is held out: numbers below 2**32 are for testing and validation, "
            "so an agent that trains on them cannot be fairly measured",
            stacklevel=stacklevel,
        )
    return checked
