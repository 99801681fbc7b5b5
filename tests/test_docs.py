"""Every example in the README and the manual runs, in the order of its page."""

import re
import shlex
import subprocess
import sys

import pytest
from helpers import ROOT

from pyramid_env import Game, TextStyle, render_text

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MOST_STEPS = 2048


def run_script(code, folder):
    named = re.match(r"# (\w+\.py)\n", code)
    script = folder / (named[1] if named else "example.py")
    script.write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr


def run_command(line, cli):
    words = shlex.split(line, comments=True)
    if words[0] == "make":  # These install, train for minutes, or run these very tests.
        subprocess.run(["make", "--dry-run", *words[1:]], cwd=ROOT, check=True, capture_output=True)
        return
    assert words[0] in ("pyramid", "python")
    arguments = [words[1].removesuffix(".py"), *words[2:]]
    if arguments[0] == "train":
        arguments += ["--steps", MOST_STEPS]
    status, out, err = cli(*arguments)
    assert status == 0 and out, err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path):
    text = page.read_text(encoding="utf-8")
    for language, code in BLOCK.findall(text):
        assert language in ("python", "sh", "text")
        if language == "python":
            run_script(code, tmp_path)
        for line in code.splitlines() if language == "sh" else ():
            run_command(line, cli)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert (
            not anchor
            or f"# {anchor.replace('-', ' ')}\n" in target.read_text(encoding="utf-8").lower()
        )


def test_the_readme_shows_a_real_game():
    game = Game(deal=0)
    for action in (9, 3, 45):
        game.play(action)
    assert render_text(game.view(), TextStyle()) in (ROOT / "README.md").read_text(encoding="utf-8")
