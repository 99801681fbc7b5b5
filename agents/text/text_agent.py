"""A language model as a player."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set, Sized
from typing import Any

import numpy as np

from pyramid_env import Rules, rules_text, select_rows
from pyramid_env._support.checks import check_flag
from pyramid_env._support.errors import InputError
from pyramid_env.observation import Observation
from pyramid_env.rules import as_rules
from pyramid_env.text.turn import Reading, Turn

from .._support.files import PathLike
from ..protocol import Actions, ChoosingAgent
from .answer_log import AnswerLog, questions_of

_ATTEMPTS = 2


class TextAgent(ChoosingAgent):
    """Asks a model for each move that is not forced, for a whole batch of games at once.

    A prompt is `rules_text` and then `to_text`. The move is the one that the answer marks, as with
    `Move:`, or else all of it. If that is no legal move, the agent asks once more, with the reason,
    and then plays an illegal action: evaluate it with `on_illegal="lose"`.

    Args:
        complete: Takes a list of prompts, and returns or yields the answer to each: in their
            order, or in any order as `(index, answer)`.
        rules: A `Rules` or a preset's name.
        log: A file to which each answer is appended as it arrives, as JSON Lines.
        resume: Take the answers that the log holds, before asking for more. It needs `settings`.
        settings: The model's name and whatever else shapes its answers, as plain JSON. Only answers
            that were logged with the same are taken, and a log that has only others is refused.
            Agents that share a log each need their own, such as a seed.

    Attributes:
        unread: How many illegal actions it has played because it could read no move at all.
    """

    def __init__(
        self,
        complete: Callable[[list[str]], Iterable[str | tuple[int, str]]],
        rules: Rules | str,
        log: PathLike | None = None,
        *,
        resume: bool = False,
        settings: Any = None,
    ) -> None:
        if not callable(complete):
            raise InputError(f"complete must be a function, not {type(complete).__name__}")
        if check_flag("resume", resume) and log is None:
            raise InputError("there is no log to resume from")
        if resume and settings is None:
            raise InputError(
                "resume needs settings, such as {'model': NAME}, to tell this model's answers "
                "from another's"
            )
        self._why_illegal: str | None = None  # For the first row that last got an illegal action.
        self.complete, self.rules, self.unread = complete, as_rules(rules), 0
        self._log = None if log is None else AnswerLog(log, self.rules.name, settings, resume)
        self._resumes_from = self._log and self._log.resumes_from  # No two players may share it.

    def choose(self, observations: Observation) -> Actions:
        """The model's move for each row."""
        count, rules = len(observations["action_mask"]), rules_text(self.rules)
        turns = [Turn(select_rows(observations, row), self.rules) for row in range(count)]
        readings: dict[int, Reading] = {}
        waiting: dict[int, str | None] = dict.fromkeys(range(count))  # With any refusal's reason.
        for attempt in range(1, _ATTEMPTS + 1):
            prompts = [f"{rules}\n\n{turns[row].text(why)}" for row, why in waiting.items()]
            read = self._read([turns[row] for row in waiting], prompts, attempt)
            readings.update(zip(waiting, read, strict=True))
            waiting = {row: why for row in waiting if (why := readings[row].refusal)}
        self._why_illegal = next((_failure(readings[row]) for row in waiting), None)
        self.unread += sum(reading.unread for reading in readings.values())
        return np.array([reading.action for reading in readings.values()], np.int64)

    def _read(self, turns: list[Turn], prompts: list[str], attempt: int) -> list[Reading]:
        """The answer to each prompt: from the log, or else from the model and into the log."""
        questions = questions_of(prompts)
        logged = self._log.answers_to(questions) if self._log else []
        readings = {at: turns[at].read(text) for at, text in enumerate(logged) if text is not None}
        new = [at for at in range(len(prompts)) if at not in readings]
        for index, answer in self._ask([prompts[at] for at in new]) if new else ():
            at = new[index]
            action, refusal, unread = readings[at] = turns[at].read(answer)
            if self._log:
                self._log.add(
                    attempt,
                    questions[at],
                    answer=answer,
                    action=None if refusal else action,
                    refusal=refusal,
                    unread=unread,
                )
        return [readings[at] for at in range(len(prompts))]

    def _ask(self, prompts: list[str]) -> Iterator[tuple[int, str]]:
        """Each answer as it arrives, with the index of its prompt."""
        count, answers = len(prompts), self.complete(prompts)
        if not isinstance(answers, Iterable) or isinstance(answers, str | Mapping | Set):
            raise InputError(f"complete must yield or return a list, not {type(answers).__name__}")
        if isinstance(answers, Sized) and len(answers) != count:  # Before any is logged amiss.
            raise InputError(f"complete gave {len(answers)} answers to {count} prompts")
        waiting = set(range(count))
        for place, given in enumerate(answers):
            index, answer = (
                given if isinstance(given, tuple) and len(given) == 2 else (place, given)
            )
            if index not in waiting:
                raise InputError(
                    f"complete gave an answer for the index {index!r}, which awaits none"
                )
            waiting.remove(index)
            yield index, answer
        if waiting:
            raise InputError(f"complete gave {count - len(waiting)} answers to {count} prompts")


def _failure(reading: Reading) -> str:
    fault = "could not be read" if reading.unread else "named an illegal move"
    return (
        f"the model was asked twice, and its last answer {fault}: {reading.refusal}. "
        'To count that as a lost game, evaluate with --on-illegal lose, or on_illegal="lose"'
    )
