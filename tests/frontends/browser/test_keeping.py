"""No action loses a game, or changes its result."""

import json

from frontends.browser.tab import expect, radio
from frontends.test_web import RECORD

from games import sgf

TREE = (
    "(;SZ[5]HA[2]KM[0.5]RU[Japanese]DT[2020-01-02]EV[Cup]PB[Ann]BR[3d]PW[Bo]RE[W+R]AB[bb][dd]"
    ";W[cc]TR[bb]LB[aa:<b>](;B[cb];W[dc])(;B[bc]C[better];W[cd]))"
)


def test_another_game_a_new_game_and_reloads_keep_the_game(tab):
    tab.cells(12)
    played = tab.moves
    tab["#source"].focus()
    tab.press("ArrowDown")
    tab.cells(3)
    assert tab.moves[0] == "4"
    tab["#source"].focus()
    tab.press("ArrowUp")
    assert tab.moves == played
    tab.click("#new", "#new-start")
    assert tab.moves == []
    tab.click("#previous")
    tab.fail(sources="lost")
    tab.page.reload()  # and again before the first has shown anything
    tab.fail()
    tab.reload()
    assert tab.moves == played
    tab.click("#games", "#game-list .entry:has-text('connect4')")
    assert tab.moves[0] == "4"


def test_a_game_outlasts_its_tab_and_two_tabs_never_overwrite_each_other(tab, visit, address):
    tab.choose("mode", "analyse")
    tab.type("C3")
    other = visit(address)
    assert other.moves == []
    other.choose("mode", "analyse")
    other.click("#games", "#game-list .entry")
    other.type("A1")
    other.page.close()
    tab.page.bring_to_front()
    tab.type("E5")
    tab.reload()
    assert tab.moves == ["C3", "E5"]
    tab.click("#games", "#game-list li:has(.quiet) .entry")
    assert tab.moves == ["C3", "A1"]
    tab.click("#games", "#game-list .quiet", "#games-dialog form button", "#games")
    assert tab["#game-list li"].count() == 1


def test_moving_after_a_step_back_or_an_undo_keeps_the_later_moves(tab):
    tab.cells(12)
    tab.press("p")
    played = tab.moves
    tab.press("Home")
    tab.cells(0)
    tried = tab.moves
    assert (tried[0], tab.text("#record-title")) == ("A5", "Variation")
    tab.double_click("#trunk")
    assert tab.moves == played
    tab.press("u", "u")
    assert tab.saved_tree().facts.moves == ()
    tab.click("#onward button:has-text('C3')")
    assert tab.moves == played
    tab.press("ArrowDown")
    tab.click("#promote")
    assert [name for _, name in tab.saved_tree().facts.moves] == tried
    tab.click("#instead button")
    tab.choose("mode", "watch")
    tab["#run"].click()
    expect(tab["#moves button"].nth(1)).to_be_visible()
    tab.click("#run")
    tree = tab.saved_tree()
    assert played in [[name for _, name in tree.record(last).moves] for last in range(len(tree.nodes))]


def test_a_record_keeps_its_variations_marks_facts_and_result(tab):
    tab.open(TREE, "cup final.sgf")
    assert tab.text("#terms") == "5×5 · komi 0.5 · handicap 2 · Japanese rules · Cup · 2020-01-02"
    tab.press("ArrowRight")
    assert (tab[".note path"].count(), tab.text(".note text"), tab[".branch"].count()) == (1, "<b>", 2)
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
    name, text = tab.save()
    assert (name, sgf.parse(text.encode())) == ("cup final.sgf", sgf.parse(TREE.encode()))
    assert "(;B[bc]C[better];W[cd])" in text.replace("\n", "") and "B[ae]" in text


def test_a_files_words_stay_text(tab):
    tab.game("connect4")
    tab.open(RECORD.decode(), "<i>.sgf")
    assert tab.names[0] == "Black · <b>B</b>"
    assert len(tab["#graph .curve"].get_attribute("points").split()) == 4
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
    go = tab["#source"].input_value()
    tab.open("(;SZ[9];B[ee])")
    tab.game("othello")
    tab.type("f5 d6 c3")
    _, text = tab.save()
    tab.select("#source", go)
    assert tab.moves == ["E5"]
    tab.open(text, "renamed.txt")
    assert (tab.moves, tab["#board.felt"].count()) == (["f5", "d6", "c3"], 1)


def test_a_game_that_the_older_page_stored_still_opens(tab):
    def record(*names, **fields):
        moves = [{"move": name, "player": (1 + number) % 2} for number, name in enumerate(names)]
        setup = {"komi": 3.5, "rules": None, "stones": [{"player": 0, "point": "B2"}], "first": 1}
        usual = {"values": [0.1], "players": ["Ann", "Bo"], "comment": "", "result": "", "resigned": None}
        return {"setup": setup, "moves": moves} | usual | fields

    old = {
        "source": tab["#source"].input_value(),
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
    tab.page.add_init_script(
        f"""if (!localStorage.length) {{
          sessionStorage.clear();
          sessionStorage.azero = JSON.stringify({json.dumps(old)});
        }}"""
    )
    tab.reload()
    tab.reload()
    assert (tab.moves, tab[".pieces .piece"].count()) == (["C3", "A1"], 3)
    facts = tab.saved_tree().facts
    assert (len(facts.moves), facts.result, facts.komi, facts.names) == (3, "B+R", 3.5, ("Ann", "Bo"))


def test_a_full_store_is_reported_and_loses_nothing(tab):
    tab.page.evaluate(
        """() => {
          for (let size = 1 << 22; size; size >>= 1)
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }"""
    )
    tab.cells(12)
    assert "no room for this game" in tab.text("#alert")
    tab.click("#new", "#new-start", "#previous")
    assert tab.moves[0] == "C3"
    tab.page.evaluate("() => localStorage.clear()")
    tab.press("p")
    assert tab["#alert"].is_hidden()
