import gymnasium as gym
import pytest
from helpers import any_rules
from hypothesis import example, given

from pyramid_env import Game, Rules


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("open-stock,clear-all", Rules(open_stock=True, clear_all=True)),
        ("passes=2, Open-Stock", Rules(2, open_stock=True)),
        ("standard,passes=2", Rules(2)),
        ("one-pass,passes=1", Rules(1)),
    ],
)
def test_commas_combine_rules(text, rules):
    assert Rules.preset(text) == Game(text, deal=0).rules == rules
    env = gym.make("PyramidSolitaire-v0", rules=text)
    env.reset(seed=0)
    assert env.unwrapped.game.rules == rules


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("one-pass,passes=2", "give passes twice"),
        ("standard,one-pass", "two games, standard and one-pass"),
        ("Mini, one-pass", "two games, one-pass and mini"),
        ("passes=10", "from 1 to 9"),
        ("open-stock,easy", "not 'easy'"),
        ("open-stock,", "not ''"),
        (None, "not None"),
    ],
)
def test_rules_that_clash_or_are_unknown_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        Rules.preset(text)


@given(any_rules)
@example(Rules(1, overlap=True, rows=4))
def test_any_rules_have_a_name_that_reads_back(rules):
    assert Rules.preset(rules.name) == rules


def test_names_use_the_presets():
    assert Rules(9, clear_all=True, rows=4).name == "rows=4,passes=9,clear-all"
    assert Rules(1, overlap=True, rows=4).name == "mini,overlap"
