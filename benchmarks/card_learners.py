"""What PPO and the value learner reach on the card network with their defaults, and how soon.

python -m benchmarks.card_learners [SEED ...]
"""

import sys
import tempfile
import time
from pathlib import Path

from pyramid_agents import evaluate, train

from .timing import hardware, use_one_core

_ALGOS = ("ppo", "value")
_FRESH_DEALS = range(10_000, 20_000)  # Validation deals that pick no weights.


def seconds_and_lead(algo: str, seed: int) -> tuple[float, float]:
    """A run's CPU time, with its validations, and its points over guide."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        train(algo, out=folder, policy="cards", seed=seed)
        seconds = time.process_time() - start
        agents: dict[str, str | Path] = {"guide": "guide", algo: Path(folder)}
        result = evaluate(agents, deals=_FRESH_DEALS, split="validation")
    return seconds, 100 * (result[algo].win_rate - result["guide"].win_rate)


if __name__ == "__main__":
    use_one_core()
    print(hardware())
    for algo in _ALGOS:  # This loads the kernels.
        with tempfile.TemporaryDirectory() as folder:
            train(algo, out=folder, policy="cards", steps=1, validation_deals=1)
    print("\n| `--algo` | Seed | Seconds | Points over `guide` |\n|---|--:|--:|--:|")
    for seed in map(int, sys.argv[1:] or "012"):
        for algo in _ALGOS:
            seconds, lead = seconds_and_lead(algo, seed)
            print(f"| `{algo}` | {seed} | {seconds:.0f} | {lead:.1f} |", flush=True)
