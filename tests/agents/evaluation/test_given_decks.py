import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import as_decks

from pyramid_agents import StorageError, add_agents, evaluate, load_result, merge_results

NUMBERS = range(30)
DECKS = as_decks(NUMBERS)


def test_decks_play_as_their_deals_do(rules):
    agents, decks = ["random", "greedy", "oracle"], as_decks(NUMBERS, rules)
    result, numbered = (
        evaluate(agents, rules, decks, batch_size=7),
        evaluate(agents, rules, NUMBERS),
    )
    assert result.deals == tuple(decks)
    for name in agents:
        assert np.array_equal(result.outcomes(name), numbered.outcomes(name))
    won = numbered.won_only_by("oracle", "random")
    assert list(result.won_only_by("oracle", "random")) == [decks[number] for number in won]


def test_a_repeated_deck_is_refused():
    with pytest.raises(ValueError, match="deck 31 has the ranks of deck 2"):
        evaluate("greedy", deals=[*DECKS, DECKS[1]])


def test_the_command_names_decks_by_their_places_and_its_result_holds_them(cli):
    Path("decks.txt").write_text("\n".join(map(str, DECKS)))
    asked = ("evaluate", "--agents", "random,guide", "--differ", "guide,random", "--mistakes", 1)
    status, out, _ = cli(*asked, "--decks", "decks.txt", "--json", "r.json")
    numbered = evaluate("random,guide,oracle", deals=NUMBERS)
    won, lost = (numbered.won_only_by(name, "random") + 1 for name in ("guide", "oracle"))
    assert (status, out.splitlines()[0]) == (0, "standard rules, 30 given decks")
    assert f"Decks won by guide and not random ({len(won)}): {' '.join(map(str, won))}" in out
    assert f"random, deck {lost[0]}\n" in out and "In hindsight" in out

    status, out, _ = cli("evaluate", "--load", "r.json", "--agents", "oracle", "--csv", "-")
    rows = list(csv.DictReader(out.splitlines()))
    assert [row["deck"] for row in rows] == list(map(str, DECKS))
    assert [row["oracle"] == "winnable" for row in rows] == numbered.won("oracle").tolist()
    assert load_result("r.json").deals == tuple(DECKS)

    for options, cause in [
        (("--decks", "decks.txt", "--deals", 5), "--decks or --deals"),
        (("--decks", "decks.txt", "--csv", "decks.txt"), "is read by this command"),
        (("--decks", "decks.txt", "--rules", "mini"), "52 cards"),
        (("--load", "r.json", "--deals", 30), "has other deals or decks"),
    ]:
        status, _, err = cli("evaluate", "--agents", "greedy", *options)
        assert status == 2 and cause in err

    document = json.loads(Path("r.json").read_text())
    for change in ({"first_deal": 0}, {"decks": None}, {"decks": document["decks"][1:]}):
        Path("bad.json").write_text(json.dumps(document | change))
        with pytest.raises(StorageError, match="either a first deal, or a deck for each"):
            load_result("bad.json")


def test_only_results_of_the_same_decks_merge():
    result = add_agents(evaluate("greedy", deals=DECKS), "random")
    assert merge_results(result, evaluate("guide", deals=DECKS)).names[1:] == ["random", "guide"]
    for deals in (NUMBERS, DECKS[:5], DECKS[::-1]):
        with pytest.raises(ValueError, match="has other deals or decks"):
            merge_results(result, evaluate("guide", deals=deals))


def test_a_failure_gives_the_decks_cards():
    class Broken:
        def act(self, observations):
            raise KeyError

    assert evaluate([Broken()], deals=DECKS).errors["Broken"].startswith("30 decks: KeyError")
    assert (
        evaluate([Broken()], deals=DECKS, batch_size=1)
        .errors["Broken"]
        .startswith(f"deck {DECKS[0]}: ")
    )


def test_what_is_no_list_of_fitting_decks_is_refused():
    for options, cause in [
        ({"deals": DECKS, "rules": "small"}, "52 cards, and small takes 28"),
        ({"deals": DECKS, "split": "validation"}, "no split"),
        ({"deals": []}, "one or more Decks"),
    ]:
        with pytest.raises(ValueError, match=cause):
            evaluate("greedy", **options)
