import numpy as np
import pytest
from helpers import position

from pyramid_agents import evaluate
from pyramid_agents.evaluation.page.stranded import stranded_cards, stranding_in_words
from pyramid_env import Rules, as_batch, card_text, pairings
from pyramid_env.layout import PYRAMID_SIZE


@pytest.mark.parametrize(
    "rules", ["standard", "small", "overlap", "clear-all", "open-stock,clear-all,overlap"]
)
def test_some_card_is_stranded_exactly_when_the_solvers_test_says_so(rules):
    result, answers = evaluate("greedy", rules, 25), set()
    for place in range(25):
        game = (episode := result.episode("greedy", place)).start()
        for action in episode.actions:
            game.play(action)
            found = pairings(as_batch(game.observe()), rules)
            in_piles = [*filter(None, found.ranks[0, PYRAMID_SIZE:].tolist())]
            assert bool(stranded_cards(game.view(), in_piles)) == found.dead[0]
            answers.add(found.dead[0])
    assert answers == {np.False_, np.True_}


@pytest.mark.parametrize(
    ("pyramid", "waste", "rules", "words"),
    [
        ({0: 5, 1: 8}, [], Rules(), "5, which can now never be removed: every 8 that is left"),
        ({0: 1, 1: 1, 2: 13, 3: 12, 4: 12}, [12, 1], Rules(), "one of A and A: too few of the"),
        ({0: 13}, [2, 11], Rules(clear_all=True), "2: the pyramid has no Jack left"),
    ],
)
def test_the_words_name_the_cards_and_the_reason(pyramid, waste, rules, words):
    view = position(pyramid, waste, rules=rules).view()
    assert stranding_in_words(view, stranded_cards(view, waste), card_text).startswith(words)
