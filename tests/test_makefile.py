"""`make` installs from any start, or says why not. The package indexes here are local mocks."""

import functools
import http.server
import os
import shutil
import socket
import subprocess
import sys
import threading
import zipfile

import pytest
from helpers import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("make"), reason="there is no make"),
]


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    (folder / "constraints.txt").write_text(
        'torch==0.9; python_version < "3"\ntorch==1.0; python_version >= "3"\n'
    )
    return folder


@pytest.fixture
def indexes(tmp_path):
    """An address with `/cpu` and `/pypi` under it, each with its own build of an empty torch."""
    for index, version in (("cpu", "1.0+cpu"), ("pypi", "1.0")):
        (folder := tmp_path / index / "torch").mkdir(parents=True)
        with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as wheel:
            about = f"torch-{version}.dist-info"
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{about}/RECORD", "")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def make(clone, *words, **variables):
    """With none of this machine's settings for pip or make, and no index unless one is given."""
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHON": sys.executable,
        "TORCH_INDEX": "",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": str("PIP_INDEX_URL" not in variables),
        "PIP_NO_CACHE_DIR": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    done = subprocess.run(
        ["make", *words], cwd=clone, env=environment | variables, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("allowed", "words"), [(">=3.100,<3.102", "3.100 to 3.101"), (">=3.8,<3.11", "3.8 to 3.10")]
)
def test_too_old_or_too_new_a_python_is_named(clone, allowed, words):
    (clone / "pyproject.toml").write_text(f'requires-python = "{allowed}"')
    status, said = make(clone, "run")
    assert status and f"needs Python {words}, and {sys.executable} is 3." in said
    assert not (clone / ".venv").exists()


def test_a_broken_environment_that_make_did_not_fill_is_left_alone(clone):
    (clone / ".venv").mkdir()
    (clone / ".venv/notes").touch()
    status, said = make(clone, "run")
    assert status and ".venv is broken" in said and "Delete it" in said
    assert (clone / ".venv/notes").exists()


def test_a_copied_environment_is_made_again_with_the_best_torch_in_reach(clone, indexes):
    venv = clone / ".venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "bin/pip").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pip "$@"')
    (venv / "bin/pip").chmod(0o755)
    (venv / "installed").touch()
    # `true` stands in for the install of the project itself, which takes minutes.
    install = functools.partial(make, clone, "install", "INSTALL=true")

    status, said = install(TORCH_INDEX=f"{indexes}/cpu", PIP_INDEX_URL=f"{indexes}/pypi")
    assert status == 0 and "making it again" in said and "Downloading" in said, said
    (torch,) = venv.glob("lib/*/site-packages/torch-*")
    assert torch.name == "torch-1.0+cpu.dist-info"
    assert install() == (0, "")

    shutil.rmtree(torch)
    with socket.socket() as deaf:  # It never listens, so it refuses connections.
        deaf.bind(("127.0.0.1", 0))
        out_of_reach = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        status, said = make(
            clone, "torch", TORCH_INDEX=out_of_reach, PIP_INDEX_URL=f"{indexes}/pypi"
        )
    assert status == 0 and "Taking the usual build" in said, said
    assert torch.with_name("torch-1.0.dist-info").exists()
