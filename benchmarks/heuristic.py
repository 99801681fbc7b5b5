"""Time the README's agent through `evaluate`, alone or beside another installation.

The other is named by its Python, as in `python -m benchmarks.heuristic ../old/.venv/bin/python`.
"""

import functools
import subprocess
import sys

from .timing import hardware, race, use_one_core

DEALS, REPEATS = 1000, 5

# It uses public names alone, so that any release can run it.
_SCRIPT = f"""
import hashlib, time
from pyramid_agents import evaluate
from pyramid_env import legal_moves

def careful(observation, rules):
    def worth(move):
        return not move.strands, len(move.uncovers), len(move.positions)

    return max(legal_moves(observation, rules), key=worth).action

evaluate(careful, deals=2, split="validation")  # Loads the kernels.
start = time.process_time()
result = evaluate(careful, deals={DEALS}, split="validation")
seconds = time.process_time() - start
moves = [result.episode("careful", index).actions for index in range({DEALS})]
print(seconds, hashlib.sha256(repr(moves).encode()).hexdigest())
"""


def seconds_with(python: str, moves_seen: set[str]) -> float:
    seconds, moves = subprocess.check_output([python, "-P", "-c", _SCRIPT], text=True).split()
    moves_seen.add(moves)
    if len(moves_seen) > 1:
        sys.exit(f"{python} made other moves")
    return float(seconds)


if __name__ == "__main__":
    use_one_core()
    print(hardware())
    moves_seen: set[str] = set()
    pythons = [sys.executable, *sys.argv[1:]]
    trials = {python: functools.partial(seconds_with, python, moves_seen) for python in pythons}
    ours, *others = race(trials, REPEATS).values()
    print(f"{ours:.2f} seconds of processor time for {DEALS:,} deals")
    for other in others:
        print(f"The other takes {other:.2f} for the same moves, {other / ours:.1f} times as long")
