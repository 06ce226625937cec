import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from games.contract import rules
from games.go import planes, tactics


def marks(position):
    """By kind of mark, the names of the points marked for the mover and for the opponent."""
    game = position.game
    out = np.empty((game.rows, game.cols, len(planes.PLANE_MAX)), np.uint8)
    rules.planes(game.rules, position.state, position.params, out)
    found = [{game.names[at] for at in np.flatnonzero(each)} for each in out.transpose(2, 0, 1)]
    return {kind: found[planes.STATIC_PLANES + kind :][:2] for kind in range(0, tactics.MARKS, 2)}


def after(moves, size=9):
    position = games.make("go", size=size).start()
    for move in moves.split():
        position = position.play(move)
    return position


LADDER = "B3 C3 C2 pass D2 pass B4"  # C4 then drives the stone up and to the right


@pytest.mark.parametrize("size", [9, 19])
def test_a_ladder_works_across_the_board(size):
    for last, attacker in (("", 1), (" pass", 0)):
        found = marks(after(LADDER + last, size))
        assert found[tactics.CAUGHT][1 - attacker] == {"C3"}
        assert {"C4", "D3"} >= found[tactics.ATTACK][attacker] != set()
    found = marks(after(LADDER + " pass C4", size))
    assert (found[tactics.CAUGHT], found[tactics.ATTACK]) == ([{"C3"}, set()], [set(), {"D3"}])


@pytest.mark.parametrize(("size", "breaker"), [(9, "G7"), (19, "R17")])
def test_a_distant_stone_breaks_it(size, breaker):
    assert marks(after(f"{LADDER} {breaker} C4", size))[tactics.CAUGHT] == [set(), set()]


def test_eyes_and_self_atari():
    found = marks(after("A2 pass B2 pass B1 pass J2 pass"))
    assert found[tactics.EYE] == [{"A1"}, set()]
    assert found[tactics.SELF_ATARI] == [set(), {"A1", "J1"}]


def chain_of(position, name):
    """Its stones and its liberties."""
    size, board = position.game.rows, position.cells().ravel()
    stones, liberties = [position.game.names.index(name)], set()
    for at in stones:
        for near in range(size * size):
            if abs(at // size - near // size) + abs(at % size - near % size) == 1:
                if board[near] == 0:
                    liberties.add(position.game.names[near])
                elif board[near] == board[at] and near not in stones:
                    stones.append(near)
    return stones, liberties


def runs_into_capture(position, name):
    """The chain is in atari, and its owner to move. Plays the ladder out by the rules."""
    (way_out,) = chain_of(position, name)[1]
    if way_out not in position.legal_moves():
        return True
    position = position.play(way_out)
    liberties = chain_of(position, name)[1]
    ataris = [position.play(move) for move in liberties if move in position.legal_moves()]
    return len(liberties) == 1 or (
        len(liberties) == 2
        and any(len(chain_of(each, name)[1]) == 1 and runs_into_capture(each, name) for each in ataris)
    )


@given(st.integers(0, 10**6))
def test_stones_marked_as_caught_are_lost_if_they_run(seed):
    rng, position = random.Random(seed), games.make("go", size=7).start()
    for _ in range(rng.randrange(10, 45)):
        position = position.play(rng.choice(position.legal_moves()[:-1]))
    found = marks(position)
    for name in found[tactics.CAUGHT][0]:
        liberties = chain_of(position, name)[1]
        assert runs_into_capture(position, name) if len(liberties) == 1 else len(liberties) == 2
    for name in found[tactics.CAUGHT][1]:
        liberties = chain_of(position, name)[1]
        attacks = liberties & found[tactics.ATTACK][0]
        assert attacks
        assert len(liberties) == 1 or any(runs_into_capture(position.play(move), name) for move in attacks)
