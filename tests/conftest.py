import io
import os

import pytest
from hypothesis import HealthCheck, settings

from pyramid_agents.cli import main
from pyramid_env import PRESETS

# Tests run side by side, where torch's threads would only get in each other's way.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=PRESETS)
def rules(request):
    return PRESETS[request.param]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The folder that `~` means."""
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder. Gives (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run
