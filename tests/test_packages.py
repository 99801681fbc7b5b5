"""How the two packages import."""

import re
import subprocess
import sys
from importlib import metadata

from helpers import ROOT, link, run_python
from packaging.requirements import Requirement


def test_the_environment_loads_no_agents_torch_or_plotting():
    run_python("""
import sys, gymnasium, pyramid_env
assert "numba" not in sys.modules
env = gymnasium.make("PyramidSolitaire-v0", render_mode="ansi")
env.reset(); env.step(45); env.render(); pyramid_env.solve(env.unwrapped.game)
assert not {"torch", "pyramid_agents", "matplotlib", "PIL"} & sys.modules.keys()
""")


def with_what_they_need(names):
    for name in names:
        yield (distribution := metadata.distribution(name))
        needs = map(Requirement, distribution.requires or ())
        yield from with_what_they_need(
            need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})
        )


def test_the_environment_runs_with_only_the_packages_that_the_manual_installs(tmp_path):
    page = (ROOT / "docs/installing.md").read_text(encoding="utf-8")
    names = re.search(r"^pip install -c constraints.txt (.*)", page, re.MULTILINE)[1].split()
    names.remove("colorama")  # It is for Windows' console alone.
    for distribution in with_what_they_need(names):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (tmp_path / top).exists():
                link(tmp_path / top, distribution.locate_file(top))
    link(tmp_path / "pyramid_env", ROOT / "pyramid_env")
    # -S and -E leave Python nothing but its own library and that folder.
    script = (ROOT / "tests/environment_alone.py").read_text(encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-SEc", script], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


def test_dir_lists_the_public_names_before_they_load():
    run_python("""
import pyramid_agents, pyramid_env
assert {"Game", "PyramidEnv", "solve", *pyramid_env.__all__} <= set(dir(pyramid_env))
assert {"evaluate", "train", *pyramid_agents.__all__} <= set(dir(pyramid_agents))
""")
