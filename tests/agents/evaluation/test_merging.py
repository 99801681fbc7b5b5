import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import DATA, stored_form

from pyramid_agents import add_agents, evaluate, load_result, merge_results, save_result

DEALS = 30


class Failing:
    act = len


def playing(agents, **options):
    return evaluate(agents, **{"deals": DEALS} | options)


def test_merging_and_adding_give_what_playing_together_would():
    first, played = playing("greedy,guide"), set()
    together = stored_form(playing("greedy,guide,random,oracle", max_nodes=50))
    assert (
        stored_form(merge_results(first, playing("random,guide,oracle", max_nodes=50))) == together
    )
    added = add_agents(
        first, "random,oracle", max_nodes=50, on_progress=lambda name, *_: played.add(name)
    )
    assert stored_form(added) == together and played == {"random", "oracle"}


def test_groups_of_one_name_join():
    first = playing({"g": {"a": "greedy", "b": "guide"}, "other": "random"}, baseline="g")
    merged = merge_results(first, playing({"g": {"c": "random"}}))
    assert list(merged.scores) == ["a", "b", "c", "other"]
    assert merged.baseline_runs == ["a", "b", "c"]


def test_an_agent_that_failed_can_be_played_again():
    failed, mended = playing({"a": Failing(), "greedy": "greedy"}), playing({"a": "guide"})
    for result in (
        merge_results(failed, mended),
        merge_results(mended, failed),
        add_agents(failed, {"a": "guide"}),
    ):
        assert not result.errors and result["a"].wins == mended["a"].wins


def test_a_stored_agent_is_not_played_again():
    stored, played = playing("greedy"), []
    with pytest.warns(UserWarning, match="has greedy already"):
        result = add_agents(stored, "greedy", on_progress=lambda *told: played.append(told))
    assert stored_form(result) == stored_form(stored) and not played


def test_another_seed_and_other_versions_stay_with_their_agent(tmp_path):
    other = replace(playing("random", seed=7), versions={"numpy": "1"})
    save_result(merge_results(playing("greedy"), other), tmp_path / "r.json")
    merged = load_result(tmp_path / "r.json")
    assert [(e.seed, e.versions) for e in merged.entries] == [(None, None), (7, {"numpy": "1"})]
    assert [entry.seed for entry in merge_results(other, merged).entries] == [None, 0]


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        ("random", {"rules": "one-pass"}, "has standard rules, not one-pass"),
        ("random", {"deals": 29}, "has deals 0 to 29, not 0 to 28"),
        ("random", {"split": "validation"}, "not 2147483648 to"),
        ("random", {"memory": False}, "was played with memory, not without"),
        ("a=random", {}, "two agents called a have different outcomes"),
        ({"h": {"a": "greedy"}}, {}, "a is in two groups"),
        ("g=random", {}, "both an agent and a group"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_cause(agents, options, cause):
    with pytest.raises(ValueError, match=cause):
        merge_results(playing({"g": {"a": "greedy"}}), playing(agents, **options))


@pytest.mark.parametrize(
    ("agents", "cause"),
    [("a=random", "another name"), ({"a": Failing()}, "another name"), ("g=random", "and a group")],
)
def test_a_clash_of_names_is_refused_before_any_play(agents, cause):
    with pytest.raises(ValueError, match=cause):
        add_agents(playing({"g": {"a": "greedy"}}), agents, on_progress=lambda *_: pytest.fail())


def test_the_command_merges_and_adds_with_the_stored_settings(cli):
    settings = {"rules": "open-stock", "split": "validation", "seed": 3, "memory": False}
    for name in ("greedy", "oracle"):
        save_result(evaluate(name, deals=range(5, 25), **settings), f"{name}.json")
    loads = ["--load", "oracle.json", "--load", "greedy.json"]
    status, *_ = cli(
        "evaluate", *loads, "--agents", "random", "--deals", "5:25", "--json", "a.json"
    )
    together = evaluate("oracle,greedy,random", deals=range(5, 25), **settings)
    assert status == 0 and stored_form(Path("a.json").read_text()) == stored_form(together)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--load b.json", "b.json cannot join a.json, which has one-pass rules, not standard"),
        ("--agents random --rules standard", "a.json has one-pass rules, not standard"),
        ("--agents random --deals=10000", "a.json has deals 0 to 29, not 0 to 9999"),
        ("--agents random --split validation", "a.json has deals 0 to 29, not 2147483648"),
        ("--agents random --no-memory", "a.json was played with memory"),
        ("--seed 1", "takes no --seed"),
    ],
)
def test_the_command_refuses_other_settings(cli, arguments, cause):
    save_result(playing("greedy", rules="one-pass"), "a.json")
    save_result(playing("greedy"), "b.json")
    status, out, err = cli("evaluate", "--load", "a.json", *arguments.split())
    assert (status, out) == (2, "") and cause in err


def test_a_former_result_takes_another_agent_in_place(cli):
    shutil.copy(DATA / "format-1/result.json", "r.json")
    before = load_result("r.json")
    assert (
        cli("evaluate", "--load", "r.json", "--agents", "again=random", "--json", "r.json")[0] == 0
    )
    after = load_result("r.json")
    assert (after.outcomes("again") == before.outcomes("random")).all()
    assert list(after) == [*before, "again"] and after.versions == before.versions
