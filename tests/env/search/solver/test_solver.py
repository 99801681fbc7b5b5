import random
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import mixed_observations, plain, position
from reference import Reference, deck_of, fewest_moves, ranks_of

import pyramid_env as pe
from pyramid_env import DRAW, Game, GameBatch, Rules, SearchLimitError, solve, winning_actions
from pyramid_env.search.solver.workspace import Workspace


def assert_wins(game, actions):
    game = game.copy()
    for action in actions:
        game.play(action)
    assert game.won


def mid_game(rng):
    """A random position that is small enough for brute force, with its naive twin."""
    rules = Rules(
        rng.choice([1, 2, 2, 3, 4, 9]),
        rng.random() < 0.5,
        rng.random() < 0.4,
        rng.random() < 0.5,
        rng.choice([7, 7, 6, 5, 4, 3]),
    )
    for _ in range(300):
        game = Game(rules, deal := rng.getrandbits(40))
        if line := solve(game, max_nodes=3000).actions:
            break
    reference = Reference(rules, ranks_of(deck_of(deal, rules.rows)))
    pyramid_left, detour = rng.randint(3, 13), rng.choice([0, 2, 6, 15])
    while line and len(reference.pyramid) > pyramid_left:
        game.play(line[0])
        reference.play(line.pop(0))
    while detour and not game.over:
        game.play(action := rng.choice(game.legal_actions()))
        reference.play(action)
        detour -= 1
    return game, reference


@pytest.mark.parametrize("seed", range(6))
def test_brute_force_agrees_on_verdicts_and_shortest_lines(seed):
    rng, checked = random.Random(seed), Counter()
    while checked.total() < 60:
        game, reference = mid_game(rng)
        fewest = fewest_moves(reference, most_positions=2500)
        if fewest == "too big":
            continue
        before, any_line, shortest = plain(game.observe()), solve(game), solve(game, shortest=True)
        assert plain(game.observe()) == before
        assert (
            any_line.status == shortest.status == ("unwinnable" if fewest is None else "winnable")
        )
        assert len(shortest.actions) == (fewest or 0)
        if fewest is not None:
            assert_wins(game, any_line.actions)
            assert_wins(game, shortest.actions)
        checked[any_line.status] += 1
    assert min(checked["winnable"], checked["unwinnable"]) >= 5


def test_winning_actions_agree_with_brute_force():
    rng, mixed = random.Random(0), 0
    while mixed < 5:
        game, reference = mid_game(rng)
        fewest = {
            action: fewest_moves(reference.after(action), 1000) for action in reference.legal()
        }
        if "too big" not in fewest.values():
            expected = [action for action, moves in fewest.items() if moves is not None]
            assert winning_actions(game) == expected
            mixed += 0 < len(expected) < len(fewest)


@pytest.mark.parametrize(
    ("preset", "winnable"),
    [
        ("standard", 6583),
        ("one-pass", 375),
        ("open-stock", 6667),
        ("clear-all", 452),
        ("overlap", 8289),
        ("overlap,one-pass", 1295),
        ("mini", 8496),
    ],
)
def test_winnable_counts_on_the_test_deals(preset, winnable):
    assert np.bincount(GameBatch(preset, range(10_000)).verdicts()).tolist() == [
        10_000 - winnable,
        winnable,
    ]


def test_a_shortest_line_may_leave_a_waste_king():
    game = position({0: 6}, stock=[13, 7])
    assert len(solve(game, shortest=True).actions) == 3


def test_a_shortest_line_may_end_with_the_kings_of_an_open_stock():
    game = position({0: 6}, stock=[7, 13, 13], rules=Rules(open_stock=True, clear_all=True))
    assert solve(game, shortest=True).actions == [8, 44, 44]


@pytest.mark.parametrize("shortest", [False, True])
def test_a_search_cut_short_is_unknown_and_never_wrong(shortest):
    statuses = Counter()
    for deal in range(30):
        whole = solve(Game(deal=deal), shortest)
        for limit in {0, whole.nodes // 2, max(whole.nodes - 1, 0), whole.nodes}:
            cut = solve(Game(deal=deal), shortest, limit)
            assert cut == (whole if limit == whole.nodes else pe.Solution("unknown", [], limit))
            statuses[cut.status] += 1
    assert len(statuses) == 3


def test_winning_actions_raises_when_one_is_unknown():
    with pytest.raises(SearchLimitError, match="unknown"):
        winning_actions(Game(deal=0), max_nodes=1)


def test_a_full_table_changes_no_verdict():
    games = GameBatch(Rules(1, open_stock=True), range(60))
    assert (
        Workspace(table_bits=8).verdicts(games._records, None).tolist() == games.verdicts().tolist()
    )


@pytest.mark.slow
def test_ctrl_c_stops_a_long_search():
    code = """
import pyramid_env
games = pyramid_env.GameBatch(pyramid_env.Rules(2, open_stock=True), range(3_000_000))
games[0].over or pyramid_env.solve(games[0])
print(flush=True)
games.verdicts()
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_a_dead_position_is_never_winnable(rules):
    games = GameBatch(rules, range(1000))
    dead = pe.pairings(games.observe(), rules).dead
    assert dead.any() and not games.verdicts()[dead].any()


def test_samples_depend_on_the_row_alone_and_are_exact_once_all_is_seen():
    observations = mixed_observations("standard", 100)
    actions = observations["action_mask"].argmax(axis=1)
    wins, unknown = pe.sampled_wins(observations, "standard", actions, 8)
    assert not unknown.any() and ((wins > 0) & (wins < 8)).any()
    for row, action in enumerate(actions):
        observation = pe.select_rows(observations, row)
        assert pe.sampled_wins(pe.as_batch(observation), "standard", [action], 8)[0] == wins[row]
        if not observation["unseen"].any():
            assert wins[row] == 8 * (
                action in winning_actions(Game.from_observation(observation, "standard"))
            )
    with pytest.raises(ValueError, match="illegal"):
        pe.sampled_wins(pe.as_batch(position({0: 13}).observe()), "standard", [DRAW], 1)


def test_skipped_guesses_go_on_where_the_first_stopped():
    seen = mixed_observations("small", 40)
    actions = seen["action_mask"].argmax(axis=1)
    whole, first, rest = (
        pe.sampled_wins(seen, "small", actions, count, skip=skip)[0]
        for count, skip in [(20, 0), (10, 0), (10, 10)]
    )
    assert (whole == first + rest).all() and (first != rest).any()
