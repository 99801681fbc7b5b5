"""The card network, taught to score moves that keep a game winnable above moves that lose it."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from pyramid_env import SPLITS

from ..config import TaughtConfig
from ..lessons import Lessons, make_lessons
from ..networks import CardNetwork
from ..optimizers import make_optimizer
from .learner import OnUpdate, games_seed

_WARM_UP_BATCHES = 30
_MAX_GRAD_NORM = 1.0


class TaughtLearner:
    def __init__(self, config: TaughtConfig, network: CardNetwork) -> None:
        self.config, self.policy = config, network.policy
        self.optimizer = make_optimizer(network, config)

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        config = self.config
        batches = self._batches(np.random.default_rng(games_seed(config, steps_done)))
        while steps_done < config.steps:
            lessons = next(batches)
            warmth = min(1, (1 + steps_done / config.batch_size) / _WARM_UP_BATCHES)
            self.optimizer.param_groups[0]["lr"] = warmth * config.rate(steps_done)
            loss = ranking_loss(self.policy(lessons.observations)[0], lessons)
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.policy.parameters(), _MAX_GRAD_NORM)
            self.optimizer.step()
            steps_done += len(lessons.keeps)
            on_update(steps_done, {"train/loss": loss.item()})

    def _batches(self, rng: np.random.Generator) -> Iterator[Lessons]:
        """Fresh lessons without end. Batches share each round's evenly, so none is left over."""
        config, size = self.config, self.config.batch_size
        while True:
            first = int(rng.integers(len(SPLITS["train"]) - config.deals_at_once))
            deals = SPLITS["train"][first : first + config.deals_at_once]
            lessons = make_lessons(config.rules, deals, rng, noise=config.noise, hurry=config.hurry)
            if count := len(lessons.keeps):
                yield from map(lessons.take, np.array_split(np.arange(count), -(-count // size)))


def ranking_loss(logits: Tensor, lessons: Lessons) -> Tensor:
    """The mean logistic loss over every pair of a keeping and a losing move in one lesson."""
    rows, keeps = np.nonzero(lessons.keeps)
    throws = torch.as_tensor(lessons.throws[rows], device=logits.device)
    return nn.functional.softplus((logits[rows] - logits[rows, keeps, None])[throws]).mean()
