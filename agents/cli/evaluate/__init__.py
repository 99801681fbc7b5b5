"""`pyramid evaluate`."""

from ..arguments import parse
from .flags import Arguments


def main(arguments: list[str]) -> int:
    args: Arguments = parse(Arguments, "evaluate", arguments)
    args.check()

    from .command import run

    return run(args)
