"""Compiled code is reused when it is right, and made again when it is not."""

import os
import subprocess
import sys

import pytest
from helpers import run_python

pytestmark = pytest.mark.slow

CALL = "from sample.outer import outer; print(outer(0))"


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    for name in ("NUMBA_CACHE_DIR", "PYRAMID_COMPILE_QUIETLY"):
        monkeypatch.delenv(name, raising=False)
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
        "from .inner import inner\n@kernel\ndef outer(x):\n    return inner() + x"
    )
    return package


def call_kernel(package, code=CALL, **environment):
    """The answer, and whether it said that it was compiling."""
    done = run_python(code, cwd=package.parent, env=os.environ | environment)
    return float(done.stdout), "compiling" in done.stderr


def test_the_cache_notices_bounds_checks_and_an_edit_to_another_file(kernels):
    assert [call_kernel(kernels), call_kernel(kernels)] == [(1, True), (1, False)]
    assert call_kernel(kernels, NUMBA_BOUNDSCHECK="1") == (1, True)
    (kernels / "constants.py").write_text("ANSWER = 22")
    assert call_kernel(kernels) == (22, True)


def test_a_write_that_fails_after_an_edit_leaves_no_old_code(kernels):
    pytest.importorskip("resource")
    call_kernel(kernels)
    outer = kernels / "outer.py"
    outer.write_text(outer.read_text() + " + 100")
    # Room for a small file, but not for machine code.
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))\n"
    assert call_kernel(kernels, "import numba\n" + full_disk + CALL) == (101, True)
    assert call_kernel(kernels) == (101, True)


def test_a_damaged_file_is_replaced(kernels):
    call = "from sample.outer import outer; print(outer(0) + outer(0.5) + outer(True))"
    assert call_kernel(kernels, call, PYRAMID_COMPILE_QUIETLY="1") == (4.5, False)
    files = sorted(kernels.glob("__pycache__/*.nb?"))
    empty, cut_short, changed = (file.read_bytes() for file in files)
    damaged = empty[:0], cut_short[:-100], changed[:500] + b"\xcc" * 500 + changed[1000:]
    for file, content in zip(files, damaged, strict=True):
        file.write_bytes(content)
    assert [call_kernel(kernels, call) for _ in range(2)] == [(4.5, True), (4.5, False)]


def test_kernels_run_with_nowhere_to_cache(kernels):
    blocked = kernels / "__pycache__"
    blocked.touch()  # A file where each cache folder would go.
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [call_kernel(kernels, **places) for _ in range(2)] == [(1, True)] * 2


@pytest.mark.parametrize("own_folder", [False, True])
def test_a_warm_cache_is_read_where_nothing_can_be_written(kernels, own_folder):
    place = {"NUMBA_CACHE_DIR": str(kernels.parent / "cache")} if own_folder else {}
    call_kernel(kernels, **place)
    # Permissions do not bind root, so this fails each write as a read-only file system would.
    read_only = """
import os, sys
def refuse_writes(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse_writes)
"""
    assert call_kernel(kernels, read_only + CALL, **place) == (1, False)
    (kernels / "constants.py").write_text("ANSWER = 22")
    assert call_kernel(kernels, read_only + CALL, **place) == (22, True)


def test_turning_the_compiler_off_is_refused_by_name():
    done = subprocess.run(
        [sys.executable, "-c", "import pyramid_env; pyramid_env.Game(deal=0)"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert "cannot run with NUMBA_DISABLE_JIT" in done.stderr.splitlines()[-1]


STOPPED_IN_A_HOOK = """
import signal
from numba.core.codegen import JITCodeLibrary as Library

def hook(module, *code, usual=Library.{hook}):
    if "outer" in module.name and not sent:
        sent.append(True)
        signal.raise_signal(signal.{name})
    return usual(module, *code)

sent, Library.{hook} = [], staticmethod(hook)
signal.signal(signal.SIGTERM, signal.default_int_handler)
from sample.outer import outer
try:
    outer(0)
except KeyboardInterrupt:
    assert signal.getsignal(signal.{name}) is signal.default_int_handler
    print(100 + outer(0))
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_inside_llvms_callbacks_is_neither_lost_nor_fatal(kernels, name):
    for hook, compiles in [("_object_compiled_hook", True), ("_object_getbuffer_hook", False)]:
        code = STOPPED_IN_A_HOOK.format(hook=hook, name=name)
        assert call_kernel(kernels, code) == (101, compiles)
