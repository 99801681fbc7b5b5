import pytest


@pytest.fixture(autouse=True)
def without_the_slow_extras(request, monkeypatch):
    """Drawing curves and the command's last comparison take longer than a tiny run itself."""
    if "with_pictures" not in request.fixturenames:
        monkeypatch.setattr("pyramid_agents.learning.trainer.curves_png", lambda _: b"")
    monkeypatch.setattr("pyramid_agents.cli.train.summary._FINAL_DEALS", 100)


@pytest.fixture
def with_pictures():
    pass
