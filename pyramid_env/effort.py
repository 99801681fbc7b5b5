"""How much work advice may take. Plain values, so that commands can check them at once."""

from ._support.checks import check_integer

DEFAULT_SAMPLES = 1000
DEFAULT_NODES = 10_000_000
_MOST_SAMPLES = 1_000_000


def check_effort(samples: int, max_nodes: int, seed: int) -> tuple[int, int, int]:
    return (
        check_integer("samples", samples, 1, _MOST_SAMPLES),
        check_integer("max_nodes", max_nodes, 0),
        check_integer("seed", seed, 0),
    )
