"""Every example in the README and the manual runs, in the order of its page."""

import re
import sys
import tomllib

import pytest
from helpers import ROOT
from manual import BLOCK, PAGES, examples_in, run_examples

from pyramid_env import Game, TextStyle, render_text

SCREEN_LINES = 40
PIN = re.compile(r"([a-z][\w-]*)(?:\[[\w,]+\])?==(\d[\d.]*\d)")
IMPORT = re.compile(r"(?m)^(?:import (?=[\w.]+(?: as \w+)?$)|from (?=\S+ import))(\w+)")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run(page, cli):
    if page.name == "jax.md":
        pytest.skip("`make test-jax` runs this page")
    printed = run_examples(examples_in(page), cli, all_deals=page.name == "tutorial.md")
    if page.name == "tutorial.md":  # What comes after the training depends on the processor.
        lesson = page.read_text(encoding="utf-8").split("## 1.")[1].split("## 6.")[0]
        outputs = [text for language, text in BLOCK.findall(lesson) if language == "text"]
        assert len(outputs) == 6 and [text for text in outputs if text not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def text_of(*paths):
    return "\n".join((ROOT / path).read_text(encoding="utf-8") for path in paths)


def test_the_manual_names_the_tested_version_of_each_library_that_is_no_dependency():
    code = text_of(*PAGES, *(ROOT / "examples").glob("*.py"))
    named = set(PIN.findall(code))
    assert named <= set(PIN.findall(text_of("constraints.txt", "examples/requirements.txt")))

    dependencies = tomllib.loads(text_of("pyproject.toml"))["project"]["dependencies"]
    required = " ".join(dependencies)
    provided = {*re.findall(r"\w+", required.replace("-", "_")), *sys.stdlib_module_names}
    provided |= {"pyramid_env", "pyramid_agents", *re.findall(r"# (\w+)\.py\n", code)}
    provided.add("datasets")  # TRL brings it.
    assert set(IMPORT.findall(code)) - provided == dict(named).keys()


def test_the_rules_show_a_real_game():
    game = Game(deal=0)
    for action in (9, 3, 45):
        game.play(action)
    assert render_text(game.view(), TextStyle()) in (ROOT / "docs/rules.md").read_text(
        encoding="utf-8"
    )


def test_the_map_fits_a_screen_and_matches_the_folders():
    the_map = (ROOT / "docs/code.md").read_text(encoding="utf-8").split("```")[1]
    lines, drawn = the_map.splitlines()[1:], set()
    assert len(lines) <= SCREEN_LINES and max(map(len, lines)) <= 100
    folders = []
    for line in lines:
        indent, names = re.match(r"( *)(\S+(?: \S+)*)", line).groups()
        del folders[len(indent) // 2 :]
        drawn |= {"".join(folders) + name for name in names.split()}
        folders.append(names.split()[0])
    assert [name for name in drawn if not (ROOT / name).exists()] == []
    for package in ("pyramid_env", "agents"):
        parts = [
            *(ROOT / package).glob("[!_]*.py"),
            *(path.parent for path in (ROOT / package).rglob("__init__.py")),
        ]
        assert set(parts) <= {ROOT / name for name in drawn}
