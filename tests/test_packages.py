"""How the two packages import and compile."""

import os

import pytest
from helpers import run_python


def test_the_environment_loads_no_agents_torch_or_plotting():
    run_python("""
import sys, gymnasium, pyramid_env
assert "numba" not in sys.modules
env = gymnasium.make("PyramidSolitaire-v0", render_mode="ansi")
env.reset(); env.step(45); env.render(); pyramid_env.solve(env.unwrapped.game)
assert not {"torch", "pyramid_agents", "matplotlib", "PIL"} & sys.modules.keys()
""")


@pytest.fixture
def kernels(tmp_path):
    package = tmp_path / "sample"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("ANSWER = 1")
    (package / "inner.py").write_text(
        "from pyramid_env._support.jit import compiled\n"
        "from .constants import ANSWER\n@compiled\ndef inner():\n    return ANSWER"
    )
    (package / "outer.py").write_text(
        "from pyramid_env._support.jit import kernel\n"
        "from .inner import inner\n@kernel\ndef outer():\n    return inner()"
    )
    return package


def call_kernel(package, **environment):
    done = run_python(
        "from sample.outer import outer; print(outer())",
        cwd=package.parent,
        env=os.environ | environment,
    )
    return int(done.stdout), "compiling" in done.stderr


def test_the_cache_notices_an_edit_to_another_file(kernels):
    assert [call_kernel(kernels), call_kernel(kernels)] == [(1, True), (1, False)]
    (kernels / "constants.py").write_text("ANSWER = 22")
    assert call_kernel(kernels) == (22, True)


def test_kernels_run_with_nowhere_to_cache(kernels):
    blocked = kernels / "__pycache__"
    blocked.touch()  # A file where each cache folder would go.
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [call_kernel(kernels, **places) for _ in range(2)] == [(1, True)] * 2
