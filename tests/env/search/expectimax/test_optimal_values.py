import pickle
import random
import signal
import subprocess
import sys
from collections import Counter
from itertools import product

import numpy as np
import pytest
from helpers import mixed_observations, plain
from reference import Reference, deck_of, fair_values, ranks_of

from pyramid_env import (
    DRAW,
    Game,
    GameBatch,
    PyramidEnv,
    Rules,
    SearchLimitError,
    as_batch,
    optimal_values,
    select_rows,
    solve,
    winning_actions,
)
from pyramid_env.search.expectimax.pyramids import KEPT


def late_position(rules, rng):
    """Along a winning line, with a detour, and with a few of the stock's cards unseen again."""
    while not (line := solve(Game(rules, deal := rng.getrandbits(40)), max_nodes=300).actions):
        pass
    game, cards_left = Reference(rules, ranks_of(deck_of(deal, rules.rows))), rng.randint(7, 16)
    while line and len(game.pyramid) + len(game.stock) + len(game.waste) // 2 > cards_left:
        game.play(line.pop(0))
    for _ in range(rng.choice([0, 0, 1, 2])):
        if game.legal():
            game.play(rng.choice(game.legal()))
    game.seen = game.seen | set(game.stock)
    game.seen -= set(game.stock[rules.open_stock :][-rng.randint(2, 5) :])
    return game


@pytest.mark.parametrize("flags", list(product([False, True], repeat=3)))
@pytest.mark.slow
def test_a_search_with_no_pruning_agrees(flags):
    rng, found = random.Random(str(flags)), Counter()
    while found["uncertain"] < 4 or found.total() < 20:
        rules = Rules(rng.choice([1, 1, 1, 2]), *flags, rng.choice([3, 4, 4, 4, 5, 7]))
        game = late_position(rules, rng)
        try:
            expected = fair_values(game)
        except OverflowError:
            continue
        (values,) = optimal_values(as_batch(game.observe()), rules)
        legal = {action: value for action, value in enumerate(values) if not np.isnan(value)}
        assert legal == pytest.approx(expected, abs=1e-12)
        found["uncertain" if any(0 < value < 1 for value in legal.values()) else "certain"] += 1


def test_known_values():
    (values,) = optimal_values(as_batch(Game("mini", 1).observe()), "mini")
    assert values[1] == pytest.approx(0.901786, abs=1e-6)
    assert values[10] == values[24] == values[DRAW] == pytest.approx(0.939286, abs=1e-6)
    # From an independent expectimax, in single precision.
    for rules, deals, total in [("mini", 300, 247.735973), ("small", 6, 3.416255)]:
        best = np.nanmax(optimal_values(GameBatch(rules, range(deals)).observe(), rules), axis=1)
        assert best.sum() == pytest.approx(total, abs=1e-5)


def test_values_do_not_depend_on_what_was_searched_before():
    seen = mixed_observations("mini", 80)
    together = optimal_values(seen, "mini")
    for row in range(80):
        KEPT.pyramids.clear()
        alone = optimal_values(select_rows(seen, slice(row, row + 1)), "mini")
        np.testing.assert_array_equal(alone[0], together[row])


def test_a_games_later_positions_need_few_new_nodes():
    game = Game("small", 2)
    optimal_values(as_batch(game.observe()), "small")
    game.play(DRAW)
    first = KEPT.pyramids[0].entries
    optimal_values(as_batch(game.observe()), "small")
    added = KEPT.pyramids[0].entries - first
    KEPT.pyramids.clear()
    with pytest.raises(SearchLimitError):
        optimal_values(as_batch(game.observe()), "small", max_nodes=3 * added)


def test_a_full_deal_is_refused_with_what_would_fit():
    with pytest.raises(SearchLimitError, match=r"24 unseen .* mini and small"):
        optimal_values(as_batch(Game("one-pass", 0).observe()), "one-pass", max_nodes=50_000)


def test_a_finished_game_has_no_values():
    game = Game("mini", 0)
    while not game.over:
        game.play(game.legal_actions()[-1])
    assert np.isnan(optimal_values(as_batch(game.observe()), "mini")).all()


@pytest.mark.parametrize("rules", ["mini", "mini,open-stock,overlap"])
def test_outcomes_average_to_the_value_and_give_nothing_away(rules):
    def value(game):
        values = optimal_values(as_batch(game.observe()), rules)
        return float(game.won) if game.over else np.nanmax(values)

    def everything(game, action):
        return [(p, each.key(), each.deal, each.view()) for p, each in game.outcomes(action)]

    deck = deck_of(1, 4)
    game, twin = Game(rules, 1), Game(rules, deck=" ".join(deck[:11] + deck[:10:-1]))
    before, (values,) = plain(game.observe()), optimal_values(as_batch(game.observe()), rules)
    for action in game.legal_actions():
        outcomes = game.outcomes(action)
        assert sum(p * value(after) for p, after in outcomes) == pytest.approx(values[action])
        assert everything(game, action) == everything(twin, action)
    assert [len(game.outcomes(action)) for action in (1, DRAW)] == [
        1,
        np.count_nonzero(before["unseen"]),
    ]
    assert plain(game.observe()) == before
    with pytest.raises(ValueError, match="illegal"):
        game.outcomes(42)


@pytest.mark.slow
def test_ctrl_c_stops_a_long_search():
    code = """
from pyramid_env import GameBatch, optimal_values
optimal_values(GameBatch("mini", [0]).observe(), "mini")
print(flush=True)
optimal_values(GameBatch("standard", [0]).observe(), "standard", max_nodes=40_000_000)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.7)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_an_outcome_with_unseen_cards_is_never_played_or_solved_in_its_sorted_order():
    child = Game("mini", deal=1).outcomes(DRAW)[0][1]
    for use in (
        lambda game: game.play(DRAW),
        solve,
        winning_actions,
        lambda game: PyramidEnv("mini").reset(options={"game": game}),
    ):
        for game in (child, child.copy(), pickle.loads(pickle.dumps(child))):
            with pytest.raises(ValueError, match="no order yet"):
                use(game)
        use(Game.from_position(child.position(), rng=0))
    while child.position().unseen:
        child = child.outcomes(DRAW)[0][1]
    assert solve(child).status != "unknown"
