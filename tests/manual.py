"""Finding the examples in the manual, and running them."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MOST_STEPS, VALIDATION_DEALS = 2048, 30
MOST_DEALS, DEALS_IN_PLACE_OF_MORE = 2000, 200
# What makes each program in examples/ that the manual runs take a second or two.
_BRIEF_PPO = ["--steps", "1024", "--games", "32", "--deals", "50"]
BRIEFLY = {
    "examples/ppo.py": _BRIEF_PPO,
    "examples/recurrent_ppo.py": _BRIEF_PPO,
    "examples/alphazero.py": _BRIEF_PPO,
}


def examples_in(page):
    """(language, code) for each Python block and each shell line, in order."""
    examples = []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language in ("python", "sh", "text")
        if language == "python":
            examples.append((language, code))
        elif language == "sh":
            examples += [(language, line) for line in code.splitlines()]
    return examples


def run_examples(examples, cli, all_deals=False):
    """Run them in the folder that the `cli` fixture made. Returns what they printed."""
    printed = ""
    for language, code in examples:
        if language == "python":
            printed += run_script(code)
        else:
            printed += run_command(code, cli, all_deals) or ""
    return printed


def run_script(code):
    named = re.match(r"# ([\w/]+\.py)\n", code)
    script = Path(named[1] if named else "example.py").resolve()
    script.parent.mkdir(exist_ok=True)
    script.write_text(code, encoding="utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_command(line, cli, all_deals=False):
    words = shlex.split(line, comments=True)
    if words[0] == "pip":  # .ci/run runs these.
        return None
    if words[0] == "make":  # These install, train for minutes, or run these very tests.
        subprocess.run(["make", "--dry-run", *words[1:]], cwd=ROOT, check=True, capture_output=True)
        return None
    assert words[0] in ("pyramid", "python")
    if words[1].startswith("examples/"):
        run_example_program(words[1:])
        return None
    arguments = [words[1].removesuffix(".py"), *words[2:]]
    deals = re.search(r"--deals (\d+)(?!\S)", line)
    plays_the_default = arguments[0] == "evaluate" and not re.search("--deals|--decks|--load", line)
    if not all_deals and (plays_the_default or (deals and int(deals[1]) > MOST_DEALS)):
        arguments += ["--deals", DEALS_IN_PLACE_OF_MORE]
    if arguments[0] == "train":
        arguments += ["--steps", MOST_STEPS, "--validation-deals", VALIDATION_DEALS]
    if "--suite" in arguments:
        arguments += ["--seeds", 1, "--jobs", 1]
    if arguments[0] == "suite":
        arguments += ["--quick"]
    with mock.patch("pyramid_agents.cli.train.summary._FINAL_DEALS", DEALS_IN_PLACE_OF_MORE):
        status, out, err = cli(*arguments)
    assert status == 0 and out, err
    return out


def run_example_program(words):
    """Run it briefly, in this process, which has torch loaded already."""
    if not Path("examples").exists():  # Later lines may name its classes.
        Path("examples").symlink_to(ROOT / "examples")
    with mock.patch.object(sys, "argv", [*words, *BRIEFLY[words[0]]]):
        runpy.run_path(words[0], run_name="__main__")
