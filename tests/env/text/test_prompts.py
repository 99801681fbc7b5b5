import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import any_deal, any_rules, deck_with, plain
from hypothesis import given, settings

from pyramid_env import DRAW, Game, Rules, rules_text, to_text
from pyramid_env.observation import FIELDS, FIELDS_WITHOUT_MEMORY
from pyramid_env.text.turn import Turn

RANKS = ["--", "A", *map(str, range(2, 11)), "J", "Q", "K"]


def without_memory(observation):
    return {key: observation[key] for key in FIELDS_WITHOUT_MEMORY}


def read_back(text, turn, rules):
    """The observation, from its text alone."""
    lines = text.splitlines()
    told = dict(line.split(": ") for line in lines if ": " in line)

    def ranks(words, key):
        found = [RANKS.index(word) for word in words.split() if word != "none"]
        return found + [0] * (FIELDS[key].length - len(found))

    playable = [0] * 9
    for card, place in re.findall(r"(\w+) (?:in lane|from the) (\w+)", told["Playable"]):
        playable[[*"0123456", "waste", "stock"].index(place)] = RANKS.index(card)
    moves = [turn.read(f"Move: {line[2:]}") for line in lines if line.startswith("- ")]
    assert not any(refusal for _, refusal, _ in moves)
    found = {
        "action_mask": [moves.count((action, None, False)) for action in range(46)],
        "pyramid": ranks(" ".join(lines[1 : 1 + rules.rows]), "pyramid"),
        "playable": playable,
        "waste_top": [playable[7]],
        "stock_count": [int(told["Cards in the stock"])],
        "redeals_left": [rules.passes - int(re.search(r"Pass (\d)", text)[1])],
    }
    if "Waste, from its top" in told:
        unseen = told["Unseen stock cards, in unknown order"].split()
        found["waste"] = ranks(told["Waste, from its top"], "waste")
        found["stock"] = ranks(told["Known stock cards, from its top"], "stock")
        found["unseen"] = [unseen.count(rank) for rank in RANKS[1:]]
    return found


@settings(max_examples=40)
@given(any_rules, any_deal)
def test_the_text_holds_the_whole_observation_and_each_listed_move_reads_back(rules, deal):
    rules = replace(rules, passes=min(rules.passes, 2))
    game, rng = Game(rules, deal), np.random.default_rng(deal)
    while True:
        for seen in (game.observe(), without_memory(game.observe())):
            expected = plain(seen)
            del expected["coverage"]  # It follows from the pyramid.
            assert read_back(to_text(seen, rules), Turn(seen, rules), rules) == expected
        if game.over:
            break
        game.play(rng.choice(game.legal_actions()))
    assert to_text(game.observe(), rules).endswith("The game is over.")


def test_the_text_hides_the_order_of_the_stock_and_without_memory_the_buried_waste():
    top = dict(enumerate([*range(1, 14), *range(1, 14), 1, 2]))
    games = [Game(deck=deck_with(top | {28: a, 29: b, 30: 9})) for a, b in [(3, 4), (4, 5)]]
    assert len({to_text(game.observe(), "standard") for game in games}) == 1
    for game in games * 3:
        game.play(DRAW)
    assert len({to_text(game.observe(), "standard") for game in games}) == 2
    assert len({to_text(without_memory(game.observe()), "standard") for game in games}) == 1


@pytest.mark.parametrize("form", [dict, without_memory])
def test_an_observation_that_does_not_fit_is_refused(form):
    seen = form(Game(deal=0).observe())
    for observation, rules, cause in [
        (seen, "rows=4", "rows|deck"),
        (seen, "one-pass", "too many redeals"),
        (seen | {"pyramid": seen["pyramid"] + 13}, "standard", "'pyramid' must lie"),
        ({key: values[None] for key, values in seen.items()}, "standard", "shape"),
        (seen["pyramid"], "standard", "dict observations"),
    ]:
        with pytest.raises(ValueError, match=cause):
            to_text(observation, rules)


def test_the_rules_text_tells_every_setting():
    changes = {
        name: not on if isinstance(on, bool) else on - 1 for name, on in vars(Rules()).items()
    }
    variants = [Rules(), Rules(passes=1), *(Rules(**{k: v}) for k, v in changes.items())]
    assert len(set(map(rules_text, variants))) == len(variants)
    for fact in ("ranks: A 2 J Q K.", "10 cards", "4 rows", "one pass", '"Move:"'):
        assert fact in rules_text("mini")
