"""The page in headless Chromium and, among the slow tests, in Firefox."""

import shutil
from pathlib import Path

import pytest
from frontends.browser.browsers import ChromiumTab, FirefoxTab
from frontends.browser.tab import Tab
from frontends.test_web import PASS_LOGIT, add_checkpoint, add_to_output, serving

import games
from azero.frontends.web import api

BROWSERS = {"chromium": ChromiumTab, "firefox": FirefoxTab}


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request):
    """One tab serves a module's tests, since a new one costs more than most of them."""
    # Chromium's shell is the same engine without a browser around it, which costs less.
    if (path := shutil.which(f"{request.param}-headless-shell") or shutil.which(request.param)) is None:
        pytest.skip(f"{request.param} is not installed")
    instruments = Path(__file__).with_name("instruments.js").read_text("utf-8")
    with BROWSERS[request.param].launch(path, instruments) as first:
        yield first


@pytest.fixture(scope="session")
def go5(untrained):
    """It never wants to pass, so that its favourite move is always on the board."""
    path = untrained(games.make("go", size=5))
    return add_to_output(path, PASS_LOGIT, -20, path)


@pytest.fixture(scope="session")
def others(untrained):
    return [untrained(games.make(name)) for name in ("connect4", "einstein", "breakthrough", "othello")]


@pytest.fixture(scope="session")
def run(go5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for count in (100, 200):
        add_checkpoint(folder, go5, count)
    return folder


@pytest.fixture(scope="module")
def address(run, others):
    with serving(run, *others) as address:
        yield address


@pytest.fixture
def visit(browser, monkeypatch):
    """`visit(address)` opens the page with nothing stored. An error in its scripts fails the test."""
    monkeypatch.setattr(api, "ANALYSIS_SIMULATIONS", 32)

    def enter(address):
        tab.address = address
        tab.forget()
        tab.enter()
        return tab

    tab = Tab(browser, None)
    yield enter
    assert not tab.errors


@pytest.fixture
def tab(visit, address):
    return visit(address)
