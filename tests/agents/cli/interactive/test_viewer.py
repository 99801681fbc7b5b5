"""`watch --explain`, `--from-move`, and two games in one GIF."""

import re

import pytest
from PIL import Image

from pyramid_agents import evaluate, find_mistake, load_agent, play_episode
from pyramid_env import Game, as_batch, optimal_values, render_image


def frames(out):
    return re.split(r"(?m)^greedy, (?:(?:choosing|before) move |the end)", out)[1:]


def test_the_exact_odds_stand_beside_the_board_and_one_move_is_fatal(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    result = evaluate("greedy,oracle", "mini", 20)
    episode = result.episode("greedy", int(result.won_only_by("oracle", "greedy")[0]))
    status, out, _ = cli(
        "watch", "--agent=greedy", "--rules=mini", "--deal", episode.deal, "--explain"
    )
    shown, game = frames(out)[:-1], episode.start()
    assert status == 0 and len(shown) == len(episode.actions)
    for number, (frame, action) in enumerate(zip(shown, episode.actions, strict=True), 1):
        assert ("FATAL" in frame) == (number == find_mistake(episode).move_number)
        assert frame.count("(chosen") == 1 and re.search(r"(?m)^ *\S.* {3,}Exact", frame)
        if game.position().unseen:
            chance = optimal_values(as_batch(game.observe()), "mini")[0, action]
            assert re.search(rf"> +{chance:.1%}: .*\(chosen", frame)
        game.play(action)


@pytest.mark.parametrize("columns", [40, 80])
def test_a_full_game_says_that_its_odds_are_estimated_and_fits_the_width(cli, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    _, out, _ = cli("watch", "--agent=greedy", "--deal=2", "--explain", "--from-move=20", "--step")
    (frame,) = frames(out)
    assert frame.startswith("20\n") and "Estimated" in frame
    assert ("\nEstimated" in frame) == (columns == 40)
    assert max(map(len, frame.splitlines())) <= columns


def test_from_move_starts_there_and_is_checked(cli):
    watch = ("watch", "--agent=greedy", "--deal=0")
    shown = frames(cli(*watch, "--from-move=30")[1])
    assert shown == frames(cli(*watch)[1])[29:] and shown[0].startswith("30\n")
    before = play_episode(load_agent("greedy"), deal=0).views()[29]
    assert re.search(rf"Stock {before.stock_count} .*Waste {before.waste_count} ", shown[0])
    status, _, err = cli(*watch, "--from-move=999")
    assert status == 2 and "--from-move must be an integer from 0 to" in err


def test_a_gif_of_two_agents_has_both_games_to_the_end(cli):
    cli("watch", "--agent=greedy", "--versus=random", "--rules=mini", "--deal=0", "--gif=g.gif")
    longest = max(
        len(play_episode(load_agent(name), "mini", 0).actions) for name in ("greedy", "random")
    )
    with Image.open("g.gif") as gif:
        assert gif.n_frames == longest + 1
        assert gif.width >= 2 * render_image(Game("mini").view()).width


@pytest.mark.parametrize("columns", [58, 80, 120])
def test_side_by_side_no_move_loses_a_word(cli, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    game = ["watch", "--agent=greedy", "--rules=open-stock", "--deal=2"]
    both = cli(*game, "--versus=greedy")[1].split("\ngreedy lost")[0].split("\ngreedy won")[0]
    width = min(columns // 2, 48)
    left, right = (
        " ".join(line[at:][:width] for line in both.splitlines()).split() for at in (0, width)
    )
    assert left == right and max(map(len, both.splitlines())) < columns
    assert "Last: remove 5♠ from the waste and 8♠ from the stock" in " ".join(left)
