"""Making a terminal obey ANSI codes."""

import contextlib
import functools


@functools.cache
def enable_ansi() -> None:
    """Windows' classic console shows the codes as text until it is told otherwise."""
    with contextlib.suppress(ImportError):  # Only Windows installs it.
        import colorama

        colorama.just_fix_windows_console()
