"""Score a local language model by the likelihood of each legal move, as for multiple choice.

It writes nothing, so it cannot forfeit: the score is about its choices, and not their form.

python examples/likelihood.py --model HuggingFaceTB/SmolLM2-135M-Instruct
"""

import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import rich
import torch
import tyro
from transformers import AutoModelForCausalLM, AutoTokenizer, Cache

from pyramid_agents import TextAgent, evaluate, save_result, terminal_table
from pyramid_env import rules_text


@dataclass(frozen=True)
class Config:
    """Score a model's likeliest moves beside random, greedy and optimal."""

    model: str
    """A causal language model: its name on Hugging Face, or a folder."""
    rules: str = "mini"
    """A game that is small enough for optimal, such as mini or small."""
    deals: int = 100
    split: str = "test"
    """Tune prompts and settings on validation deals."""
    per_character: bool = False
    """Divide each move's log-likelihood by its length, so that `draw` gains nothing by brevity."""
    device: str = "cpu"
    log: Path | None = None
    """Append each prompt and its likeliest move here, as JSON Lines."""
    resume: bool = False
    """Take the moves that the log holds."""
    json: Path | None = None
    """Write the result here, for `pyramid evaluate --load`."""


class Likeliest:
    """A `complete` for `TextAgent`. With attention, it reads the rules and each table once."""

    def __init__(self, config: Config) -> None:
        self.per_character = config.per_character
        self.tokenizer = AutoTokenizer.from_pretrained(config.model)
        dtype = torch.float32 if config.device == "cpu" else "auto"
        self.model = AutoModelForCausalLM.from_pretrained(config.model, dtype=dtype)
        self.model.to(config.device)
        rules = rules_text(config.rules)
        pairs = zip(self.encode(rules, ""), self.encode(f"{rules}\n\nPyramid", ""), strict=False)
        self.rules = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        cache = self.read(self.rules, None).get("cache")
        # A recurrent layer, such as Mamba's, goes on rightly from its cache only a token at a time.
        self.rules_cache = cache if isinstance(cache, Cache) and not any(cache.is_linear) else None

    def __call__(self, prompts: list[str]) -> Iterator[str]:
        for prompt in prompts:
            moves = prompt.split("\n- ")[1:]
            scores = self.log_likelihoods(prompt, moves)
            if self.per_character:
                scores = [score / len(move) for score, move in zip(scores, moves, strict=True)]
            yield f"Move: {moves[scores.index(max(scores))]}"

    def log_likelihoods(self, prompt: str, moves: list[str]) -> list[float]:
        """Of each move as the rest of an answer that starts with `Move:`."""
        start = self.encode(prompt, "Move:")
        cache, cached = None, 0
        if self.rules_cache is not None:
            cached = len(start) - 1
            cache = self.read(start[len(self.rules) : cached], self.rules_cache).cache
        scores = []
        for move in moves:
            tokens = self.encode(prompt, f"Move: {move}")
            own = tokens[len(start) :]
            logits = self.read(tokens[cached:-1], cache, len(own)).logits[0, -len(own) :].float()
            scores.append(logits.log_softmax(-1)[range(len(own)), own].sum().item())
        return scores

    def encode(self, prompt: str, answer: str) -> list[int]:
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode(f"{prompt}\n\n{answer}")
        chat = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        return self.tokenizer.encode(chat + answer, add_special_tokens=False)

    @torch.no_grad()
    def read(self, tokens: list[int], cache: Any, keep: int = 1) -> Any:
        """The model's output for more tokens. It writes into its cache, so it gets a copy."""
        inputs = torch.tensor([tokens], device=self.model.device)
        cache = copy.deepcopy(cache)
        return self.model(inputs, cache=cache, use_cache=True, logits_to_keep=keep)


def main(config: Config) -> int:
    settings = {"model": config.model, "per_character": config.per_character}
    model = TextAgent(
        Likeliest(config), config.rules, config.log, resume=config.resume, settings=settings
    )
    if config.json:  # Fail now, and not after the last answer.
        config.json.expanduser().parent.mkdir(parents=True, exist_ok=True)
        config.json.expanduser().open("a").close()
    result = evaluate(
        {"random": "random", "greedy": "greedy", "optimal": "optimal", "model": model},
        config.rules,
        config.deals,
        split=config.split,
        regret=True,
    )
    rich.print(terminal_table(result))
    if config.json and not result.partial:  # Or it might replace a whole one.
        save_result(result, config.json)
    return int(result.partial)


if __name__ == "__main__":
    sys.exit(main(tyro.cli(Config)))
