"""What programs and stored files rely on. If one of these fails, mend the code, not the data."""

import hashlib
import inspect
import json
import re
import shutil

import gymnasium as gym
import pytest
from helpers import DATA, plain

import pyramid_agents
import pyramid_env
from pyramid_agents import load_agent, load_episode, load_result, play_episode, train
from pyramid_agents._support.inference import infer
from pyramid_agents.cli import COMMANDS
from pyramid_agents.learning.checkpoints import load_checkpoint
from pyramid_agents.learning.config import CONFIGS
from pyramid_env import ENV_IDS, Game, as_batch

STORED = DATA / "format-1"
PINNED = json.loads((DATA / "pinned.json").read_text())


def parameters_of(name, function):
    """A line for each parameter, so that adding an optional one breaks no line."""
    yield name
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"{name} needs {needed}"
    for index, parameter in enumerate(parameters):
        place = (
            index
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            else parameter.kind.name.lower()
        )
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield re.sub(r" at 0x\w+", "", f"{name}({place}: {parameter.name}{default})")


def members_of(value):
    """With those that a class inherits from others of ours."""
    ours = [
        kind for kind in getattr(value, "__mro__", ()) if kind.__module__.startswith("pyramid_")
    ]
    return {name: member for kind in reversed(ours) for name, member in vars(kind).items()}


def python_interface():
    public = {
        f"{package.__name__}.{name}": getattr(package, name)
        for package in (pyramid_env, pyramid_agents)
        for name in package.__all__
    }
    for name, value in public.items():
        yield name
        if inspect.isfunction(value) or (
            inspect.isclass(value)
            and not issubclass(value, Exception)
            and not getattr(value, "_is_protocol", False)
        ):
            yield from parameters_of(name, value)
        for member, attribute in members_of(value).items():
            if not member.startswith("_"):
                method = getattr(value, member)
                yield from (
                    parameters_of(f"{name}.{member}", method)
                    if inspect.isroutine(method) and not hasattr(attribute, "attrname")
                    else [f"{name}.{member}"]
                )


def flags(cli):
    for command in [*COMMANDS, *(f"train --algo {algo}" for algo in CONFIGS)]:
        listed = re.findall(
            r"^\W (--[a-z, -]*[a-z])", cli(*command.split(), "--help")[1], re.MULTILINE
        )
        for flag in re.findall(r"--[a-z-]+", " ".join(listed)):
            yield f"pyramid {command} {flag}"


def as_callers_see(lines):
    """No call can tell what `*args` or `**options` is named."""
    return {re.sub(r"\((var_\w+): \w+\)", r"(\1)", line) for line in lines}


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


def scores_along_a_game(algo):
    """A stored network's outputs, summed for each position of a fixed game."""
    agent, game, scores = load_agent(STORED / algo), Game(deal=0), []
    for action in PINNED["playthroughs"]["standard"]["actions"]:
        observations = as_batch(game.observe())
        if algo == "value":
            scores.append(float(agent.appraise(observations).log_odds.clip(-20, 20).sum()))
        else:
            scores.append(float(infer(agent.network, agent.network.encode(observations)).sum()))
        game.play(action)
    return scores


def test_public_names_signatures_and_flags_remain(cli):
    promised = set((DATA / "interface.txt").read_text().splitlines())
    assert len(promised) > 300
    assert as_callers_see(promised) - as_callers_see([*python_interface(), *flags(cli)]) == set()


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


def test_a_games_key_keeps_its_bytes():
    game = Game("open-stock", deal=0)
    game.play(45)
    assert hashlib.sha256(game.key()).hexdigest().startswith("18fa6727d5ce895d")


def test_seeds_keep_their_deals():
    env = gym.make("PyramidSolitaire-v0")
    assert [env.reset(seed=1)[1]["deal"], env.reset()[1]["deal"]] == PINNED["deals_of_seed_1"]


@pytest.mark.parametrize("preset", PINNED["playthroughs"])
def test_playthroughs_stay_the_same(preset):
    pinned = PINNED["playthroughs"][preset]
    assert playthrough(preset, pinned["deal"], pinned["actions"]) == pinned["sha256"]


@pytest.mark.parametrize("algo", ["ppo", "dqn", "value"])
def test_stored_runs_compute_the_same_and_resume(algo, tmp_path):
    assert scores_along_a_game(algo) == pytest.approx(PINNED["scores"][algo], abs=1e-4)
    assert play_episode(load_agent(STORED / algo), deal=0).end().over
    shutil.copytree(STORED / algo, tmp_path / "run")
    train(out=tmp_path / "run", resume=True, steps=17_408)
    progress = load_checkpoint(tmp_path / "run/latest.safetensors").progress
    assert [point.steps for point in progress.validations] == [8192, 16_384, 17_408]


@pytest.mark.parametrize(
    "path",
    sorted(STORED.glob("*/*.safetensors")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_every_stored_checkpoint_plays(path):
    assert play_episode(load_agent(path), deal=0).end().over


def test_a_stored_dqn_run_keeps_its_free_draws():
    assert load_checkpoint(STORED / "dqn/latest.safetensors").config.draw_cost == 0


def test_a_stored_result_opens_whole():
    result, written = (
        load_result(STORED / "result.json"),
        json.loads((STORED / "result.json").read_text()),
    )
    assert (result.deals, result.seed, result.baseline, result.versions) == (
        range(40),
        1,
        "greedy",
        written["versions"],
    )
    for agent in written["agents"]:
        score = result[agent["name"]]
        assert (score.wins, score.win_rate) == (agent["wins"], agent["win_rate"])
    again = pyramid_agents.evaluate("greedy,random,oracle", deals=40, seed=1)
    assert all((result.outcomes(name) == again.outcomes(name)).all() for name in result.scores)


def test_a_stored_episode_replays():
    episode = load_episode(STORED / "episode.json")
    assert (episode.rules.name, episode.deal, episode.agent) == ("open-stock", 0, "greedy")
    assert episode.end().won


def test_files_of_format_2_open_whole(tmp_path):
    stored = DATA / "format-2"
    result = load_result(stored / "result.json")
    assert (result.rules.name, len(result.deals), result.memory) == ("mini", 12, False)
    for agent in json.loads((stored / "result.json").read_text())["agents"]:
        score = result[agent["name"]]
        assert (score.wins, score.forfeits) == (agent["wins"], agent["forfeits"])
        assert score.regret == pytest.approx(agent["regret"])
    again = pyramid_agents.evaluate({"run": stored / "ppo"}, "mini", result.deals, memory=False)
    assert (again.outcomes("run") == result.outcomes("run")).all()

    episode = load_episode(stored / "episode.json")
    assert (episode.rules.rows, episode.rules.overlap, episode.end().won) == (5, True, True)

    shutil.copytree(stored / "ppo", tmp_path / "run")
    train(out=tmp_path / "run", resume=True, steps=1024)
    first, *_, last = load_checkpoint(tmp_path / "run/latest.safetensors").progress.validations
    assert last.steps >= 1024 and first.regret > 0 and first.train_win_rate > 0
