"""A plain function of one game's observation is an agent everywhere."""

import functools
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import generator_states, stored_form

from pyramid_agents import AgentError, evaluate, load_agent, play_episode
from pyramid_agents.loading.registry import BUILT_IN
from pyramid_env import ENV_IDS, Game, as_batch, legal_moves
from pyramid_env.layout import ROW_OF

MINE = """
from pyramid_env import legal_moves

def first(observation):
    return observation["action_mask"].argmax()

def fussy(observation, rules):
    assert observation["pyramid"][:10].tolist() != {}
    return legal_moves(observation, rules)[0]

def builder(rules):
    return first

def old_builder(r):
    from pyramid_agents import load_agent
    return load_agent("greedy")
"""


def like_greedy(observation, rules):
    def worth(move):
        if move.ranks == (13,):
            return (2,)
        height = sum(6 - ROW_OF[position] for position in move.positions)
        return not move.is_draw, len(move.uncovers), len(move.positions), height

    return max(legal_moves(observation, rules), key=worth).action


@pytest.fixture
def mine(cli):
    Path("mine.py").write_text(MINE.format(Game(deal=7).observe()["pyramid"][:10].tolist()))


def test_a_few_lines_equal_greedy_on_every_move(rules):
    result = evaluate([like_greedy, "greedy"], rules, 150)
    assert result.entry("like_greedy").games.moves == result.entry("greedy").games.moves


def test_it_plays_an_episode_and_in_a_group():
    assert play_episode(like_greedy, deal=3) == play_episode(
        load_agent("greedy"), deal=3, name="like_greedy"
    )
    result = evaluate({"g": [like_greedy, lambda seen: legal_moves(seen, "mini")[-1]]}, "mini", 30)
    assert result["g"].highest > result["g"].lowest


def test_it_plays_one_game_after_another_and_may_forfeit():
    stock_counts = []

    def draws(observation):
        stock_counts.append(observation["stock_count"][0])
        return 45 if stock_counts[-1] > 7 else 44

    result = evaluate(draws, "mini", 2, on_illegal="lose", memory=False)
    assert stock_counts == [10, 9, 8, 7] * 2 and result["draws"].forfeits == 2
    assert result.episode("draws", 1).actions == (45, 45, 45)
    for action, cause in [(44, "action 44 is illegal"), (46, "from 0 to 45, not 46")]:
        assert cause in evaluate({"a": lambda seen, a=action: a}, deals=2).errors["a"]


def test_the_rules_go_only_to_an_argument_that_wants_them():
    given = []

    def note(observation, *others):
        given.append(others)
        return observation["action_mask"].argmax()

    for function, wanted in [
        (lambda seen, r: note(seen, r.name), "mini"),
        (lambda seen, depth=3: note(seen, depth), 3),
        (lambda seen, depth=3, rules=None: note(seen, rules.name), "mini"),
        (functools.partial(lambda depth, seen, **_: note(seen, depth), 5), 5),
    ]:
        play_episode(function, "mini", 0)
        assert given.pop() == (wanted,)


def passing_on(function):
    return lambda *arguments: function(*arguments)


def wrapping(function):
    return functools.wraps(function)(passing_on(function))


@pytest.mark.parametrize("decorator", [lambda function: function, passing_on, wrapping])
@pytest.mark.parametrize(
    "arguments",
    ["seen, rules, rng", "seen, rng, rules", "seen, rules, rng, /", "seen, rules, /, rng"],
)
def test_rules_and_rng_reach_a_function_in_any_order_and_through_a_decorator(arguments, decorator):
    body = "legal_moves(seen, rules)[-rng.integers(2)]"
    function, usual = (
        eval(f"lambda {each}: {body}") for each in (arguments, "seen, *, rules, rng")
    )
    assert play_episode(decorator(function), deal=0) == play_episode(usual, deal=0)


def test_a_function_that_wants_anything_else_is_refused():
    for function in (lambda seen, rules, depth: 0, lambda seen, *, depth: 0, lambda: 0):
        with pytest.raises(ValueError, match="takes an observation, and perhaps rules and rng"):
            play_episode(function)
    with pytest.raises(AgentError, match="missing 1 required positional argument: 'depth'"):
        play_episode(passing_on(lambda seen, depth: 0))


def sampling(draw):
    def agent(seen, rng):
        legal = seen["action_mask"].nonzero()[0]
        return legal[int(draw(rng) * len(legal))]

    return agent


SAMPLERS = {
    "rng": sampling(lambda rng: rng.random()),
    "python": sampling(lambda _: random.random()),
    "numpy": sampling(lambda _: np.random.random()),  # noqa: NPY002
    "torch": sampling(lambda _: torch.rand(()).item()),
}


def test_the_seed_reaches_every_generator_and_the_callers_stay_as_they_were():
    before = generator_states()
    first, later, other = (
        evaluate(SAMPLERS, "mini", deals, seed=seed, batch_size=size)
        for deals, seed, size in [(12, 1, 5), (range(4, 12), 1, 12), (12, 2, 5)]
    )
    for name, agent in SAMPLERS.items():
        moves = first.entry(name).games.moves
        assert moves[4:] == later.entry(name).games.moves and moves != other.entry(name).games.moves
        assert play_episode(agent, "mini", 7, seed=1).actions == moves.of_game(7)
    assert generator_states() == before


@pytest.mark.slow
def test_a_worker_loads_a_function_once(cli):
    Path("me.py").write_text(
        "import itertools, os\nCALLS = itertools.count()\ndef f(seen):\n"
        "    if next(CALLS) == 0: print(os.getpid(), file=open('first calls', 'a'))\n"
        "    return seen['action_mask'].argmax()"
    )
    evaluate("me.py:f", "mini", 640, jobs=2)
    workers = Path("first calls").read_text().split()
    assert 1 <= len(workers) == len(set(workers))


def test_a_spec_names_a_function_and_one_that_takes_the_rules_first_builds_an_agent(cli, mine):
    result = evaluate("mine.py:first,mine:first,mine.py:builder,mine.py:old_builder", deals=5)
    assert len({entry.games.moves for entry in result.finished}) == 1 and len(result.finished) == 3
    assert "call its first argument rules" in result.errors["mine.py:old_builder"]
    assert "mine.py:first won deal 0" in cli("watch", "--agent", "mine.py:first", "--deal", 0)[1]


def test_an_error_names_the_deal_and_the_users_line(mine):
    cause = "deal 7: AssertionError:  (mine.py, line 8)"
    assert evaluate({"a": "mine.py:fussy"}, deals=20).errors == {"a": cause}
    with pytest.raises(AgentError, match=r"deal 7: .*mine\.py, line 8"):
        play_episode(load_agent("mine.py:fussy"), deal=7)


@pytest.mark.parametrize("answer", [None, 45.0, True, "draw", np.array([3, 45])])
def test_an_answer_that_is_no_action_is_named(answer):
    (error,) = evaluate(lambda seen: answer, deals=3).errors.values()
    assert error.startswith("deal 0: ") and f"action's number, not {type(answer).__name__}" in error
    assert "test_functions.py, line" in error


@pytest.mark.parametrize(
    "name", [name for name in BUILT_IN if name not in ("dqn", "ppo", "ppo-mlp")]
)
def test_a_built_in_agent_fits_an_ordinary_loop(name):
    env, agent = gym.make(ENV_IDS["mini"], on_illegal="raise"), load_agent(name, "mini")
    (observation, _), over = env.reset(seed=0), False
    while not over:
        action = agent.act(observation)
        assert type(action) is int
        assert name == "random" or action == agent.act(as_batch(observation))[0]
        observation, _, over, _, _ = env.step(action)


@pytest.mark.slow
@pytest.mark.parametrize("where", ["jobs", "cluster"])
def test_workers_play_it_and_name_its_deal(mine, where):
    from distributed import LocalCluster

    agents = {"object": like_greedy, "spec": "mine.py:first", "bad": "mine.py:fussy"} | SAMPLERS
    alone = stored_form(evaluate(agents, deals=20, batch_size=5))
    if where == "jobs":
        assert stored_form(evaluate(agents, deals=20, batch_size=5, jobs=2)) == alone
        return
    with LocalCluster(
        n_workers=1, threads_per_worker=3, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = evaluate(agents, deals=20, batch_size=5, scheduler=cluster.scheduler_address)
    assert stored_form(remote) == alone
