"""What looks back at a result's games keeps to its `max_nodes`."""

import pytest

from pyramid_agents import evaluate, save_html
from pyramid_agents.evaluation.hindsight.mistakes import first_mistakes
from pyramid_agents.evaluation.page.replays import Remarks, Replays
from pyramid_env import Deck, decks_of_deals, winning_actions
from pyramid_env.search.solver.solutions import WORKSPACE

LIMIT = 300


@pytest.fixture
def result():
    return evaluate("greedy,oracle", deals=40, max_nodes=LIMIT)


@pytest.fixture
def limits(result, monkeypatch):
    """The limit of each search from now on."""
    seen, verdicts = [], type(WORKSPACE).verdicts

    def spy(self, records, max_nodes, *others):
        seen.append(max_nodes)
        return verdicts(self, records, max_nodes, *others)

    monkeypatch.setattr(type(WORKSPACE), "verdicts", spy)
    return seen


def test_the_first_mistakes(result, limits):
    assert first_mistakes(result, "greedy", 40) and set(limits) == {LIMIT}


def test_the_page(result, limits, tmp_path):
    save_html(result, tmp_path / "page.html")
    assert '"kept":' in (tmp_path / "page.html").read_text("utf-8") and set(limits) == {LIMIT}


def test_the_pages_better_moves(result, limits):
    def kept(max_nodes):
        replays, deck = Replays(result.rules, max_nodes), Deck(decks_of_deals([place])[0].tolist())
        found = replays.game(deck, episode.actions, Remarks(fatal))
        return {places for _, places in found["kept"]}

    fatal_moves = result._losses("greedy").moves
    assert fatal_moves.any()
    for place in fatal_moves.nonzero()[0].tolist():
        episode, fatal = result.episode("greedy", place), int(fatal_moves[place])
        limits.clear()
        some = kept(LIMIT)
        assert set(limits) == {LIMIT}
        game = episode.start()
        for action in episode.actions[: fatal - 1]:
            game.play(action)
        assert some and some <= kept(None) and len(kept(None)) == len(winning_actions(game))
