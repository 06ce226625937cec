import itertools
import random
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from games.contract import rules
from games.errors import UserError
from games.go import planes
from games.rng import new_rng


def after(moves, size=5, komi=0):
    position = games.make("go", size=size, komi=komi).start()
    for move in moves.split():
        position = position.play(move)
    return position


def random_game(size, seed):
    rng, position = random.Random(seed), games.make("go", size=size, komi=0.5).start()
    while not position.over:
        moves = position.legal_moves()
        position = position.play(rng.choice(moves[:-1] or moves))
    return position.line()


def test_taking_two_stones_makes_no_ko():
    position = after(
        "B5 B2 E4 B3 E3 B4 E1 E5 pass C2 B1 D2 D3 D1 D4 A5 A4 pass A2 E2 C1 pass C3 A3 C5 pass D5 A1"
    )
    assert "B1" in position.legal_moves()


def test_a_ko_waits_a_turn_and_suicide_is_illegal():
    position = after("B3 C3 C4 D4 C2 D2 A1 E3 D3")
    assert "C3" not in position.legal_moves()
    assert "C3" in position.play("A5").play("E5").legal_moves()
    with pytest.raises(games.IllegalMove):
        after("A2 E5 B1 A1")


def test_an_even_game_is_a_draw():
    position = after("pass pass")
    assert (position.over, position.winner, position.outcome) == (True, None, 0)


def test_stones_count_as_they_stand():
    walls = after("").with_stones([f"C{n}" for n in "12345"], [f"D{n}" for n in "12345"])
    assert walls.score == 5
    assert walls.with_stones(white=["A3"]).score == -6


@given(st.integers(3, 5), st.integers(0, 10**6))
def test_no_position_ever_repeats(size, seed):
    boards = [p.cells().tobytes() for p in random_game(size, seed) if p.action != size * size]
    assert len(set(boards)) == len(boards)


def test_a_record_may_break_superko_and_play_on_after_two_passes():
    for seed in range(200):
        for position in random_game(3, seed)[:-1]:
            moves = np.empty(10, np.int32)
            plain = moves[: position.game.kernels.legal(position.state, position.params, moves)]
            for action in set(plain) - set(position.legal_actions()):
                repeated = position.replay(position.to_play, position.game.names[action])
                assert any((repeated.cells() == old.cells()).all() for old in position.line())
                assert not after("pass pass").replay(1, "c3").over
                return
    pytest.fail("no game reached a superko")


@given(st.integers(0, 10**6))
def test_liberty_planes_match_a_flood_fill(seed):
    position = random.Random(seed).choice(random_game(6, seed))
    out = np.empty((6, 6, len(planes.PLANE_MAX)), np.uint8)
    rules.planes(position.game.rules, position.state, position.params, out)
    board = np.pad(position.cells(), 1, constant_values=3)
    for row, col in np.argwhere(position.cells()):
        chain, liberties = [(row + 1, col + 1)], set()
        for r, c in chain:
            for near in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
                if board[near] == 0:
                    liberties.add(near)
                elif board[near] == board[r, c] and near not in chain:
                    chain.append(near)
        first = planes.OWN_LIBERTIES if board[chain[0]] == 1 + position.to_play else planes.OPPONENT_LIBERTIES
        assert out[row, col, first : first + 3].tolist() == [len(liberties) == n for n in (1, 2, 3)]


def test_a_playout_leaves_only_eyes():
    game = games.make("go9")
    state, params, moves = game.start().state, game.start().params, np.empty(82, np.int32)
    length = rules.playout(game.rules, state, params, np.empty(0, np.float32), new_rng(0), 999, moves)
    owners = np.empty(81, np.int8)
    rules.ownership(game.rules, state, params, owners)
    assert 70 < length < 200
    assert np.abs(owners).sum() == 81


@pytest.mark.parametrize(("size", "count"), [(3, 30), (4, 20), (5, 10), (9, 3), (19, 1)])
def test_random_games_agree_with_gnu_go(gnugo, size, count):
    script, expected = [f"boardsize {size}"], [set()]
    for seed in range(count):
        script.append("clear_board")
        expected.append(set())
        line = random_game(size, seed)[:450]
        for position, following in itertools.pairwise(line):
            colour, names = "bw"[position.to_play], np.array(position.game.names[:-1])
            script += [f"all_legal {colour}", "list_stones b", "list_stones w"]
            script.append(f"play {colour} {following.moves[-1]}")
            stones = [set(names[position.cells().ravel() == side]) for side in (1, 2)]
            expected += [set(position.legal_moves()) - {"pass"}, *stones, set()]
    command = [gnugo, "--mode", "gtp", "--chinese-rules", "--positional-superko"]
    output = subprocess.run(command, input="\n".join(script) + "\n", text=True, capture_output=True).stdout
    assert [set(reply.split()) - {"="} for reply in output.strip().split("\n\n")] == expected


@pytest.mark.parametrize("options", [{"size": 2}, {"size": 20}, {"komi": 7.3}, {"komi": float("nan")}])
def test_impossible_options_are_named(options):
    with pytest.raises(UserError, match=f"game.{next(iter(options))}"):
        games.make("go", **options)
