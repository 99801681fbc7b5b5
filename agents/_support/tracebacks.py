"""Showing a user where their own code failed."""

import traceback

from .text import printable

_CALLERS = ("pyramid_env", "pyramid_agents", "importlib", "_frozen_importlib")
_SENT_TO_A_WORKER = "<dynamic-code>"  # What cloudpickle puts in place of a file's name.


class UserCodeError(ValueError):
    """Something went wrong in or with a user's code. What it raised is this error's cause."""

    def traceback_lines(self) -> list[str]:
        """The cause's traceback from where it left our code; nothing if it never did."""
        cause = self.__cause__
        frames = cause.__traceback__ if cause else None
        while frames and _is_caller(frames.tb_frame.f_globals.get("__name__")):
            frames = frames.tb_next
        if cause is None or frames is None:
            return []
        shown = traceback.TracebackException(type(cause), cause, frames, lookup_lines=False)
        for summary, (frame, _) in zip(shown.stack, traceback.walk_tb(frames), strict=False):
            if summary.filename == _SENT_TO_A_WORKER:
                summary.filename = frame.f_globals.get("__file__", summary.filename)
        return [printable(line) for line in "".join(shown.format()).splitlines()]


def _is_caller(module: object) -> bool:
    return str(module).partition(".")[0] in _CALLERS
