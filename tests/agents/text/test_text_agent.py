import json
import os

import pytest

from pyramid_agents import TextAgent, evaluate
from pyramid_env import DRAW, Game, GameBatch, as_batch, forced_actions, rules_text, select_rows

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def first_moves(prompts):
    return ["Well.\n**Move:** " + prompt.split("\n- ")[1].splitlines()[0] for prompt in prompts]


class FirstMove:
    def act(self, observations):
        forced = forced_actions(observations)
        return forced * (forced >= 0) + observations["action_mask"].argmax(axis=1) * (forced < 0)


def choices(count):
    seen = GameBatch("mini", range(100)).observe()
    return select_rows(seen, (forced_actions(seen) < 0).nonzero()[0][:count])


@pytest.mark.parametrize("memory", [True, False])
@pytest.mark.filterwarnings("ignore:with memory=False")
def test_it_plays_the_moves_that_the_model_names(rules, memory):
    agents = {"text": TextAgent(first_moves, rules), "plain": FirstMove()}
    result = evaluate(agents, rules, 6, memory=memory)
    assert result.outcomes("text").tolist() == result.outcomes("plain").tolist()


def test_it_asks_for_a_whole_batch_at_once_and_never_for_a_forced_move():
    calls, seen = [], GameBatch("mini", range(50)).observe()
    agent = TextAgent(lambda prompts: calls.append(prompts) or first_moves(prompts), "mini")
    agent.act(seen)
    (prompts,) = calls
    assert 0 < len(prompts) == (forced_actions(seen) < 0).sum() < 50
    assert all(prompt.startswith(rules_text("mini")) for prompt in prompts)
    agent.act(as_batch(Game("mini", deal=1).observe()))  # It has a King.
    assert len(calls) == 1


def test_it_asks_once_more_with_the_reason_and_logs_every_answer(tmp_path):
    hostile = "\x1b[2J\x9b\u2028\ud800\n"
    answers = iter([["draw", "pass", hostile], ["draw", hostile]])
    log, seen = tmp_path / "new/log.jsonl", choices(3)
    actions = TextAgent(lambda prompts: next(answers), "mini", log).act(seen)
    assert actions[:2].tolist() == [DRAW, DRAW] and not seen["action_mask"][2, actions[2]]

    lines = log.read_text(encoding="ascii").splitlines()
    assert all(map(str.isprintable, lines))
    records = [*map(json.loads, lines)]
    assert [(each["attempt"], each["answer"], each["action"]) for each in records] == [
        (1, "draw", DRAW),
        (1, "pass", None),
        (1, hostile, None),
        (2, "draw", DRAW),
        (2, hostile, None),
    ]
    assert records[3]["prompt"].startswith(records[1]["prompt"])
    assert records[1]["refusal"] == "'pass' is not a card"
    assert records[1]["refusal"] in records[3]["prompt"]


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_forfeits_for_unread_answers_are_counted_apart(jobs):
    def saying(first, second):
        return TextAgent(
            lambda asked: [second if "was refused" in p else first for p in asked], "mini"
        )

    agents = {"form": saying("Q and Q", "pass"), "play": saying("pass", "9 and 4")}
    result = evaluate(agents, "mini", 30, on_illegal="lose", jobs=jobs, batch_size=8)
    assert [(result[name].forfeits, result[name].unread) for name in agents] == [(30, 30), (30, 0)]


@pytest.mark.parametrize(
    ("answer", "fault"),
    [("pass", "could not be read: 'pass' is not a card"), ("9 and 4", "named an illegal move")],
)
def test_by_default_a_refused_answer_fails_the_agent_with_what_happened(answer, fault):
    agent = TextAgent(lambda prompts: ["draw"] * (len(prompts) - 1) + [answer], "mini")
    error = evaluate({"model": agent}, "mini", 9).errors["model"]
    assert error.startswith("deal 8:") and fault in error and "--on-illegal lose" in error


def test_answers_may_come_in_any_order_with_their_indexes():
    agent = TextAgent(lambda prompts: reversed([*enumerate(first_moves(prompts))]), "mini")
    assert agent.act(choices(20)).tolist() == FirstMove().act(choices(20)).tolist()


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ("draw", "a list, not str"),
        (None, "a list, not NoneType"),
        (dict.fromkeys("abcd"), "a list, not dict"),
        (["draw"], "1 answers to 4"),
        (iter(["draw"]), "1 answers to 4"),
        (iter(["draw"] * 5), "the index 4"),
        ([(0, "draw")] * 4, "the index 0"),
        ([("draw", "stop")] * 4, "the index 'draw'"),
        ([None] * 4, "text, not NoneType"),
    ],
)
def test_a_broken_complete_is_an_error_and_no_forfeit(answers, cause):
    with pytest.raises(ValueError, match=cause):
        TextAgent(lambda prompts: answers, "mini").act(choices(4))


def test_bad_arguments_are_refused_before_the_model_is_asked(tmp_path):
    with pytest.raises(ValueError, match="must be a function"):
        TextAgent("a model", "mini")
    with pytest.raises(ValueError, match="it is a folder"):
        TextAgent(first_moves, "mini", tmp_path)
    with pytest.raises(ValueError, match="no log to resume from"):
        TextAgent(first_moves, "mini", resume=True)
    with pytest.raises(ValueError, match="not a file"):
        TextAgent(first_moves, "mini", os.devnull, resume=True, settings="a model")
    with pytest.raises(ValueError, match="plain JSON"):
        TextAgent(first_moves, "mini", tmp_path / "log", settings={"model": print})
