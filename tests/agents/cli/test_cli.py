import json
import os
import subprocess
from datetime import date

import pytest
from helpers import DEAL_0, PYRAMID, ROOT, needs_dev, run_python
from PIL import Image

from pyramid_agents import load_episode
from pyramid_agents.cli import COMMANDS
from pyramid_agents.cli.interactive.human_game import daily_deal
from pyramid_env import Deck, Game, solve


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("deal", "no command 'deal'"),
        ("evaluate --rules easy", "easy"),
        ("evaluate --agents gredy", "no agent 'gredy'"),
        ("evaluate --agents greedy,greedy", "two agents"),
        ("evaluate --agents ~nobody-at-all/a.py:A", "no file"),
        ("evaluate --agents ,", "at least one"),
        ("evaluate --agents a=runs/x*", "nothing matches"),
        ("evaluate --deals 0", "empty"),
        ("evaluate --deals 5:3", "empty"),
        ("evaluate --deals many", "--deals takes"),
        ("evaluate --deals 2147483640:2147483650", "leaves the test split"),
        ("evaluate --deals 3,7", "--deals takes"),
        ("evaluate --json a --csv ./a", "two outputs"),
        ("evaluate --agents sb3:~old.zip", "no model file ~old.zip"),
        ("train --start-from ~old", "~old"),
        ("train --envs 3 --rollout-steps 3 --batch-size 4", "last batch of one"),
        ("evaluate --jobs 0", "jobs"),
        ("evaluate --json .", "is a folder"),
        ("evaluate --json new/", "a folder's name"),
        pytest.param("evaluate --csv /dev/fd/987", "not open for writing", marks=needs_dev),
        ("evaluate --json a --csv a/b", "two outputs"),
        ("evaluate --agents greedy,guide --differ greedy,gide --json a", "not 'gide'"),
        ("watch --agent greedy --gif new/", "a folder's name"),
        ("evaluate --json - --csv -", "two outputs"),
        ("evaluate --load none.json", "cannot read none.json"),
        ("solve none.txt", "none.txt: No such file"),
        ("solve -", "standard input: there are no cards"),
        ("solve - --deals 2", "not both"),
        ("solve --max-nodes -1", "max_nodes"),
        ("train --steps 0", "steps"),
        ("train --resume", "--out"),
        ("train --algo value --epochs 2", "--epochs"),
        ("watch --deal -1", "deal number"),
        ("watch --agent oracle", "sees the stock"),
        ("watch --speed nan", "--speed"),
        ("watch --deck Kc", "neither a file nor a deck"),
        ("play --deal 1 --daily", "only one"),
        ("play --deal pysol:0", "PySolFC game number"),
        ("solve --deal pysol:one", "617, #617 or ms617"),
        ("solve --deal pysol:1 --rules mini", "52 cards, and mini takes 20"),
        ("watch --deal pysol:1 --deck Kc", "not both"),
        (f"watch --deck {DEAL_0.replace(' ', '')} --rules small", "52 cards, and small takes 28"),
        ("play --deck Kc --rules mini", "where a deck has 20"),
        ("play --adviser gredy", "no agent"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(cli, tmp_path, arguments, cause):
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "") and cause in err and "Traceback" not in err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_neither_torch_nor_numba(command):
    code = f"""
import contextlib, sys
from pyramid_agents.cli import main
with contextlib.suppress(SystemExit):
    main("{command} --help".split())
assert not {{"torch", "numba", "matplotlib"}} & sys.modules.keys()
"""
    assert f"usage: pyramid {command}" in run_python(code).stdout


@pytest.mark.parametrize("script", ["train.py", "evaluate.py"])
def test_the_scripts_run_their_commands_or_say_how_to_install(script):
    def run(*flags):
        return subprocess.run(
            [PYRAMID[0], *flags, ROOT / script, "--help"], capture_output=True, text=True
        )

    assert f"pyramid {script[:-3]}" in run().stdout
    assert "make install" in run("-S").stderr


def test_solve_reads_files_and_standard_input_in_order(cli, tmp_path):
    (tmp_path / "decks.txt").write_text(f"{DEAL_0}\n{DEAL_0[::-1]}", "utf-16")
    from_file = cli("solve", "decks.txt", "--shortest", "--json", "-")
    typed = cli("solve", "-", "--shortest", "--json", "-", stdin=f"{DEAL_0}\n{DEAL_0[::-1]}")
    assert from_file[:2] == typed[:2]
    document = json.loads(from_file[1])
    assert (document["format"], len(document["results"])) == (3, 2)
    assert document["results"][0]["actions"] == solve(Game(deal=0), shortest=True).actions


def test_solve_counts_unknown_deals_apart(cli):
    assert cli("solve", "--deals", 4)[1].endswith(
        "3 of 4 winnable (75.00%), 1 unwinnable, 0 unknown\n"
    )
    assert (
        "0 of 4 winnable" in (out := cli("solve", "--deals", 4, "--max-nodes", 1)[1])
        and "Deal 0: unknown" in out
    )


def test_solve_puts_its_line_into_words(cli):
    lines = cli("solve", "--deals", "2:3", "--shortest")[1].splitlines()
    assert lines[:3] == [
        "Deal 2: winnable in 68 moves, the fewest",
        "   1. remove K♦",
        "   2. draw 7 cards, ending with K♣",
    ]


def test_an_episode_saves_replays_and_exports(cli):
    watched = cli(
        "watch", "--agent", "greedy", "--deck", DEAL_0, "--save", "e.json", "--gif", "e.gif"
    )
    assert (
        watched[:2] == cli("watch", "--replay", "e.json")[:2]
        and "greedy won the deck" in watched[1]
    )
    assert Image.open("e.gif").n_frames == len(load_episode("e.json").actions) + 1


@pytest.mark.parametrize(("columns", "side_by_side"), [(100, True), (60, True), (40, False)])
def test_two_agents_fit_the_terminal(cli, monkeypatch, columns, side_by_side):
    monkeypatch.setenv("COLUMNS", str(columns))
    *boards, first, second = cli("watch", "--agent", "greedy", "--versus", "random", "--deal", 2)[
        1
    ].splitlines()
    assert ("random" in boards[0]) == side_by_side and max(map(len, boards)) <= columns
    assert first.startswith("greedy lost deal 2") and "In hindsight" in second


def test_stepping_goes_forward_and_back(cli):
    out = cli("watch", "--agent", "greedy", "--deal", 0, "--step", stdin="\n\nb\nq\n")[1]
    assert [line[-1] for line in out.splitlines() if ", before move" in line] == list("1232")


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("5h 8s", "Last: remove 5♥ and 8♠"),
        ("K", "Last: remove K♥"),
        ("", "Last: draw 10♣"),
        ("5 8", "more than one 5 is playable: 5♥ or 5♠"),
        ("Kc", "K♣ is covered"),
        ("5h 6", "5♥ and 6♠ make 11, not 13"),
        ("q", "Q♦ is not a King"),
        ("7", "7 is not among the playable cards"),
        ("5h 5h", "itself"),
        ("zap", "'zap' is not a card"),
        ("u", "no move to undo"),
        ("hint", "Hint: remove K♥"),
        ("d\n" * 75, "no redeal is left"),
        ("daily", f"Deal {daily_deal(date.today())}"),
    ],
)
def test_play_answers_what_is_typed_and_ends_with_the_input(cli, typed, answer):
    status, out, _ = cli("play", "--deal", 0, "--adviser", "guide", stdin=typed + "\n")
    assert status == 0 and answer in " ".join(out.split())


def test_a_person_can_undo_win_and_start_again(cli):
    game, moves = Game(deal=0), ["d", "undo"]
    for action in solve(game).actions:
        moves.append(game.view().describe(action))
        game.play(action)
    out = cli(
        "play", "--deal", 0, "--adviser", "guide", stdin="\n".join([*moves, "new", "quit", "k"])
    )[1]
    assert "Won!" in out and "No:" not in out and out.endswith("Cleared 0/28\n\n> ")


def test_the_daily_deal_follows_from_the_date():
    assert daily_deal(date(2026, 12, 25)) == 10020261225


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [*PYRAMID, "solve", "--deals", "100000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@needs_dev
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_standard_output_is_an_error_with_no_traceback():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*PYRAMID, "solve"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and done.stderr.endswith("error: No space left on device\n")


def test_an_ascii_terminal_gets_letters():
    done = subprocess.run(
        [*PYRAMID, "watch", "--agent", "greedy", "--deal", "0"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.returncode == 0 and b"[5h]" in done.stdout and b"\\" not in done.stdout


@pytest.mark.parametrize("answer", ["1 / 0", "[44]"])
def test_a_failing_adviser_does_not_end_the_game(cli, tmp_path, answer):
    code = f"class Bad:\n def __init__(self, rules): pass\n def act(self, seen): return {answer}"
    (tmp_path / "bad.py").write_text(code)
    status, out, _ = cli("play", "--deal", 0, "--adviser", "bad.py:Bad", stdin="h\nk\n")
    assert status == 0 and "the adviser failed" in out and "Last: remove K" in out


@needs_dev
def test_a_name_for_standard_output_is_added_to_and_never_replaced(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([*PYRAMID, "solve", "--json", "/dev/stdout"], stdout=log, check=True)
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier") and '"results"' in text


def test_a_pysol_number_brings_its_deck_and_its_rules(cli):
    deck, rules = str(Deck.from_pysol(617)), ("--rules", "open-stock,clear-all")
    for command in (["play"], ["watch", "--agent", "greedy"]):
        assert cli(*command, "--deal", "pysol:617") == cli(*command, "--deck", deck, *rules)
    for deal in ("PySol:617", "pysol:ms617", "pysol:#ms617"):
        assert cli("solve", "--deal", deal)[:2] == cli("solve", "-", *rules, stdin=deck)[:2]
    relaxed = ("--rules", "open-stock")
    assert cli("play", "--deal", "pysol:617", *relaxed) == cli("play", "--deck", deck, *relaxed)
    assert "planner, before move 1" in cli("watch", "--deal", "pysol:617")[1]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_help_shows_none(cli, command):
    status, out, _ = cli(command, "--help")
    assert status == 0 and "--help" in out and "None" not in out


@pytest.mark.parametrize("rules", ["mini", "overlap", "rows=3,overlap,open-stock,clear-all"])
def test_a_solved_line_can_be_typed_into_play(cli, rules):
    game = next(game for deal in range(20) if solve(game := Game(rules, deal)).actions)
    typed = []
    for action in solve(game).actions:
        typed.append(game.view().describe(action))
        game.play(action)
    out = cli("play", "--rules", rules, "--deal", game.deal, stdin="\n".join(typed))[1]
    assert "Won!" in out and "No:" not in out
    assert ("alone covers" in " ".join(out.split())) == game.rules.overlap
