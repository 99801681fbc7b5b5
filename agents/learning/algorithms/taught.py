"""The card network, taught to score the moves that keep a game winnable above those that lose it.

Three lessons in four soon become easy. So a small, quick *scout* network learns from the first
batches, and then sifts the rest: the easier it finds a lesson, the less often that is used, and the
more it weighs when it is.
"""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pyramid_env import SPLITS

from ..card_policy import CardPolicy
from ..config import TaughtConfig
from ..lessons import Lessons, make_lessons
from ..networks import CardNetwork
from ..optimizers import Soap, make_optimizer
from .learner import OnUpdate, games_seed

_WARM_UP_BATCHES = 30
_MAX_GRAD_NORM = 1.0
_SCOUT_WIDTH, _SCOUT_DEPTH, _SCOUT_RATE, _SCOUT_BATCHES = 16, 4, 1e-2, 300
_SIFTED_AT_ONCE = 512
_HARD_LOSS = 0.2  # A lesson with this loss or more is always used.
_LEAST_CHANCE = 0.05


class TaughtLearner:
    def __init__(self, config: TaughtConfig, network: CardNetwork) -> None:
        self.config, self.policy = config, network.policy
        self.optimizer = make_optimizer(network, config)

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        config, seed = self.config, games_seed(self.config, steps_done)
        torch.manual_seed(seed)
        self.scout = CardPolicy(config.rules, _SCOUT_WIDTH, _SCOUT_DEPTH)
        self.scout_is_ready = False
        scout_optimizer = Soap(self.scout.parameters())
        for number, (lessons, weights) in enumerate(self._batches(np.random.default_rng(seed)), 1):
            warmth = min(1, number / _WARM_UP_BATCHES)
            loss = _fit(
                self.policy, self.optimizer, warmth * config.rate(steps_done), lessons, weights
            )
            self.scout_is_ready = number >= _SCOUT_BATCHES
            if not self.scout_is_ready:
                rate = warmth * _SCOUT_RATE * (1 - number / _SCOUT_BATCHES)
                _fit(self.scout, scout_optimizer, rate, lessons, weights)
            steps_done += len(weights)
            on_update(steps_done, {"train/loss": loss, "train/mean_weight": float(weights.mean())})
            if steps_done >= config.steps:
                return

    def _batches(self, rng: np.random.Generator) -> Iterator[tuple[Lessons, NDArray[np.float64]]]:
        """Fresh lessons without end, each with its weight."""
        config = self.config
        while True:
            first = int(rng.integers(len(SPLITS["train"]) - config.deals_at_once))
            deals = SPLITS["train"][first : first + config.deals_at_once]
            lessons = make_lessons(config.rules, deals, rng, noise=config.noise, hurry=config.hurry)
            chances = self._chances_of_use(lessons)
            used = np.flatnonzero(rng.random(len(chances)) < chances)
            for rows in np.array_split(used, max(1, round(len(used) / config.batch_size))):
                if len(rows):
                    yield lessons.take(rows), 1 / chances[rows]

    @torch.no_grad()
    def _chances_of_use(self, lessons: Lessons) -> NDArray[np.float64]:
        chances = np.ones(len(lessons.keeps))
        for start in range(0, len(chances), _SIFTED_AT_ONCE) if self.scout_is_ready else ():
            rows = slice(start, start + _SIFTED_AT_ONCE)
            chances[rows] = lesson_losses(self.scout, lessons.take(rows)).numpy() / _HARD_LOSS
        return chances.clip(_LEAST_CHANCE, 1)


def lesson_losses(policy: CardPolicy, lessons: Lessons) -> Tensor:
    """For each lesson, the logistic loss summed over every pair of a keeping and a losing move."""
    logits, _ = policy(lessons.observations)
    rows, keeps = np.nonzero(lessons.keeps)
    throws = torch.as_tensor(lessons.throws[rows], device=logits.device)
    pair_losses = nn.functional.softplus(logits[rows] - logits[rows, keeps, None]) * throws
    owners = torch.as_tensor(rows, device=logits.device)
    return logits.new_zeros(len(logits)).index_add(0, owners, pair_losses.sum(dim=1))


def _fit(
    policy: CardPolicy,
    optimizer: torch.optim.Optimizer,
    rate: float,
    lessons: Lessons,
    weights: NDArray[np.float64],
) -> float:
    losses = lesson_losses(policy, lessons)
    loss = losses @ losses.new_tensor(weights / weights.sum())
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(policy.parameters(), _MAX_GRAD_NORM)
    optimizer.param_groups[0]["lr"] = rate
    optimizer.step()
    return loss.item()
