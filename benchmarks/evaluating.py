"""A whole `pyramid evaluate` of greedy, beside the same command in the first release."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from .timing import Trial, race, seconds_of

RELEASE = "e67a9f1"
DEALS = 1_000_000
_REPEATS = 1  # Each takes many seconds. One more, which compiles, comes first.
_COMMAND = f"-m pyramid_agents.cli evaluate --agents greedy --deals {DEALS}"


def _evaluation(folder: str, path: str) -> Trial:
    command, variables = [sys.executable, *_COMMAND.split()], os.environ | {"PYTHONPATH": path}
    return lambda: seconds_of(
        lambda: subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    )


def race_evaluations() -> None:
    archive = subprocess.run(["git", "archive", RELEASE], stdout=subprocess.PIPE, check=False)
    if archive.returncode:
        print(f"\nEvaluating is skipped: it needs a clone that has {RELEASE}")
        return
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder, RELEASE)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(release, filter="data")
        (release / "agents").rename(release / "pyramid_agents")
        trials = {"ours": _evaluation(folder, ""), RELEASE: _evaluation(folder, str(release))}
        ours, theirs = race(trials, _REPEATS).values()
    print(
        f"\nEvaluating greedy on {DEALS:,} deals: {ours:.1f} s, and {theirs:.1f} s in {RELEASE}: "
        f"{theirs / ours:.2f} times as fast"
    )
