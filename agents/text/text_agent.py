"""A language model as a player."""

import json
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyramid_env import Rules, rules_text, select_rows
from pyramid_env._support.errors import InputError
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules
from pyramid_env.text.turn import Turn

from .._support.files import PathLike, absolute, check_writable
from ..protocol import Actions, ChoosingAgent

_ATTEMPTS = 2


class TextAgent(ChoosingAgent):
    """Asks a model for each move that is not forced, for a whole batch of games at once.

    A prompt is `rules_text` and then `to_text`. The move is what follows an answer's last `Move:`,
    or else all of it. If that names no legal move, the agent asks once more, with the reason, and
    then plays an illegal action: evaluate it with `on_illegal="lose"`.

    Args:
        complete: Takes a list of prompts, and returns a list with the answer to each.
        rules: A `Rules` or a preset's name.
        log: A file to which each prompt and its answer are appended, as JSON Lines.
    """

    def __init__(
        self,
        complete: Callable[[list[str]], Sequence[str]],
        rules: Rules | str,
        log: PathLike | None = None,
    ) -> None:
        if not callable(complete):
            raise InputError(f"complete must be a function, not {type(complete).__name__}")
        self.complete, self.rules = complete, as_rules(rules)
        self._log = None if log is None else absolute(log)
        if log is not None:
            check_writable(log)

    def choose(self, observations: Observation) -> Actions:
        """The model's move for each row."""
        count, rules = len(observations["action_mask"]), rules_text(self.rules)
        turns = [Turn(select_rows(observations, row), self.rules) for row in range(count)]
        actions = np.empty(count, np.int64)
        waiting: dict[int, str | None] = dict.fromkeys(range(count))  # With any refusal's reason.
        for attempt in range(1, _ATTEMPTS + 1):
            prompts = [f"{rules}\n\n{turns[row].text(why)}" for row, why in waiting.items()]
            for row, prompt, answer in zip(waiting, prompts, self._ask(prompts), strict=True):
                actions[row], waiting[row] = turns[row].read(answer)
                self._record(
                    attempt=attempt,
                    prompt=prompt,
                    answer=answer,
                    action=None if waiting[row] else int(actions[row]),
                    refusal=waiting[row],
                )
            waiting = {row: why for row, why in waiting.items() if why}
            if not waiting:
                return actions
        # Whoever refuses the action cannot tell that this was its cause.
        warnings.warn("the model twice named no legal move, so it plays illegally", stacklevel=1)
        return actions

    def _ask(self, prompts: list[str]) -> Sequence[str]:
        answers = self.complete(prompts.copy())
        if not isinstance(answers, list | tuple):
            raise InputError(f"complete must return a list, not {type(answers).__name__}")
        if len(answers) != len(prompts):
            raise InputError(f"complete gave {len(answers)} answers to {len(prompts)} prompts")
        return answers

    def _record(self, **fields: Any) -> None:
        """One write for each line, so that workers can share a log. Its text is all ASCII."""
        if self._log:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            with self._log.open("ab") as file:
                file.write(json.dumps(fields).encode() + b"\n")
