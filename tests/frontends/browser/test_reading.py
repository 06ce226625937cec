"""The numbers on the page, and what it says when something fails."""

import re
import threading
import time
from dataclasses import replace

import pytest
from frontends.browser.tab import PATIENCE, cell, until
from frontends.test_web import VALUE, add_checkpoint, add_to_output, serving
from numba.core import event

from azero.arena.agent import Agent
from azero.frontends import playing
from azero.frontends.web import reviews

LONG = "(;SZ[5];B[cc];W[bd];B[db];W[bb];B[cd];W[ac];B[dd];W[bc];B[cb];W[ba];B[ce];W[ea])"


def test_the_win_rate_lead_and_ownership_are_of_one_search_and_never_left_over(tab, monkeypatch):
    def think(agent, position, budget, every):
        (analysis,) = agent.think(position, budget, every=float("inf"))
        owners = analysis.ownership * 0 + 1
        yield replace(analysis, value=0.25, score=7, ownership=owners) if budget.simulations else analysis

    monkeypatch.setattr(playing, "think", think)
    tab.click("#owners")
    raw = tab.rates, tab.text("#lead"), tab.count(".owner")
    tab.choose("overlay", "search")
    assert (tab.rates, tab.text("#lead"), tab.count(".owner.p0")) == ([63, 37], "Black by 7.0", 25)
    assert tab.text("#basis") == "32 visits"
    tab.choose("overlay", "policy")
    assert (tab.rates, tab.text("#lead"), tab.count(".owner")) == raw
    assert tab.text("#basis") == "the network alone"


@pytest.mark.slow
def test_the_win_rate_under_policy_is_that_of_the_checkpoint_on_show(visit, go5, tmp_path):
    add_checkpoint(tmp_path, go5, 100)
    add_checkpoint(tmp_path, add_to_output(go5, VALUE, 9, tmp_path / "sure.safetensors"), 200)
    with serving(tmp_path) as address:
        tab = visit(address)
        tab.choose("overlay", "search")
        tab.choose("overlay", "policy")
        assert tab.rates == [100, 0]
        tab.set("#checkpoint", "0")
        assert tab.rates[0] < 70


def test_a_count_shows_its_sums_and_can_be_corrected(tab):
    walls = "".join(f";B[c{row}];W[d{row}]" for row in "abcde")
    tab.open(f"(;SZ[5]KM[0.5]{walls};B[];W[ac];B[];W[])")
    tab.press("End")
    if not tab.count(".dead"):
        tab.cells(10)
    assert tab.status == "Black wins by 4.5 under Chinese rules"
    rows = ["BlackWhite", "Stones55", "Territory105", "Komi00.5", "Total1510.5"]
    assert tab.texts("#sums tr") == rows
    tab.cells(10)
    tab.reload()
    assert (tab.status, tab.rates) == ("White wins by 6.5 under Chinese rules", [0, 100])
    assert tab.saved_tree().facts.result == "W+6.5"


def test_an_interrupted_review_says_so_and_goes_on_to_the_same_marks(tab):
    tab.fail(review="cut")
    tab.drop(LONG)
    tab.await_text("#alert", "Trying again")
    tab.click("#review")
    assert re.fullmatch(r"only \d of 12 reviewed", tab.text("#record-note"))
    assert tab.text("#review") == "Review the rest"
    tab.poke("#review")
    tab.fail()
    tab.reload()
    assert tab.text("#record-note").startswith("reviewed: ")
    first = tab.texts("#moves button"), tab.read("#graph .curve", "getAttribute('points')").split()[1:]
    tab.click("#review")
    assert (
        tab.texts("#moves button"),
        tab.read("#graph .curve", "getAttribute('points')").split()[1:],
    ) == first


def test_a_19x19_record_is_marked_and_can_be_read_before_any_search_has_ended(tab, monkeypatch):
    seen, think = threading.Event(), Agent.think
    monkeypatch.setattr(Agent, "think", lambda *given: seen.wait(PATIENCE) and think(*given))
    monkeypatch.setattr(reviews, "GRADES", {"mistake": 0})
    try:
        tab.drop("(;SZ[19];B[pd];W[dp];B[pp];W[dd])")
        tab.await_text("#record-note", "reviewing 0 of 4")
        assert tab.count("#moves .rough") == 4
        tab.poke("#mistake")
        until(lambda: tab.count(".pieces .piece") == 1)
    finally:
        seen.set()
    tab.rest()
    assert (tab.text("#record-note"), tab.count("#moves .rough")) == ("reviewed: 4 mistakes", 0)


def test_a_collection_opens_past_a_bad_game_and_its_picker_stays_true(tab):
    games = "(;SZ[5];B[zz])(;SZ[5]PB[Ann]PW[Bo];B[cc])(;SZ[5]GN[Final];B[aa];W[bb])"
    tab.open(games, "club.sgf")
    assert tab.alert == "club.sgf, game 1: move 1: 'B[zz]' is not on a 5x5 board. This is game 2."
    assert tab.texts("#number option")[1:] == ["2. Ann – Bo · 1 move", "3. Final · 2 moves"]
    tab.set("#number", "1")
    assert (tab.read("#number", "value"), tab.moves) == ("2", ["C3"])
    assert tab.alert.startswith("club.sgf, game 1: ")
    tab.reload()
    tab.set("#number", "3")
    assert (tab.moves, tab.alert is None, tab.save()[0]) == (["A5", "B4"], True, "club game 3.sgf")
    tab.open("hello", "notes.txt")
    assert tab.alert.startswith("notes.txt: move 1: cannot play 'hello'")
    assert tab.read("#number", "value") == "3"


@pytest.mark.slow
def test_a_variation_that_cannot_be_played_leaves_the_board_alive(tab):
    tab.open("(;SZ[5];B[cc](;W[bb])(;W[cc]))")
    tab.press("End")
    tab.browser.press("ArrowDown", 0)
    tab.await_text("#alert", "move 2: cannot play 'C3'")
    tab.press("ArrowLeft")
    tab.cells(0)
    assert (tab.moves, tab.alert is None) == (["C3", "A5"], True)


@pytest.mark.parametrize(
    "faults",
    [{"position": "lost"}, {"think": "cut"}, pytest.param({"think": "500"}, marks=pytest.mark.slow)],
    ids=str,
)
def test_a_failed_request_is_tried_again_and_its_message_stays_until_it_works(tab, faults):
    tab.fail(**faults)
    tab.poke(cell(12))
    tab.await_text("#alert", "Trying again")
    time.sleep(0.3)  # it has failed again by then
    assert (tab.visible("#alert"), tab.moves) == (True, ["C3"])
    tab.fail()
    tab.rest()
    assert (tab.alert, len(tab.moves)) == (None, 2)


@pytest.mark.slow
def test_a_game_goes_on_when_the_server_comes_back(visit, go5):
    with serving(go5) as address:
        tab = visit(address)
    tab.poke(cell(12))
    tab.await_text("#alert", "The server does not answer")
    with serving(go5, port=int(address.split(":")[-1].strip("/"))):
        until(lambda: len(tab.moves) == 2)
        until(lambda: tab.alert is None)


def test_compiling_is_shown_while_it_keeps_the_person_waiting(tab, monkeypatch):
    seen, think = threading.Event(), playing.think

    def slow(*arguments):
        with event.trigger_event("numba:compile"):
            seen.wait(60)
        return think(*arguments)

    monkeypatch.setattr(playing, "think", slow)
    tab.poke(cell(12))
    tab.await_text("#compiling", "functions so far")
    seen.set()
    tab.rest()
    assert not tab.visible("#compiling")
