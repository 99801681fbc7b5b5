"""Remake docs/results.md and the README's table from the weights; or only the parts named.

python -m benchmarks.results docs [suite ladder regret losses weights]
"""

import functools
import sys
from dataclasses import fields, replace
from itertools import starmap
from pathlib import Path

import numpy as np

from pyramid_agents import Result, evaluate, pretrained, save_chart
from pyramid_agents._support.files import write_atomically
from pyramid_agents._support.workers import Workers
from pyramid_agents.evaluation.entries import Games
from pyramid_agents.evaluation.planning import Options, default_agents
from pyramid_agents.evaluation.reports.tables import decimals, markdown_of, tables_of
from pyramid_agents.evaluation.suite.playing import new_suite, plan_suite
from pyramid_agents.evaluation.suite.protocol import GAMES
from pyramid_agents.evaluation.suite.reports import score_table
from pyramid_agents.evaluation.suite.scoring import Suite
from pyramid_agents.learning.config import Config
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.curve import curves_png
from pyramid_agents.learning.runs.starting import new_config
from pyramid_agents.loading.given import UNTRAINED
from pyramid_agents.play.rollout import Played
from pyramid_agents.play.stored_moves import Moves
from pyramid_env import PRESETS, Deck, decks_of_deals

from .pages import fill, points, table
from .pictures import draw_baselines, draw_game, draw_regret, greedy_rate

DEALS = dict.fromkeys(PRESETS, 10_000) | {name: game.test_deals for name, game in GAMES.items()}
SMALL_GAMES = [name for name, game in GAMES.items() if game.by_regret]
GIVEN = {
    **{name: UNTRAINED[name].given for name in ("random", "greedy", "guide")},
    "ppo-mlp": "rewards",
    "ppo-baseline": "rewards",
    "ppo-cards": "rewards",
    "dqn": "rewards, hand-made features",
    "ppo": "rewards, hand-made features",
    "value": "rewards, what each removal leads to, hand-made features",
    "value-baseline": "rewards, what each removal leads to",
    "value-cards": "rewards, what each removal leads to",
    "taught": "labels from search",
    **{name: UNTRAINED[name].given for name in ("planner", "optimal")},
    "oracle": "search, the order of the stock",
}


@functools.cache
def play(preset: str) -> Result:
    agents = {name: name for name in ["planner", *default_agents(PRESETS[preset])]}
    if preset in GAMES:
        agents |= {name: name for name in pretrained.BASELINES}
    if preset in SMALL_GAMES:
        result = evaluate(
            agents | {"optimal": "optimal"}, preset, DEALS[preset], regret=True, jobs=-1
        )
    else:
        result = _play_winnable(agents, preset)
    assert not result.errors, result.errors  # A table would only leave a blank.
    return result


def _play_winnable(agents: dict[str, str], preset: str) -> Result:
    """Playing the deals that nobody can win would only take time. They count as lost."""
    every = evaluate("oracle", preset, DEALS[preset], jobs=-1)
    winnable = every.won("oracle")
    decks = decks_of_deals(np.flatnonzero(winnable), preset).tolist()
    part = evaluate(agents, preset, [*map(Deck, decks)], jobs=-1)
    entries = []
    for entry in part.entries:
        outcomes = np.zeros(len(winnable), np.int8)
        outcomes[winnable] = entry.games.outcomes
        entries.append(replace(entry, games=Games(len(outcomes), (Played(outcomes, Moves()),))))
    return replace(part, deals=every.deals, entries=entries)


def suite(docs: Path) -> str:
    names = [name for name in GIVEN if name != "oracle"]
    contenders = plan_suite(new_suite(False), names, Options(Workers()))[0].contenders
    played = Suite(False, contenders, {game: play(game) for game in GAMES})
    scores = {each.name: f"{each.score:z.0f}" for each in played.scores if each.score is not None}
    wins = play("standard")
    rows = [
        [f"`{name}`", GIVEN[name], scores.get(name, ""), f"{wins[name].win_rate:.1%}"]
        for name in [*scores, "oracle"]
    ]
    header = ["Agent", "Given", "Suite score", "Wins under `standard`"]
    fill(docs.parent / "README.md", "suite", table(header, rows, text_columns=2))
    draw_baselines(docs / "baselines.png")
    commands = "".join(map(_command_of_baseline, pretrained.BASELINES))
    scored = markdown_of(score_table(played)._replace(notes=[]))
    return f"{scored}\nThese commands train the two baselines:\n\n```text\n{commands}```\n"


def _command_of_baseline(name: str) -> str:
    first = load_checkpoint(pretrained.seeds_of(name, PRESETS["mini"])[0]).config
    return command_of(first).replace("--rules mini", "--suite --seeds 3") + "\n"


def ladder(docs: Path) -> str:
    rows = [
        [f"`{agent}`", given, *(_wins(agent, preset) for preset in PRESETS)]
        for agent, given in GIVEN.items()
    ]
    return table(["Agent", "Given", *(f"`{preset}`" for preset in PRESETS)], rows, text_columns=2)


def _wins(agent: str, preset: str) -> str:
    result = play(preset)
    if agent not in result:
        return ""
    rate, digits = result[agent].win_rate, decimals(result)
    margin = max(abs(end - rate) for end in result[agent].ci95)
    return f"{100 * rate:.{digits}f} ±{100 * margin:.{digits}f}"


def regret(docs: Path) -> str:
    def cell(agent: str, result: Result) -> str:
        return points(result[agent].regret, result[agent].regret_ci95, 2) if agent in result else ""

    draw_regret(docs / "regret.png", play("mini")["greedy"].regret)
    rows = [
        [f"`{agent}`", given, *(cell(agent, play(game)) for game in SMALL_GAMES)]
        for agent, given in GIVEN.items()
        if agent in play("mini") and agent != "oracle"
    ]
    return table(["Agent", "Given", *(f"`{game}`" for game in SMALL_GAMES)], rows, text_columns=2)


def losses(docs: Path) -> str:
    result = evaluate(rules="standard", deals=DEALS["standard"], jobs=-1)
    save_chart(result, docs / "standard.png", why=True)
    return markdown_of(tables_of(result, why=True)[-1]._replace(notes=[]))


def weights(docs: Path) -> str:
    shipped = [
        (name, load_checkpoint(path))
        for rules in PRESETS.values()
        for name in pretrained.SHIPPED
        if (path := pretrained.weights_for(name, rules))
    ]
    curves = [
        (each.config, each.progress.validations, greedy_rate(each.config)) for _, each in shipped
    ]
    write_atomically(docs / "curves.png", curves_png(curves))
    rows = [
        [
            f"`{name}`",
            f"`{command_of(each.config)}`",
            f"{each.progress.steps:,}",
            f"{each.progress.seconds / 60:.0f}",
        ]
        for name, each in shipped
    ]
    return table(["Agent", "Command", "Taken at step", "Minutes to there"], rows, text_columns=2)


def command_of(config: Config) -> str:
    """The command that trains with these settings. It names the steps, and no other default."""
    values = {option.name: getattr(config, option.name) for option in fields(config)}
    plain = new_config(config.algo, {"rules": config.rules})
    deciding: dict[str, object] = {
        name: values[name]
        for name in ("policy", "start_from")
        if name in values and values[name] != getattr(plain, name)
    }
    usual = new_config(config.algo, {"rules": config.rules, **deciding})
    changed = {name: value for name, value in values.items() if value != getattr(usual, name)}
    options = {"algo": config.algo, "rules": config.rules.name, **deciding, "steps": config.steps}
    return " ".join(["pyramid train", *starmap(_flag, (options | changed).items())])


def _flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    return f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name} {value}"


if __name__ == "__main__":
    docs, parts = Path(sys.argv[1]), (suite, ladder, regret, losses, weights)
    draw_game(docs / "game.png")
    for part in parts:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            fill(docs / "results.md", part.__name__, part(docs))
