"""Every setting of a training run. Each field is an argument of `train` and a command-line option.

Stored runs hold these by name, so a new field must keep old runs as they were: see `if_not_stored`.
"""

import os
from dataclasses import asdict, dataclass, field, fields
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from tyro.conf import Suppress, arg

from pyramid_env import SPLITS, Rules
from pyramid_env._support.checks import check_choice
from pyramid_env._support.errors import InputError
from pyramid_env.deals import splits_are_apart
from pyramid_env.rules import as_rules
from pyramid_env.search.effort import fits_exact_search

from ..user_code import UserSpec

Steps = Annotated[int, Meta(ge=1, le=10**12)]
Size = Annotated[int, Meta(ge=1, le=2**20)]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1000)]
Width = Annotated[int, Meta(ge=1, le=1024)]
Depth = Annotated[int, Meta(ge=0, le=32)]
Policy = Literal["symmetric", "mlp", "cards"]
Rate = Annotated[float, Meta(gt=0, le=1)]
Batch = Annotated[int, Meta(ge=2, le=2**20)]

_FOR_CARDS = {
    "width": 32,
    "depth": 4,
    "optimizer": "soap",
    "progress_reward": 0.5,
    "max_grad_norm": 1.0,
    "validations": 10,
    "validation_deals": 1000,
}


_FOR_EXACT_LABELS = {"exact": True, "steps": 200_000, "deals_at_once": 512, "validations": 4}
_FOR_OWN = {"optimizer": "adam", "learning_rate": 3e-3}  # SOAP is slow on wide layers.
_PLAYS_BY_ROWS = {3: 1, 4: 2, 5: 24}  # The dearer a search, the more games share it.


@dataclass(frozen=True, kw_only=True)
class Config:
    algo: ClassVar[str]
    learner: ClassVar[str]  # What builds it in algorithms/, by name, since that loads torch.
    # What suits the card network, where that differs from a field's own default.
    card_defaults: ClassVar[dict[str, Any]] = {}
    # Our policies, for a learner that also takes a user's own network.
    policies: ClassVar[tuple[str, ...]] = ()
    # What runs had before a field existed, where that differs from its default.
    if_not_stored: ClassVar[dict[str, Any]] = {}

    rules: Suppress[Rules] = field(default_factory=Rules)
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
    """The same seed gives the same weights on the same machine's CPU, but not on CUDA."""
    steps: Steps = 3_000_000
    """The learner's own decisions, rounded up to a whole rollout."""
    width: Width = 48
    """Units in each layer of the network."""
    depth: Depth = 1
    """Layers in which cards, or pairs of ranks, see each other; or an MLP's after its first."""
    start_from: Annotated[str | None, arg(help_behavior_hint="")] = None
    """A run folder, a checkpoint or a shipped agent, whose weights and network to start with."""
    train_deals: Annotated[int, Meta(ge=0, le=10**12)] = 0
    """If not 0, train on the first so many deals alone, and report the gap to fresh ones."""
    memory: bool = True
    """With --no-memory, the network never sees the memory keys, in training or afterwards."""
    optimizer: Literal["adam", "soap"] = "adam"
    """SOAP needs fewer samples than Adam, and suits narrow networks."""
    learning_rate: Rate = 3e-3
    """The optimiser's first rate. It falls in a straight line to 0. For value on cards, it also
    rises over the first 20,000 steps."""
    batch_size: Batch = 256
    """Samples in each gradient step."""
    validations: Size = 20
    """How many times to play the validation deals, at even step counts; a few more come early."""
    validation_deals: Size = 2000
    """How many validation deals pick the best weights."""
    checkpoint_seconds: Annotated[float, Meta(ge=0, le=60)] = 20
    """Time between checkpoints."""
    device: str = "cpu"
    """The torch device to train on."""
    threads: Annotated[int, Meta(ge=1, le=1024)] = 1
    """Torch's CPU threads. These networks are too small to gain much from more."""

    @property
    def training_deals(self) -> range:
        return SPLITS["train"][: self.train_deals or None]

    @property
    def has_gap(self) -> bool:
        """Whether its training deals can be compared with fresh ones."""
        return bool(self.train_deals) and splits_are_apart(self.rules)

    def share_left(self, steps_done: int) -> float:
        return max(0.0, 1 - steps_done / self.steps)

    def rate(self, steps_done: int) -> float:
        return self.learning_rate * self.share_left(steps_done)

    @property
    def skips_forced(self) -> bool:
        """Whether the agent's Kings and forced moves play themselves. Lessons never hold one."""
        return getattr(self, "skip_forced", True)

    @property
    def own_class(self) -> str | None:
        """What a user's own network was called. It is for messages: never load it."""
        policy = getattr(self, "policy", None)
        return policy if is_own(policy) else None

    @property
    def network(self) -> dict[str, Any]:
        """The settings that weights depend on."""
        names = ("policy", "width", "depth", "memory")
        settings = {name: getattr(self, name) for name in names}
        return settings | {"policy": "own"} if self.own_class else settings  # Its file may move.


@dataclass(frozen=True, kw_only=True)
class TaughtConfig(Config):
    """The card network, taught by search which moves are best."""

    algo: ClassVar[str] = "taught"
    learner: ClassVar[str] = "taught:TaughtLearner"
    policies: ClassVar[tuple[str, ...]] = ("cards",)

    policy: str = "cards"
    """cards, or your own network as net.py:Net or module:Net."""
    steps: Steps = 500_000
    """Lessons: positions where the choice of move matters. Each is used once."""
    width: Width = 32
    """The length of each card's vector, rounded up to a multiple of 16."""
    depth: Depth = 6
    """Layers in which cards see each other."""
    optimizer: Literal["adam", "soap"] = "soap"
    learning_rate: Rate = 8e-3
    batch_size: Batch = 256
    """The most lessons in a gradient step."""
    validations: Size = 10
    validation_deals: Size = 1000
    deals_at_once: Size = 4096
    """Deals whose lessons are shuffled together."""
    exact: bool = False
    """Learn the true value of every move, in its own play. That is the default in the small games.
    Otherwise it learns which moves keep a game winnable, by the solver."""
    rollouts: bool = False
    """Learn after which moves it goes on to win by itself. It refines the weights of
    --start-from, and suits games of one pass."""
    plays: Size = 1
    """For exact labels, the games on each deal's pyramid. They share one search."""
    noise: Share = 0.25
    """For the solver's labels, the share of random moves in the play; the rest are greedy's."""
    hurry: Share = 0.03
    """For the solver's labels, the share of harmless draws that count as mistakes, so that it
    puts nothing off."""

    def __post_init__(self) -> None:
        if self.exact and self.rollouts:
            raise InputError("give exact or rollouts, not both")
        if self.rollouts and self.start_from is None:
            raise InputError("rollouts need weights that already win; give start_from")


@dataclass(frozen=True, kw_only=True)
class RewardConfig(Config):
    """For the learners that play games and learn from their rewards."""

    envs: Size = 512
    """Games played at once."""
    rollout_steps: Size = 16
    """Steps in each game between updates."""
    progress_reward: Share = 0.1
    """What clearing every card is worth, beside the win."""
    progress_power: Annotated[float, Meta(ge=1, le=100)] = 1.0
    """The share of cards cleared is raised to this power. A high one rewards only near wins."""
    progress_fades: bool = True
    """That worth falls to 0 by half way, so that in the end only wins count."""
    skip_forced: bool = True
    """Kings and forced moves play themselves, in training and when the agent plays."""
    screened_deals: Annotated[int, Meta(ge=0, le=10**8)] = 0
    """If not 0, solve this many training deals first, and train on the winnable ones alone."""

    def __post_init__(self) -> None:
        if self.screened_deals and self.train_deals:
            raise InputError("give screened_deals or train_deals, not both")

    def progress_weight(self, steps_done: int) -> float:
        return self.progress_reward * max(
            0.0, 1 - self.progress_fades * 2 * steps_done / self.steps
        )


@dataclass(frozen=True, kw_only=True)
class ValueConfig(RewardConfig):
    """TD(lambda): a network for the chance of winning from the positions that moves lead to."""

    algo: ClassVar[str] = "value"
    learner: ClassVar[str] = "value:make_learner"
    card_defaults: ClassVar[dict[str, Any]] = {
        "steps": 400_000,
        "width": 32,
        "depth": 4,
        "optimizer": "soap",
        "learning_rate": 8e-3,
        "batch_size": 128,
        "validations": 2,
        "validation_deals": 1000,
        "envs": 128,
        "rollout_steps": 8,
        "progress_reward": 0.3,
        "progress_power": 6.0,
        "progress_fades": False,
        "td_lambda": 0.5,
    }

    policy: Literal["symmetric", "cards"] = "symmetric"
    """What the network is given. symmetric: hand-made features, after each move. cards: where each
    card lies, before each draw; it has defaults of its own, which --help then shows."""
    td_lambda: Share = 0.6
    """How far a target looks toward the end of the game: 0 is one step, 1 is all the way."""
    noise: Share = 0.005
    """With cards, the scale of Gumbel noise on the values, so that close choices are all tried."""
    give_up: Share = 0.0
    """Training soon leaves a game whose value is below this, and takes that value as its outcome.
    Where wins are rare, it then spends its steps on the games that have a chance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.policy != "cards" and self.noise != ValueConfig.noise:
            raise InputError("noise is for the card network; give policy cards")

    def outcome(self, cards_cleared: NDArray[np.integer], steps_done: int) -> NDArray[np.float64]:
        """What games are worth that end with so many cards cleared, from 0 to 1."""
        weight, share = self.progress_weight(steps_done), cards_cleared / self.rules.cards_to_clear
        return (1 - weight) * self.rules.is_won(cards_cleared) + weight * share**self.progress_power


@dataclass(frozen=True, kw_only=True)
class ActionConfig(RewardConfig):
    gamma: Share = 1.0
    """The discount."""
    max_grad_norm: Weight = 0.5
    """Gradients are clipped to this length."""


@dataclass(frozen=True, kw_only=True)
class PPOConfig(ActionConfig):
    """MaskablePPO from sb3-contrib."""

    algo: ClassVar[str] = "ppo"
    learner: ClassVar[str] = "ppo:PPOLearner"
    policies: ClassVar[tuple[str, ...]] = get_args(Policy)
    card_defaults: ClassVar[dict[str, Any]] = _FOR_CARDS | {
        "steps": 300_000,
        "learning_rate": 4e-3,
        "batch_size": 256,
        "entropy_weight": 0.02,
        "entropy_fades": True,
        "value_weight": 4.0,
    }

    policy: str = "symmetric"
    """What the network is given. symmetric: hand-made features. mlp: the one-hot observation.
    cards: where each card lies; it has defaults of its own, which --help then shows.
    Or your own network, as net.py:Net or module:Net."""
    steps: Steps = 2_400_000
    batch_size: Batch = 512
    epochs: Size = 1
    """Passes over each rollout."""
    gae_lambda: Share = 0.6
    """The lambda of generalised advantage estimation."""
    clip_range: Weight = 0.2
    """How far one update may move an action's probability ratio from 1."""
    entropy_weight: Weight = 0.03
    """The weight of the entropy bonus in the loss."""
    entropy_fades: bool = False
    """The entropy bonus falls to 0, as the learning rate does."""
    value_weight: Weight = 2.0
    """The weight of the critic's error in the loss."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout_steps % self.batch_size == 1:
            raise InputError("batch_size leaves a last batch of one, which PPO cannot normalise")


@dataclass(frozen=True, kw_only=True)
class DQNConfig(ActionConfig):
    """DQN from Stable-Baselines3, with masks."""

    algo: ClassVar[str] = "dqn"
    learner: ClassVar[str] = "dqn:DQNLearner"
    card_defaults: ClassVar[dict[str, Any]] = _FOR_CARDS | {"steps": 500_000}
    if_not_stored: ClassVar[dict[str, Any]] = {"draw_cost": 0.0}

    policy: Policy = "symmetric"
    """What the network is given. symmetric: hand-made features. mlp: the one-hot observation.
    cards: where each card lies; it has defaults of its own, which --help then shows."""
    steps: Steps = 1_500_000
    learning_rate: Rate = 1.5e-3
    rollout_steps: Size = 1
    """Steps in each game between updates."""
    gradient_steps: Size = 3
    """Gradient steps in each update."""
    buffer_size: Annotated[int, Meta(ge=1, le=10**7)] = 100_000
    """Transitions kept for replay, at about 5 kB each."""
    warm_up: Annotated[int, Meta(ge=0, le=10**7)] = 5_000
    """Steps that fill the buffer before updates start, and again on resuming."""
    target_interval: Steps = 10_000
    """Steps between copies to the target network."""
    draw_cost: Share = 0.03
    """Taken from the reward for a draw that passes up a removal. Where putting one off is free, the
    two have nearly the same Q, and the win rate swings as noise favours one or the other."""
    final_epsilon: Share = 0.05
    """The share of random moves once exploration has fallen from 1."""
    exploration_share: Annotated[float, Meta(gt=0, le=1)] = 0.1
    """The share of the run over which exploration falls."""


CONFIGS: dict[str, type[Config]] = {
    kind.algo: kind for kind in (PPOConfig, DQNConfig, ValueConfig, TaughtConfig)
}
DEFAULT_ALGO = "ppo"


def is_own(policy: object) -> bool:
    """Whether a policy names a user's class."""
    spec = UserSpec.parse(policy) if isinstance(policy, str) else None
    return spec is not None and spec.path is None


def make_config(algo: str, options: dict[str, Any]) -> Config:
    """A learner's checked config, from any of its fields. `rules` may be a preset's name."""
    kind = CONFIGS[check_choice("algo", algo, CONFIGS)]
    if is_own(policy := options.get("policy")):
        if not kind.policies:
            raise InputError(f"{algo} cannot train your own network {policy}; ppo and taught can")
        options = _FOR_OWN | options
    elif "policy" in options and kind.policies and policy not in kind.policies:
        raise InputError(
            f"{algo} has no policy {policy}; give {', '.join(kind.policies)}, "
            "or your own network as net.py:Net"
        )
    known = {option.name for option in fields(kind)}
    for name in options.keys() - known:
        raise InputError(f"{algo} has no option {name!r}; it has {', '.join(sorted(known))}")
    plain = {
        name: value.item() if hasattr(value, "item") else value for name, value in options.items()
    }
    if plain.get("policy") == "cards":
        plain = kind.card_defaults | plain
    if isinstance(plain.get("start_from"), os.PathLike):
        plain["start_from"] = os.fspath(plain["start_from"])
    if "rules" in plain and not isinstance(plain["rules"], dict):
        rules = as_rules(plain["rules"])
        if kind is TaughtConfig and fits_exact_search(rules) and not plain.get("rollouts"):
            plain = _FOR_EXACT_LABELS | {"plays": _PLAYS_BY_ROWS[rules.rows]} | plain
        plain["rules"] = asdict(rules)
    try:
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        raise InputError(f"{name.rstrip('`') or 'options'}: {problem}") from None


def stored_config(algo: str, options: dict[str, Any]) -> Config:
    """The config that a run was stored with, in this release or an earlier one."""
    return make_config(algo, CONFIGS.get(algo, Config).if_not_stored | options)
