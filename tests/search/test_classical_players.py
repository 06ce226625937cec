import math
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from search import toy_game
from search.toy_game import minimax

import games
from azero.search.alphabeta import AlphaBeta
from azero.search.bandit import ucb1
from azero.search.flat_monte_carlo import Random, Rollout
from azero.search.pacing import slices
from azero.search.player import Budget
from azero.search.uct import UCT

SEARCHERS = {
    "uct": lambda: UCT(500, seed=0),
    "uct without proofs": lambda: UCT(500, seed=0, proofs=False),
    "rollout": lambda: Rollout(500, seed=0),
    "uniform rollout": lambda: Rollout(500, seed=0, policy="uniform"),
    "rollout of a player": lambda: Rollout(60, seed=0, policy=Random(0)),
    "alphabeta": lambda: AlphaBeta(3, seed=0),
    "alphabeta with values": lambda: AlphaBeta(2, seed=0, evaluate=lambda leaves: [0.0] * len(leaves)),
}
searchers = pytest.mark.parametrize("make", SEARCHERS.values(), ids=SEARCHERS)
picks = st.lists(st.integers(0, 99), max_size=8)


def after(game, moves):
    position = game.start()
    for move in moves.split():
        position = position.play(move)
    return position


def wander(game, choices):
    """An unfinished position."""
    position = game.start()
    for choice in choices:
        legal = position.legal_actions()
        if not (following := position.play(legal[choice % len(legal)])).over:
            position = following
    return position


def assert_solved(player, position):
    analysis, exact = player.analyze(position), minimax(position)
    assert analysis.proven
    assert analysis.value == exact * (1 - 2 * position.to_play)
    assert minimax(position.play(analysis.move)) == exact


def test_ucb1():
    assert ucb1(0.25, 4.0, 100.0, 2.0) == pytest.approx(0.25 + 2 * math.sqrt(math.log(100) / 4))
    assert ucb1(0.0, 0.0, 0.0, 2.0) == math.inf


@pytest.mark.parametrize("player", [UCT(10**6, seed=0), AlphaBeta(100, seed=0)], ids=["uct", "alphabeta"])
class TestSolvers:
    @given(picks.filter(lambda choices: len(choices) > 1))
    def test_tictactoe(self, player, choices):
        assert_solved(player, wander(games.make("tictactoe"), choices))

    @given(picks)
    def test_double_moves(self, player, choices):
        assert_solved(player, wander(toy_game.make(14), choices))

    @given(picks)
    def test_repeats_end_at_the_longest_length(self, player, choices):
        assert_solved(player, wander(toy_game.make(11, fewest=0, max_length=7), choices))

    def test_the_empty_board_is_a_draw(self, player):
        analysis = player.analyze(games.make("tictactoe").start())
        assert (analysis.value, analysis.proven) == (0, True)


@given(picks, st.integers(1, 4), st.sampled_from([0, 3, 12]), st.booleans())
def test_alphabeta_equals_minimax_at_any_table_size(choices, depth, table_bits, toy):
    def guess(position):
        return zlib.crc32(position.state.tobytes()) / 2**31 - 1

    def evaluate(leaves):
        return [guess(leaf) * (1 - 2 * leaf.to_play) for leaf in leaves]

    position = wander(toy_game.make(30) if toy else games.make("tictactoe"), choices)
    analysis = AlphaBeta(depth, 0, evaluate, table_bits=table_bits).analyze(position)
    best = minimax(position, depth, guess)
    assert analysis.value * (1 - 2 * position.to_play) == pytest.approx(best)
    assert minimax(position.play(analysis.move), depth - 1, guess) == pytest.approx(best)


@searchers
@pytest.mark.parametrize(("moves", "best"), [("a1 a2 b1 b2", "c1"), ("a1 a2 b1 b2 c3", "c2")])
def test_takes_a_win_in_either_colour(make, moves, best):
    analysis = make().analyze(after(games.make("tictactoe"), moves))
    assert (analysis.move, analysis.value) == (best, 1)


@searchers
def test_a_double_move_keeps_the_sign(make):
    analysis = make().analyze(toy_game.make(4).start())
    assert analysis.move == "3"
    assert analysis.value > 0.9


@searchers
def test_does_not_search_past_the_end(make):
    position = after(games.make("tictactoe"), "a1 b1 c1 b2 a2 c2 b3 a3")
    assert make().analyze(position, 1000).policy == {"c3": 1}
    with pytest.raises(ValueError, match="over"):
        make().analyze(position.play("c3"))


@searchers
@pytest.mark.parametrize("budget", [{"simulations": 0}, {"seconds": 0}, {"depth": 1}, {"seconds": 0.01}])
def test_any_budget_gives_a_legal_move(make, budget):
    position = toy_game.make(60, fewest=0).start()
    analysis = make().analyze(position, **budget)
    assert analysis.move in position.legal_moves()
    assert sum(analysis.policy.values()) == pytest.approx(1)
    assert -1 <= analysis.value <= 1


@searchers
def test_a_seed_repeats(make):
    position = toy_game.make(40).start()
    assert make().analyze(position) == make().analyze(position)


def test_budgets_are_kept():
    position = toy_game.make(90).start()
    assert UCT(seed=0).analyze(position, 5000).simulations == 5000
    assert sum(each.visits for each in Rollout(seed=0).analyze(position, 5000).candidates) == 5000
    assert AlphaBeta(seed=0).analyze(position, 300).simulations == 300
    assert max(len(each.line) for each in UCT(seed=0).analyze(position, 5000, depth=2).candidates) == 2


def test_slices_end_at_the_deadline(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    for size in slices(Budget(seconds=2), 10):
        clock[0] += size * 0.001
    assert clock[0] == pytest.approx(2, abs=0.002)


def test_a_full_tree_goes_on_simulating():
    position = after(games.make("tictactoe"), "a1 b2 b1")
    analysis = UCT(20_000, seed=0, proofs=False, max_nodes=30).analyze(position)
    assert (analysis.move, analysis.simulations) == ("c1", 20_000)


def test_random_is_uniform():
    player, position = Random(0), games.make("tictactoe").start()
    counts = Counter(player.analyze(position).move for _ in range(1800))
    assert len(counts) == 9
    assert all(150 < count < 250 for count in counts.values())


def test_rollout_values_are_those_of_the_base_policy():
    """Between random players, the first wins 69.3% and loses 19.3% after taking the centre."""
    analysis = Rollout(90_000, seed=0, policy="uniform").analyze(games.make("tictactoe").start())
    assert (analysis.move, analysis.value) == ("b2", pytest.approx(0.5, abs=0.03))


def test_superko_holds_at_the_root_and_along_every_line():
    game, rng, moves, bites = (
        games.make("go", size=3, komi=0.5),
        np.random.default_rng(0),
        np.empty(10, np.int32),
        0,
    )
    players = [UCT(300, seed=0), AlphaBeta(4, seed=0), Rollout(20, seed=0)]
    while bites < 5:
        position = game.start()
        while not position.over:
            legal = position.legal_actions()
            if game.kernels.legal(position.state, position.params, moves) > len(legal):
                bites += 1
                for player, root in [(each, position) for each in players] + [
                    (players[0], position.previous)
                ]:
                    analysis = player.analyze(root)
                    assert set(analysis.policy) == set(root.legal_moves())
                    for candidate in analysis.candidates:
                        after(game, " ".join([*root.moves, *candidate.line]))
            position = position.play(rng.choice(legal))


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: UCT(-1), "simulations"),
        (lambda: UCT(exploration=math.nan), "exploration"),
        (lambda: Rollout(policy="greedy"), "policy"),
        (lambda: AlphaBeta(0), "depth"),
        (lambda: AlphaBeta(1, 0, lambda leaves: [math.nan]).analyze(toy_game.make(9).start()), "value"),
    ],
)
def test_bad_settings_are_named(make, named):
    with pytest.raises(ValueError, match=named):
        make()
