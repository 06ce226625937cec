"""What a front end says about a finished game."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.frontends.move_lists import play_moves
from games import customs, verdicts
from games.go.rule_sets import RULE_SETS


@pytest.mark.parametrize(
    ("game", "moves", "line"),
    [
        (games.make("tictactoe"), "a3 a1 b2 b1 c1", "c1 b2 a3"),
        (games.make("tictactoe"), "a1 b2 c1 b1 b3 a2 c2 c3 a3", ""),
        (games.make("connect4"), "1 2 1 2 1 2 3 2", "2d 2c 2b 2a"),
        (games.make("hex", size=3), "a1 c1 b1 b2 a2 c2 c3 a3", "a3 b2 c1"),
        (games.make("hex", size=3), "b1 c1 a2 b2 c3 c2 a3", "b1 a2 a3"),
    ],
)
def test_the_winning_line(game, moves, line):
    assert [game.cell_name(cell) for cell in verdicts.winning_line(play_moves(game, moves))] == line.split()


def sums_of(position, dead):
    ending = customs.ending(None, position, dead)
    return ending, {term.name: term.points for term in verdicts.sums(position, ending)}


@pytest.mark.parametrize(
    ("rules", "sums"),
    [
        ("chinese", {"Stones": (5, 5), "Territory": (10, 5), "Komi": (0, 0.5)}),
        ("japanese", {"Territory": (10, 5), "Prisoners": (1, 0), "Komi": (0, 0.5)}),
    ],
)
def test_a_count_of_go(rules, sums):
    game = games.make("go", size=5, komi=0.5, rules=rules)
    position = play_moves(game, "C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 pass A3 pass pass")
    assert sums_of(position, [game.names.index("A3")])[1] == sums


@given(st.sampled_from(list(RULE_SETS)), st.integers(0, 999), st.booleans())
def test_the_totals_differ_by_the_margin(rules, seed, handicap):
    rng, position = np.random.default_rng(seed), games.make("go", size=5, rules=rules).start()
    if handicap:
        position = position.with_stones(["B2", "D4"]).with_mover(1)
    while position.ply < 40 and not position.over:
        position = position.play(rng.choice(position.legal_actions()))
    dead = [cell for group in verdicts.groups(position) if rng.random() < 0.3 for cell in group]
    ending, sums = sums_of(position, dead)
    assert sorted(ending.dead) == sorted(dead)
    assert sum(black - white for black, white in sums.values()) == ending.margin


def test_othello_counts_its_pieces():
    position = play_moves(games.make("othello"), "e6 f4 e3 f6 g5 d6 e7 f5 c5")
    assert sums_of(position, None)[1] == {"Pieces": (13, 0)}
