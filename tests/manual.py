"""Finding the examples in the manual, and running them."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MOST_STEPS = 2048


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


def run_examples(examples, cli, fresh_processes):
    """Run them in the folder that the `cli` fixture made."""
    for language, code in examples:
        if language == "python":
            run_script(code, fresh_processes)
        else:
            run_command(code, cli)


def run_script(code, fresh_process):
    named = re.match(r"# (\w+\.py)\n", code)
    script = Path(named[1] if named else "example.py").resolve()
    script.write_text(code, encoding="utf-8")
    if fresh_process or "__main__" in code:  # That guard means that it starts processes.
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
    else:
        runpy.run_path(str(script))


def run_command(line, cli):
    words = shlex.split(line, comments=True)
    if words[0] == "pip":  # .ci/run runs these.
        return
    if words[0] == "make":  # These install, train for minutes, or run these very tests.
        subprocess.run(["make", "--dry-run", *words[1:]], cwd=ROOT, check=True, capture_output=True)
        return
    assert words[0] in ("pyramid", "python")
    arguments = [words[1].removesuffix(".py"), *words[2:]]
    if arguments[0] == "train":
        arguments += ["--steps", MOST_STEPS]
    status, out, err = cli(*arguments)
    assert status == 0 and out, err
