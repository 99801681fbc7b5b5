import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from pyramid_env import Deck, Game, GameBatch, Rules, decks_of_deals

ROOT = Path(__file__).parent.parent
DATA = Path(__file__).parent / "data"
PYRAMID = [sys.executable, "-m", "pyramid_agents.cli"]
DEAL_0 = (
    "Kc Th 9c Ts 3c Js Ks Qc 3h Kd 6d Ad Jd 3s 4c Qs 4h 2d Jh Ac 5c 5h Kh 6s 8h 5s 8s Qd "
    "Tc 4s As 7h 2h 7c Qh 5d 7d Ah 9d 8d 6h 4d 2s Jc 9h 8c 3d 6c 9s 2c Td 7s"
)
# A run that takes a second or two.
TINY = {
    "steps": 512,
    "envs": 16,
    "width": 8,
    "batch_size": 64,
    "validations": 2,
    "validation_deals": 20,
}

KILL = 9  # Windows has no SIGKILL, but `os.kill` ends a process there too, with this status.
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
needs_dev = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev")
START_METHODS = [pytest.param("fork", marks=needs_fork), "spawn"]

any_rules = st.builds(
    Rules, st.integers(1, 9), *[st.booleans()] * 3, st.sampled_from([7, 7, 7, 6, 5, 4, 3])
)
any_deal = st.integers(0, 2**63 - 1)


def tiny(algo):
    """TINY, in the options that each learner has."""
    if algo == "taught":
        return {key: value for key, value in TINY.items() if key != "envs"} | {"deals_at_once": 50}
    return TINY | ({"warm_up": 64} if algo == "dqn" else {})


def flags_of(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def generator_states():
    import torch

    _, words, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), words.tolist(), rest, torch.get_rng_state().tolist()


def stored_form(result):
    """All that a result stores but its times, from the result or its JSON."""
    from pyramid_agents.evaluation.result_file import result_json

    document = json.loads(result if isinstance(result, str) else result_json(result))
    for agent in document["agents"]:
        agent.pop("seconds", None)
    return document


def plain(observation):
    return {key: values.tolist() for key, values in observation.items()}


def as_decks(deals, rules="standard"):
    return [Deck(cards) for cards in decks_of_deals(deals, rules).tolist()]


def deck_with(placed):
    """A deck with some ranks at given places, and the others in ascending order."""
    rest = sorted(list(range(1, 14)) * 4)
    for rank in placed.values():
        rest.remove(rank)
    return " ".join(str(placed.get(place) or rest.pop(0)) for place in range(52))


def position(pyramid, waste=(), stock=(), redeals=0, rules=Rules()):  # noqa: B008
    """A late game from {position: rank} and the two piles, each seen and from its top."""
    from reference import Reference

    places = [*range(28, 28 + len(waste) + len(stock))]
    reference = Reference(rules, pyramid | dict(zip(places, [*waste, *stock], strict=True)))
    reference.pyramid = {reference.places[card]: card for card in pyramid}
    reference.waste, reference.stock = places[: len(waste)], places[len(waste) :]
    reference.seen, reference.redeals = set(places), redeals
    return Game.from_observation({k: np.array(v) for k, v in reference.observe().items()}, rules)


def with_stock_unseen(game):
    """The same `position`, for a player who has seen none of the stock."""
    observation = game.observe()
    observation["unseen"] = np.bincount(observation["stock"], minlength=14)[1:]
    observation["stock"] = np.zeros_like(observation["stock"])
    return Game.from_observation(observation, game.rules, rng=0)


def random_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def mixed_observations(rules, count=64, seed=0):
    """Observations with a choice of move, from all stages of random games."""
    rng, games, found = (
        np.random.default_rng(seed),
        GameBatch(rules, range(2**32, 2**32 + count)),
        [],
    )
    while len(games):
        found.append(games.observe())
        games.play(random_legal(found[-1]["action_mask"], rng))
        games.keep(~games.over)
    every = {key: np.concatenate([each[key] for each in found]) for key in found[0]}
    rows = rng.choice(np.flatnonzero(every["action_mask"].sum(axis=1) > 1), count, replace=False)
    return {key: values[rows] for key, values in every.items()}


def relabelled(observations, rng):
    """The same games, with the pairs of ranks shuffled and some turned over."""
    low = np.where(rng.random(6) < 0.5, pairs := rng.permutation(6) + 1, 13 - pairs)
    new_rank = np.array([0, *low, *(13 - low[::-1]), 13], np.int8)
    changed = {
        key: new_rank[observations[key]]
        for key in ("pyramid", "playable", "stock", "waste", "waste_top")
    }
    return observations | changed | {"unseen": observations["unseen"][:, np.argsort(new_rank[1:])]}


def wait_until(is_so, seconds=200):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    import psutil

    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def link(path, target):
    if sys.platform == "win32":
        pytest.skip("Windows makes symbolic links only in developer mode, and Wine makes none")
    Path(path).symlink_to(target)


def run_python(code, **options):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done
