"""No action loses a game, or changes its result."""

import json

import pytest
from frontends.browser.tab import Tab, radio, until
from frontends.test_web import RECORD

from games import sgf

TREE = (
    "(;SZ[5]HA[2]KM[0.5]RU[Japanese]DT[2020-01-02]EV[Cup]PB[Ann]BR[3d]PW[Bo]RE[W+R]AB[bb][dd]"
    ";W[cc]TR[bb]LB[aa:<b>](;B[cb];W[dc])(;B[bc]C[better];W[cd]))"
)


def test_another_game_a_new_game_and_reloads_keep_the_game(tab):
    tab.cells(12)
    played = tab.moves
    tab.focus("#source")
    tab.press("ArrowDown")
    tab.cells(3)
    assert tab.moves[0] == "4"
    tab.focus("#source")
    tab.press("ArrowUp")
    assert tab.moves == played
    tab.click("#new", "#new-start")
    assert tab.moves == []
    tab.click("#previous")
    tab.fail(sources="lost")
    tab.browser.reload()  # and again before the first has shown anything
    tab.fail()
    tab.reload()
    assert tab.moves == played
    tab.click("#games", "#game-list li:has(.quiet) .entry")
    assert tab.moves[0] == "4"


@pytest.mark.slow
def test_a_game_outlasts_its_tab_and_two_tabs_never_overwrite_each_other(tab):
    tab.choose("mode", "analyse")
    tab.type("C3")
    other = Tab(tab.browser.another(), tab.address)
    other.enter()
    assert other.moves == []
    other.choose("mode", "analyse")
    other.click("#games", "#game-list .entry")
    other.type("A1")
    other.browser.close()
    tab.browser.show()
    tab.type("E5")
    tab.reload()
    assert tab.moves == ["C3", "E5"]
    tab.click("#games", "#game-list li:has(.quiet) .entry")
    assert tab.moves == ["C3", "A1"]
    tab.click("#games", "#game-list .quiet", "#games-dialog form button", "#games")
    assert tab.count("#game-list li") == 1


def test_moving_after_a_step_back_or_an_undo_keeps_the_later_moves(tab):
    tab.cells(12)
    tab.press("p")
    played = tab.moves
    tab.press("Home")
    tab.cells(0)
    tried = tab.moves
    assert (tried[0], tab.text("#record-title")) == ("A5", "Variation")
    tab.click("#trunk", count=2)
    assert tab.moves == played
    tab.press("u", "u")
    assert tab.saved_tree().facts.moves == ()
    tab.click("#onward button")
    assert tab.moves == played
    tab.press("ArrowDown")
    tab.click("#promote")
    assert [name for _, name in tab.saved_tree().facts.moves] == tried
    tab.click("#instead button")
    tab.choose("mode", "watch")
    tab.poke("#run")
    until(lambda: len(tab.moves) > 1)
    tab.click("#run")
    tree = tab.saved_tree()
    assert played in [[name for _, name in tree.record(last).moves] for last in range(len(tree.nodes))]


def test_a_record_keeps_its_variations_marks_facts_and_result(tab):
    tab.open(TREE, "cup final.sgf")
    assert tab.text("#terms") == "5×5 · komi 0.5 · handicap 2 · Japanese rules · Cup · 2020-01-02"
    tab.press("ArrowRight")
    assert (tab.count(".note path"), tab.text(".note text"), tab.count(".branch")) == (1, "<b>", 2)
    tab.click("#onward button")
    assert (tab.moves, tab.text("#comment")) == (["C3", "B3", "C2"], "better")
    tab.click("#trunk")
    tab.press("End")
    tab.type("A1")
    tab.click("#trunk")
    assert (tab.moves, tab.status) == (["C3", "C4", "D3"], "Recorded: W+R")
    tab.choose("mode", "play")
    assert tab.names == ["Black · Ann 3d", "White · Bo"]
    assert not tab.usable("#resign")
    tab.choose("mode", "watch")
    name, text = tab.save()
    assert (name, sgf.parse(text.encode())) == ("cup final.sgf", sgf.parse(TREE.encode()))
    assert "(;B[bc]C[better];W[cd])" in text.replace("\n", "") and "B[ae]" in text


def test_a_files_words_stay_text(tab):
    tab.set("#source", "connect4")
    tab.open(RECORD.decode(), "<i>.sgf")
    assert tab.names[0] == "Black · <b>B</b>"
    assert len(tab.read("#graph .curve", "getAttribute('points')").split()) == 4
    tab.press("ArrowRight")
    assert tab.text("#comment") == "<img src=x>"
    tab.click("#games")
    assert tab.text(".entry b") == "<i>"


def test_a_result_stands_through_steps_back_and_a_change_of_sides(tab):
    tab.cells(12)
    tab.click("#resign", radio("human", 1))
    assert (tab.status, tab.names[0], tab.rates) == ("White wins by resignation", "Black · You", [0, 100])
    tab.press("ArrowLeft")
    assert not tab.usable("#resign")
    tab.press("p")
    tab.click("#resign")
    facts = tab.saved_tree().facts
    assert (facts.result, facts.names, len(facts.moves)) == ("W+R", ("You", "azero"), 2)


def test_a_saved_game_of_othello_opens_as_othello(tab):
    go = tab.read("#source", "value")
    tab.open("(;SZ[9];B[ee])")
    tab.set("#source", "othello")
    tab.type("f5 d6 c3")
    _, text = tab.save()
    tab.set("#source", go)
    assert tab.moves == ["E5"]
    tab.open(text, "renamed.txt")
    assert (tab.moves, tab.count("#board.felt")) == (["f5", "d6", "c3"], 1)


@pytest.mark.slow
def test_a_game_that_the_older_page_stored_still_opens(tab):
    def record(*names, **fields):
        moves = [{"move": name, "player": (1 + number) % 2} for number, name in enumerate(names)]
        setup = {"komi": 3.5, "rules": None, "stones": [{"player": 0, "point": "B2"}], "first": 1}
        usual = {"values": [0.1], "players": ["Ann", "Bo"], "comment": "", "result": "", "resigned": None}
        return {"setup": setup, "moves": moves} | usual | fields

    old = {
        "source": tab.read("#source", "value"),
        "game": "go5",
        "checkpoint": None,
        "mode": "analyse",
        "human": 0,
        "seats": [],
        "simulations": {"play": 16, "watch": 16, "analyse": 16},
        "record": record("C3", "A1"),
        "trunk": {"record": record("C3", "D4", "E5", result="B+R"), "at": 1},
        "at": 2,
    }
    tab.forget()
    tab.run("(old) => (sessionStorage.azero = old)", json.dumps(old))
    tab.enter()
    tab.reload()
    assert (tab.moves, tab.count(".pieces .piece")) == (["C3", "A1"], 3)
    facts = tab.saved_tree().facts
    assert (len(facts.moves), facts.result, facts.komi, facts.names) == (3, "B+R", 3.5, ("Ann", "Bo"))


@pytest.mark.slow
def test_a_full_store_is_reported_and_loses_nothing(tab):
    tab.run(
        """() => {
          for (let size = 1 << 22; size; size >>= 1)
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }"""
    )
    tab.cells(12)
    assert "no room for this game" in tab.alert
    tab.click("#new", "#new-start", "#previous")
    assert tab.moves[0] == "C3"
    tab.run("() => localStorage.clear()")
    tab.press("p")
    assert tab.alert is None
