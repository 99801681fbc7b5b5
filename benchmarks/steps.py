"""Steps a second beside other environments; then threads, batch sizes and start-up."""

import subprocess
import sys
import tracemalloc
from collections.abc import Callable

import gymnasium as gym
import numpy as np

from pyramid_env import DRAW

from . import contenders
from .contenders import PYRAMID, pyramid_vector
from .paths import race_models, race_paths
from .timing import Trial, hardware, race, seconds_of, use_one_core

REPEATS = 15
THREADED_BATCH = 65_536
BATCHES = (4096, 16_384, 65_536, 262_144)
TRAINER = "vector, as a trainer"
EVALUATED_DEALS = 1_000_000
PEERS: dict[str, tuple[str, Callable[[], Trial]]] = {
    "Gymnasium's vector CartPole, as a trainer": (TRAINER, contenders.cartpole_for_a_trainer),
    "Gymnasium's vector CartPole": ("vector", contenders.cartpole),
    "Pgx connect_four": ("vector", contenders.pgx_connect_four),
    "EnvPool Blackjack": ("vector", contenders.envpool_blackjack),
    "Gymnasium's Taxi": ("single", contenders.taxi),
    "Only filling our outputs": ("vector", contenders.filling_arrays),
}


def race_peers() -> None:
    trials = {"vector": pyramid_vector(), "single": contenders.single(PYRAMID)}
    trials[TRAINER] = contenders.as_a_trainer(gym.make_vec(PYRAMID, contenders.BATCH))
    skipped = {}
    for name, (_, prepare) in PEERS.items():
        try:
            trials[name] = prepare()
        except ImportError as error:
            skipped[name] = error
    seconds = race(trials, REPEATS)
    print("\n| Ours | Steps/s | Beside | Steps/s | Ratio |\n|---|--:|---|--:|--:|")
    for name, (ours, _) in PEERS.items():
        theirs = (
            f"skipped: {skipped[name]} |"
            if name in skipped
            else f"{1 / seconds[name]:,.0f} | {seconds[name] / seconds[ours]:.2f}"
        )
        print(f"| {ours} | {1 / seconds[ours]:,.0f} | {name} | {theirs} |")


def race_threads() -> None:
    trials = {
        f"{threads}": pyramid_vector(THREADED_BATCH, 100, threads=threads) for threads in (1, 2)
    }
    one, two = race(trials, REPEATS).values()
    print(
        f"\n{THREADED_BATCH:,} games: {1 / one:,.0f} steps/s on one thread, "
        f"{1 / two:,.0f} on two: {one / two:.2f} times"
    )


def race_batch_sizes() -> None:
    seconds = race({str(batch): pyramid_vector(batch, 40) for batch in BATCHES}, REPEATS)
    print("\n| Games | ns a game | Peak bytes a game |\n|--:|--:|--:|")
    for batch in BATCHES:
        print(f"| {batch:,} | {seconds[str(batch)] * 1e9:.1f} | {_peak_bytes(batch) / batch:.0f} |")


def race_start_up() -> None:
    def trial(code: str) -> Trial:
        return lambda: seconds_of(lambda: subprocess.run([sys.executable, "-c", code], check=True))

    first_step = (
        f"import gymnasium; env = gymnasium.make({PYRAMID!r}); env.reset(); env.step({DRAW})"
    )
    ours, bare = race(
        {"ours": trial(first_step), "bare": trial("import gymnasium, numba")}, REPEATS
    ).values()
    print(
        f"\nImport to first step: {ours:.2f} s, {ours / bare:.2f} times `import gymnasium, numba`"
    )


def time_evaluation() -> None:
    words = f"-m pyramid_agents.cli evaluate --agents greedy --deals {EVALUATED_DEALS}".split()

    def trial() -> float:
        return seconds_of(
            lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True)
        )

    print(f"\nEvaluating greedy on {EVALUATED_DEALS:,} deals: {race({'': trial}, 1)['']:.1f} s")


def _peak_bytes(batch: int) -> int:
    tracemalloc.start()
    envs = gym.make_vec(PYRAMID, batch)
    held: object = envs.reset(seed=0)
    for _ in range(10):
        held = envs.step(np.full(batch, DRAW))
    del held
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    print(hardware())
    race_threads()
    use_one_core()
    race_start_up()
    race_batch_sizes()
    race_peers()
    race_paths(REPEATS)
    race_models(REPEATS)
    time_evaluation()
