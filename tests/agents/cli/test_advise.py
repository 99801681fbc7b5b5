import json
import re
from unittest.mock import Mock

import pytest
from helpers import DEAL_0

from pyramid_agents.cli.interactive.followed_game import FollowedGame
from pyramid_env import (
    DRAW,
    Game,
    Rules,
    TextStyle,
    advise,
    read_position,
    render_text,
    solve,
)

CARDS = DEAL_0.split()
ROWS = [" ".join(CARDS[row * (row + 1) // 2 :][: row + 1]) for row in range(7)]
NEW_GAME = str(Game(deal=0).position())
QUICK = ("--samples", 20)


def words(text):
    return " ".join(text.split())


def follow(cli, *typed, options=()):
    """The output, and the position that it leaves to go on from."""
    status, out, err = cli("advise", "--follow", *QUICK, *options, stdin="\n".join(typed) + "\n")
    assert status == 0, err
    return words(out), out.partition("--follow:\n")[2].strip()


def written_after(*actions, rules="standard"):
    game = Game(rules, deal=0)
    for action in actions:
        game.play(action)
    return str(game.position())


def test_advise_marks_the_best_move_and_explains_the_odds(cli):
    status, out, _ = cli("advise", "-", *QUICK, stdin=NEW_GAME)
    best = advise(Game(deal=0), 20).moves[0]
    assert status == 0 and ">K♥<" in out and f"> {best.winnable:.1%} remove K♥" in words(out)
    assert out.count("%  ") == len(Game(deal=0).legal_actions())
    assert "share of the possible stocks" in words(out) and "20 were tried" in words(out)
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize(("text", "exact"), [(NEW_GAME, False), (DEAL_0, True)])
def test_advice_as_json(cli, text, exact):
    document = json.loads(cli("advise", "-", *QUICK, "--json", "-", stdin=text)[1])
    moves = advise(read_position(text), 20).moves
    assert (document["format"], document["exact"]) == (3, exact)
    assert [(move["action"], move["winnable"]) for move in document["moves"]] == [
        (move.action, move.winnable) for move in moves
    ]
    assert document["moves"][0]["text"] == "remove Kh"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("advise", "give a file"),
        ("advise - --follow", "takes neither"),
        ("advise - --samples 0", "samples"),
        ("advise --follow --samples 0", "samples"),
        ("advise - --rules open-stock", "standard input: under open-stock the top of the stock"),
        ("solve -", "24 unseen; `pyramid advise`"),
        ("solve --deal 1 --deals 2", "--deal names one deal"),
        ("solve --deal -1", "deal number"),
        ("train --rules one-pass,passes=2", "passes twice"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(cli, tmp_path, arguments, cause):
    status, out, err = cli(*arguments.split(), stdin=NEW_GAME)
    assert (status, out) == (2, "") and cause in err and not list(tmp_path.iterdir())


def test_solve_takes_a_position_and_a_deal_number(cli):
    text = str(read_position(DEAL_0))
    for source, label in (("-", "The position"), ("--deal=0", "Deal 0")):
        out = cli("solve", source, "--rules", "open-stock", "--shortest", stdin=text)[1]
        assert out.startswith(f"{label}: winnable in 39 moves")
    assert json.loads(cli("solve", "-", "--json", "-", stdin=text)[1])["results"][0]["position"]


def test_solve_shows_a_single_deck_as_it_was_read(cli):
    top_last = " ".join(CARDS[:28] + CARDS[:27:-1])
    out = cli("solve", "-", "--stock-top", "last", stdin=top_last)[1]
    assert out.startswith("Deck 1: winnable") and out.endswith(f"{read_position(DEAL_0)}\n")


def test_commands_take_combined_rules(cli):
    out = cli("solve", "--rules", "passes=2,open-stock", "--json", "-")[1]
    assert json.loads(out)["rules"] == vars(Rules(passes=2, open_stock=True))
    out = cli("play", "--rules", "passes=2,clear-all", "--deal", 0)[1]
    assert "Pass 1 of 2   Cleared 0/52" in out


def test_a_hint_marks_its_cards_until_the_next_move_and_gives_the_odds(cli):
    out = words(cli("play", "--deal", 0, "--adviser", "guide", stdin="h\nd\n")[1])
    odds = advise(Game(deal=0)).odds_of(9).winnable
    assert out.count(">K♥<") == 1 and f"could win {odds:.1%} of the possible stocks" in out


def test_marks_show_with_and_without_colour():
    view = Game(deal=0).view()
    assert render_text(view, TextStyle(), marked=3).count("<") == 2
    assert ">Stock 24<" in render_text(view, TextStyle(), marked=DRAW)
    assert render_text(view, TextStyle(colour=True), marked=3).count("\x1b[7m") == 2


@pytest.mark.parametrize(
    ("deal", "judgement"),
    [
        (2, "A blunder: no card was unseen"),
        (24, r'A blunder: .* win 1\d\.\d% of the possible stocks, against 5\d\.\d% after "draw"'),
        (11, r"A close call: .* win 9\d\.\d%"),
        (40, r"Bad luck: .* win 8\d\.\d% of the possible stocks, and no move had better odds"),
    ],
)
def test_mistakes_tell_a_blunder_from_bad_luck(cli, deal, judgement):
    out = cli("evaluate", "--agents", "guide", "--deals", f"{deal}:{deal + 1}", "--mistakes", 1)[1]
    assert re.search(judgement, out)


def test_following_takes_the_advised_move_another_move_and_each_card_that_turns(cli):
    out, left = follow(cli, *ROWS, "", "5h 8h", "d", "10c", "d 4s")
    assert left == written_after(9, 3, DRAW, DRAW) and "No:" not in out


def test_following_an_open_stock_asks_for_each_new_top(cli):
    out, left = follow(cli, " ".join(ROWS), "Tc", "d", "4s", options=("--rules", "open-stock"))
    assert left == written_after(DRAW, rules="open-stock") and "Top of the stock >" in out


@pytest.mark.parametrize(
    ("slip", "answer"),
    [
        ("zap", "'zap' is not a card"),
        ("d 5h", "5h is there more than once"),
        ("d K", "K is not among the unseen cards"),
        ("5h 6s", "make 11, not 13"),
        ("7h", "type d 7h if you drew"),
        ("fix 2c 3d", "2c has not been typed"),
        ("fix Tc", "fix takes"),
        ("\x1b[zap", "is not a card"),
    ],
)
def test_a_slip_in_play_loses_nothing(cli, slip, answer):
    out, left = follow(cli, *ROWS, "d Tc", slip)
    assert answer in out and "\x1b" not in out and left == written_after(DRAW)


def test_a_slip_in_the_pyramid_loses_nothing(cli):
    out, left = follow(cli, "Kc", "Th", "Th Kc", "Th 9d", "undo", *ROWS[1:])
    assert "row 2 has 2" in out and "Kc is there more than once" in out and left == NEW_GAME


def test_a_wrong_card_is_put_right_later_unless_a_move_has_used_it(cli):
    typed = [row.replace("Js", "2s") for row in ROWS]
    out, left = follow(cli, *typed, "5h 8h", "d Tc", "fix 2s Js", "fix 5h 7h", "d 4s", "u")
    assert "a move has used 5h" in out and left == written_after(3, DRAW)


@pytest.fixture(params=["quit", EOFError, KeyboardInterrupt])
def stopped_after(request, cli, monkeypatch):
    """The output of following a game that is stopped, in each way, once some lines are typed."""

    def run(*typed, rules="standard"):
        monkeypatch.setattr("builtins.input", Mock(side_effect=[*typed, request.param]))
        return cli("advise", "--follow", "--rules", rules, *QUICK)[1]

    return run


@pytest.mark.parametrize(("count", "rules"), [(3, "standard"), (7, "open-stock")])
def test_stopping_shows_the_rows_typed_so_far(stopped_after, count, rules):
    out = stopped_after(*ROWS[:count], rules=rules)
    assert out.partition("type these rows again:\n")[2].splitlines() == ROWS[:count]
    assert "To go on" not in stopped_after(rules=rules)


def test_stopping_names_a_move_that_awaits_its_card(stopped_after):
    out = stopped_after(*ROWS, "d Tc", "d")
    assert "Your last move (draw) is left out" in out
    assert out.partition("--follow:\n")[2].strip() == written_after(DRAW)
    assert "left out below" not in stopped_after(*ROWS, "d Tc")


def test_following_goes_on_from_a_file(cli, tmp_path):
    (tmp_path / "game.txt").write_text(written_after(DRAW))
    assert follow(cli, "d 4s", options=["game.txt"])[1] == written_after(DRAW, DRAW)


@pytest.mark.parametrize("rules", ["standard", "open-stock,clear-all"])
def test_a_followed_game_keeps_step_with_the_real_one_to_its_end(rules):
    real = Game(rules, deal=0)
    followed = FollowedGame(real.position())
    for action in solve(real).actions:
        real.play(action)
        shown = real.view().slots[8 if real.rules.open_stock else 7]
        followed = followed.playing(action, shown if followed.turns_a_card(action) else None)
        assert followed.game.view().slots == real.view().slots
    assert followed.game.won


def test_a_small_game_with_overlap_is_followed_from_its_own_rows(cli):
    typed = ["Qs", "Ks 7d", "Ks Ad", "As 2h Jd", "Kd Kh 2d Qc", "Kd", "Kh", "2h 2d", "d Jh"]
    out, left = follow(cli, *typed, options=("--rules", "mini,overlap"))
    assert "7d is not in a deck of 20" in out and "2♥ and 2♦ make 4, not 13" in out
    assert left == written_after(0, 9, DRAW, rules="mini,overlap")


def test_advice_and_hints_give_the_true_chance_where_it_can_be_had(cli):
    position = Game("mini", 1).position()
    moves = advise(position, 20).moves
    assert [move.action for move in moves][-1] == 1
    assert [round(move.chance, 6) for move in moves] == [0.939286] * 3 + [0.901786]
    out = cli("advise", "-", "--rules", "mini", *QUICK, stdin=str(position))[1]
    assert (words(out).count("true 93.9%"), words(out).count("true 90.2%")) == (3, 1)
    hint = cli("play", "--rules", "mini", "--deal", 1, "--adviser", "optimal", stdin="h\n")[1]
    assert "true chance with the best play is 93.9%" in words(hint)
    for advice in (advise(Game(deal=0), 20), advise(position, 20, max_nodes=100)):
        assert {move.chance for move in advice.moves} == {None}
