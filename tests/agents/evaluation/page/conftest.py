import shutil

import pytest
from playwright.sync_api import sync_playwright

from pyramid_agents import evaluate, save_html
from pyramid_agents.cli import main

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Playwright would lift the limit that users' browsers put on changes of address.
AS_USERS_HAVE_IT = ["--disable-ipc-flooding-protection"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "install Chromium to run these"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=OFFLINE, ignore_default_args=AS_USERS_HAVE_IT
        )


@pytest.fixture
def show(browser, tmp_path):
    """Open a result, or a page's file. Any error, message or request fails the test."""
    pages, faults = [], []

    def open_page(shown, address="", **options):
        if not hasattr(path := shown, "as_uri"):
            save_html(shown, path := tmp_path / f"{len(pages)}.html")
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="session")
def result():
    return evaluate("greedy,guide,oracle", deals=40)


@pytest.fixture(scope="session")
def suite_page(tmp_path_factory):
    """Its result is beside it, as suite.json. `optimal` has no score in the full-size games."""
    path = tmp_path_factory.mktemp("suite") / "suite.html"
    agents = f"--agents=greedy,random,{'n' * 60}=guide,optimal"
    outputs = [f"--html={path}", f"--json={path.with_suffix('.json')}"]
    assert main(["suite", agents, "--quick", *outputs]) == 0
    return path
