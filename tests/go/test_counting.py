import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.frontends.playing import judge
from games import customs, sgf
from games.go import counting
from games.go.endgame import mean_owners
from games.rng import new_rng

DEAD = """
. . X O .
. . X O .
O . X O .
. . X O .
. . X O ."""
DAME = """
. X . O .
. X X O .
. X X O .
. X X O .
. X X O ."""
SEKI = """
. O O O . X O
X X X X X X O
O O O O O O O
O . O . O O O
O O O O O O O
X X X X X X X
X . X . X X X"""
# Black's three stones look like a killing shape, but White would capture them and join the outside.
THREE_STONES = """
. X . X . X .
X X X X X X X
X X X X O O O
X O O X O . O
O O X O O O O
O . X O . O .
O . X O O O O"""
SEKI_WITH_EYES = """
. X . O . O X
X X X O O O X
O O O X X X X
. O O X . X X
O O O X X X X
. O O X . X .
O O O X X X X"""
SQUARE = """
O O . X O . O
O . X X O O O
X X X O O . O
O O O O O O O
O O O X X X X
X X X X . X .
X X X X X X X"""


def board(diagram, komi=0.0, mover=0):
    marks = diagram.split()
    game = games.make("go", size=round(len(marks) ** 0.5), komi=komi)
    stones = ([game.names[cell] for cell, mark in enumerate(marks) if mark == each] for each in "XO")
    return game.start().with_stones(*stones).with_mover(mover)


def oracle(*dead):
    """A judge who is sure that every stone but the `dead` ones will stay."""
    return lambda positions: [each.with_stones(empty=dead).owners().astype(float) for each in positions]


def searched(position, move, value):
    return move, value, dict.fromkeys(position.legal_moves(), 0.0) | {"B3": 0.1, move: 0.9}


@pytest.fixture(scope="module", params=[True, False], ids=["head", "no head"])
def agent(request, untrained):
    return azero.load(untrained(games.make("go", size=5), extra_heads=request.param), device="cpu")


def test_a_dead_stone_is_not_counted_even_by_an_untrained_network(agent):
    position = board(DEAD).play("pass").play("pass")
    tally = counting.count(judge(agent), position)
    assert (position.score, tally.margin, tally.dead) == (-6, 5, ("A3",))
    assert customs.ending(judge(agent), position).result == "B+5"
    assert tally.owners.tolist() == [[1, 1, 1, -1, -1]] * 5


def test_a_seki_and_a_point_that_is_still_open():
    tally = counting.count(oracle(), board(SEKI))
    assert set(tally.seki) == {"B7", "C7", "D7", "F7", "A6", "B6", "C6", "D6", "E6", "F6"}
    assert (tally.dead, tally.open_points) == ((), ())
    tally = counting.count(oracle(), board(DAME))
    assert (tally.seki, tally.open_points) == ((), ("C5",))


def test_playouts_keep_a_seki_but_not_an_eye_that_can_be_filled():
    for diagram, black_stone, owner in ((SEKI, "F7", 1), (SQUARE, "D7", -1)):
        position = board(diagram)
        owners = mean_owners(position.state, position.params, 50, new_rng(0))
        assert owners[position.game.names.index(black_stone)] == pytest.approx(owner, abs=0.3)


@pytest.mark.parametrize(
    ("komi", "choice", "value", "as_it_stands", "move"),
    [
        (0, "B3", 0.99, False, "pass"),  # a person would not bother to capture
        (0, "B3", 0.99, True, "B3"),
        (0, "pass", 0.99, True, "B3"),
        (-7, "B3", 0.99, True, "pass"),  # it wins either way
        (5, "B3", 0.0, False, "pass"),  # a draw, with no more to be had
        (5, "B3", 0.9, False, "B3"),
        (5.5, "pass", 0.0, False, "B3"),  # the pass loses, and the search has hope
        (5.5, "B3", -0.99, False, "pass"),
    ],
)
@pytest.mark.parametrize("answering", [False, True])
def test_when_to_pass(komi, choice, value, as_it_stands, move, answering):
    position = board(DEAD, komi, mover=1).play("pass") if answering else board(DEAD, komi)
    analysis = searched(position, choice, value)
    assert counting.choose_move(oracle("A3"), position, *analysis, as_it_stands) == move


def test_no_pass_while_a_point_is_open():
    position = board(DAME, mover=1).play("pass")
    assert counting.choose_move(oracle(), position, *searched(position, "C5", 0.99)) == "C5"


def test_an_early_pass_is_not_answered_with_one(agent):
    position = agent.game.start().play("pass")
    assert counting.choose_move(judge(agent), position, *searched(position, "C3", 0.9)) == "C3"


def test_resuming_keeps_the_board_the_mover_and_a_ko():
    ko = board(". X O . .\nX O . O .\n. X O . .\n. . . . .\n. . . . .").play("C4")
    assert "B4" not in counting.resumed(ko).legal_moves()
    over = ko.play("pass").play("pass")
    again = counting.resumed(over)
    assert again.to_play == over.to_play and (again.cells() == over.cells()).all()
    assert not again.play("pass").over


@given(st.integers(0, 9999), st.integers(0, 60), st.floats(-0.8, 1))
def test_counts_add_up_and_a_pass_never_loses_as_it_stands(agent, seed, length, value):
    rng, position = np.random.default_rng(seed), under("tromp-taylor", agent.game.start())
    for _ in range(length):
        position = counting.resumed(position.play(rng.choice(position.legal_actions())))
    tally = counting.count(judge(agent), position)
    assert tally.margin == tally.owners.sum() - position.komi
    analysis = "pass", value, agent.evaluate([position])[0].policy
    move = counting.choose_move(judge(agent), position, *analysis, as_it_stands=True)
    assert move in position.legal_moves()
    own = {position.game.names[cell] for cell in np.flatnonzero(tally.owners == 1 - 2 * position.to_play)}
    if move == "pass" and set(counting._sensible(position)) - own - set(tally.shared):
        assert position.score * (1 - 2 * position.to_play) > 0


def test_a_seki_is_counted_as_one_and_is_neither_broken_nor_played_round():
    position, network = board(THREE_STONES, komi=-5.5), azero.load("go9", seed=0)
    tally = counting.count(judge(network), position)
    assert (tally.dead, set(tally.shared), tally.margin) == ((), {"B1", "B2"}, 4.5)
    for choice in ("B1", "A7"):
        assert counting.choose_move(judge(network), position, *searched(position, choice, 0.1)) == "pass"
    white = position.with_mover(1)  # who loses, but has hope
    assert counting.choose_move(judge(network), white, *searched(white, "E2", 0.1)) == "pass"


def test_one_stone_does_not_claim_the_board():
    network = azero.load("go9", seed=0)
    position = network.game.start().play("E5").play("pass")
    assert counting.choose_move(judge(network), position, *searched(position, "C3", 0.9)) == "C3"


def under(rules, position):
    return position.with_komi(position.komi, rules)


def test_territory_rules_count_prisoners_and_leave_dead_stones_where_they_are():
    position = under("japanese", board(DEAD, komi=9))
    assert counting.count(oracle("A3"), position).margin == 10 + 1 - 5 - 9
    assert (
        counting.choose_move(oracle("A3"), position, *searched(position, "B3", 0.5), as_it_stands=True)
        == "pass"
    )
    captured = position.play("A2").play("pass").play("A4").play("pass").play("B3")
    assert counting.count(oracle(), captured).margin == 7 + 1 - 5 - 9
    assert counting.resumed(captured).komi == 9 + 8 - 6
    assert "under Japanese rules" in customs.ending(oracle(), captured).text(captured.game)


def test_the_eyes_of_a_seki_are_no_territory():
    position = board(SEKI_WITH_EYES)
    assert counting.count(oracle(), position).owners[0].tolist() == [1, 1, 0, -1, -1, -1, 1]
    assert counting.count(oracle(), under("japanese", position)).owners[0].tolist() == [0, 1, 0, -1, 0, -1, 1]


def test_suicide_is_replayed_only_where_the_rules_allow_it():
    moves = ";B[aa];W[ca];B[ee];W[bb];B[de];W[ab];B[ba];W[cc])"
    (record,) = sgf.parse(f"(;SZ[5]RU[NZ]{moves}".encode())
    last = record.positions()[-1]
    assert last.cells()[0].tolist() == [0, 0, 2, 0, 0] and last.ply == 8
    assert sgf.parse(sgf.dumps(sgf.Record.from_position(last))) == [record]
    with pytest.raises(games.IllegalMove, match="suicide"):
        record.under("chinese").positions()


def test_real_counted_games(outside_data):
    network, kinds = judge(azero.load("go9", seed=0)), {}
    for record in sgf.collect([outside_data / "go9" / "counted.sgf"]).records:
        if (
            not record.handicap and record.komi < 5
        ):  # the server paid for a first move, and HA does not say so
            continue
        end = customs.ending(network, record.positions()[-1])
        kinds.setdefault((record.rules, record.handicap > 0), []).append(
            [end.margin == record.margin, end.winner == record.winner]
        )
    assert len(kinds) == 4
    assert all((np.mean(each, 0) >= [0.85, 0.95]).all() for each in kinds.values())
