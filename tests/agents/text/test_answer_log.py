import json
import random
import re
from pathlib import Path

import pytest

from pyramid_agents import TextAgent, evaluate
from pyramid_env import DRAW, GameBatch

ONCE, TWICE = (GameBatch("mini", [8] * count).observe() for count in (1, 2))


class Model:
    """It answers at random, sometimes with no move, and fails once after `lasts` answers."""

    def __init__(self, lasts=None):
        self.lasts, self.paid, self.rng = lasts, 0, random.Random(0)

    def __call__(self, prompts):
        for prompt in prompts:
            if self.paid == self.lasts:
                self.lasts = None
                raise ConnectionError
            self.paid += 1
            moves = [line[2:] for line in prompt.splitlines() if line.startswith("- ")]
            yield self.rng.choice([*moves * 2, "pass"])


def saying(*answers):
    answers = iter(answers)
    return lambda prompts: [next(answers) for _ in prompts]


def logging(complete, log, settings="a model", **options):
    return TextAgent(complete, "mini", log, settings=settings, **options)


def draws(complete, log, seen=ONCE, **options):
    return (logging(complete, log, **options).act(seen) == DRAW).tolist()


def play(agent, **options):
    return evaluate({"model": agent}, "mini", 30, on_illegal="lose", **options)


def games(result):
    return result.outcomes("model").tolist(), result["model"].forfeits, result["model"].unread


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize("same_agent", [True, False])
def test_a_stopped_run_pays_and_scores_as_a_whole_one(log, same_agent):
    whole, model = Model(), Model(lasts=47)
    expected = games(play(TextAgent(whole, "mini")))
    agent = logging(model, log, resume=same_agent)
    assert play(agent).partial and len(log.read_text().splitlines()) == 47
    agent = agent if same_agent else logging(model, log, resume=True)
    assert games(play(agent)) == expected and model.paid == whole.paid


@pytest.mark.slow
def test_workers_share_a_log(log):
    expected = games(play(logging(Model(), log), jobs=2, batch_size=4))
    for options in ({"jobs": 2, "batch_size": 4}, {"batch_size": 4}):
        assert games(play(logging(saying(), log, resume=True), **options)) == expected


def test_a_prompt_that_came_up_twice_keeps_each_of_its_answers(log):
    agent = logging(saying("draw", "A Q", "A Q"), log)
    agent.act(TWICE), agent.act(ONCE)
    assert draws(saying(), log, TWICE, resume=True) == [True, False]
    assert draws(saying(), log, ONCE, resume=True) == [False]


def test_a_larger_batch_asks_only_for_what_is_new(log):
    draws(saying("draw"), log)
    assert draws(saying("A Q"), log, TWICE, resume=True) == [True, False]


def test_without_resume_no_logged_answer_is_used_and_the_later_run_is_resumed(log):
    assert draws(saying("draw"), log) + draws(saying("A Q"), log) == [True, False]
    assert draws(saying(), log, resume=True) == [False]


@pytest.mark.parametrize(("kept", "asks"), [(3, True), (-20, True), (-1, False)])
def test_a_line_that_a_kill_cut_short_spoils_no_other(log, kept, asks):
    draws(saying("draw"), log)
    log.write_bytes(log.read_bytes()[:kept])
    assert draws(saying("A Q"), log, resume=True) == [not asks]
    assert draws(saying(), log, resume=True) == [not asks]


def test_only_answers_with_the_same_settings_are_taken(log):
    draws(saying("draw"), log, settings={"model": "a", "stop": ("x",)})
    for rules, settings in [
        ("mini", {}),
        ("mini", "b"),
        ("small", {"model": "a", "stop": ["x"]}),
    ]:
        with pytest.raises(ValueError, match=r'its answers are for .*"a"'):
            TextAgent(saying(), rules, log, resume=True, settings=settings)
    draws(saying("A Q"), log, settings="b")
    assert draws(saying(), log, resume=True, settings={"stop": ("x",), "model": "a"}) == [True]


def test_resuming_needs_settings_and_a_log_that_had_none_still_resumes(log):
    draws(saying("draw"), log, settings=None)
    log.write_text(re.sub(r', "agent": "\w+"', "", log.read_text()))  # As 0.3.0 wrote it.
    with pytest.raises(ValueError, match="resume needs settings"):
        TextAgent(saying(), "mini", log, resume=True)
    with pytest.raises(ValueError, match=r'its answers are for .*"unstated"'):
        logging(saying(), log, resume=True)
    assert draws(saying(), log, resume=True, settings="unstated") == [True]


RESUMING = """
from pyramid_agents import TextAgent

def agent(rules):
    return TextAgent(lambda asked: ["draw"] * len(asked), rules, "log", resume=True, settings="m")
"""


@pytest.mark.parametrize(
    "options", [{}, {"jobs": 2}, pytest.param({"timeout": 300}, marks=pytest.mark.slow)]
)
def test_agents_that_would_resume_the_same_answers_are_refused(cli, log, options):
    Path("model.py").write_text(RESUMING)
    first, second = (logging(saying(), log, resume=True) for _ in range(2))
    for pair in [(first, second), (first, first), ("model.py:agent",) * 2]:
        with pytest.raises(ValueError, match="a and b resume from one log"):
            evaluate(dict(zip("ab", pair, strict=True)), "mini", 8, **options)


def test_agents_with_settings_of_their_own_each_keep_their_answers(log):
    for answers in (["draw"], ["A Q"]), ([], []):
        agents = [logging(saying(*own), log, seed, resume=True) for seed, own in enumerate(answers)]
        assert [agent.act(ONCE).item() == DRAW for agent in agents] == [True, False]
    models = [logging(Model(), log.with_name("other"), seed, resume=True) for seed in range(2)]
    assert not evaluate({"models": models}, "mini", 2, on_illegal="lose").errors


def test_an_agent_takes_no_answer_from_one_that_runs_beside_it(log):
    agent = logging(saying("A Q"), log, resume=True)
    assert draws(saying("draw"), log) == [True]
    assert agent.act(ONCE) != DRAW and agent.act(ONCE) != DRAW


OLD_LINE = {"attempt": 1, "prompt": "...", "answer": "draw", "action": DRAW, "refusal": None}


@pytest.mark.parametrize(
    ("text", "cause"), [(json.dumps(OLD_LINE) + "\n", "which model"), ("notes", "not a log")]
)
def test_another_kind_of_file_is_refused_and_left_alone(log, text, cause):
    log.write_text(text)
    with pytest.raises(ValueError, match=cause):
        logging(saying(), log, resume=True)
    assert log.read_text() == text


def test_a_list_of_the_wrong_length_is_not_logged(log):
    with pytest.raises(ValueError, match="1 answers to 2"):
        draws(lambda prompts: ["draw"], log, TWICE)
    assert not log.read_text()
