"""Playing, watching and analysing."""

import re

import pytest
from frontends.browser.browsers import ChromiumTab
from frontends.browser.tab import cell, until
from frontends.test_web import add_checkpoint, serving

from games import sgf


def test_play_hint_undo_resign_and_save(tab):
    tab.cells(12)
    assert len(tab.moves) == 2
    tab.choose("overlay", "policy")
    tab.click("#hint")
    assert re.fullmatch(r"\d+%\d+", tab.text(".mark.best"))  # a win rate and its visits, even under Policy
    tab.click("#candidates tr", count=0)
    assert "1" in tab.texts(".piece .number")
    tab.click("#undo")
    assert tab.moves == []
    tab.choose("human", 1)
    tab.click("#choices button")
    assert len(tab.moves) == 3
    tab.click("#undo", "#resign")
    assert tab.status == "Black wins by resignation"
    name, text = tab.save()
    (record,) = sgf.parse(text.encode())
    assert (record.result, record.names, len(record.moves)) == ("B+R", ("azero", "You"), 1)
    assert name == f"go5 azero vs You {record.info['DT']}.sgf"
    tab.click("#undo")
    assert (tab.status, len(tab.moves)) == ("Your move", 1)


@pytest.mark.slow
def test_a_file_comes_from_the_disk_and_goes_to_it(tab, tmp_path):
    if not isinstance(tab.browser, ChromiumTab):
        pytest.skip("it needs Playwright")
    (path := tmp_path / "lesson.sgf").write_text("(;SZ[5];B[cc];W[bb])")
    tab.browser.page.set_input_files("#file", path)
    until(lambda: len(tab.moves) == 2)
    tab.run("() => delete HTMLAnchorElement.prototype.click")  # let it really download
    with tab.browser.page.expect_download() as download:
        tab.click("#save")
    assert download.value.suggested_filename == "lesson.sgf"
    assert sgf.read(download.value.path()) == sgf.read(path)


def test_by_keyboard(tab):
    tab.press("b", "ArrowUp", "ArrowLeft", "Enter", "Escape")
    assert tab.moves[0] == "B4"
    tab.type("z9")
    assert "“z9” is not a legal move" in tab.alert
    assert tab.read("#move", "value") == ""
    tab.press("u", repeats=5)
    tab.cells(12)
    assert (tab.moves[0], len(tab.moves)) == ("C3", 2)
    assert tab.alert is None
    tab.focus("#choices button")
    tab.press("Enter", repeats=3)
    assert (tab.moves[2], tab.run("() => document.activeElement.value")) == ("pass", "pass")


def test_new_game_chooses_size_handicap_komi_rules_and_level(tab):
    tab.click("#new")
    tab.set("[name=size]", "9")
    tab.set("[name=handicap]", "3")
    assert tab.read("[name=komi]", "value") == "0.5"
    tab.set("[name=komi]", "2.5")
    tab.set("[name=rules]", "japanese")
    tab.set("[name=level]", "Level 3")
    tab.click("#new-start")
    assert tab.run("() => asked.think.level") == 3
    tab.reload()
    assert tab.text("#terms") == "9×9 · komi 2.5 · handicap 3 · Japanese rules"
    assert (tab.count(".pieces .p0"), len(tab.moves), tab.read("#strength", "value")) == (3, 1, "level 3")
    facts = tab.saved_tree().facts
    assert (facts.size, facts.handicap, facts.komi, facts.rules) == (9, 3, 2.5, "japanese")
    assert facts.moves[0][0] == 1


@pytest.mark.slow
def test_checkpoints_are_stepped_through_as_they_arrive_and_play_each_other(visit, go5, tmp_path):
    add_checkpoint(tmp_path, go5, 100)
    with serving(tmp_path) as address:
        tab = visit(address)
        tab.choose("overlay", "policy")
        tab.await_text("#progress", "100 games")
        add_checkpoint(tmp_path, go5, 200)
        tab.await_text("#progress", "200 games")
        tab.set("#checkpoint", "0")
        tab.await_text("#progress", "100 games")
        tab.choose("mode", "watch")
        tab.poke("#run")
        until(lambda: len(tab.moves) > 1)
        assert tab.names == ["Black · 000100", "White · newest"]
        tab.click("#run")


@pytest.mark.slow
def test_the_search_can_be_switched_to_apv_mcts(tab):
    assert tab.read("#lam", "disabled")
    tab.choose("search", "apv")
    tab.set("#lam", "1")
    tab.await_text("#lam-value", "1.00")
    tab.cells(12)
    assert tab.run("() => [asked.think.search, asked.think.lam]") == ["apv", 1]
    assert len(tab.moves) == 2


def test_connect_four_takes_a_column_once_and_marks_blunders_and_the_winning_line(tab):
    tab.set("#source", "connect4")
    tab.click(cell(2), count=2)
    assert (tab.moves[0], len(tab.moves)) == ("3", 2)
    tab.open("1 2 1 2 1 2 3 2", "game.txt")
    assert tab.texts("#moves .blunder")[-1] == "73??"
    tab.press("End", "ArrowLeft", "ArrowLeft")
    tab.click("#mistake")
    assert tab.text("#moves [aria-current]") == "73??"
    assert re.fullmatch(r"3 loses \d+% of win rate. The network prefers 1.", tab.text("#remark"))
    tab.press("End")
    assert tab.status == "Yellow wins"
    assert tab.read(".winning", "getAttribute('points')") == "100,200 100,300 100,400 100,500"


def test_breakthrough_takes_two_clicks_or_a_typed_capture_and_turns_for_white(tab):
    tab.set("#source", "breakthrough")
    tab.choose("mode", "analyse")
    tab.cells(24)
    assert tab.count(".pointer .picked") == 2
    tab.cells(26)
    assert tab.count(".pointer .picked") == 3
    tab.cells(20)
    tab.type("d5d4 c3xd4")
    assert tab.moves == ["c2-c3", "d5-d4", "c3-d4"]
    assert all(tab.box(cell(0))[axis] < tab.box(cell(35))[axis] for axis in "xy")
    tab.choose("mode", "play")
    tab.choose("human", 1)
    assert all(tab.box(cell(0))[axis] > tab.box(cell(35))[axis] for axis in "xy")


def test_a_forced_pass_is_explained_and_keeps_the_focus(tab):
    tab.set("#source", "othello")
    tab.open("d3 c3 b3 b2 f5 a3 a1 c1", "game.txt")
    tab.press("End")
    assert tab.status == "Black has no move, and must pass"
    tab.focus("#choices button")
    tab.press("Enter")
    assert tab.status == "Black had no move, and passed. White to play"
    assert tab.run("() => document.activeElement.id") == "board"


@pytest.mark.parametrize("size", [(390, 720), (720, 390)])
def test_on_a_phone_the_board_the_turn_and_the_buttons_are_all_on_screen(tab, size):
    tab.browser.resize(*size)
    tab.choose("mode", "analyse")
    tab.type("C3 pass")
    tab.choose("mode", "play")
    assert tab.status == "White passed. Your move"
    for selector in ("#board .slab", "#status", "#hint", "#undo", "#choices button"):
        box = tab.box(selector)
        assert min(box["left"], box["top"], size[0] - box["right"], size[1] - box["bottom"]) >= 0
    assert tab.box("#board .slab")["width"] > 0.9 * min(size)
    assert tab.run("() => scrollY === 0 && document.documentElement.scrollWidth <= innerWidth")


# An element's colour against its own background, laid over its card's, as WCAG measures contrast.
CONTRAST = """(element) => {
  const luminance = (...layers) => {
    const pen = document.createElement("canvas").getContext("2d");
    for (pen.fillStyle of layers) pen.fillRect(0, 0, 1, 1);
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (selector) => getComputedStyle(element.closest(selector)).backgroundColor;
  const ground = luminance(behind(".card"), behind("button"));
  const ink = luminance(getComputedStyle(element).color);
  return Math.max(ink / ground, ground / ink);
}"""


def test_marked_moves_can_be_read(tab):
    tab.set("#source", "connect4")
    tab.open("1 2 1 2 1 2 3 4 5", "game.txt")
    tab.click("#mistake")
    assert tab.count("#moves .blunder") > 1
    for scheme in ("light", "dark"):
        tab.each(":root", "(root, scheme) => (root.style.colorScheme = scheme)", scheme)
        for grade in ("mistake", "blunder", "mistake rough", "blunder rough"):
            tab.each("#moves button", "(button, grade) => (button.className = grade)", grade)
            assert min(tab.each("#moves button, #moves small", CONTRAST)) >= 4.5
