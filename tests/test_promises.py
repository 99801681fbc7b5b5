"""Deal numbers, seeds and environment ids keep their meaning. Mend the code, not the data."""

import hashlib
import json

import gymnasium as gym
import pytest
from helpers import DATA, plain

from pyramid_env import ENV_IDS, Game

PINNED = json.loads((DATA / "pinned.json").read_text())


def playthrough(preset, deal, actions):
    env = gym.make(ENV_IDS[preset])
    observation, _ = env.reset(options={"deal": deal})
    steps = [plain(observation)]
    for action in actions:
        observation, reward, *flags, info = env.step(action)
        steps.append(
            [plain(observation), round(reward, 9), flags, info["is_success"], info["cards_cleared"]]
        )
    return hashlib.sha256(json.dumps(steps).encode()).hexdigest()


@pytest.mark.parametrize("deal", PINNED["decks"])
def test_deal_numbers_keep_their_decks(deal):
    dealt, typed = Game(deal=int(deal)), Game(deck=PINNED["decks"][deal])
    for _ in range(24):
        dealt.play(45)
        typed.play(45)
        assert dealt.view() == typed.view()


def test_environments_keep_their_ids():
    assert ENV_IDS == {
        "standard": "PyramidSolitaire-v0",
        "one-pass": "PyramidSolitaire-OnePass-v0",
        "open-stock": "PyramidSolitaire-OpenStock-v0",
        "clear-all": "PyramidSolitaire-ClearAll-v0",
        "overlap": "PyramidSolitaire-Overlap-v0",
        "mini": "PyramidSolitaire-Mini-v0",
        "small": "PyramidSolitaire-Small-v0",
    }


def test_seeds_keep_their_deals():
    env = gym.make("PyramidSolitaire-v0")
    assert [env.reset(seed=1)[1]["deal"], env.reset()[1]["deal"]] == PINNED["deals_of_seed_1"]


@pytest.mark.parametrize("preset", PINNED["playthroughs"])
def test_playthroughs_stay_the_same(preset):
    pinned = PINNED["playthroughs"][preset]
    assert playthrough(preset, pinned["deal"], pinned["actions"]) == pinned["sha256"]
