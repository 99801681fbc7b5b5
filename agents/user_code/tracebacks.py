"""Whose fault an error is, and showing a user where their own code failed."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from pyramid_env._support.errors import InputError

from .._support.printable import printable
from .libraries import OUR_PACKAGES

_CALLERS = (*OUR_PACKAGES, "contextlib", "importlib", "_frozen_importlib")
_SENT_TO_A_WORKER = "<dynamic-code>"  # What cloudpickle puts in place of a file's name.


class UserCodeError(InputError):
    """Something went wrong in or with a user's code. What it raised is this error's cause."""

    _lines_from_a_worker: Sequence[str] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {"_lines_from_a_worker": self.traceback_lines()}

    def traceback_lines(self) -> Sequence[str]:
        """The cause's traceback from where it left our code, or all of it for a fault of ours."""
        if (cause := self.__cause__) is None:
            return self._lines_from_a_worker
        frames = _past_our_frames(cause)
        if frames is None and isinstance(cause, ValueError) and not isinstance(cause, InputError):
            frames = cause.__traceback__
        if frames is None:
            return []
        shown = traceback.TracebackException(type(cause), cause, frames, lookup_lines=False)
        for summary, (frame, _) in zip(shown.stack, traceback.walk_tb(frames), strict=False):
            if summary.filename == _SENT_TO_A_WORKER:
                summary.filename = frame.f_globals.get("__file__", summary.filename)
        return [printable(line) for line in "".join(shown.format()).splitlines()]


def users_line(error: BaseException) -> str:
    """For a message: the last line to run in the file of theirs that we called, if there is one."""
    lines = [
        (Path(frame.f_globals.get("__file__", frame.f_code.co_filename)), number)
        for frame, number in traceback.walk_tb(_past_our_frames(error))
    ]
    own = [f" ({file.name}, line {number})" for file, number in lines if file == lines[0][0]]
    return own[-1] if own else ""


def _past_our_frames(error: BaseException) -> TracebackType | None:
    frames = error.__traceback__
    while frames and _package(frames.tb_frame) in _CALLERS:
        frames = frames.tb_next
    return frames


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
