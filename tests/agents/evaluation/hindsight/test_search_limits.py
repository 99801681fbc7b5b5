"""What looks back at a result's games keeps to its `max_nodes`."""

import pytest

from pyramid_agents import evaluate
from pyramid_agents.evaluation.hindsight.mistakes import first_mistakes
from pyramid_agents.evaluation.page.replays import Replays
from pyramid_env import winning_actions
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


def test_the_pages_better_moves(result, limits):
    fatal_moves = result._losses("greedy").moves
    assert fatal_moves.any()
    for place in fatal_moves.nonzero()[0].tolist():
        episode, fatal = result.episode("greedy", place), int(fatal_moves[place])
        limits.clear()
        kept = Replays(LIMIT).game(episode.start(), episode.actions, fatal)["kept"]
        assert set(limits) == {LIMIT}
        game = episode.start()
        for action in episode.actions[: fatal - 1]:
            game.play(action)
        every = Replays().game(episode.start(), episode.actions, fatal)["kept"]
        assert kept and {*kept} <= {*every} and len(every) == len(winning_actions(game))
