"""A network taught by labels: the true values of moves, the solver's verdicts, or rollouts."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from pyramid_env import GameBatch
from pyramid_env._support.errors import InputError
from pyramid_env.observation import Observation

from ..._support.generators import seed_generators
from ...protocol import Actions
from ..config import TaughtConfig
from ..lessons.exact_labels import ExactLessons, play_and_value
from ..lessons.keeps_and_throws import Lessons
from ..lessons.rollout_labels import played_lessons
from ..lessons.solver_labels import make_lessons
from ..networks import CardNetwork, OwnNetwork
from ..networks.players import PolicyAgent
from ..optimizers import make_optimizer
from .learner import OnScreening, OnUpdate, games_seed

_WARM_UP_BATCHES = 30
_MAX_GRAD_NORM = 1.0
_MOST_BARREN_DEALS = 20_000


class TaughtLearner:
    def __init__(
        self, config: TaughtConfig, network: CardNetwork | OwnNetwork, _: OnScreening | None = None
    ) -> None:
        self.config, self.network = config, network
        self.player = PolicyAgent(network, config.rules)
        self.optimizer = make_optimizer(network, config)

    def learn(self, steps_done: int, on_update: OnUpdate) -> None:
        config = self.config
        self.rng = np.random.default_rng(games_seed(config, steps_done))
        seed_generators(games_seed(config, steps_done) % 2**31, config.device)  # For any dropout.
        batches = self._batches()
        while steps_done < config.steps:
            lessons = next(batches)
            warmth = min(1, (1 + steps_done / config.batch_size) / _WARM_UP_BATCHES)
            self.optimizer.param_groups[0]["lr"] = warmth * config.rate(steps_done)
            logits, values = self.network.policy(lessons.observations)
            if isinstance(lessons, ExactLessons):
                loss = regret_loss(logits, values, lessons)
            else:
                loss = ranking_loss(logits, lessons)
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRAD_NORM)
            self.optimizer.step()
            steps_done += len(logits)
            on_update(steps_done, {"train/loss": loss.item()})

    def _batches(self) -> Iterator[Lessons | ExactLessons]:
        """Fresh lessons without end. Batches share each round's evenly, so none is left over."""
        config, barren_deals = self.config, 0
        while barren_deals < _MOST_BARREN_DEALS:
            lessons = self._lessons(self._next_deals())
            if count := len(lessons.observations["action_mask"]):
                parts = np.array_split(np.arange(count), -(-count // config.batch_size))
                yield from map(lessons.take, parts)
            barren_deals = 0 if count else barren_deals + config.deals_at_once
        raise InputError("no choice of move matters in these training deals; give more of them")

    def _next_deals(self) -> ArrayLike:
        config = self.config
        if config.train_deals:
            return config.training_deals.start + self.rng.integers(
                config.train_deals, size=config.deals_at_once
            )
        first = int(self.rng.integers(len(config.training_deals) - config.deals_at_once))
        return config.training_deals[first : first + config.deals_at_once]

    def _lessons(self, deals: ArrayLike) -> Lessons | ExactLessons:
        config, rng = self.config, self.rng
        if config.rollouts:
            return played_lessons(config.rules, deals, self.player, rng)
        if not config.exact:
            return make_lessons(config.rules, deals, rng, noise=config.noise, hurry=config.hurry)
        games = GameBatch(config.rules, np.repeat(deals, config.plays))
        if not config.train_deals:  # Each play of a pyramid gets a stock of its own.
            games = GameBatch.from_observations(games.observe(), config.rules, rng)
        lessons = play_and_value(games, self._sample, config.plays)
        return lessons.take(rng.permutation(np.flatnonzero(lessons.regrets.any(axis=1))))

    def _sample(self, observations: Observation) -> Actions:
        scores = self.player.scores(observations)
        actions: Actions = (scores + self.rng.gumbel(size=scores.shape)).argmax(axis=1)
        return actions


def ranking_loss(logits: Tensor, lessons: Lessons) -> Tensor:
    """The mean logistic loss over every pair of a keeping and a losing move in one lesson."""
    rows, keeps = np.nonzero(lessons.keeps)
    throws = torch.as_tensor(lessons.throws[rows], device=logits.device)
    return nn.functional.softplus((logits[rows] - logits[rows, keeps, None])[throws]).mean()


def regret_loss(logits: Tensor, values: Tensor, lessons: ExactLessons) -> Tensor:
    """The expected regret; the log-chance of a best move, by what is at stake; and the value's."""
    regrets, chances = logits.new_tensor(lessons.regrets), logits.new_tensor(lessons.values)
    log_policy = logits.log_softmax(dim=1)
    of_best = log_policy.masked_fill((regrets > 0) | chances.isnan(), -torch.inf).logsumexp(dim=1)
    expected = (log_policy.exp() * regrets).sum(dim=1)
    best = chances.nan_to_num().amax(dim=1)
    of_value = nn.functional.binary_cross_entropy_with_logits(values, best)
    return (expected - 0.25 * regrets.amax(dim=1).sqrt() * of_best).mean() + 0.5 * of_value
