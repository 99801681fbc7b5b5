"""Fine-tune a language model on whole games, with TRL's GRPO. It makes each move by a tool call.

python examples/grpo.py --model Qwen/Qwen3-0.6B
"""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import torch
import tyro
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from pyramid_env import ENV_IDS, TextPlay, rules_text, split_deals

RULES = "mini"
TASK = "Play the game to its end. Give each answer to the tool `play`.\n\n"


@dataclass(frozen=True)
class Config:
    model: str
    """A model whose chat template has tool calls: its name on Hugging Face, or a folder."""
    steps: int = 100
    games: int = 8
    """In each step, all on one deal."""
    max_tokens: int = 4096
    """For a whole game, with the tables."""
    out: str = "runs/grpo"


class Pyramid:
    """TRL offers the model every other public method as a tool, so `TextPlay` stays private."""

    def __init__(self) -> None:
        self._env = TextPlay(gym.make(ENV_IDS[RULES], skip_forced=True))
        self._reward = 0.0

    def reset(self, deal: int, **row: Any) -> str:
        self._reward = 0.0
        return self._env.reset(options={"deal": deal})[0]

    def get_reward(self) -> float:
        return self._reward

    def play(self, answer: str) -> str:
        """Make a move, and see the table after it.

        Args:
            answer: "Move:" and one of the legal moves.
        """
        text, reward, *_ = self._env.step(answer)
        self._reward += float(reward)
        return text


def main(config: Config) -> None:
    prompt = [{"role": "system", "content": rules_text(RULES)}, {"role": "user", "content": TASK}]
    # GRPO compares the games of one row, so the row names their deal.
    rows = [{"prompt": prompt, "deal": deal} for deal in split_deals("train", config.steps)]
    trainer = GRPOTrainer(
        config.model,
        args=GRPOConfig(
            config.out,
            max_steps=config.steps,
            num_generations=config.games,
            per_device_train_batch_size=config.games,
            max_completion_length=config.max_tokens,
            bf16=torch.cuda.is_available(),
            logging_steps=1,
        ),
        train_dataset=Dataset.from_list(rows),
        environment_factory=Pyramid,
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main(tyro.cli(Config))
