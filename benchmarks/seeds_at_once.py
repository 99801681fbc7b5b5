"""How much sooner `train --seeds 2` ends with two jobs than with one, start-up included."""

import subprocess
import sys
import tempfile

from .timing import Trial, hardware, seconds_of

WORDS = "-m pyramid_agents.cli train --policy cards --seeds 2"


def trial(jobs: int, options: list[str]) -> Trial:
    def train() -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, *WORDS.split(), f"--jobs={jobs}", f"--out={folder}"]
            subprocess.run([*command, *options], check=True, capture_output=True)

    return lambda: seconds_of(train)


if __name__ == "__main__":
    print(hardware())
    trial(1, ["--steps=1", "--validation-deals=1"])()  # Compiles the kernels.
    one, two = (trial(jobs, sys.argv[1:])() for jobs in (1, 2))
    print(f"{one:.0f} s with one job, and {two:.0f} s with two: {one / two:.2f} times as fast")
