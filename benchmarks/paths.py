"""The paths that trainers and agents use, each beside the plain vector step or vector CartPole."""

import copy
from collections.abc import Callable

import gymnasium as gym

from pyramid_agents import PyramidVecEnv, features_of, load_agent
from pyramid_env import Game, afterstates, observation_keys, pairings, select_rows, transitions
from pyramid_env.observation import Observation

from . import contenders
from .contenders import BATCH, PYRAMID, STEPS, pyramid_vector, random_play, replay
from .timing import Trial, race, seconds_of

SB3_BATCH = 512
_POSITION_BATCHES = 8
_STEPS_APART = 10
OURS, CARTPOLE = "our vector step", "vector CartPole"
OURS_ON_FEW = f"{OURS}, {SB3_BATCH} games"


def sb3_steps() -> Trial:
    envs = PyramidVecEnv(SB3_BATCH)
    envs.seed(0)
    envs.reset()
    start, actions = random_play(envs, envs.games.action_masks, STEPS)
    return lambda: replay(copy.deepcopy(start), actions) / SB3_BATCH


def positions() -> list[Observation]:
    """Batches of observations from random play, at all stages of a game."""
    envs = gym.make_vec(PYRAMID, BATCH)
    envs.reset(seed=0)
    envs, actions = random_play(envs, envs.action_masks, _POSITION_BATCHES * _STEPS_APART)  # type: ignore[attr-defined]
    return [envs.step(action)[0] for action in actions][::_STEPS_APART]


def by_row(work: Callable[[Observation], object], batches: list[Observation]) -> Trial:
    def on_all() -> None:
        for batch in batches:
            work(batch)

    return lambda: seconds_of(on_all) / len(batches) / BATCH


def race_models(repeats: int) -> None:
    """Children a second, for every legal move in a batch of positions."""
    seen = positions()[2]
    rows, actions = seen["action_mask"].nonzero()
    parents, few = select_rows(seen, rows), slice(500)
    games = [Game.from_observation(select_rows(seen, row), "standard") for row in rows[few]]

    def one_at_a_time() -> int:
        return sum(map(len, map(Game.outcomes, games, actions[few].tolist())))

    def by_child(work: Callable[[], int]) -> Trial:
        children = work()
        return lambda: seconds_of(work) / children

    trials = {
        "`Game.outcomes`": by_child(one_at_a_time),
        "`transitions`": by_child(lambda: len(transitions(parents, actions, "standard").rows)),
        "the same with `rng`": by_child(
            lambda: len(transitions(parents, actions, "standard", rng=0).rows)
        ),
    }
    seconds = race(trials, repeats)
    print("\n| Work | Children/s | Times as fast |\n|---|--:|--:|")
    for name, each in seconds.items():
        print(f"| {name} | {1 / each:,.0f} | {seconds['`Game.outcomes`'] / each:.0f} |")
    (each,) = race({"": by_child(lambda: len(observation_keys(parents)))}, repeats).values()
    print(f"\n`observation_keys` hashes {1 / each:,.0f} rows a second")


def race_paths(repeats: int) -> None:
    batches, guide = positions(), load_agent("guide")
    paths = {
        "same-step autoreset": (OURS, pyramid_vector(autoreset_mode="same-step")),
        '`obs_type="flat"`': (OURS, pyramid_vector(obs_type="flat")),
        '`obs_type="onehot"`': (OURS, pyramid_vector(obs_type="onehot")),
        f"`PyramidVecEnv`, {SB3_BATCH} games": (OURS_ON_FEW, sb3_steps()),
        "`afterstates`": (CARTPOLE, by_row(lambda rows: afterstates(rows, "standard"), batches)),
        "`pairings`": (CARTPOLE, by_row(lambda rows: pairings(rows, "standard"), batches)),
        "`features_of`": (CARTPOLE, by_row(lambda rows: features_of(rows, "standard"), batches)),
        "`guide.act`": (CARTPOLE, by_row(guide.act, batches)),
    }
    yardsticks = {
        OURS: pyramid_vector(),
        OURS_ON_FEW: pyramid_vector(SB3_BATCH),
        CARTPOLE: contenders.cartpole(),
    }
    seconds = race(yardsticks | {name: trial for name, (_, trial) in paths.items()}, repeats)
    print("\n| Work | Rows/s | Beside | Rows/s | Ratio |\n|---|--:|---|--:|--:|")
    for name, (beside, _) in paths.items():
        ours, theirs = seconds[name], seconds[beside]
        print(f"| {name} | {1 / ours:,.0f} | {beside} | {1 / theirs:,.0f} | {theirs / ours:.2f} |")
