"""The page in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from frontends.test_web import RECORD, add_checkpoint, serving

import games
from games import sgf

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

QUIET = "background-networking", "component-update", "sync", "quic", "gpu"
NIM = """
import games

@games.kernel
def init(state, params):
    state[0] = 7

@games.kernel
def legal(state, params, moves):
    for action in range(min(3, state[0])):
        moves[action] = action
    return min(3, state[0])

@games.kernel
def play(state, params, action):
    state[0] -= action + 1
    state[1] = 1 - state[1]

@games.kernel
def to_play(state, params):
    return state[1]

@games.kernel
def outcome(state, params):
    return games.ONGOING if state[0] else 2 * state[1] - 1

def make():
    return games.Game(
        name="nim", rows=1, cols=2, state_size=2, max_length=7, action_planes=0, extra_actions=3,
        init=init, legal=legal, play=play, to_play=to_play, outcome=outcome, player_names=("<i>A</i>", "B"),
        move_name=lambda action: f"take {action + 1}", draw=lambda state, params: "|" * state[0],
    )
"""


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=120_000)  # a game may have to be compiled first
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="module")
def go5(untrained):
    return untrained(games.make("go", size=5))


@pytest.fixture(scope="module")
def run(go5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for count in (100, 200):
        add_checkpoint(folder, go5, count)
    return folder


@pytest.fixture(scope="module")
def address(run, untrained):
    with serving(run, *(untrained(games.make(name)) for name in ("connect4", "breakthrough"))) as address:
        yield address


@pytest.fixture
def tab(browser):
    """`tab(address)` opens the page. A script error in it fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1200, "height": 800}, reduced_motion="reduce") as context:

        def visit(address, game=None):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error.stack))
            page.goto(address)
            expect(page.locator("#status")).to_have_text("Your move")
            if game:
                page.select_option("#source", label=game)
                expect(page.locator("#status")).to_have_text("Your move")
            return page

        yield visit
    assert not errors


def click(page, cell):
    page.click(f"[data-cell='{cell}']")


def has_moves(page, count):
    expect(page.locator("#moves button")).to_have_count(count)


def choose(page, name, value):
    page.click(f"label:has(input[name={name}][value='{value}'])")


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return Path(download.value.path()).read_bytes()


def test_play_hint_undo_resign_and_save(tab, address):
    page = tab(address)
    click(page, 12)
    has_moves(page, 2)
    page.click("#hint")
    expect(page.locator(".mark.best")).to_have_text(re.compile(r"\d+%\d"))
    page.hover("#candidates tr")
    expect(page.locator(".piece .number").first).to_be_visible()
    page.click("#undo")
    has_moves(page, 0)
    choose(page, "human", 1)
    has_moves(page, 1)
    page.click("#choices >> text=pass")
    has_moves(page, 3)
    page.click("#undo")
    page.click("#resign")
    expect(page.locator("#verdict")).to_have_text("Black wins by resignation")
    (record,) = sgf.parse(saved(page))
    assert (record.result, record.names, len(record.moves)) == ("B+R", ("azero", "You"), 1)


def test_by_keyboard_and_in_two_tabs_that_survive_a_reload(tab, address):
    page, other = tab(address), tab(address)
    page.bring_to_front()
    for key in ("b", "ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    has_moves(page, 2)
    other.bring_to_front()
    other.keyboard.type("mz9\n")
    expect(other.locator("#alert")).to_contain_text("“z9” is not a legal move")
    other.fill("#move", "e1")
    other.keyboard.press("Enter")
    has_moves(other, 2)
    for each, first in ((page, "B4"), (other, "E1")):
        each.reload()
        expect(each.locator("#moves button").first).to_contain_text(first)


def test_a_file_is_reviewed_and_its_words_stay_text(tab, address):
    page = tab(address, "connect4")
    page.set_input_files("#file", {"name": "game.sgf", "mimeType": "text/plain", "buffer": RECORD})
    has_moves(page, 3)
    expect(page.locator("#player0 span")).to_have_text("Black · <b>B</b>")
    expect(page.locator("#graph .curve")).to_have_attribute("points", re.compile(r"^\S+( \S+){3}$"))
    page.keyboard.press("ArrowRight")
    expect(page.locator("#comment")).to_have_text("<img src=x>")
    click(page, 2)
    has_moves(page, 2)
    page.click("#trunk")
    has_moves(page, 3)
    assert sgf.parse(saved(page))[0].moves == sgf.parse(RECORD)[0].moves


def test_checkpoints_are_stepped_through_as_they_arrive_and_play_each_other(tab, address, run, go5):
    page = tab(address)
    choose(page, "overlay", "policy")
    page.check("#owners")
    expect(page.locator("#progress")).to_contain_text("200 games")
    add_checkpoint(run, go5, 300)
    expect(page.locator("#progress")).to_contain_text("300 games")
    page.locator("#checkpoint").fill("0")
    expect(page.locator("#progress")).to_contain_text("100 games")
    choose(page, "mode", "watch")
    page.click("#run")
    expect(page.locator("#moves button").nth(1)).to_be_visible()
    expect(page.locator("#player0 span")).to_contain_text("000100")
    expect(page.locator("#player1 span")).to_contain_text("newest")


def test_the_search_can_be_switched_to_apv_mcts(tab, address):
    page = tab(address)
    expect(page.locator("#lam")).to_be_disabled()
    choose(page, "search", "apv")
    page.locator("#lam").fill("1")
    expect(page.locator("#lam-value")).to_have_text("1.00")
    with page.expect_request("**/api/think") as request:
        click(page, 12)
    assert [request.value.post_data_json[key] for key in ("search", "lam")] == ["apv", 1]
    has_moves(page, 2)


def test_a_click_anywhere_in_a_column_plays_it_and_a_blunder_is_marked(tab, address):
    page = tab(address, "connect4")
    click(page, 2)
    expect(page.locator("#moves button").first).to_have_text("13")
    page.set_input_files(
        "#file", {"name": "game.txt", "mimeType": "text/plain", "buffer": b"1 2 1 2 1 2 3 2"}
    )
    expect(page.locator("#moves .blunder").last).to_have_text("73??")
    page.keyboard.press("End")
    expect(page.locator("#verdict")).to_have_text("Yellow wins")


def test_a_from_to_move_takes_two_clicks(tab, address):
    page = tab(address, "breakthrough")
    click(page, 24)
    expect(page.locator(".pointer .picked")).to_have_count(2)
    click(page, 26)
    expect(page.locator(".pointer .picked")).to_have_count(3)
    click(page, 19)
    expect(page.locator("#moves button").first).to_contain_text("c2-b3")


def own_game(path, untrained):
    return serving(untrained(games.load(path)), game=games.GameSettings("file", str(path)))


def test_a_game_of_flat_actions_is_played_with_buttons(tab, untrained, tmp_path):
    (path := tmp_path / "nim.py").write_text(NIM)
    with own_game(path, untrained) as address:
        page = tab(address)
        expect(page.locator("#diagram")).to_have_text("|||||||")
        page.select_option("#strength", "400")
        page.click("#choices >> text=take 1")
        expect(page.locator("#diagram")).to_have_text("||||")
        page.click("#choices >> text=take 1")
        expect(page.locator("#status")).to_have_text("B wins")
        expect(page.locator("#player0 span")).to_have_text("<i>A</i> · You")


@pytest.mark.slow
def test_closing_a_box_earns_another_move(tab, untrained):
    with own_game(Path(__file__).parents[2] / "examples" / "dots_and_boxes.py", untrained) as address:
        page = tab(address)
        choose(page, "mode", "analyse")
        for count, line in enumerate((1, 7, 9, 15), 1):
            click(page, line)
            has_moves(page, count)
        expect(page.locator(".p1 .box")).to_have_count(1)
        expect(page.locator("#status")).to_have_text("White to play")
