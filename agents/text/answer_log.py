"""A model's answers on disk, so that none is paid for twice."""

import hashlib
import json
import os
import secrets
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pyramid_env._support.errors import InputError

from .._support.files import PathLike, StorageError, absolute, check_writable, is_stream

_LINE_START = b'{"attempt": '
_UNSTATED = "unstated"  # The settings of an agent that was given none.


class Question(NamedTuple):
    """A prompt and where it came up, since it may come up again and get another answer."""

    prompt: str
    batch: str  # A digest of the prompts that were asked with it.
    repeat: int  # How many of those before it are the same.


class _Line(msgspec.Struct):
    prompt: str
    batch: str
    repeat: int
    answer: str
    rules: str
    settings: Any
    agent: str = ""


def questions_of(prompts: list[str]) -> list[Question]:
    batch, seen, questions = _digest("\0".join(prompts)), Counter[str](), []
    for prompt in prompts:
        questions.append(Question(prompt, batch, seen[prompt]))
        seen[prompt] += 1
    return questions


class AnswerLog:
    """JSON Lines in ASCII. Each line says whose it is, so workers and models can share a file.

    It resumes from what the file held at the start. Of later lines it takes only its own, which
    its copies on workers write, so that agents which run at the same time stay independent.
    """

    def __init__(self, path: PathLike, rules: str, settings: Any, resume: bool) -> None:
        try:
            owner = json.dumps({"rules": rules, "settings": settings}, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"settings must be plain JSON: {error}") from None
        check_writable(path)
        self._owner, self._agent = json.loads(owner), secrets.token_hex(4)
        self._path, self._resume, self._bytes_read = absolute(path), resume, 0
        self._answers: dict[tuple[str, int, str | None], str] = {}
        if is_stream(path):
            if resume:
                raise StorageError(f"cannot resume from {path}: it is not a file")
            return
        try:
            if resume and self._path.exists() and (cause := self._read_on()) and not self._answers:
                raise StorageError(f"cannot resume from {path}: {cause}; give another log")
            _end_last_line(self._path)
        except OSError as error:
            raise StorageError(f"cannot keep a log in {path}: {error.strerror}") from None

    @property
    def resumes_from(self) -> tuple[Path, Any] | None:
        """Two logs that agree in this take the same answers."""
        return (self._path.resolve(), self._owner) if self._resume else None

    def answers_to(self, questions: list[Question]) -> list[str | None]:
        """If it resumes, the answer that each got in that very batch, or else in another."""
        if self._resume:
            self._read_on(only_own=True)
        found = []
        for prompt, batch, repeat in questions:
            key = _digest(prompt), repeat
            found.append(self._answers.get((*key, batch), self._answers.get((*key, None))))
        return found

    def add(self, attempt: int, question: Question, **fields: Any) -> None:
        whose = self._owner | {"agent": self._agent}
        line = json.dumps({"attempt": attempt} | question._asdict() | fields | whose)
        with self._path.open("ab") as file:
            file.write(line.encode() + b"\n")  # In one write, so that workers' lines never mix.

    def _read_on(self, only_own: bool = False) -> str | None:
        """Take in the lines that are new. If any is another's, say why it is of no use."""
        cause = None
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            for text in file:
                cause = self._take(text, only_own) or cause
                if not text.endswith(b"\n"):  # A worker may be writing it.
                    break
                self._bytes_read += len(text)
        return cause

    def _take(self, text: bytes, only_own: bool) -> str | None:
        if not _LINE_START.startswith(text.strip()[: len(_LINE_START)]):
            return "it is not a log of answers"
        try:
            line = msgspec.convert(json.loads(text), _Line)  # Only `json` reads lone surrogates.
        except msgspec.ValidationError:
            return "like any log of 0.2.0, it does not say which model answered"
        except ValueError:  # A kill cut it short, so its question is asked again.
            return None
        if only_own and line.agent != self._agent:
            return None
        settings = _UNSTATED if line.settings is None else line.settings
        if (owner := {"rules": line.rules, "settings": settings}) != self._owner:
            return f"its answers are for {json.dumps(owner)}, not {json.dumps(self._owner)}"
        key = _digest(line.prompt), line.repeat
        self._answers[*key, line.batch] = line.answer  # Of two runs, the later goes on.
        self._answers.setdefault((*key, None), line.answer)  # No later line may change a game.
        return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _end_last_line(path: Path) -> None:
    """Or one that a kill cut short would spoil the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
