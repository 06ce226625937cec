"""The page in headless Chromium and, among the slow tests, in Firefox."""

import shutil

import pytest
from frontends.browser.tab import Tab, launch
from frontends.test_web import add_checkpoint, serving

import games
from azero.frontends.web import api


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox-esr", marks=pytest.mark.slow)])
def browser(request):
    playwright = pytest.importorskip("playwright.sync_api")
    if (path := shutil.which(request.param)) is None:
        pytest.skip(f"{request.param} is not installed")
    playwright.expect.set_options(timeout=20_000)  # a game may have to be compiled first
    with playwright.sync_playwright() as driver:
        yield launch(driver, path)


@pytest.fixture(scope="session")
def go5(untrained):
    return untrained(games.make("go", size=5))


@pytest.fixture(scope="session")
def others(untrained):
    return [untrained(games.make(name)) for name in ("connect4", "breakthrough", "othello")]


@pytest.fixture(scope="module")
def run(go5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for count in (100, 200):
        add_checkpoint(folder, go5, count)
    return folder


@pytest.fixture(scope="module")
def address(run, others):
    with pytest.MonkeyPatch.context() as patch, serving(run, *others) as address:
        patch.setattr(api, "ANALYSIS_SIMULATIONS", 32)
        yield address


@pytest.fixture
def visit(browser):
    """`visit(address)` opens the page in another tab of one browser. A script error fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:

        def open_tab(address):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error.stack))
            return Tab(page, address)

        yield open_tab
    assert not errors


@pytest.fixture
def tab(visit, address):
    return visit(address)
