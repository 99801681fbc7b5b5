"""Race the solver against github.com/mchung94/pyramid-solver, under open-stock rules.

The peer must already have been compiled with SBCL and ASDF, as its own README says. This only
loads that build, so neither side's compilation is timed.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import tyro
from tyro.conf import Positional

from pyramid_env import Deck, Game, read_decks, solve

from .timing import hardware, race, seconds_of, use_one_core

# Reads a deck from each line, and prints the length of its solution and the seconds that took.
_DRIVER = """
(progn
  (asdf:load-asd (merge-pathnames "pyramid-solver.asd" (uiop:getcwd)))
  (dolist (source (asdf:component-children (asdf:find-system "pyramid-solver")))
    (load (first (asdf:output-files 'asdf:compile-op source))))
  (loop for line = (read-line *standard-input* nil) while line do
    (let* ((deck (uiop:symbol-call :ps :string->card-list line))
           (start (get-internal-real-time))
           (moves (length (uiop:symbol-call :ps :solve deck))))
      (format t "~D ~F~%" moves
              (/ (- (get-internal-real-time) start) internal-time-units-per-second)))))
"""


@dataclass(frozen=True)
class Arguments:
    peer: Positional[Path]
    """The peer's checkout."""
    decks: Positional[Path]
    """A file of decks with suits."""
    count: int = 100
    """How many decks, from the first."""


def run_peer(checkout: Path, decks: list[Deck]) -> tuple[list[int], float]:
    command = ["sbcl", "--dynamic-space-size", "8192", "--noinform", "--non-interactive"]
    command += ["--eval", '(require "asdf")', "--eval", _DRIVER]
    done = subprocess.run(
        command, cwd=checkout, input="\n".join(map(str, decks)), text=True, capture_output=True
    )
    if done.returncode:
        sys.exit(
            f"The peer did not run. Has it been compiled as its README says?\n{done.stderr[:500]}"
        )
    lines = [line.split() for line in done.stdout.splitlines()[-len(decks) :]]
    return [int(moves) for moves, _ in lines], sum(float(seconds) for _, seconds in lines)


def main(args: Arguments) -> None:
    use_one_core()
    decks = read_decks(args.decks.read_bytes())[: args.count]

    def lengths(shortest: bool) -> list[int]:
        return [len(solve(Game("open-stock", deck=deck), shortest).actions) for deck in decks]

    peer_lengths, peer_seconds = run_peer(args.peer, decks)
    if lengths(True) != peer_lengths or [*map(bool, lengths(False))] != [*map(bool, peer_lengths)]:
        sys.exit("The two solvers disagree.")
    trials = {
        "verdicts": lambda: seconds_of(lambda: lengths(False)),
        "shortest lines": lambda: seconds_of(lambda: lengths(True)),
    }
    print(f"{hardware()}\nThe peer: {peer_seconds:.1f} s for {len(decks)} decks; same answers")
    for name, seconds in race(trials, repeats=5).items():
        print(f"Our {name}: {seconds:.3f} s, {peer_seconds / seconds:.0f} times as fast")


if __name__ == "__main__":
    main(tyro.cli(Arguments))
